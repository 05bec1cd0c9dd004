"""The typed constructors, such as `FloatTensor`, and the names that `Tensor.type` uses."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from rushlight import _creation, _dtype, _native
from rushlight._exchange import is_array
from rushlight._ops import torch as ops
from rushlight._size import Size
from rushlight.storage import TypedStorage

if TYPE_CHECKING:
    from rushlight._device import DeviceLike
    from rushlight._tensor import Tensor

__all__ = [
    "BFloat16Tensor",
    "BoolTensor",
    "ByteTensor",
    "CharTensor",
    "DoubleTensor",
    "FloatTensor",
    "HalfTensor",
    "IntTensor",
    "LongTensor",
    "ShortTensor",
    "set_default_tensor_type",
]

_NAMES = {dtype: f"{stem}Tensor" for dtype, stem in _dtype.STEMS.items()}
_DTYPES = {name: dtype for dtype, name in _NAMES.items()}


def construct(
    args: tuple[Any, ...], dtype: _dtype.dtype | None, device: DeviceLike | None
) -> Tensor:
    """One sequence is data, a tensor or storage is shared, and anything else is a shape."""
    only = args[0] if len(args) == 1 else None
    if isinstance(only, _native.TensorBase):
        source: Any = only
        if dtype not in (None, source.dtype):
            raise TypeError(f"expected a tensor of {dtype}, but got one of {source.dtype}")
        shared: Tensor = source.view_as(source)
        return shared
    if isinstance(only, TypedStorage):
        if dtype not in (None, only.dtype):
            raise TypeError(f"expected a storage of {dtype}, but got one of {only.dtype}")
        return only._elements().detach()
    dtype, device = dtype or ops.get_default_dtype(), "cpu" if device is None else device
    if is_array(only):
        return _creation.as_tensor(only, dtype, device)
    if hasattr(only, "__len__") and not isinstance(only, Size):
        return _creation.tensor(only, dtype=dtype, device=device)
    sizes = only if isinstance(only, Size) else [operator.index(size) for size in args or (0,)]
    return ops.empty(sizes, dtype=dtype, device=device)


def type_name(tensor: Tensor) -> str:
    place = "" if tensor.is_cpu else f"{tensor.device.type}."
    return f"torch.{place}{_NAMES[tensor.dtype]}"


def convert(tensor: Tensor, target: Any) -> Tensor:
    if isinstance(target, _dtype.dtype):
        return tensor.to(target)
    if isinstance(target, _TensorType):
        return tensor.to(target._device, target.dtype)
    if isinstance(target, type) and issubclass(target, _native.TensorBase):
        return tensor.to("cpu", ops.get_default_dtype())
    if not isinstance(target, str):
        raise TypeError(f"type: expected a dtype, a tensor type or its name, not {target!r}")
    root, *place, name = target.split(".") if "." in target else ("", target)
    if root != "torch" or len(place) > 1 or name not in _DTYPES:
        raise ValueError(f"invalid type: '{target}'")
    return tensor.to(place[0] if place else "cpu", _DTYPES[name])


class _TensorType(type):
    """Makes plain tensors when called, and counts those of its dtype and device as instances."""

    dtype: _dtype.dtype
    _device: str

    def __call__(cls, *args: Any, device: DeviceLike | None = None) -> Tensor:
        return construct(args, cls.dtype, cls._device if device is None else device)

    def __instancecheck__(cls, instance: Any) -> bool:
        is_tensor = isinstance(instance, _native.TensorBase)
        return is_tensor and (instance.dtype, instance.device.type) == (cls.dtype, cls._device)


def tensor_type(name: str, device: str = "cpu") -> Any:
    module = "torch" if device == "cpu" else f"torch.{device}"
    members = {
        "dtype": _DTYPES[name],
        "is_cuda": device == "cuda",
        "_device": device,
        "__module__": module,
    }
    return _TensorType(name, (), members)


def set_default_tensor_type(t: Any) -> None:
    """Set the default dtype and device to those of a tensor type, or of its name."""
    sample = convert(ops.empty(0, device="cpu"), t)
    ops.set_default_dtype(sample.dtype)
    _native.set_default_device(sample.device)


BoolTensor, ByteTensor = tensor_type("BoolTensor"), tensor_type("ByteTensor")
CharTensor, ShortTensor = tensor_type("CharTensor"), tensor_type("ShortTensor")
IntTensor, LongTensor = tensor_type("IntTensor"), tensor_type("LongTensor")
HalfTensor, BFloat16Tensor = tensor_type("HalfTensor"), tensor_type("BFloat16Tensor")
FloatTensor, DoubleTensor = tensor_type("FloatTensor"), tensor_type("DoubleTensor")
