"""Cheap likenesses of an inverse, to be passed to an iterative solver as `M`."""

import functools
from typing import Any

import numpy

import rushlight as rl
from rushlight._ops import private as ops
from rushlight.numpy._array import to_tensor
from rushlight.scipy.sparse.linalg._direct import Factors, Solving, SuperLU, settings
from rushlight.scipy.sparse.linalg._matrices import Matrix, scipy_errors
from rushlight.scipy.sparse.linalg._operators import LinearOperator


def spilu(
    A: Any,
    drop_tol: float | None = None,
    fill_factor: float | None = None,
    drop_rule: str | None = None,
    permc_spec: str | None = None,
    diag_pivot_thresh: float | None = None,
    relax: int | None = None,
    panel_size: int | None = None,
    options: dict[str, Any] | None = None,
    *,
    level: int | None = None,
    shift: float = 0.0,
) -> SuperLU:
    """An incomplete LU, of the matrix with its diagonal multiplied by `1 + shift`.

    It drops entries under `drop_tol` (1e-4) times their column's largest, and keeps at most
    `fill_factor` (10) times as many as `A` has. With `level=k` it is ILU(k) instead.
    """
    ordering, threshold, tolerance, fill, rule = settings(
        options,
        ColPerm=permc_spec,
        DiagPivotThresh=diag_pivot_thresh,
        ILU_DropTol=drop_tol,
        ILU_FillFactor=fill_factor,
        ILU_DropRule=drop_rule,
    )
    if level is not None and any(x is not None for x in (threshold, tolerance, fill, rule)):
        raise ValueError("spilu: `level` decides what is dropped, and does not pivot")
    rule = "basic,area" if rule is None else rule
    rules = {x.strip().lower() for x in (rule.split(",") if isinstance(rule, str) else rule)}
    if not rules <= {"basic", "area"}:
        raise NotImplementedError(f"spilu: the drop rules are 'basic' and 'area', not {rule!r}")
    tolerance = (1e-4 if tolerance is None else tolerance) if "basic" in rules else 0.0
    fill = (10.0 if fill is None else fill) if "area" in rules else numpy.inf
    limits = tolerance, fill, 0.1 if threshold is None else threshold, shift
    matrix = Matrix(A)
    with scipy_errors():
        return SuperLU(matrix, ops.solver_ilu(*matrix.parts, ordering or "auto", level, *limits))


class IncompleteCholesky(Solving):
    """The inverse of `L @ L.conj().T`."""

    @functools.cached_property
    def L(self) -> Any:
        return self._factors._factor("root")

    def solve(self, rhs: Any) -> Any:
        """The product with a vector or with columns."""
        return self._factors.solve(rhs)


def ichol(A: Any, drop_tol: float = 0.0, shift: float = 0.0) -> IncompleteCholesky:
    """An incomplete Cholesky factorisation from the lower triangle: by default IC(0).

    A positive `drop_tol` keeps instead the entries of at least that share of the geometric mean of
    their two diagonal entries. The diagonal is first multiplied by `1 + shift`.
    """
    matrix = Matrix(A)
    with scipy_errors():
        found = ops.solver_ichol(*matrix.parts, drop_tol, shift)
    return IncompleteCholesky(Factors(matrix, found))


class Multigrid(LinearOperator):
    """One V-cycle. `levels` has the unknowns and the entries of each level."""

    def __init__(self, matrix: Matrix, cycle: Any, levels: Any) -> None:
        super().__init__(matrix.dtype, matrix.shape)
        self._cycle, self._device, self.levels = cycle, matrix.device, list(levels)

    def _handle(self, device: rl.device) -> Any:
        return self._cycle if device == self._device else None

    def _matmat(self, X: Any) -> Any:
        return ops.solver_cycle(self._cycle, to_tensor(X, device=self._device), False)

    def _rmatmat(self, X: Any) -> Any:
        return ops.solver_cycle(self._cycle, to_tensor(X, device=self._device), True)


def amg(
    A: Any, strength: float = 0.25, sweeps: int = 2, max_levels: int = 25, max_coarse: int = 10
) -> Multigrid:
    """Classical algebraic multigrid. Its cycle is Hermitian and definite if `A` is, as CG needs.

    An unknown depends on those that pull on it with at least `strength` times the strongest pull.
    There are `sweeps` smoothing steps before each coarse correction, and as many after it.
    """
    matrix = Matrix(A)
    found = ops.solver_multigrid(*matrix.parts, strength, sweeps, max_levels, max_coarse)
    return Multigrid(matrix, *found)
