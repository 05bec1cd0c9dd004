"""Decompositions of a matrix, or of a pair."""

import inspect
import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import scipy_linalg as ops
from rushlight.numpy._array import public
from rushlight.scipy.linalg._arguments import matrices

_REGIONS = {
    "lhp": lambda values: values.real < 0,
    "rhp": lambda values: values.real >= 0,
    "iuc": lambda values: values.abs() <= 1,
    "ouc": lambda values: values.abs() > 1,
}


@public
def schur(
    a: Any,
    output: str = "real",
    lwork: Any = None,
    overwrite_a: bool = False,
    sort: Any = None,
    check_finite: bool = True,
) -> Any:
    """`T` and `Z` with `a = Z @ T @ Z.conj().T`; with `sort`, also how many values it put first."""
    if not (sort is None or callable(sort) or sort in _REGIONS):
        raise ValueError(f"sort must be None, a callable or one of {[*_REGIONS]}, not {sort!r}")
    triangle, vectors = ops.schur(matrices(a, check_finite=check_finite)[0], output)
    if sort is None:
        return triangle, vectors
    is_real = not triangle.is_complex()
    values = rl.linalg.diagonal(ops.rsf2csf(triangle, vectors)[0] if is_real else triangle).detach()
    if callable(sort):
        verdicts = [_verdict(sort, value, is_real) for value in values.flatten().tolist()]
        chosen = values.new_tensor(verdicts, dtype=rl.bool).view(values.shape)
    else:
        chosen = _REGIONS[sort](values)
    triangle, vectors, count = ops.reorder_schur(triangle, vectors, chosen)
    return triangle, vectors, count if count.ndim else count.item()


def _verdict(choose: Any, value: complex, of_real_form: bool) -> bool:
    """For a real form, SciPy passes the real part, and the imaginary one if there is room."""
    if not of_real_form:
        return bool(choose(value))
    try:
        inspect.signature(choose).bind(value.real, value.imag)
    except (TypeError, ValueError):
        return bool(choose(value.real))
    return bool(choose(value.real, value.imag))


@public
def rsf2csf(T: Any, Z: Any, check_finite: bool = True) -> Any:
    """The complex Schur form from the real one."""
    triangle, vectors = matrices(T, Z, check_finite=check_finite)
    return ops.rsf2csf(triangle, vectors)


def _pair(a: Any, b: Any, check_finite: bool) -> tuple[Tensor, Tensor]:
    first, second = matrices(a, b, check_finite=check_finite)
    if first.shape[-2:] != second.shape[-2:]:
        raise ValueError("a and b must have the same shape")
    return first, second


