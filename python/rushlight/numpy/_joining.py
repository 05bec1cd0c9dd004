"""Joining arrays, splitting them, and growing or shrinking one."""

from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy import _reductions
from rushlight.numpy._array import (
    along,
    axis_of,
    common,
    ndarray,
    public_array,
    shape_of,
    to_tensor,
    wrap,
)
from rushlight.numpy._creation import from_slice, linspace
from rushlight.numpy._indexing import flat_places, set_item

__all__ = [
    "append", "apply_along_axis", "array_split", "block", "c_", "column_stack", "concat",
    "concatenate", "delete", "dsplit", "dstack", "hsplit", "hstack", "insert", "pad", "r_", "split",
    "stack", "trim_zeros", "unstack", "vsplit", "vstack",
]  # fmt: skip


def _parts(arrays: Any, dtype: Any) -> list[Tensor]:
    if not hasattr(arrays, "__getitem__"):
        raise TypeError("arrays to join must be passed as a sequence, such as a list or tuple")
    if len(arrays) == 0:
        raise ValueError("need at least one array to join")
    return common(*arrays, dtype=dtype)


@public_array
def concatenate(arrays: Any, /, axis: Any = 0, *, dtype: Any = None) -> Any:
    parts = _parts(arrays, dtype)
    if axis is None:
        return rl.cat([part.reshape(-1) for part in parts])
    if any(part.ndim != parts[0].ndim for part in parts):
        raise ValueError("all the input arrays must have same number of dimensions")
    return rl.cat(parts, axis_of(axis, parts[0].ndim))


concat = concatenate


@public_array
def stack(arrays: Any, axis: int = 0, *, dtype: Any = None) -> Any:
    parts = _parts(arrays, dtype)
    return rl.stack(parts, axis_of(axis, parts[0].ndim + 1))


@public_array
def vstack(tup: Any, *, dtype: Any = None) -> Any:
    return rl.vstack(_parts(tup, dtype))


@public_array
def hstack(tup: Any, *, dtype: Any = None) -> Any:
    return rl.hstack(_parts(tup, dtype))


@public_array
def dstack(tup: Any) -> Any:
    return rl.dstack(_parts(tup, None))


@public_array
def column_stack(tup: Any) -> Any:
    return rl.column_stack(_parts(tup, None))


@public_array
def block(arrays: Any) -> Any:
    def joined(nest: Any) -> tuple[Tensor, int]:
        if not isinstance(nest, list):
            return to_tensor(nest), 0
        pairs = [joined(item) for item in nest]
        if len({depth for _, depth in pairs}) != 1:
            raise ValueError("block: the lists must not be empty, and their depths must match")
        depth = pairs[0][1] + 1
        rank = max(depth, *(part.ndim for part, _ in pairs))
        parts = [part[(None,) * (rank - part.ndim)] for part, _ in pairs]
        return rl.cat(common(*parts), -depth), depth

    return joined(arrays)[0].clone()


class _Joiner:
    """`r_` and `c_`."""

    def __init__(self, join: Any) -> None:
        self._join = join

    def __getitem__(self, key: Any) -> Any:
        items = key if isinstance(key, tuple) else (key,)
        if any(isinstance(item, str) for item in items):
            raise NotImplementedError("Rushlight lacks string directives in r_ and c_")
        parts = common(*(from_slice(x) if isinstance(x, slice) else x for x in items))
        return self._join([rl.atleast_1d(part) for part in parts])


r_, c_ = _Joiner(concatenate), _Joiner(column_stack)


@public_array
def unstack(x: Any, /, *, axis: int = 0) -> Any:
    tensor, axis = along(x, axis)
    return tuple(tensor.select(axis, place) for place in range(tensor.shape[axis]))


@public_array
def array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    tensor, axis = along(ary, axis)
    cuts = shape_of(indices_or_sections)
    is_count = numpy.ndim(indices_or_sections) == 0
    return list(tensor.tensor_split(cuts[0], axis) if is_count else tensor.tensor_split(cuts, axis))


def split(ary: Any, indices_or_sections: Any, axis: int = 0) -> Any:
    parts = array_split(ary, indices_or_sections, axis)
    if numpy.ndim(indices_or_sections) == 0 and parts[0].shape != parts[-1].shape:
        raise ValueError("array split does not result in an equal division")
    return parts


def hsplit(ary: Any, indices_or_sections: Any) -> Any:
    return split(ary, indices_or_sections, int(to_tensor(ary).ndim > 1))


def vsplit(ary: Any, indices_or_sections: Any) -> Any:
    return split(ary, indices_or_sections, 0)


def dsplit(ary: Any, indices_or_sections: Any) -> Any:
    return split(ary, indices_or_sections, 2)


def append(arr: Any, values: Any, axis: Any = None) -> Any:
    return concatenate((arr, values), axis)


@public_array
def delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    tensor, axis = along(arr, axis)
    kept = rl.ones(tensor.shape[axis], dtype=rl.bool, device=tensor.device)
    set_item(wrap(kept), list(obj) if isinstance(obj, tuple) else obj, False)
    return tensor.index_select(axis, kept.nonzero()[:, 0])


