"""Systems of equations, inverses and determinants."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import scipy_linalg as ops
from rushlight.numpy._array import public, to_tensor
from rushlight.scipy.linalg._arguments import matrices, on_columns


def _assumed(a: Tensor, structure: str | None, lower: bool) -> Tensor:
    """The whole matrix, from the part that SciPy reads when it is told the structure."""
    half = a.tril() if lower else a.triu()
    strict = a.tril(-1) if lower else a.triu(1)
    match structure:
        case None | "gen" | "general" | "banded":
            return a
        case "sym" | "symmetric":
            return half + strict.mT
        case "her" | "hermitian" | "pos" | "positive definite":
            return half + strict.mH
        case "upper triangular":
            return a.triu()
        case "lower triangular":
            return a.tril()
        case "diagonal":
            return a.tril().triu()
        case "tridiagonal":
            return a.tril(1).triu(-1)
    raise ValueError(f"{structure!r} is not a recognized matrix structure")


def _transformed(a: Tensor, trans: Any) -> Tensor:
    if trans not in (0, 1, 2, "N", "T", "C"):
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return a if trans in (0, "N") else a.mT if trans in (1, "T") else a.mH


@public
def solve(
    a: Any,
    b: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Any:
    """Solve `a @ x = b`, or `a.T @ x = b`."""
    matrix, right = matrices(a, b, check_finite=check_finite)
    matrix = _transformed(_assumed(matrix, assume_a, lower), int(transposed))
    return on_columns(lambda columns: rl.linalg.solve(matrix, columns), matrix, right)


@public
def solve_triangular(
    a: Any,
    b: Any,
    trans: Any = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    """Solve with one triangle of `a`, or with its transpose or adjoint."""
    given, right = matrices(a, b, check_finite=check_finite)
    if not unit_diagonal and not rl.linalg.diagonal(given).all():
        raise rl.linalg.LinAlgError("solve_triangular: singular matrix")
    matrix, upper = _transformed(given, trans), bool(lower) != (trans in (0, "N"))

    def solver(columns: Tensor) -> Tensor:
        return rl.linalg.solve_triangular(matrix, columns, upper=upper, unitriangular=unit_diagonal)

    return on_columns(solver, matrix, right)


@public
def solve_banded(
    l_and_u: Any,
    ab: Any,
    b: Any,
    overwrite_ab: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Any:
    """Solve `a @ x = b`, where `ab[u + i - j, j] == a[i, j]`."""
    bands, right = matrices(ab, b, square=False, check_finite=check_finite)
    below, above = l_and_u
    return ops.solve_banded(below, above, bands, right)


@public
def cho_solve(
    c_and_lower: Any, b: Any, overwrite_b: bool = False, check_finite: bool = True
) -> Any:
    """Solve with what `cho_factor` gave."""
    factor, right = matrices(c_and_lower[0], b, check_finite=check_finite)
    return on_columns(
        lambda columns: columns.cholesky_solve(factor, not c_and_lower[1]), factor, right
    )


@public
def lu_solve(
    lu_and_piv: Any, b: Any, trans: int = 0, overwrite_b: bool = False, check_finite: bool = True
) -> Any:
    """Solve with what `lu_factor` gave, or with that matrix's transpose or adjoint."""
    packed, right = matrices(lu_and_piv[0], b, check_finite=check_finite)
    pivots = to_tensor(lu_and_piv[1]).to(packed.device, rl.int32) + 1
    factors = _transformed(packed, trans).mH if trans else packed
    return on_columns(
        lambda columns: rl.linalg.lu_solve(factors, pivots, columns, adjoint=bool(trans)),
        packed,
        right,
    )


@public
def inv(
    a: Any,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> Any:
    """The inverse."""
    return rl.linalg.inv(_assumed(matrices(a, check_finite=check_finite)[0], assume_a, lower))


@public
def pinv(
    a: Any,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """The pseudoinverse. Singular values of at most `atol + rtol * largest` count as zero."""
    (matrix,) = matrices(a, square=False, check_finite=check_finite)
    cutoff: dict[str, Any] = {"rtol": rtol}
    if atol:
        relative = max(matrix.shape[-2:]) * rl.finfo(matrix.dtype).eps if rtol is None else rtol
        cutoff = {"atol": atol + relative * rl.linalg.matrix_norm(matrix.detach(), 2)}
    inverse = rl.linalg.pinv(matrix, **cutoff)
    return (inverse, rl.linalg.matrix_rank(matrix, **cutoff)) if return_rank else inverse


@public
def det(a: Any, overwrite_a: bool = False, check_finite: bool = True) -> Any:
    """The determinant."""
    return rl.linalg.det(matrices(a, check_finite=check_finite)[0])
