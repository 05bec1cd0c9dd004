"""LU, QR and triangular solves. The CPU does the work, whatever the device."""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy

import rushlight as rl
from rushlight._ops import private as ops
from rushlight.numpy._array import wrap
from rushlight.numpy._dtypes import numpy_dtype
from rushlight.scipy import sparse
from rushlight.scipy.sparse.linalg._matrices import (
    Matrix,
    device_of,
    is_sparse,
    operand,
    scipy_errors,
)
from rushlight.scipy.sparse.linalg._operators import LinearOperator

# The options of SuperLU that change only how it goes about its work.
_TUNING = {"Equil", "IterRefine", "PanelSize", "PrintStat", "Relax", "SymmetricMode"}
# A sparse right side is solved in dense blocks of about this many elements.
_BLOCK = 1 << 20


class MatrixRankWarning(UserWarning):
    """A matrix is singular."""


class Factors:
    """What the factorisations share."""

    def __init__(self, matrix: Matrix, found: tuple[Any, int, int]) -> None:
        self._factors, self._rank, self._stored = found
        self._device, self.shape = matrix.device, matrix.shape
        self.dtype = matrix.dtype

    def solve(self, rhs: Any, trans: str = "N") -> Any:
        """Solve with the matrix (`N`), its transpose (`T`) or its adjoint (`H`)."""
        b = operand(rhs, device_of(rhs) or self._device)
        return wrap(ops.solver_substitute(self._factors, b, trans))

    def _factor(self, name: str) -> Any:
        return Matrix.of_parts(*ops.solver_factor(self._factors, name)).array.tocsc()

    def _as_operator(self) -> LinearOperator:
        return Solving(self)


class Solving(LinearOperator):
    """The product with a factored matrix's inverse."""

    def __init__(self, factors: Factors) -> None:
        super().__init__(factors.dtype, factors.shape[::-1])
        self._factors, self._device = factors, factors._device

    def _handle(self, device: rl.device) -> Any:
        return self._factors._factors

    def _matmat(self, X: Any) -> Any:
        return self._factors.solve(X)

    def _rmatmat(self, X: Any) -> Any:
        return self._factors.solve(X, "H")


class _Refactorable(Factors):
    def refactor(self, A: Any) -> Self:
        """The factors of a matrix that stores the same entries, with no new analysis."""
        matrix = Matrix(A)
        with scipy_errors():
            return type(self)(matrix, ops.solver_refactor(self._factors, *matrix.parts))


class SuperLU(_Refactorable):
    """`Pr @ A @ Pc = L @ U`, where `Pr[perm_r[i], i]` and `Pc[i, perm_c[i]]` are the ones."""

    @property
    def nnz(self) -> int:
        return self._stored

    @functools.cached_property
    def L(self) -> Any:
        return self._factor("lower")

    @functools.cached_property
    def U(self) -> Any:
        return self._factor("upper")

    @functools.cached_property
    def perm_r(self) -> Any:
        return wrap(ops.solver_order(self._factors, True).argsort().int())

    @functools.cached_property
    def perm_c(self) -> Any:
        return wrap(ops.solver_order(self._factors, False).argsort().int())


class SparseQR(_Refactorable):
    """`A[:, columns] = Q @ R`, where `R` has `rank` rows. Dependent columns come last.

    `solve(b)` gives a least-squares solution, which is zero at the dependent columns.
    `solve(b, "H")` gives the shortest solution of the adjoint system.
    """

    @property
    def rank(self) -> int:
        return self._rank

    @functools.cached_property
    def R(self) -> Any:
        return self._factor("upper")

    @functools.cached_property
    def columns(self) -> Any:
        return wrap(ops.solver_order(self._factors, False))


def settings(options: dict[str, Any] | None, **given: Any) -> list[Any]:
    """The values of SuperLU's options, where those in `options` win."""
    if unknown := set(options or ()) - set(given) - _TUNING:
        raise NotImplementedError(f"Rushlight lacks SuperLU's options {sorted(unknown)}")
    return [(options or {}).get(name, value) for name, value in given.items()]


