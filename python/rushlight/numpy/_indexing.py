"""NumPy's subscripts as views and PyTorch's subscripts, and the functions that pick by index."""

import math
import operator
from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy._array import (
    along,
    axis_of,
    common,
    ndarray,
    operands,
    placement,
    public,
    public_array,
    result,
    shape_of,
    store,
    to_tensor,
    together,
    translated,
    wrap,
)
from rushlight.numpy._dtypes import fitted, is_inexact

__all__ = [
    "argwhere", "choose", "compress", "copyto", "diag_indices", "diag_indices_from", "diagonal",
    "extract", "fill_diagonal", "flatnonzero", "ix_", "nonzero", "place", "put", "put_along_axis",
    "putmask", "ravel_multi_index", "take", "take_along_axis", "tril_indices", "tril_indices_from",
    "triu_indices", "triu_indices_from", "unravel_index",
]  # fmt: skip

_ALL = slice(None)


def positions(indices: Any, device: Any) -> Tensor:
    """Integer indices of any kind, as an int64 tensor."""
    is_own = isinstance(indices, ndarray | Tensor)
    tensor = to_tensor(indices, device=None if is_own else device)
    if is_inexact(tensor.dtype) and tensor.numel():
        raise IndexError("arrays used as indices must be of integer (or boolean) type")
    return tensor.to(device, rl.int64)


def _item(item: Any, device: Any) -> Any:
    if item is None or item is Ellipsis or type(item) in (int, slice):
        return item
    if isinstance(item, numpy.integer):
        return int(item)
    if isinstance(item, float | complex | str):
        raise IndexError(
            "only integers, slices (`:`), ellipsis (`...`), newaxis (`None`) and integer or "
            f"boolean arrays are valid indices, not {type(item).__name__}"
        )
    tensor = to_tensor(item, device=None if isinstance(item, ndarray | Tensor) else "cpu")
    if tensor.dtype is rl.bool:
        return tensor if tensor.ndim else bool(tensor)
    return positions(tensor, "cpu" if tensor.is_cpu else device)


def _axes_taken(item: Any) -> int:
    if isinstance(item, Tensor):
        return item.ndim if item.dtype is rl.bool else 1
    return int(type(item) in (int, slice))


def _resolved(tensor: Tensor, key: Any) -> tuple[Tensor, tuple[Any, ...], bool]:
    """A view, the index arrays that remain to be applied to it, and whether to copy one element."""
    items = [_item(item, tensor.device) for item in (key if isinstance(key, tuple) else (key,))]
    spare = tensor.ndim - sum(map(_axes_taken, items))
    ellipses = sum(item is Ellipsis for item in items)
    if spare < 0:
        raise IndexError(f"too many indices for array: array is {tensor.ndim}-dimensional")
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    basic: list[Any] = []
    picked: list[int] = []
    arrays, advanced = [], []
    source = target = 0
    for place, item in enumerate(items):
        taken = spare if item is Ellipsis else _axes_taken(item)
        if type(item) is slice and item.step is not None and operator.index(item.step) < 0:
            last = tensor.shape[source] - 1
            start, stop, step = item.indices(last + 1)
            tensor, item = private.reversed(tensor, source), slice(last - start, last - stop, -step)
        if type(item) is int:
            advanced.append(place)
            basic.append(item)
        elif isinstance(item, Tensor | bool):
            advanced.append(place)
            arrays.append(item if isinstance(item, Tensor) else rl.full((1,), item))
            basic += [_ALL] * taken or [None]
            picked += range(target, target + max(taken, 1))
            target += max(taken, 1)
        else:
            basic.append(item)
            target += 1 if item is None else taken
        source += taken
    view = tensor[tuple(basic)]
    if not arrays:
        return view, (), view.ndim == 0 and not ellipses
    # Integers count as index arrays here: if anything parts them, their result comes first.
    if advanced[-1] - advanced[0] >= len(advanced):
        view, picked = view.movedim(picked, tuple(range(len(picked)))), [0]
    return view, (*[_ALL] * picked[0], *arrays), all(array.ndim == 0 for array in arrays)


def get_item(array: ndarray, key: Any) -> ndarray:
    try:
        view, rest, copies = _resolved(array._tensor, key)
        view = view[rest] if rest else view
        return result(view.clone()) if copies else wrap(view)
    except RuntimeError as error:
        raise translated(error) from None


