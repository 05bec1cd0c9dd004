"""PyTorch's `torch._utils`: the functions that its pickles call, and a few that libraries do."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, _missing, _native
from rushlight.storage import TypedStorage, UntypedStorage

_Storage = TypedStorage | UntypedStorage
_Sizes = Sequence[int]


def _rebuild_tensor(
    storage: _Storage, offset: int, size: _Sizes, stride: _Sizes, dtype: rl.dtype | None = None
) -> Tensor:
    if not isinstance(storage, _Storage):
        raise TypeError(f"a tensor needs a storage, not {type(storage).__name__}")
    dtype = dtype or getattr(storage, "dtype", rl.uint8)
    data = storage.untyped()._bytes
    start = data.storage_offset() // dtype.itemsize
    return _native.on_storage(data, dtype, size, stride, start + offset)


def _rebuild_tensor_v2(
    storage: _Storage,
    offset: int,
    size: _Sizes,
    stride: _Sizes,
    requires_grad: bool,
    backward_hooks: Any,
    metadata: dict[str, bool] | None = None,
) -> Tensor:
    return _rebuild_tensor_v3(
        storage, offset, size, stride, requires_grad, backward_hooks, None, metadata
    )


def _rebuild_tensor_v3(
    storage: _Storage,
    offset: int,
    size: _Sizes,
    stride: _Sizes,
    requires_grad: bool,
    backward_hooks: Any,
    dtype: rl.dtype | None,
    metadata: dict[str, bool] | None = None,
) -> Tensor:
    tensor = _rebuild_tensor(storage, offset, size, stride, dtype)
    if metadata and metadata.get("conj"):
        tensor = tensor.conj()
    if metadata and metadata.get("neg"):
        if tensor.numel() > storage.nbytes():
            raise NotImplementedError("Rushlight lacks negated views of a broadcast tensor")
        tensor = -tensor
    return tensor.detach().requires_grad_(requires_grad)


def _rebuild_meta_tensor_no_storage(
    dtype: rl.dtype, size: _Sizes, stride: _Sizes, requires_grad: bool
) -> Tensor:
    return rl.empty_strided(size, stride, dtype=dtype, device="meta", requires_grad=requires_grad)


def _rebuild_sparse_tensor(layout: rl.layout, data: tuple[Any, ...]) -> Tensor:
    if layout is not rl.sparse_coo:
        return rl.sparse_compressed_tensor(*data, layout=layout)
    indices, values, size, is_coalesced = (*data, None)[:4]
    return rl.sparse_coo_tensor(indices, values, size, is_coalesced=is_coalesced)


def _rebuild_parameter(data: Tensor, requires_grad: bool, backward_hooks: Any) -> Tensor:
    return rl.nn.Parameter(data, requires_grad)


def _rebuild_parameter_with_state(
    data: Tensor, requires_grad: bool, backward_hooks: Any, state: Any
) -> Tensor:
    return _set_obj_state(rl.nn.Parameter(data, requires_grad), state)


def _rebuild_from_type_v2(func: Any, new_type: type[Tensor], args: Any, state: Any) -> Tensor:
    plain = func(*args)
    if new_type is Tensor and plain.layout is not rl.strided:
        return _set_obj_state(plain, state)
    return _set_obj_state(Tensor._make_subclass(new_type, plain, plain.requires_grad), state)


def _set_obj_state(tensor: Tensor, state: Any) -> Tensor:
    if hasattr(tensor, "__setstate__"):
        tensor.__setstate__(state)
        return tensor
    for part in state if isinstance(state, tuple) else (state,):
        for name, value in (part or {}).items():
            setattr(tensor, name, value)
    return tensor


def _element_size(dtype: rl.dtype) -> int:
    return dtype.itemsize


def _flatten_dense_tensors(tensors: Iterable[Tensor]) -> Tensor:
    return rl.cat([tensor.reshape(-1) for tensor in tensors])


def _unflatten_dense_tensors(flat: Tensor, tensors: Sequence[Tensor]) -> tuple[Tensor, ...]:
    parts = flat.split([tensor.numel() for tensor in tensors])
    return tuple(part.view_as(tensor) for part, tensor in zip(parts, tensors, strict=True))


def _get_device_index(device: Any, optional: bool = False, allow_cpu: bool = False) -> int:
    if device is not None and rl.device(device).type == "cpu":
        if not allow_cpu:
            raise ValueError(f"Expected a non cpu device, but got: {device}")
        return -1
    index = None if device is None else rl.device(device).index
    if index is None and not optional:
        raise ValueError(f"Expected a device with an index, but got: {device}")
    return index or 0


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