@public
def qz(
    A: Any,
    B: Any,
    output: str = "real",
    lwork: Any = None,
    sort: Any = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    """`AA`, `BB`, `Q` and `Z` with `A = Q @ AA @ Z.conj().T` and `B = Q @ BB @ Z.conj().T`."""
    if sort is not None:
        raise ValueError("qz: as in SciPy, `sort` must be None")
    return ops.qz(*_pair(A, B, check_finite), output)


@public
def eig(
    a: Any,
    b: Any = None,
    left: bool = False,
    right: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    homogeneous_eigvals: bool = False,
) -> Any:
    """The eigenvalues of `a`, or of the pair, then the left and right vectors that are wanted."""
    (matrix,) = matrices(a, check_finite=check_finite)
    if b is None and not left:
        values, *vectors = rl.linalg.eig(matrix) if right else [rl.linalg.eigvals(matrix)]
        alpha, beta = values, rl.ones_like(values)
    else:
        identity = rl.eye(matrix.shape[-1], dtype=matrix.dtype, device=matrix.device)
        matrix, other = _pair(matrix, identity if b is None else b, check_finite)
        alpha, beta, *both = ops.generalized_eig(matrix, other)
        vectors = [x for x, is_wanted in zip(both, (left, right), strict=True) if is_wanted]
        values = rl.where((beta == 0) & (alpha != 0), math.inf, alpha / beta)
    if vectors and not matrix.is_complex() and not alpha.imag.any():
        vectors = [x.real for x in vectors]
    if homogeneous_eigvals:
        values = rl.stack([alpha, beta], -2)
    return (values, *vectors) if vectors else values


def eigvals(
    a: Any,
    b: Any = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    homogeneous_eigvals: bool = False,
) -> Any:
    """The eigenvalues of `a`, or of the pair."""
    return eig(
        a, b, right=False, check_finite=check_finite, homogeneous_eigvals=homogeneous_eigvals
    )


def _subset(values: Tensor, by_index: Any, by_value: Any) -> Any:
    if by_value is None:
        first, last = (0, values.shape[-1] - 1) if by_index is None else by_index
        if by_index is not None and not 0 <= first <= last < values.shape[-1]:
            raise ValueError(f"subset_by_index {by_index} is not a range of the eigenvalues")
        return slice(first, last + 1)
    if by_index is not None or values.ndim > 1:
        raise ValueError("subset_by_value needs one matrix, and no subset_by_index")
    return (values > by_value[0]) & (values <= by_value[1])


@public
def eigh(
    a: Any,
    b: Any = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Any = None,
    subset_by_value: Any = None,
    driver: str | None = None,
) -> Any:
    """The rising eigenvalues and the vectors of a Hermitian `a`, or of it and a positive `b`."""
    if type not in (1, 2, 3):
        raise ValueError(f"eigh: type must be 1, 2 or 3, not {type!r}")
    factor = None
    if b is None:
        (matrix,) = matrices(a, check_finite=check_finite)
        matrix = matrix if lower else matrix.mH
    else:
        matrix, metric = (x if lower else x.mH for x in _pair(a, b, check_finite))
        factor, whole = rl.linalg.cholesky(metric), matrix.tril() + matrix.tril(-1).mH
        if type == 1:
            halfway = rl.linalg.solve_triangular(factor, whole, upper=False)
            matrix = rl.linalg.solve_triangular(factor, halfway.mH, upper=False)
        else:
            matrix = factor.mH @ whole @ factor
    if eigvals_only:
        values = rl.linalg.eigvalsh(matrix)
        return values[..., _subset(values, subset_by_index, subset_by_value)]
    values, vectors = rl.linalg.eigh(matrix)
    if factor is not None and type == 3:
        vectors = factor @ vectors
    elif factor is not None:
        vectors = rl.linalg.solve_triangular(factor.mH, vectors, upper=True)
    chosen = _subset(values, subset_by_index, subset_by_value)
    return values[..., chosen], vectors[..., chosen]


def eigvalsh(a: Any, b: Any = None, **options: Any) -> Any:
    """The eigenvalues of `eigh`."""
    return eigh(a, b, eigvals_only=True, **options)


@public
def polar(a: Any, side: str = "right") -> Any:
    """`u` and a positive `p`, with `a = u @ p`, or `a = p @ u` for the left side."""
    return ops.polar(matrices(a, square=False)[0], side)


@public
def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """`U`, `s` and `Vh`, or only `s`."""
    (matrix,) = matrices(a, square=False, check_finite=check_finite)
    return tuple(rl.linalg.svd(matrix, full_matrices)) if compute_uv else rl.linalg.svdvals(matrix)


def svdvals(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """The singular values."""
    return svd(a, compute_uv=False, check_finite=check_finite)


@public
def cholesky(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Any:
    """The upper Cholesky factor, or the lower."""
    return rl.linalg.cholesky(matrices(a, check_finite=check_finite)[0], upper=not lower)


def cho_factor(
    a: Any, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Any:
    """What `cho_solve` needs."""
    return cholesky(a, lower, check_finite=check_finite), lower


@public
def qr(
    a: Any,
    overwrite_a: bool = False,
    lwork: Any = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> Any:
    """`Q` and `R`, or `R` alone in a tuple; with `pivoting`, then the order of the columns."""
    if mode not in ("full", "economic", "r", "raw"):
        raise ValueError(f"mode must be 'full', 'economic', 'r' or 'raw', not {mode!r}")
    (matrix,) = matrices(a, square=False, check_finite=check_finite)
    matrix, *order = ops.pivot_columns(matrix) if pivoting else (matrix,)
    factors: Any
    if mode in ("full", "economic"):
        factors = rl.linalg.qr(matrix, "complete" if mode == "full" else "reduced")
    else:
        packed, scales = rl.geqrf(matrix)
        factors = [packed.triu()]
        if mode == "raw":
            factors = [(packed, scales), packed[..., : scales.shape[-1], :].triu()]
    return (*factors, *(x.int() for x in order))


@public
def lu(
    a: Any,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> Any:
    """`P`, `L` and `U` with `a = P @ L @ U`; or `P @ L` and `U`."""
    order, lower, upper = rl.linalg.lu(matrices(a, square=False, check_finite=check_finite)[0])
    if permute_l:
        return order @ lower, upper
    return order.real.argmax(-1).int() if p_indices else order.real, lower, upper


@public
def lu_factor(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """What `lu_solve` needs: the packed factors, and pivots that count from 0."""
    (matrix,) = matrices(a, square=False, check_finite=check_finite)
    packed, pivots, _ = rl.linalg.lu_factor_ex(matrix)
    return packed, pivots - 1