def value_for(target: Tensor, value: Any) -> Any:
    """A number or a tensor, cast as NumPy casts what is assigned."""
    if isinstance(value, list | tuple):
        return to_tensor(value, target.dtype, target.device)
    (value,) = operands([value], target.device)
    if isinstance(value, Tensor):
        return value.to(target.device, target.dtype)
    return fitted(value, target.dtype)


def set_item(array: ndarray, key: Any, value: Any) -> None:
    try:
        view, rest, _ = _resolved(array._tensor, key)
        view[rest or ...] = value_for(view, value)
    except RuntimeError as error:
        raise translated(error) from None


def flat_places(tensor: Tensor, key: Any) -> Tensor:
    """Where in row-major order the elements of `tensor[key]` are."""
    places = rl.arange(tensor.numel(), device=tensor.device).view(tensor.shape)
    return get_item(wrap(places), key)._tensor


def _in_mode(places: Tensor, size: int, mode: str) -> Tensor:
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"mode must be 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode == "raise" or size == 0:
        return places
    return places % size if mode == "wrap" else places.clamp(0, size - 1)


@public
def take(a: Any, indices: Any, axis: Any = None, *, mode: str = "raise") -> Any:
    tensor, axis = along(a, axis)
    places = _in_mode(positions(indices, tensor.device), tensor.shape[axis], mode)
    taken = tensor[(*[_ALL] * axis, places.reshape(-1))]
    return taken.reshape((*tensor.shape[:axis], *places.shape, *tensor.shape[axis + 1 :]))


def _along_key(tensor: Tensor, indices: Any, axis: int) -> tuple[Tensor, ...]:
    places = positions(indices, tensor.device)
    if places.ndim != tensor.ndim:
        raise ValueError("`indices` and `arr` must have the same number of dimensions")
    grids = ix_(*(rl.arange(size, device=tensor.device) for size in tensor.shape))
    return tuple(places if at == axis else grid._tensor for at, grid in enumerate(grids))


@public
def take_along_axis(arr: Any, indices: Any, axis: Any = -1) -> Any:
    tensor, axis = along(arr, axis)
    return tensor[_along_key(tensor, indices, axis)]


@public
def put_along_axis(arr: ndarray, indices: Any, values: Any, axis: Any) -> None:
    if axis is None:
        put(arr, indices, values)
    else:
        tensor, axis = along(arr, axis)
        tensor[_along_key(tensor, indices, axis)] = value_for(tensor, values)


def writable(array: Any) -> Tensor:
    if not isinstance(array, ndarray | Tensor):
        raise TypeError(f"can only write into an array of Rushlight's, not {type(array).__name__}")
    return to_tensor(array)


