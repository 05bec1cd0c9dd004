"""Parameters and buffers that have no shape yet."""

from typing import Any, ClassVar, NoReturn, Self

import rushlight as rl
from rushlight import Tensor, _redirect
from rushlight.nn.parameter import Parameter


class UninitializedTensorMixin(Tensor):
    """An empty tensor that `materialize` turns, in place, into one of class `cls_to_become`."""

    cls_to_become: ClassVar[type[Tensor]]
    __torch_function__ = _redirect.not_overridden  # type: ignore[assignment]

    def materialize(self, shape: Any, device: Any = None, dtype: Any = None) -> None:
        self.data = rl.empty(shape, device=device or self.device, dtype=dtype or self.dtype)
        self.__class__ = self.cls_to_become  # type: ignore[assignment]

    @property
    def shape(self) -> NoReturn:
        raise RuntimeError("an uninitialized tensor has no shape: run its module's forward first")

    def numel(self) -> NoReturn:
        raise ValueError("an uninitialized tensor has no size: run its module's forward first")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}>"

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.requires_grad, self.device, self.dtype)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        kind, arguments = self.__reduce_ex__(None)
        twin: Self = memo.setdefault(id(self), kind(*arguments))
        return twin


class UninitializedParameter(UninitializedTensorMixin, Parameter):
    cls_to_become = Parameter

    def __new__(cls, requires_grad: bool = True, device: Any = None, dtype: Any = None) -> Self:
        return Tensor._make_subclass(cls, rl.empty(0, device=device, dtype=dtype), requires_grad)


class UninitializedBuffer(UninitializedTensorMixin):
    cls_to_become = Tensor

    def __new__(cls, requires_grad: bool = False, device: Any = None, dtype: Any = None) -> Self:
        return Tensor._make_subclass(cls, rl.empty(0, device=device, dtype=dtype), requires_grad)


def is_lazy(param: object) -> bool:
    return isinstance(param, UninitializedTensorMixin)
