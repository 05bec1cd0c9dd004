"""`Variable`, which older programs wrap their tensors in."""

from typing import Any

from rushlight._tensor import Tensor


class _VariableType(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor)


class Variable(metaclass=_VariableType):
    """Gives a plain tensor: a new leaf that shares the memory of `data`."""

    def __new__(cls, data: Tensor, requires_grad: bool = False) -> Any:
        return Tensor._make_subclass(Tensor, data, requires_grad)
