"""Iterative solvers of `A x = b`. Each stops when `|b - A x| <= max(rtol * |b|, atol)`."""

import warnings
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import wrap
from rushlight.scipy.sparse.linalg._matrices import operand, whole
from rushlight.scipy.sparse.linalg._operators import aslinearoperator
from rushlight.scipy.sparse.linalg._tasks import Driver

Callback = Callable[[Any], Any] | None


class Solution(tuple[Any, int]):
    """`(x, info)`, with a report of the solve.

    `residual_norm` is `|b - A x|`, computed anew. `history` has the method's own residual norm
    before the first step and after each of the `steps`.
    """

    residual_norm: float
    history: list[float]

    @property
    def x(self) -> Any:
        return self[0]

    @property
    def info(self) -> int:
        return self[1]

    @property
    def converged(self) -> bool:
        return self[1] == 0

    @property
    def steps(self) -> int:
        return len(self.history) - 1


class _SolveWithCallbacks(rl.autograd.Function):
    """`x`, as a function of the residual that it leaves when `A` or `b` changes."""

    @staticmethod
    def forward(residual: Tensor, x: Tensor, solve: Callable[[Tensor], Tensor]) -> Tensor:  # type: ignore[override]
        return x.clone()

    @staticmethod
    def setup_context(ctx: Any, inputs: Any, output: Any) -> None:
        ctx.solve = inputs[2]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:  # type: ignore[override]
        if rl.is_grad_enabled():
            raise NotImplementedError("a solve with a LinearOperator has only a first derivative")
        return ctx.solve(grad), None, None


def _solve(
    name: str,
    system: tuple[Any, Any, Any],
    stop: tuple[Any, Any, Any],
    M: Any,
    callback: Callback,
    *,
    watch: str = "x",
    weight: float = 0.0,
    restart: Any = 0,
    extra: Any = 0,
    flag: bool = False,
    right: Any = None,
    vectors: list[Any] | None = None,
) -> Solution:
    """`vectors` holds LGMRES's corrections, before the solve and after it."""
    (A, b, x0), (rtol, atol, maxiter) = system, stop
    if atol is None or isinstance(atol, str):
        raise ValueError(f"{name}: `atol` must be a real, non-negative number, not {atol!r}")
    A, M, right = (None if x is None else aslinearoperator(x) for x in (A, M, right))
    driver = Driver(A, b, M, right)
    a, m, right = map(driver.handle, (A, M, right))
    b = operand(b, driver.device)
    if isinstance(x0, str):
        if x0 != "Mb":
            raise ValueError(f"{name}: x0 must be a vector or 'Mb', not {x0!r}")
        x0 = b if M is None else M.matvec(b.detach())
    start = None if x0 is None else operand(x0, driver.device)
    given = [operand(vector, driver.device) for vector in vectors or ()]
    counts = whole("restart", restart), whole("a count", extra)
    method = ops.solver_method(name, weight, *counts, flag, right, given)
    limits = float(rtol), float(atol), whole("maxiter", maxiter)
    watch = "nothing" if callback is None else watch
    task = ops.solver_solve(method, a, b, start, *limits, m, watch)
    x, info, (residual_norm, history), corrections, adjoint = driver.run(task, callback)
    if adjoint is not None:
        residual, system = adjoint
        x = _SolveWithCallbacks.apply(
            residual, x, lambda grad: driver.run(ops.solver_adjoint(system, grad), None, True)
        )
    if vectors is not None:
        vectors[:] = map(wrap, corrections)
    solution = Solution((wrap(x), info))
    solution.residual_norm, solution.history = residual_norm, list(history)
    return solution


def _plain(name: str, summary: str) -> Callable[..., Solution]:
    def solver(
        A: Any,
        b: Any,
        x0: Any = None,
        *,
        rtol: float = 1e-5,
        atol: float = 0.0,
        maxiter: int | None = None,
        M: Any = None,
        callback: Callback = None,
    ) -> Solution:
        return _solve(name, (A, b, x0), (rtol, atol, maxiter), M, callback)

    solver.__name__ = solver.__qualname__ = name
    solver.__doc__ = summary
    return solver


cg = _plain("cg", "Conjugate gradients, for a Hermitian definite matrix.")
bicg = _plain("bicg", "Biconjugate gradients. `A` and `M` need their adjoints.")
bicgstab = _plain("bicgstab", "Stabilised biconjugate gradients, for any matrix.")
cgs = _plain("cgs", "Conjugate gradients squared, for any matrix.")


