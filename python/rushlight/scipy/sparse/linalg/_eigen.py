"""A few eigenpairs or singular triplets."""

import warnings
from typing import Any

import numpy

from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import ndarray, to_tensor, wrap
from rushlight.scipy import linalg as dense
from rushlight.scipy.sparse.linalg._matrices import is_sparse, operand, whole
from rushlight.scipy.sparse.linalg._operators import aslinearoperator
from rushlight.scipy.sparse.linalg._tasks import Driver


class ArpackError(RuntimeError):
    """An eigensolver failed. The name is SciPy's; ARPACK is not used."""

    def __init__(self, info: int, infodict: dict[int, str] | None = None) -> None:
        super().__init__(f"ARPACK error {info}: {(infodict or {}).get(info, 'Unknown error')}")


class ArpackNoConvergence(ArpackError):
    """The restarts ran out. `eigenvalues` and `eigenvectors` are those that had converged."""

    def __init__(self, msg: str, eigenvalues: Any, eigenvectors: Any) -> None:
        super().__init__(-1, {-1: msg})
        self.eigenvalues, self.eigenvectors = eigenvalues, eigenvectors


def _unconverged(values: Tensor, vectors: Tensor, k: int) -> ArpackNoConvergence:
    message = f"No convergence ({len(values)}/{k} eigenvectors converged)"
    if len(values) == k:
        message = "No convergence (could not confirm that no repeated eigenvalue is missing)"
    return ArpackNoConvergence(message, wrap(values), wrap(vectors))


def _seed(rng: Any) -> int | None:
    if rng is None:
        return None
    if isinstance(rng, numpy.random.RandomState):
        return int(rng.randint(2**31))
    generator = rng if hasattr(rng, "integers") else numpy.random.default_rng(rng)
    return int(generator.integers(2**31))


def _search(driver: Driver, k: Any, which: str, *settings: Any) -> Any:
    v0, ncv, maxiter, tol, rng = settings
    start = None if v0 is None else operand(v0, driver.device)
    if start is not None and not start.any():
        raise ArpackError(-9, {-9: "Starting vector is zero."})
    limits = whole("ncv", ncv), max(float(tol), 0.0), whole("maxiter", maxiter)
    return ops.solver_search(whole("k", k), which, *limits, start, _seed(rng))


def _wants_all(name: str, A: Any, M: Any, k: int, spare: int) -> bool:
    """Whether SciPy would turn to a dense solver, which it does only for dense matrices."""
    if len(A.shape) != 2 or A.shape[0] != A.shape[1]:
        raise ValueError(f"expected square matrix (shape={tuple(A.shape)})")
    if k <= 0:
        raise ValueError("k must be greater than 0.")
    if k < A.shape[0] - spare:
        return False
    limit = "k >= N - 1" if spare else "k >= N"
    warnings.warn(f"{limit} for an N by N matrix: trying {name}", RuntimeWarning, stacklevel=3)
    if any(is_sparse(x) or hasattr(x, "matvec") for x in (A, M)):
        raise TypeError(f"Cannot use {name} for a sparse A or an operator with {limit}; reduce k")
    return True


def _pairs(
    hermitian: bool, operators: tuple[Any, ...], sigma: Any, mode: str, search: tuple[Any, ...]
) -> tuple[Any, Any]:
    A, M, Minv, OPinv = (None if x is None else aslinearoperator(x) for x in operators)
    assert A is not None
    if sigma is None and OPinv is not None:
        raise ValueError("OPinv should not be specified with sigma = None.")
    if Minv is not None and (M is None or sigma is not None):
        raise ValueError("Minv should not be specified with M = None, or with sigma.")
    driver = Driver(A, M, Minv, OPinv, search[2])
    a, m, inverse = map(driver.handle, (A, M, Minv if sigma is None else OPinv))
    sigma = sigma.item() if isinstance(sigma, ndarray) else sigma
    task = ops.solver_eigen(_search(driver, *search), hermitian, a, m, inverse, sigma, mode)
    values, vectors, converged = driver.run(task)
    if not converged:
        raise _unconverged(values, vectors, search[0])
    return wrap(values), wrap(vectors)


