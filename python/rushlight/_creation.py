"""Tensors from Python's data: numbers, nested sequences, arrays and buffers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rushlight import _dtype, _native
from rushlight._device import CPU, DeviceLike
from rushlight._dtype import as_dtype
from rushlight._exchange import copy_array, from_dlpack, from_numpy, is_array
from rushlight._ops import torch as ops
from rushlight.storage import UntypedStorage

if TYPE_CHECKING:
    from rushlight._tensor import Tensor


def _is_tensor(data: object) -> bool:
    return isinstance(data, _native.TensorBase)


def _unwrapped(data: Any) -> Any:
    """The tensor behind an array of `rushlight.numpy`; anything else as it is."""
    return data._tensor if hasattr(type(data), "_wraps_tensor") else data


def _placement(data: Any, device: DeviceLike | None) -> Any:
    """A tensor stays where it is unless a device is given or a default device is set."""
    resolved = _native.resolve_device(device)
    return data.device if device is None and resolved is CPU and _is_tensor(data) else resolved


def tensor(
    data: Any,
    *,
    dtype: _dtype.dtype | None = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """A new leaf with a copy of `data`."""
    data = _unwrapped(data)
    dtype, device = as_dtype("tensor", dtype), _placement(data, device)
    if _is_tensor(data):
        made: Tensor = data.detach().to(device, dtype, copy=True)
    elif is_array(data):
        made = copy_array(data).to(device, dtype)
    else:
        made = _native.from_nested(data, dtype, device)
    return made.requires_grad_(requires_grad) if requires_grad else made


def as_tensor(
    data: Any, dtype: _dtype.dtype | None = None, device: DeviceLike | None = None
) -> Tensor:
    """`data` as a tensor, sharing its memory and its graph where that is possible."""
    data = _unwrapped(data)
    dtype, device = as_dtype("as_tensor", dtype), _placement(data, device)
    if _is_tensor(data):
        converted: Tensor = data.to(device, dtype)
        return converted
    if is_array(data):
        return (from_numpy if device is CPU else copy_array)(data).to(device, dtype)
    return _native.from_nested(data, dtype, device)


def frombuffer(
    buffer: Any,
    *,
    dtype: _dtype.dtype,
    count: int = -1,
    offset: int = 0,
    requires_grad: bool = False,
) -> Tensor:
    """A vector that shares the memory of a buffer. A read-only or misaligned one is copied."""
    try:
        data = memoryview(buffer)
    except TypeError:
        raise ValueError(
            f"frombuffer: {type(buffer).__name__} does not implement the buffer protocol"
        ) from None
    length, size = data.nbytes, dtype.itemsize
    if count == 0 or not 0 <= offset < length:
        raise ValueError(
            f"frombuffer: cannot read {count} elements at offset {offset} of {length} bytes"
        )
    end = length if count < 0 else offset + count * size
    if end > length or (end - offset) % size:
        raise ValueError(
            f"frombuffer: bytes {offset} to {end} of {length} are not whole elements of {dtype}"
        )
    return _native.from_buffer(data.cast("B")[offset:end], dtype, True).requires_grad_(
        requires_grad
    )


def _shared(data: Any, dtype: _dtype.dtype | None) -> Tensor | None:
    """A tensor on the memory of `data`, if it has memory to share."""
    if _is_tensor(data):
        same: Tensor = data
        return same
    if is_array(data):
        return from_numpy(data)
    if isinstance(data, UntypedStorage):
        return data._bytes.detach().view(dtype or ops.get_default_dtype())
    if type(data).__module__ == "numpy":  # A scalar, though it is also a buffer.
        return None
    if type(data).__name__ == "PyCapsule" or hasattr(data, "__dlpack__"):
        return from_dlpack(data)
    try:
        memoryview(data)
    except TypeError:
        return None
    return frombuffer(data, dtype=dtype or ops.get_default_dtype())


def asarray(
    obj: Any,
    *,
    dtype: _dtype.dtype | None = None,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool | None = None,
) -> Tensor:
    """`obj` as a tensor. `copy=True` never shares memory; `copy=False` raises if it cannot."""
    dtype = as_dtype("asarray", dtype)
    shared = _shared(_unwrapped(obj), dtype)
    device = _placement(shared, device)
    if shared is None:
        made = _native.from_nested(obj, dtype, device)
    else:
        made = shared.to(device, dtype, copy=bool(copy))
    if copy is False and made is not shared:
        raise ValueError(
            f"asarray: can't make a {made.dtype} tensor on {device} from this without a copy"
        )
    if requires_grad is None or requires_grad == made.requires_grad:
        return made
    return made.requires_grad_() if requires_grad else made.detach()