@public_array
def insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    tensor, axis = along(arr, axis)
    size, new = tensor.shape[axis], to_tensor(values, tensor.dtype, tensor.device)
    old = rl.arange(size, device=tensor.device)
    places = (
        flat_places(old, obj) if isinstance(obj, slice) else to_tensor(obj, rl.int64, old.device)
    )
    if bool(((places < -size) | (places > size)).any()):
        raise IndexError(f"insert: an index is out of bounds for axis {axis} with size {size}")
    new = new[(None,) * (tensor.ndim - new.ndim)]
    if places.ndim == 0:
        new = new.movedim(0, axis)
    places = places.reshape(-1).expand(new.shape[axis] if places.numel() == 1 else -1)
    new = new.expand(*tensor.shape[:axis], len(places), *tensor.shape[axis + 1 :])
    order = rl.cat([rl.where(places < 0, places + size, places), old]).argsort(stable=True)
    return rl.cat([new, tensor], axis).index_select(axis, order)


def _pairs(values: Any, ndim: int) -> list[Any]:
    """A value for before and one for after, for each axis."""
    host = values.to_numpy() if isinstance(values, ndarray) else values
    return list(numpy.broadcast_to(numpy.asarray(host), (ndim, 2)).tolist())


_STATISTICS = {
    "maximum": _reductions.max,
    "minimum": _reductions.min,
    "mean": _reductions.mean,
    "median": _reductions.median,
}
_PAD_OPTIONS = {"constant": "constant_values", "linear_ramp": "end_values"}


def _margin(tensor: Tensor, axis: int, side: int, width: int, mode: str, option: Any) -> Tensor:
    """What goes before (side 0) or after (side 1) a tensor."""
    size, shape = tensor.shape[axis], [*tensor.shape[:axis], width, *tensor.shape[axis + 1 :]]
    if mode in ("constant", "empty") or width == 0:
        return to_tensor(option or 0, tensor.dtype, tensor.device).expand(shape)
    if mode == "linear_ramp":
        edge = tensor.select(axis, -side)
        ramp = to_tensor(linspace(option or 0, edge, width, False, dtype=tensor.dtype, axis=axis))
        return ramp.flip(axis) if side else ramp
    length = size if option is None else min(option, size)
    value = _STATISTICS[mode](
        tensor.narrow(axis, side * (size - length), length), axis, keepdims=True
    )
    return to_tensor(
        value if value.dtype == wrap(tensor).dtype else value.round(), tensor.dtype
    ).expand(shape)


@public_array
def pad(array: Any, pad_width: Any, mode: str = "constant", **kwargs: Any) -> Any:
    tensor = to_tensor(array)
    widths = _pairs(pad_width, tensor.ndim)
    if any(type(width) is not int or width < 0 for pair in widths for width in pair):
        raise ValueError(f"pad: the widths must be whole numbers, and not negative: {pad_width}")
    if kwargs.pop("reflect_type", "even") != "even":
        raise NotImplementedError("Rushlight lacks pad with reflect_type='odd'")
    name = "stat_length" if mode in _STATISTICS else _PAD_OPTIONS.get(mode)
    options = _pairs(kwargs.pop(name or "", None), tensor.ndim)
    if kwargs:
        raise ValueError(f"unsupported keyword arguments for mode {mode!r}: {set(kwargs)}")
    values = {value or 0 for pair in options for value in pair}
    if mode == "constant" and len(values) == 1:
        value = to_tensor(values.pop(), tensor.dtype, "cpu").item()
        return rl.constant_pad_nd(tensor, [width for pair in widths[::-1] for width in pair], value)
    for axis, (pair, option) in enumerate(zip(widths, options, strict=True)):
        if name or mode == "empty":
            before, after = (_margin(tensor, axis, at, pair[at], mode, option[at]) for at in (0, 1))
            tensor = rl.cat([before, tensor, after], axis)
        else:
            tensor = private.pad_along(tensor, axis, pair[0], pair[1], mode)
    return tensor if widths else tensor.clone()


@public_array
def trim_zeros(filt: Any, trim: str = "fb") -> Any:
    tensor = to_tensor(filt)
    if tensor.ndim != 1:
        raise NotImplementedError("Rushlight lacks trim_zeros of anything but a vector")
    places = tensor.nonzero()[:, 0]
    if len(places) == 0:
        return tensor[:0]
    trim = trim.lower()
    return tensor[
        int(places[0]) if "f" in trim else 0 : int(places[-1]) + 1 if "b" in trim else None
    ]


@public_array
def apply_along_axis(func1d: Any, axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    tensor, axis = along(arr, axis)
    rows = tensor.movedim(axis, -1)
    values = to_tensor(
        [func1d(row, *args, **kwargs) for row in wrap(rows.reshape(-1, rows.shape[-1]))]
    )
    added = tuple(range(values.ndim - 1))
    values = values.reshape((*rows.shape[:-1], *values.shape[1:]))
    return values.movedim([rows.ndim - 1 + at for at in added], [axis + at for at in added])
