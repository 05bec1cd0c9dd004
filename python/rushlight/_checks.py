"""Assertions and integer arithmetic that libraries spell for PyTorch's compiler."""

import builtins
from collections.abc import Callable
from typing import Any

import rushlight as rl

_Message = Callable[[], object] | None

sym_int, sym_float, sym_max, sym_min, sym_sum = int, float, max, min, builtins.sum


def sym_not(a: Any) -> bool:
    return not a


def sym_ite(b: Any, t: Any, f: Any) -> Any:
    return t if b else f


def cond(pred: Any, true_fn: Any, false_fn: Any, operands: tuple[Any, ...] = ()) -> Any:
    """Call one of two functions, as `pred` chooses."""
    return (true_fn if pred else false_fn)(*operands)


def _check_with(error_type: type[Exception], cond: Any, message: _Message = None) -> None:
    if not cond:
        raise error_type(str(message()) if message else "Expected cond to be True, but got False.")


def _check(cond: Any, message: _Message = None) -> None:
    _check_with(RuntimeError, cond, message)


def _check_value(cond: Any, message: _Message = None) -> None:
    _check_with(ValueError, cond, message)


def _check_is_size(i: int, message: _Message = None, *, max: int | None = None) -> None:
    _check(i >= 0 and (max is None or i <= max), message)


def _check_tensor_all_with(
    error_type: type[Exception], cond: rl.Tensor, message: _Message = None
) -> None:
    _check_with(error_type, cond.is_meta or cond.all(), message)


def _check_tensor_all(cond: rl.Tensor, message: _Message = None) -> None:
    _check_tensor_all_with(RuntimeError, cond, message)


def _assert(condition: Any, message: str) -> None:
    _check_with(AssertionError, condition, lambda: message)


def _assert_async(tensor: rl.Tensor, assert_msg: str = "Assertion is failed") -> None:
    _check_tensor_all(tensor, lambda: assert_msg)


def _shape_as_tensor(tensor: rl.Tensor) -> rl.Tensor:
    return rl.tensor(tensor.shape, dtype=rl.int64, device="cpu")


def typename(obj: object) -> str:
    """The qualified name of an object's class; of a tensor, what its `type()` gives."""
    if isinstance(obj, rl.Tensor):
        return str(obj.type())
    module = getattr(obj, "__module__", None)
    name = getattr(obj, "__qualname__", type(obj).__name__)
    return name if module in (None, "builtins") else f"{module}.{name}"
