"""Operations that move or choose the entries of a sparse tensor."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.sparse._carrier import Rule, lacks, values_of, wrapped_dim
from rushlight.sparse._conversion import in_layout
from rushlight.sparse._tensor import Compressed, Coordinates, SparseTensor

rule = SparseTensor._rule


def _replaced(items: Sequence[Any], place: int, *new: Any) -> list[Any]:
    return [*items[:place], *new, *items[place + 1 :]]


@rule("permute")
def _permute(func: Rule, input: SparseTensor, *order: Any, dims: Any = None) -> Tensor:
    given = dims or (order[0] if order and not isinstance(order[0], int) else order)
    dims, rank = [wrapped_dim(x, input.ndim) for x in given], input.sparse_dim()
    if sorted(dims) != list(range(input.ndim)):
        raise RuntimeError(f"permute: {list(given)} is no order of {input.ndim} dimensions")
    if any(x >= rank for x in dims[:rank]):
        raise RuntimeError("permute: sparse and dense dimensions cannot change places")
    structure, values = input._structure, values_of(input)
    if dims == sorted(dims):
        return input
    if isinstance(structure, Compressed):
        layout = rl.sparse_csr if structure.by_columns else rl.sparse_csc
        return Compressed(structure.pattern, layout, structure.index_dtype).holding(values)
    moved = Coordinates(structure.indices[dims[:rank]], [input.shape[x] for x in dims])
    return moved.holding(values.permute(0, *(x - rank + 1 for x in dims[rank:])))


@rule("transpose swapaxes swapdims")
def _transpose(func: Rule, input: SparseTensor, dim0: int, dim1: int) -> Tensor:
    dims = list(range(input.ndim))
    dim0, dim1 = wrapped_dim(dim0, input.ndim), wrapped_dim(dim1, input.ndim)
    if dim0 != dim1:
        dims[dim0], dims[dim1] = dim1, dim0
    return input.permute(dims)


@rule("t")
def _t(func: Rule, input: SparseTensor) -> Tensor:
    if input.ndim > 2:
        raise RuntimeError(f"t() expects at most 2 dimensions, but got {input.ndim}")
    return input.T


@rule("unsqueeze")
def _unsqueeze(func: Rule, input: SparseTensor, dim: int) -> Tensor:
    dim, rank = wrapped_dim(dim, input.ndim + 1), input.sparse_dim()
    indices, values = input._structure.coo.indices, values_of(input)
    if dim <= rank:
        indices = rl.cat([indices[:dim], indices.new_zeros(1, len(values)), indices[dim:]])
    else:
        values = values.unsqueeze(dim - rank + 1)
    shape = [*input.shape[:dim], 1, *input.shape[dim:]]
    return Coordinates(indices, shape, input._structure.coo.is_coalesced).holding(values)


@rule("index_select")
def _index_select(func: Rule, input: SparseTensor, dim: int, index: Tensor) -> Tensor:
    dim, rank, index = wrapped_dim(dim, input.ndim), input.sparse_dim(), rl.atleast_1d(index)
    indices, values = input._structure.coo.indices, values_of(input)
    shape = _replaced(input.shape, dim, len(index))
    if dim >= rank:
        return Coordinates(indices, shape).holding(values.index_select(dim - rank + 1, index))
    # A matrix with a row for each place along `dim`, and a column for each entry.
    numbers = rl.arange(len(values), device=values.device)
    sizes = input.shape[dim], len(values)
    owners: tuple[Any, Tensor] = ops.sparse_from_coo(sizes, indices[dim], numbers, numbers)
    pattern, chosen = ops.sparse_select_rows(*owners, index)
    indices = indices[:, chosen]
    indices[dim] = ops.sparse_row_indices(pattern)
    return in_layout(Coordinates(indices, shape).holding(values[chosen]), input.layout)


@rule("narrow narrow_copy")
def _narrow(func: Rule, input: SparseTensor, dim: int, start: int, length: int) -> Tensor:
    dim, rank = wrapped_dim(dim, input.ndim), input.sparse_dim()
    start += input.shape[dim] * (start < 0)
    if not 0 <= start <= start + length <= input.shape[dim]:
        raise RuntimeError(f"narrow: {length} from {start} on exceed the size {input.shape[dim]}")
    own, values = input._structure.coo, values_of(input)
    indices = own.indices
    if dim >= rank:
        values = values.narrow_copy(dim - rank + 1, start, length)
    else:
        (kept,) = ((indices[dim] >= start) & (indices[dim] < start + length)).nonzero(as_tuple=True)
        indices, values = indices[:, kept], values[kept]
        indices[dim] -= start
    part = Coordinates(indices, _replaced(input.shape, dim, length), own.is_coalesced)
    return in_layout(part.holding(values), input.layout)


@rule("select")
def _select(func: Rule, input: SparseTensor, dim: int, index: int) -> Tensor:
    dim, rank = wrapped_dim(dim, input.ndim), input.sparse_dim()
    if not -input.shape[dim] <= index < input.shape[dim]:
        raise IndexError(f"select: index {index} is out of range for the size {input.shape[dim]}")
    part = in_layout(input, rl.sparse_coo).narrow_copy(dim, index, 1)
    own, values = part._structure, values_of(part)
    indices = own.indices[[x for x in range(rank) if x != dim]]
    values = values.squeeze(dim - rank + 1) if dim >= rank else values
    chosen = Coordinates(indices, _replaced(input.shape, dim), own.is_coalesced).holding(values)
    return chosen if len(indices) else chosen.to_dense()


@rule("__getitem__")
def _getitem(func: Rule, input: Tensor, key: Any) -> Tensor:
    parts = key if isinstance(key, tuple) else (key,)
    is_simple = all(x == slice(None) if isinstance(x, slice) else _is_whole(x) for x in parts)
    if not (isinstance(input, SparseTensor) and is_simple):
        lacks("indexing with more than integers and `:`")
    if len(parts) > input.ndim:
        raise IndexError(f"too many indices for a tensor of {input.ndim} dimensions")
    chosen: Tensor = input
    for dim, part in reversed(list(enumerate(parts))):
        chosen = chosen if isinstance(part, slice) else chosen.select(dim, operator.index(part))
    return chosen


def _is_whole(x: Any) -> bool:
    return hasattr(x, "__index__") and not isinstance(x, bool) and getattr(x, "ndim", 0) == 0


@rule("unbind")
def _unbind(func: Rule, input: SparseTensor, dim: int = 0) -> tuple[Tensor, ...]:
    return tuple(input.select(dim, place) for place in range(input.size(dim)))


@rule("cat concat concatenate")
def _cat(func: Rule, tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    first = tensors[0]
    dim, rank = wrapped_dim(dim, first.ndim), first.sparse_dim()
    forms = {(x.layout, x.sparse_dim(), x.ndim, *_replaced(x.shape, dim)) for x in tensors}
    if len(forms) > 1:
        raise RuntimeError(f"cat: layouts, and sizes except in dimension {dim}, must match")
    *starts, total = itertools.accumulate((x.shape[dim] for x in tensors), initial=0)
    all_indices, all_values = [], []
    for start, tensor in zip(starts, tensors, strict=True):
        indices, values = tensor._structure.coo.indices.clone(), values_of(tensor)
        if dim < rank:
            indices[dim] += start
        else:
            margins = [0, 0] * (first.ndim - 1 - dim) + [start, total - start - tensor.shape[dim]]
            values = rl.constant_pad_nd(values, margins)
        all_indices.append(indices)
        all_values.append(values)
    joined = Coordinates(rl.cat(all_indices, 1), _replaced(first.shape, dim, total))
    return in_layout(joined.holding(rl.cat(all_values)), first.layout)


@rule("stack")
def _stack(func: Rule, tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    return rl.cat([x.unsqueeze(dim) for x in tensors], dim)


@rule("vstack hstack")
def _stack_matrices(func: Rule, tensors: Sequence[Tensor]) -> Tensor:
    is_vertical, are_vectors = func.__name__ == "vstack", tensors[0].ndim == 1
    if are_vectors:
        return rl.stack(tensors) if is_vertical else rl.cat(tensors)
    return rl.cat(tensors, 0 if is_vertical else 1)
