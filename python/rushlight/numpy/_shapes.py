"""Views and copies that rearrange one array."""

import math
from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor, _native
from rushlight._ops import private
from rushlight.numpy._array import (
    along,
    axes_of,
    axis_of,
    public_array,
    reversed_axes,
    shape_of,
    to_tensor,
    together,
)
from rushlight.numpy._creation import is_fortran
from rushlight.numpy._indexing import cycled, positions

__all__ = [
    "atleast_1d", "atleast_2d", "atleast_3d", "broadcast_arrays", "broadcast_shapes",
    "broadcast_to", "expand_dims", "flip", "fliplr", "flipud", "matrix_transpose",
    "may_share_memory", "moveaxis", "ndim", "permute_dims", "ravel", "repeat", "reshape", "resize",
    "roll", "rollaxis", "rot90", "shape", "shares_memory", "size", "squeeze",
    "swapaxes", "tile", "transpose",
]  # fmt: skip

broadcast_shapes = numpy.broadcast_shapes


def shape(a: Any) -> tuple[int, ...]:
    return tuple(to_tensor(a).shape)


def ndim(a: Any) -> int:
    return to_tensor(a).ndim


def size(a: Any, axis: Any = None) -> int:
    sizes = shape(a)
    return math.prod(sizes[at] for at in axes_of(axis, len(sizes)))


def shares_memory(a: Any, b: Any) -> bool:
    """Whether some byte is in both arrays."""
    first, second = together(a, b)
    if _native.storage_id(first) != _native.storage_id(second):
        return False

    def bytes_of(x: Tensor) -> Tensor:
        places = rl.tensor(x.storage_offset(), device="cpu")
        for length, step in zip(x.shape, x.stride(), strict=True):
            places = places[..., None] + rl.arange(length, device="cpu") * step
        return places[..., None] * x.dtype.itemsize + rl.arange(x.dtype.itemsize, device="cpu")

    return bool(rl.isin(bytes_of(first), bytes_of(second)).any())


def may_share_memory(a: Any, b: Any) -> bool:
    first, second = together(a, b)
    return _native.storage_id(first) == _native.storage_id(second)


@public_array
def reshape(a: Any, /, shape: Any, order: Any = "C", *, copy: Any = None) -> Any:
    tensor, sizes = to_tensor(a), shape_of(shape)
    if is_fortran(tensor, order):
        return reversed_axes(to_tensor(reshape(reversed_axes(tensor), sizes[::-1], copy=copy)))
    if copy:
        tensor = tensor.clone(memory_format=rl.contiguous_format)
    return tensor.view(sizes) if copy is False else tensor.reshape(sizes)


@public_array
def ravel(a: Any, order: Any = "C") -> Any:
    tensor = to_tensor(a)
    if order == "K":
        tensor = tensor.permute(sorted(range(tensor.ndim), key=lambda at: -abs(tensor.stride(at))))
    return (reversed_axes(tensor) if is_fortran(tensor, order) else tensor).contiguous().view(-1)


@public_array
def resize(a: Any, new_shape: Any) -> Any:
    tensor, sizes = to_tensor(a), shape_of(new_shape)
    return (
        cycled(tensor, math.prod(sizes)).view(sizes) if tensor.numel() else tensor.new_zeros(sizes)
    )


@public_array
def transpose(a: Any, axes: Any = None) -> Any:
    tensor = to_tensor(a)
    return reversed_axes(tensor) if axes is None else tensor.permute(axes_of(axes, tensor.ndim))


permute_dims = transpose


@public_array
def swapaxes(a: Any, axis1: int, axis2: int) -> Any:
    tensor = to_tensor(a)
    return tensor.transpose(axis_of(axis1, tensor.ndim), axis_of(axis2, tensor.ndim))


def matrix_transpose(x: Any, /) -> Any:
    return swapaxes(x, -2, -1)


@public_array
def moveaxis(a: Any, source: Any, destination: Any) -> Any:
    tensor = to_tensor(a)
    return tensor.movedim(axes_of(source, tensor.ndim), axes_of(destination, tensor.ndim))


def rollaxis(a: Any, axis: int, start: int = 0) -> Any:
    axis, start = axis_of(axis, ndim(a)), start + ndim(a) if start < 0 else start
    return moveaxis(a, axis, start - (axis < start))


@public_array
def squeeze(a: Any, axis: Any = None) -> Any:
    tensor = to_tensor(a)
    if axis is None:
        return tensor.squeeze()
    axes = axes_of(axis, tensor.ndim)
    if any(tensor.shape[at] != 1 for at in axes):
        raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
    return tensor.squeeze(axes)


@public_array
def expand_dims(a: Any, axis: Any = 0) -> Any:
    tensor = to_tensor(a)
    for at in sorted(axes_of(axis, tensor.ndim + len(shape_of(axis)))):
        tensor = tensor.unsqueeze(at)
    return tensor


def _at_least(function: Any) -> Any:
    def widen(*arys: Any) -> Any:
        found = tuple(function(to_tensor(a)) for a in arys)
        return found[0] if len(found) == 1 else found

    widen.__name__ = function.__name__
    return public_array(widen)


atleast_1d = _at_least(rl.atleast_1d)
atleast_2d = _at_least(rl.atleast_2d)
atleast_3d = _at_least(rl.atleast_3d)


@public_array
def broadcast_to(array: Any, shape: Any) -> Any:
    sizes = shape_of(shape)
    if any(length < 0 for length in sizes):
        raise ValueError("all elements of broadcast shape must be non-negative")
    return to_tensor(array).expand(sizes)


@public_array
def broadcast_arrays(*args: Any) -> Any:
    return tuple(rl.broadcast_tensors(together(*args)))


@public_array
def flip(m: Any, axis: Any = None) -> Any:
    tensor = to_tensor(m)
    for at in axes_of(axis, tensor.ndim):
        tensor = private.reversed(tensor, at)
    return tensor


def fliplr(m: Any) -> Any:
    return flip(m, 1)


def flipud(m: Any) -> Any:
    return flip(m, 0)


def rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    first, second = axes_of(axes, ndim(m))
    turned = flip(m, [(), second, (first, second), first][k % 4])
    return swapaxes(turned, first, second) if k % 2 else turned


@public_array
def roll(a: Any, shift: Any, axis: Any = None) -> Any:
    tensor, shifts = to_tensor(a), shape_of(shift)
    if axis is None:
        return tensor.roll(sum(shifts))
    axes = [axis_of(at, tensor.ndim) for at in shape_of(axis)]
    (count,) = broadcast_shapes(len(shifts), len(axes))
    if count == 0:
        return tensor.clone()
    return tensor.roll(shifts * (count // len(shifts)), axes * (count // len(axes)))


@public_array
def repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    tensor, axis = along(rl.atleast_1d(to_tensor(a)), axis)
    counts: Any = repeats if type(repeats) is int else positions(repeats, tensor.device)
    return tensor.repeat_interleave(counts, axis)


@public_array
def tile(A: Any, reps: Any) -> Any:
    return to_tensor(A).tile(shape_of(reps))
