"""Tensors that a module registers when they are assigned to it."""

import copy
from typing import TYPE_CHECKING, Any, Self

import rushlight as rl
from rushlight import Tensor, _missing, _redirect

__all__ = ["Buffer", "Parameter"]


class _ParameterMeta(type):
    def __instancecheck__(cls, instance: object) -> bool:
        if type.__instancecheck__(cls, instance):
            return True
        return cls is Parameter and isinstance(instance, Tensor) and hasattr(instance, "_is_param")


class Parameter(Tensor, metaclass=_ParameterMeta):
    """A leaf that shares the memory of `data` and is listed by `Module.parameters`."""

    __torch_function__ = _redirect.not_overridden  # type: ignore[assignment]

    def __new__(cls, data: Tensor | None = None, requires_grad: bool = True) -> Self:
        if cls is Parameter and isinstance(data, Tensor) and _redirect.overrides(type(data)):
            marked: Any = data.detach().requires_grad_(requires_grad)  # It keeps its class.
            marked._is_param = True
            return marked  # type: ignore[no-any-return]
        return Tensor._make_subclass(cls, rl.empty(0) if data is None else data, requires_grad)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = Tensor._make_subclass(type(self), self.detach().clone(), self.requires_grad)
        memo[id(self)] = twin
        twin.__dict__.update(copy.deepcopy(self.__dict__, memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Parameter, (self.detach(), self.requires_grad), self.__dict__ or None

    def __repr__(self) -> str:
        return "Parameter containing:\n" + repr(
            Tensor._make_subclass(Tensor, self, self.requires_grad)
        )


class _BufferMeta(type):
    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Tensor) and getattr(instance, "_is_buffer", False)


class Buffer(metaclass=_BufferMeta):
    """Gives a plain tensor, marked so that a module registers it as a buffer."""

    def __new__(cls, data: Tensor | None = None, *, persistent: bool = True) -> Any:
        data = rl.empty(0) if data is None else data
        buffer = data.detach().requires_grad_(data.requires_grad)
        buffer.__dict__.update(persistent=persistent, _is_buffer=True)
        return buffer


if not TYPE_CHECKING:
    _names = "UninitializedBuffer UninitializedParameter UninitializedTensorMixin is_lazy".split()
    __getattr__ = _missing.module_getattr(
        __name__, lazy=dict.fromkeys(_names, "rushlight.nn._uninitialized")
    )
