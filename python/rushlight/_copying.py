"""Pickling and deep copies of tensors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from rushlight import _dtype, _native
from rushlight._ops import torch as ops

if TYPE_CHECKING:
    from rushlight._device import device
    from rushlight._tensor import Tensor


def deep_copy(tensor: Tensor, memo: dict[Any, Any]) -> Any:
    """Copy the whole storage, once for all tensors that share it, so that they go on sharing."""
    import copy

    if not tensor.is_leaf:
        raise RuntimeError(
            "Only Tensors created explicitly by the user (graph leaves) support the deepcopy "
            "protocol"
        )
    key = ("storage", _native.storage_id(tensor))
    if key not in memo:
        # The original is kept too: its id must not be reused while the memo lives.
        original = _native.storage_bytes(tensor)
        words = original.view(tensor.dtype) if original.numel() % tensor.itemsize == 0 else original
        memo[key] = words.clone(), original
    data = _native.on_storage(
        memo[key][0], tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()
    )
    twin = tensor._make_subclass(
        type(tensor), data.conj() if tensor.is_conj() else data, tensor.requires_grad
    )
    memo[id(tensor)] = twin
    twin.grad = copy.deepcopy(tensor.grad, memo)
    twin.__dict__.update(copy.deepcopy(tensor.__dict__, memo))
    return twin


def reduce(tensor: Tensor) -> tuple[Any, ...]:
    """Keep only the tensor's own elements, in the order that they have in memory."""
    strides = tensor.stride()
    order = sorted(range(tensor.ndim), key=lambda dim: -abs(strides[dim]))
    ordered = tensor.detach().permute(order)
    data = b"" if tensor.is_meta else _native.to_bytes(ordered)
    about = (tensor.dtype, tuple(ordered.shape), order, tensor.device, tensor.requires_grad)
    return rebuild, (type(tensor), data, *about), tensor.__dict__ or None


def rebuild(
    cls: type[Tensor],
    data: bytes,
    dtype: _dtype.dtype,
    shape: tuple[int, ...],
    order: list[int],
    device: device,
    requires_grad: bool,
) -> Tensor:
    if data:
        ordered = _native.from_buffer(data, dtype, False).view(shape).to(device)
    else:
        ordered = ops.empty(shape, dtype=dtype, device=device)
    restored = ordered.permute(sorted(range(len(order)), key=order.__getitem__))
    return cls._make_subclass(cls, restored, requires_grad)