def splu(
    A: Any,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
) -> SuperLU:
    """The LU factors of a square matrix. A singular one raises `RuntimeError`."""
    matrix = Matrix(A)
    ordering, threshold = settings(options, ColPerm=permc_spec, DiagPivotThresh=diag_pivot_thresh)
    with scipy_errors():
        return SuperLU(matrix, ops.solver_lu(*matrix.parts, ordering or "auto", threshold))


def spqr(A: Any, permc_spec: str | None = None, tol: float | None = None) -> SparseQR:
    """The QR factors of any matrix.

    A column is dependent if the others leave at most `tol` times the longest of it: by default
    1e-12, or 1e-6 in single precision.
    """
    matrix = Matrix(A)
    if tol is None:
        tol = 1e-6 if matrix.dtype.char in "efF" else 1e-12
    return SparseQR(matrix, ops.solver_qr(*matrix.parts, permc_spec or "auto", tol))


def colamd(A: Any) -> Any:
    """An order of the columns in which LU and QR make little fill."""
    return wrap(ops.solver_colamd(*Matrix(A).parts))


def factorized(A: Any) -> Callable[..., Any]:
    """A function that solves `A x = b`."""
    return splu(A).solve


def _solve_sparse(factors: SuperLU, b: Matrix) -> Any:
    columns, step = b.array.tocsc(), max(_BLOCK // max(b.shape[0], 1), 1)
    blocks = (columns[:, at : at + step].toarray() for at in range(0, max(b.shape[1], 1), step))
    return sparse.hstack([sparse.csc_array(factors.solve(block)) for block in blocks])


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solve `A x = b` by LU. A singular matrix gives NaN, and a `MatrixRankWarning`.

    One column gives a vector; several sparse ones give a sparse matrix.
    """
    matrix = Matrix(A, device_of(A, b))
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"matrix must be square (has shape {matrix.shape})")
    if is_sparse(b) and tuple(b.shape[1:]) in ((), (1,)):
        b = Matrix(b.reshape(-1, 1)).array.toarray()
    b = Matrix(b, matrix.device) if is_sparse(b) else operand(b, matrix.device)
    if tuple(b.shape[:1]) != matrix.shape[:1]:
        raise ValueError(f"matrix - rhs dimension mismatch ({matrix.shape} - {tuple(b.shape)})")
    if isinstance(b, Matrix):
        kind = type(A) if isinstance(A, sparse.csr_matrix | sparse.csc_matrix) else None
        found = _solve_sparse(splu(matrix.array, permc_spec), b)
        return (
            kind(found)
            if kind
            else found.asformat("csr" if getattr(A, "format", "") == "csr" else "csc")
        )
    b = b[:, 0] if b.shape[1:] == (1,) else b
    try:
        factors = SuperLU(matrix, ops.solver_lu(*matrix.parts, permc_spec or "auto", None))
    except rl.linalg.LinAlgError:
        warnings.warn("Matrix is exactly singular", MatrixRankWarning, stacklevel=2)
        dtype = numpy.result_type(matrix.dtype, numpy_dtype(b.dtype), numpy.float32)
        return wrap(b.detach()).astype(dtype) * math.nan
    return factors.solve(b)


def inv(A: Any) -> Any:
    """The inverse, as a sparse matrix."""
    if not is_sparse(A):
        raise TypeError("Input must be a sparse arrays")
    matrix = Matrix(A)
    identity = Matrix(sparse.eye_array(matrix.shape[0], dtype=matrix.dtype), matrix.device)
    return _solve_sparse(splu(matrix.array), identity).tocsc()


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> Any:
    """Solve with the lower or the upper triangle of `A`. The other is not read."""
    matrix = Matrix(A, device_of(A, b))
    with scipy_errors():
        found = ops.solver_triangular(*matrix.parts, bool(lower), bool(unit_diagonal))
    return Factors(matrix, found).solve(b)
