"""Sorting, searching, and arrays as sets. Every sort is stable."""

from typing import Any, NamedTuple

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy._array import along, common, public, shape_of, to_tensor, together
from rushlight.numpy._dtypes import is_inexact
from rushlight.numpy._indexing import positions

__all__ = [
    "argpartition", "argsort", "bincount", "digitize", "intersect1d", "isin", "lexsort",
    "partition", "searchsorted", "setdiff1d", "setxor1d", "sort", "union1d", "unique", "unique_all",
    "unique_counts", "unique_inverse", "unique_values",
]  # fmt: skip


def _order(tensor: Tensor, axis: int, descending: bool) -> Tensor:
    if not tensor.is_complex():
        return tensor.argsort(dim=axis, descending=descending, stable=True)
    keys = -tensor if descending else tensor
    return private.lexsort([keys.imag, keys.real], axis)


def _check_kind(kind: Any, order: Any) -> None:
    if kind not in (None, "quicksort", "mergesort", "heapsort", "stable") or order is not None:
        raise ValueError(f"cannot sort with kind={kind!r} and order={order!r}")


@public
def argsort(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: bool = False,
) -> Any:
    _check_kind(kind, order)
    return _order(*along(rl.atleast_1d(to_tensor(a)), axis), descending)


@public
def sort(
    a: Any,
    axis: Any = -1,
    kind: Any = None,
    order: Any = None,
    *,
    stable: Any = None,
    descending: bool = False,
) -> Any:
    _check_kind(kind, order)
    tensor, axis = along(a, axis)
    if tensor.is_complex():
        return tensor.gather(axis, _order(tensor, axis, descending))
    return tensor.sort(dim=axis, descending=descending, stable=True)[0]


def _partitioned(a: Any, kth: Any, axis: Any) -> tuple[Tensor, int]:
    tensor, axis = along(a, axis)
    if not all(-tensor.shape[axis] <= k < tensor.shape[axis] for k in shape_of(kth)):
        raise ValueError(f"kth(={kth}) out of bounds ({tensor.shape[axis]})")
    return tensor, axis


def partition(a: Any, kth: Any, axis: Any = -1) -> Any:
    """A sorted array is partitioned at every place."""
    return sort(*_partitioned(a, kth, axis))


def argpartition(a: Any, kth: Any, axis: Any = -1) -> Any:
    return argsort(*_partitioned(a, kth, axis))


@public
def lexsort(keys: Any, axis: int = -1) -> Any:
    return private.lexsort(together(*keys), axis)


def _ordered(*values: Any) -> list[Tensor]:
    return [x.to(rl.uint8) if x.dtype is rl.bool else x for x in common(*values)]


@public
def searchsorted(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    if side not in ("left", "right"):
        raise ValueError(f"search side must be 'left' or 'right', not {side!r}")
    tensor, values = _ordered(a, v)
    if tensor.ndim != 1:
        raise ValueError(f"searchsorted: needs a vector, not shape {tuple(tensor.shape)}")
    if sorter is not None:
        tensor = tensor[positions(sorter, tensor.device)]
    return private.array_searchsorted(tensor, values, side == "right")


def digitize(x: Any, bins: Any, right: bool = False) -> Any:
    values, edges = together(x, bins)
    side, rises = "left" if right else "right", edges[1:] >= edges[:-1]
    if bool(rises.all()):
        return searchsorted(edges, values, side)
    if not bool((edges[1:] <= edges[:-1]).all()):
        raise ValueError("bins must be monotonically increasing or decreasing")
    return len(edges) - searchsorted(edges.flip(0), values, side)


class UniqueAllResult(NamedTuple):
    values: Any
    indices: Any
    inverse_indices: Any
    counts: Any


class UniqueCountsResult(NamedTuple):
    values: Any
    counts: Any


class UniqueInverseResult(NamedTuple):
    values: Any
    inverse_indices: Any


@public
def unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: Any = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    whole = to_tensor(ar)
    tensor, at = along(whole, axis)
    keys = rl.view_as_real(tensor.resolve_conj()) if tensor.is_complex() else tensor
    values, inverse, counts = keys.unique(True, True, True, at if keys.ndim > 1 else None)
    values = rl.view_as_complex(values.contiguous()) if tensor.is_complex() else values
    if equal_nan and tensor.ndim == 1 and tensor.is_floating_point():
        # Each NaN is a value of its own so far, and they come last.
        last = min(len(values) - int(values.isnan().sum()), len(values) - 1)
        values, inverse = values[: last + 1], inverse.clamp_max(last)
        counts = rl.cat([counts[:last], counts[last:].sum(0, True)]) if last >= 0 else counts
    found = [values]
    if return_index:
        places = rl.arange(len(inverse), device=tensor.device)
        found.append(
            rl.zeros_like(counts).scatter_reduce(0, inverse, places, "amin", include_self=False)
        )
    if return_inverse:
        found.append(inverse.view(whole.shape) if axis is None else inverse)
    if return_counts:
        found.append(counts)
    return tuple(found) if len(found) > 1 else values


def unique_all(x: Any, /) -> UniqueAllResult:
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


def unique_counts(x: Any, /) -> UniqueCountsResult:
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


def unique_inverse(x: Any, /) -> UniqueInverseResult:
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


def unique_values(x: Any, /) -> Any:
    return unique(x, equal_nan=False)


@public
def isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False
) -> Any:
    values, candidates = _ordered(element, test_elements)
    if values.is_complex():
        found = (values[..., None] == candidates.reshape(-1)).any(-1)
        return ~found if invert else found
    return rl.isin(values, candidates, invert=invert)


def union1d(ar1: Any, ar2: Any) -> Any:
    return unique(rl.cat([x.reshape(-1) for x in common(ar1, ar2)]))


def intersect1d(
    ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    (a, in_a), (b, in_b) = (unique(x, return_index=True) for x in common(ar1, ar2))
    shared = isin(a, b)
    return (a[shared], in_a[shared], in_b[isin(b, a)]) if return_indices else a[shared]


@public
def setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    values = to_tensor(ar1 if assume_unique else unique(ar1)).reshape(-1)
    return values[to_tensor(isin(values, ar2, invert=True))]


def setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    return setdiff1d(union1d(ar1, ar2), intersect1d(ar1, ar2))


@public
def bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Any:
    tensor = to_tensor(x)
    if is_inexact(tensor.dtype) and tensor.numel():
        raise TypeError("bincount: can only count whole numbers")
    amounts = (
        None
        if weights is None
        else common(tensor.new_zeros((), dtype=rl.bool), weights, inexact=True)[1]
    )
    counts = tensor.to(rl.int64).bincount(amounts, minlength)
    return counts if amounts is None else counts.to(amounts.dtype)