def cycled(values: Tensor, count: int) -> Tensor:
    """The first `count` elements of `values`, repeated without end."""
    return values.reshape(-1).repeat(-(-count // max(values.numel(), 1)))[:count]


@public
def put(a: ndarray, ind: Any, v: Any, mode: str = "raise") -> None:
    tensor = writable(a)
    places = _in_mode(positions(ind, tensor.device).reshape(-1), tensor.numel(), mode)
    tensor.put_(places, cycled(to_tensor(v, tensor.dtype, tensor.device), len(places)))


@public
def putmask(a: ndarray, mask: Any, values: Any) -> None:
    tensor = writable(a)
    filling = cycled(to_tensor(values, tensor.dtype, tensor.device), tensor.numel())
    chosen = to_tensor(mask, rl.bool, tensor.device).reshape(tensor.shape)
    tensor.copy_(rl.where(chosen, filling.view(tensor.shape), tensor))


@public
def place(arr: ndarray, mask: Any, vals: Any) -> None:
    put(arr, flatnonzero(mask), vals)


@public
def copyto(dst: Any, src: Any, casting: str = "same_kind", where: Any = True) -> None:
    old, value = together(dst, src) if operands([src])[0] is not src else common(dst, src)
    if where is not True:
        value = rl.where(to_tensor(where, rl.bool, old.device), *common(value, old))
    store(dst, value, casting)


@public
def fill_diagonal(a: ndarray, val: Any, wrap: bool = False) -> None:
    tensor = writable(a)
    if tensor.ndim < 2 or tensor.ndim > 2 and len(set(tensor.shape)) > 1:
        raise ValueError("fill_diagonal: needs a matrix, or dimensions that are all equal")
    step = sum(math.prod(tensor.shape[axis + 1 :]) for axis in range(tensor.ndim))
    end = tensor.numel() if wrap else min(tensor.numel(), tensor.shape[1] ** tensor.ndim)
    put(tensor, rl.arange(0, end, step, device=tensor.device), val)


@public
def nonzero(a: Any) -> Any:
    tensor = to_tensor(a)
    if tensor.ndim == 0:
        raise ValueError("Calling nonzero on 0d arrays is not allowed")
    return tensor.nonzero(as_tuple=True)


@public
def flatnonzero(a: Any) -> Any:
    return to_tensor(a).reshape(-1).nonzero()[:, 0]


@public
def argwhere(a: Any) -> Any:
    return to_tensor(a).nonzero()


@public
def compress(condition: Any, a: Any, axis: Any = None) -> Any:
    tensor, mask = together(a, condition)
    return take(tensor, flatnonzero(mask), axis)


def extract(condition: Any, arr: Any) -> Any:
    return compress(condition, arr)


@public
def choose(a: Any, choices: Any, *, mode: str = "raise") -> Any:
    options = common(*choices)
    places, *options = rl.broadcast_tensors(positions(a, options[0].device), *options)
    return rl.stack(options).gather(0, _in_mode(places, len(options), mode)[None])[0]


@public
def ix_(*args: Any) -> Any:
    vectors = together(*args)
    if any(vector.ndim != 1 for vector in vectors):
        raise ValueError("Cross index must be 1 dimensional")
    places = (x.nonzero()[:, 0] if x.dtype is rl.bool else positions(x, x.device) for x in vectors)
    return tuple(
        x.reshape([len(x) if at == axis else 1 for at in range(len(args))])
        for axis, x in enumerate(places)
    )


@public
def unravel_index(indices: Any, shape: Any, order: str = "C") -> Any:
    places, sizes = to_tensor(indices), shape_of(shape)
    if bool(((places < 0) | (places >= math.prod(sizes))).any()):
        raise ValueError(f"unravel_index: an index is outside an array of shape {sizes}")
    ahead = (sizes[:at] if order == "F" else sizes[at + 1 :] for at in range(len(sizes)))
    return tuple(places // math.prod(rest) % size for rest, size in zip(ahead, sizes, strict=True))


@public
def ravel_multi_index(multi_index: Any, dims: Any, mode: str = "raise", order: str = "C") -> Any:
    pairs = list(zip(together(*multi_index), shape_of(dims), strict=True))
    flat: Any = 0
    for places, size in reversed(pairs) if order == "F" else pairs:
        if mode == "raise" and bool(((places < 0) | (places >= size)).any()):
            raise ValueError("invalid entry in coordinates array")
        flat = flat * size + _in_mode(positions(places, places.device), size, mode)
    return flat


@public
def tril_indices(n: int, k: int = 0, m: int | None = None) -> Any:
    return rl.tril_indices(n, n if m is None else m, k, device=placement()).unbind()


@public
def triu_indices(n: int, k: int = 0, m: int | None = None) -> Any:
    return rl.triu_indices(n, n if m is None else m, k, device=placement()).unbind()


def tril_indices_from(arr: Any, k: int = 0) -> Any:
    return tril_indices(arr.shape[-2], k, arr.shape[-1])


def triu_indices_from(arr: Any, k: int = 0) -> Any:
    return triu_indices(arr.shape[-2], k, arr.shape[-1])


@public
def diag_indices(n: int, ndim: int = 2) -> Any:
    return (rl.arange(n, device=placement()),) * ndim


def diag_indices_from(arr: Any) -> Any:
    return diag_indices(arr.shape[0], arr.ndim)


@public_array
def diagonal(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Any:
    tensor = to_tensor(a)
    return tensor.diagonal(offset, axis_of(axis1, tensor.ndim), axis_of(axis2, tensor.ndim))


class Flat:
    """`array.flat`: the elements in row-major order, to read or to write."""

    def __init__(self, array: ndarray) -> None:
        self._array = array

    def __len__(self) -> int:
        return self._array.size

    def __iter__(self) -> Any:
        return iter(self[:])

    def __getitem__(self, key: Any) -> Any:
        return result(get_item(wrap(self._array._tensor.reshape(-1)), key)._tensor.clone())

    def __setitem__(self, key: Any, value: Any) -> None:
        put(self._array, flat_places(self._array._tensor.reshape(-1), key), value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self[:].__array__(dtype)
