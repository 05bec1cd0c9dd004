"""Sharing memory with NumPy and through DLPack. NumPy is imported only when it is needed."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from rushlight import _dtype, _native

if TYPE_CHECKING:
    from rushlight._device import DeviceLike
    from rushlight._tensor import Tensor

_DLPACK_CPU, _DLPACK_CUDA, _DLPACK_WEBGPU = 1, 2, 15

# NumPy's codes without the byte order, such as "f4".
_CODES = {
    dtype: f"{dtype._name[0]}{dtype.itemsize}"
    for dtype in _dtype.DTYPES
    if dtype not in _dtype.UNCOMMON_FLOATS
}
_DTYPES = {code: dtype for dtype, code in _CODES.items()}


def is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray)


def dtype_of_numpy(dtype: Any) -> _dtype.dtype:
    found = _DTYPES.get(dtype.str[1:])
    if found is None:
        raise TypeError(
            f"can't convert a NumPy array of {dtype}: only numbers and bool are supported"
        )
    if not dtype.isnative:
        raise ValueError(
            f"can't convert a NumPy array of {dtype}: its byte order is not the native one"
        )
    return found


def _from_array(array: Any, share: bool) -> Tensor:
    dtype = dtype_of_numpy(array.dtype)
    if array.ndim == 0:  # Its buffer has no shape, which the native module needs.
        return _native.from_buffer(array.reshape(1), dtype, share)[0].detach()
    return _native.from_buffer(array, dtype, share)


def from_numpy(array: Any) -> Tensor:
    """A tensor that shares the memory of a NumPy array. A read-only or misaligned one is copied."""
    if not is_array(array):
        raise TypeError(f"from_numpy: expected np.ndarray (got {type(array).__name__})")
    return _from_array(array, share=True)


def copy_array(array: Any) -> Tensor:
    """A CPU tensor with the values of a NumPy array, and the same order of dimensions in memory."""
    if not (array.flags.c_contiguous or array.flags.f_contiguous):
        array = array.copy(order="C" if 0 in array.strides else "K")
    return _from_array(array, share=False)


class _Shared:
    """The base of a NumPy array on a tensor's memory, which stays shared while this lives."""

    __slots__ = ("__array_interface__", "_export")

    def __init__(self, tensor: Tensor) -> None:
        self._export, address = _native.export(tensor)
        dtype = tensor.dtype
        self.__array_interface__ = {
            "version": 3,
            "shape": tuple(tensor.shape),
            "typestr": "=" + _CODES[dtype],
            "data": (address, False),
            "strides": tuple(step * dtype.itemsize for step in tensor.stride()),
        }


def to_numpy(tensor: Tensor, force: bool) -> Any:
    import numpy

    if force:
        tensor = tensor.detach().cpu().resolve_conj()
    if not tensor.is_cpu:
        raise TypeError(
            f"can't convert {tensor.device} device type tensor to numpy. "
            "Use Tensor.cpu() to copy the tensor to host memory first."
        )
    if tensor.requires_grad and _native.function("torch", "is_grad_enabled")():
        raise RuntimeError(
            "Can't call numpy() on Tensor that requires grad. Use tensor.detach().numpy() instead."
        )
    if tensor.is_conj():
        raise RuntimeError(
            "Can't call numpy() on Tensor that has conjugate bit set. Use "
            "tensor.resolve_conj().numpy() instead."
        )
    if tensor.dtype not in _CODES:
        raise TypeError(f"NumPy has no dtype for {tensor.dtype}; use tensor.float().numpy()")
    if tensor.numel() == 0:
        return numpy.empty(tensor.shape, _CODES[tensor.dtype])
    return numpy.asarray(_Shared(tensor))


def dlpack_device(tensor: Tensor) -> tuple[int, int]:
    if tensor.is_meta:
        raise BufferError("Cannot pack tensors on meta")
    if tensor.is_cuda and not _native.cuda_names_webgpu():
        return _DLPACK_CUDA, tensor.get_device()
    return (_DLPACK_CPU if tensor.is_cpu else _DLPACK_WEBGPU), 0


def export_dlpack(tensor: Tensor, versioned: bool, device: Any, copy: bool | None) -> Any:
    if tensor.requires_grad:
        raise BufferError("Can't export tensors that require gradient, use tensor.detach()")
    if tensor.is_conj():
        raise BufferError("Can't export tensors with the conjugate bit set")
    if tuple(device or dlpack_device(tensor)) != (_DLPACK_CPU, 0) or (
        copy is False and not tensor.is_cpu
    ):
        raise BufferError("Rushlight shares only CPU memory through DLPack; use tensor.cpu()")
    return _native.to_dlpack(tensor.to("cpu", copy=bool(copy)), versioned)


def to_dlpack(tensor: Tensor) -> Any:
    """A DLPack capsule that shares a CPU tensor's memory."""
    return export_dlpack(tensor.detach(), False, None, None)


def from_dlpack(
    ext_tensor: Any, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor that shares the memory of a DLPack capsule, or of an object with `__dlpack__`."""
    if isinstance(ext_tensor, _native.TensorBase) and not ext_tensor.is_cpu:  # type: ignore[attr-defined]
        shared: Tensor = ext_tensor.detach()  # type: ignore[attr-defined]
    elif hasattr(ext_tensor, "__dlpack__"):
        try:
            capsule = ext_tensor.__dlpack__(max_version=(1, 0))
        except TypeError:  # The producer predates versions.
            capsule = ext_tensor.__dlpack__()
        shared = _native.from_dlpack(capsule)
    else:
        shared = _native.from_dlpack(ext_tensor)
    placed = shared.to(device, copy=bool(copy))
    if copy is False and placed is not shared:
        raise ValueError(f"from_dlpack: cannot move a tensor to {device} without a copy")
    return placed