def eigsh(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: Any = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    mode: str = "normal",
    rng: Any = None,
) -> Any:
    """`k` eigenpairs of a Hermitian `A x = w M x`, in rising order. The values have gradients.

    `which` is `LM` or `SM` for the largest or smallest magnitudes, `LA` or `SA` for the values
    themselves, or `BE` for both ends. With `sigma`, it applies to `1 / (w - sigma)`.
    """
    if _wants_all("scipy.linalg.eigh", A, M, k, 0):
        return dense.eigh(A, M, eigvals_only=not return_eigenvectors)
    if which not in ("LM", "SM", "LA", "SA", "BE", "LR", "SR"):
        raise ValueError(f"which must be one of LM SM LA SA BE, not {which!r}")
    if mode not in ("normal", "buckling", "cayley"):
        raise ValueError(f"unrecognized mode {mode!r}")
    search = (k, which, v0, ncv, maxiter, tol, rng)
    values, vectors = _pairs(True, (A, M, Minv, OPinv), sigma, mode, search)
    if return_eigenvectors:
        return values, vectors
    if sigma is not None or which in ("LA", "LR", "BE"):
        return values
    # Alone, the values come with the best one last.
    tensor = to_tensor(values)
    size = tensor.detach().abs() if which in ("LM", "SM") else tensor.detach()
    return wrap(tensor[size.argsort(descending=which != "LM", stable=True)])


def eigs(
    A: Any,
    k: int = 6,
    M: Any = None,
    sigma: Any = None,
    which: str = "LM",
    v0: Any = None,
    ncv: int | None = None,
    maxiter: int | None = None,
    tol: float = 0,
    return_eigenvectors: bool = True,
    Minv: Any = None,
    OPinv: Any = None,
    OPpart: str | None = None,
    rng: Any = None,
) -> Any:
    """`k` complex eigenpairs of `A x = w M x`, best first.

    `which` is `L` or `S`, for largest or smallest, and then `M`, `R` or `I`, for the magnitude, the
    real or the imaginary part. With `sigma`, it applies to `1 / (w - sigma)`.
    """
    if _wants_all("scipy.linalg.eig", A, M, k, 1):
        return dense.eig(A, M, right=return_eigenvectors)
    if which not in ("LM", "SM", "LR", "SR", "LI", "SI"):
        raise ValueError(f"which must be one of LM SM LR SR LI SI, not {which!r}")
    if OPpart is not None and (sigma is None or OPpart.lower() not in ("r", "i")):
        raise ValueError("OPpart must be one of ('r','i'), and needs sigma")
    mode = "imaginary" if OPpart in ("i", "I") else "normal"
    search = (k, which, v0, ncv, maxiter, tol, rng)
    values, vectors = _pairs(False, (A, M, Minv, OPinv), sigma, mode, search)
    return (values, vectors) if return_eigenvectors else values


def svds(
    A: Any,
    k: int = 6,
    ncv: int | None = None,
    tol: float = 0,
    which: str = "LM",
    v0: Any = None,
    maxiter: int | None = None,
    return_singular_vectors: bool | str = True,
    solver: str = "arpack",
    rng: Any = None,
    options: Any = None,
    *,
    random_state: Any = None,
) -> Any:
    """`u, s, vh` for the `k` largest (`LM`) or smallest (`SM`) singular values, which rise.

    The values have gradients. One method serves for every `solver`.
    """
    A, solver, which = aslinearoperator(A), str(solver).lower(), str(which).upper()
    if solver not in ("arpack", "lobpcg", "propack"):
        raise ValueError(f"solver must be arpack, lobpcg or propack, not {solver!r}")
    if int(k) != k or not 0 < k <= min(A.shape) - (solver != "propack"):
        raise ValueError("`k` must be an integer satisfying `0 < k < min(A.shape)`.")
    if solver == "arpack" and ncv is not None and not k < ncv < min(A.shape):
        raise ValueError("`ncv` must be an integer satisfying `k < ncv < min(A.shape)`.")
    if not 0 <= tol < numpy.inf:
        raise ValueError("`tol` must be a non-negative floating point value.")
    if which not in ("LM", "SM"):
        raise ValueError(f"`which` must be LM or SM, not {which!r}")
    if return_singular_vectors not in (True, False, "u", "vh"):
        raise ValueError("`return_singular_vectors` must be True, False, 'u' or 'vh'.")
    driver = Driver(A, v0)
    if solver == "propack" and v0 is not None and A.shape[0] > A.shape[1]:
        v0 = A.rmatvec(operand(v0, driver.device))
    rng = random_state if rng is None else rng
    search = _search(driver, k, which, v0, ncv, maxiter, tol, rng)
    u, s, vh, converged = driver.run(ops.solver_svds(search, driver.handle(A)))
    if not converged:
        raise _unconverged(s.square(), u if A.shape[0] < A.shape[1] else vh.mH, k)
    if not return_singular_vectors:
        return wrap(s)
    has_u, has_vh = return_singular_vectors != "vh", return_singular_vectors != "u"
    return wrap(u) if has_u else None, wrap(s), wrap(vh) if has_vh else None
