"""`Variable`, which older programs wrap their tensors in."""

from types import SimpleNamespace
from typing import Any

from rushlight._tensor import Tensor
from rushlight.autograd._backward import after_pass


def _queue_callback(action: Any) -> None:
    after_pass(object(), action)


class _VariableType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_VariableType):
    """Gives a plain tensor: a new leaf that shares the memory of `data`."""

    # Through this, a hook has something called at the end of the backward pass.
    _execution_engine = SimpleNamespace(queue_callback=_queue_callback)

    def __new__(cls, data: Tensor, requires_grad: bool = False) -> Any:
        return Tensor._make_subclass(Tensor, data, requires_grad)