def minres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    shift: float = 0.0,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    show: bool = False,
    check: bool = False,
) -> Solution:
    """Solve `(A - shift * I) x = b` for a Hermitian matrix, which may be indefinite or singular."""
    system, stop = (A, b, x0), (rtol, 0.0, maxiter)
    solution = _solve("minres", system, stop, M, callback, weight=shift, flag=bool(check))
    for step, norm in enumerate(solution.history if show else ()):
        print(f"minres: step {step}, residual norm {norm:.3e}")
    return solution


def qmr(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    M1: Any = None,
    M2: Any = None,
    callback: Callback = None,
) -> Solution:
    """Quasi-minimal residuals, with preconditioners on the left and right. All need adjoints."""
    return _solve("qmr", (A, b, x0), (rtol, atol, maxiter), M1, callback, right=M2)


def gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int | None = None,
    maxiter: int | None = None,
    M: Any = None,
    callback: Callback = None,
    callback_type: str | None = None,
) -> Solution:
    """Minimal residuals for any matrix, in at most `maxiter` cycles of `restart` steps, or 20.

    `callback` gets `"x"` after each cycle, or the relative residual after each step: `"pr_norm"`,
    or `"legacy"`, with which `maxiter` counts steps.
    """
    if callback_type not in (None, "x", "pr_norm", "legacy"):
        raise ValueError(f"Unknown callback_type: {callback_type!r}")
    if callback is not None and callback_type is None:
        message = "gmres was given a callback without a `callback_type`; 'legacy' is assumed"
        warnings.warn(message, DeprecationWarning, stacklevel=2)
    system, stop, watch = (A, b, x0), (rtol, atol, maxiter), callback_type or "legacy"
    steps = 20 if restart is None else restart
    return _solve("gmres", system, stop, M, callback, watch=watch, restart=steps)


def lgmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int = 1000,
    M: Any = None,
    callback: Callback = None,
    inner_m: int = 30,
    outer_k: int = 3,
    outer_v: list[tuple[Any, Any]] | None = None,
    store_outer_Av: bool = True,
    prepend_outer_v: bool = False,
) -> Solution:
    """GMRES that adds its last `outer_k` corrections to each cycle of `inner_m` steps.

    `outer_v` is a list of pairs `(v, A @ v or None)` to start with, and it is left with the last.
    """
    A, vectors = aslinearoperator(A), [v for v, _ in outer_v or ()]
    settings: dict[str, Any] = {"restart": inner_m, "extra": outer_k, "flag": bool(prepend_outer_v)}
    system, stop = (A, b, x0), (rtol, atol, maxiter)
    solution = _solve("lgmres", system, stop, M, callback, vectors=vectors, **settings)
    if outer_v is not None:
        with rl.no_grad():
            outer_v[:] = [(v, A.matvec(v) if store_outer_Av else None) for v in vectors]
    return solution


def adaptive_gmres(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    rtol: float = 1e-5,
    atol: float = 0.0,
    restart: int = 30,
    maxiter: int | None = None,
    max_level: int = 2,
    callback: Callback = None,
    callback_type: str = "x",
) -> Solution:
    """GMRES with ILU(0), raised towards ILU(`max_level`) when a cycle leaves half the residual."""
    if callback_type not in ("x", "pr_norm"):
        raise ValueError(f"Unknown callback_type: {callback_type!r}")
    settings: dict[str, Any] = {"watch": callback_type, "restart": restart, "extra": max_level}
    return _solve("adaptive_gmres", (A, b, x0), (rtol, atol, maxiter), None, callback, **settings)


def jacobi(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    omega: float = 2 / 3,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    callback: Callback = None,
) -> Solution:
    """Jacobi's method: each step adds `omega` times the residual over the diagonal."""
    return _solve("jacobi", (A, b, x0), (rtol, atol, maxiter), None, callback, weight=omega)


def sor(
    A: Any,
    b: Any,
    x0: Any = None,
    *,
    omega: float = 1.5,
    rtol: float = 1e-5,
    atol: float = 0.0,
    maxiter: int | None = None,
    callback: Callback = None,
) -> Solution:
    """Successive over-relaxation, row by row. `omega=1` is Gauss and Seidel's method."""
    return _solve("sor", (A, b, x0), (rtol, atol, maxiter), None, callback, weight=omega)
