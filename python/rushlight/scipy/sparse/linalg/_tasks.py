"""Drives an iterative method. The engine hands products and callbacks back here to be made."""

from collections.abc import Callable
from typing import Any

from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import placement, to_tensor, wrap
from rushlight.numpy._dtypes import engine_dtype
from rushlight.scipy.sparse.linalg._matrices import device_of, scipy_errors
from rushlight.scipy.sparse.linalg._operators import LinearOperator


class Driver:
    """The operators of one call. The first is its matrix."""

    def __init__(self, *arguments: Any) -> None:
        self.device = placement(device_of(*arguments))
        self._operators: list[LinearOperator] = []

    def handle(self, operator: LinearOperator | None) -> Any:
        if operator is None:
            return None
        self._operators.append(operator)
        # The engine's factors give no gradient to their matrix when they stand for `A`.
        is_native = len(self._operators) > 1 or not hasattr(operator, "_factors")
        if is_native and (native := operator._handle(self.device)) is not None:
            return native
        operator._init_dtype()
        number, dtype = len(self._operators) - 1, engine_dtype(operator.dtype)
        return ops.solver_callback(number, *operator.shape, dtype, self.device)

    def _product(self, number: int, adjoint: bool, x: Tensor, is_backward: bool) -> Tensor:
        operator = self._operators[number]
        try:
            return to_tensor((operator._adjoint_dot if adjoint else operator.dot)(wrap(x)))
        except NotImplementedError:
            # The adjoint system can do without a preconditioner that has no adjoint.
            if is_backward and adjoint and number > 0:
                return x
            raise

    def run(
        self, task: Any, watch: Callable[[Any], Any] | None = None, is_backward: bool = False
    ) -> Any:
        reply = None
        while True:
            with scipy_errors():
                kind, *particulars = ops.solver_advance(task, reply)
            reply = None
            if kind == "done":
                return particulars[0]
            if kind == "apply":
                number, adjoint, x = particulars
                reply = self._product(number, adjoint, x, is_backward)
            elif kind == "watch" and watch is not None:
                (seen,) = particulars
                watch(wrap(seen) if isinstance(seen, Tensor) else seen)
