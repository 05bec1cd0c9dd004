"""Moves tensors between layouts."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.sparse._carrier import lacks, values_of
from rushlight.sparse._tensor import Compressed, Coordinates, SparseTensor


def _nonzero(dense: Tensor, sparse_dim: int) -> SparseTensor:
    if not min(dense.ndim, 1) <= sparse_dim <= dense.ndim:
        raise RuntimeError(
            f"to_sparse: sparse_dim must be from 1 to {dense.ndim}, not {sparse_dim}"
        )
    is_kept = dense != 0
    if sparse_dim < dense.ndim:
        is_kept = is_kept.flatten(sparse_dim).any(-1)
    structure = Coordinates(is_kept.nonzero().t().contiguous(), dense.shape, True)
    return structure.holding(structure.sample(dense))


def in_layout(tensor: SparseTensor, layout: rl.layout) -> SparseTensor:
    if layout is tensor.layout:
        return tensor
    if layout is rl.sparse_coo:
        coordinates: SparseTensor = tensor._structure.coo.holding(values_of(tensor))
        return coordinates
    if layout not in (rl.sparse_csr, rl.sparse_csc):
        lacks(f"the layout {layout}")
    if tensor.ndim > 2:
        lacks(f"batch and dense dimensions in {layout}")
    pattern, values = ops.sparse_canonical(*tensor._lines(layout is rl.sparse_csc))
    index_dtype = getattr(tensor._structure, "index_dtype", rl.int64)
    return Compressed(pattern, layout, index_dtype).holding(values)


def to_sparse(
    tensor: Tensor, sparse_dim: int | None, layout: rl.layout, blocksize: Any, dense_dim: int | None
) -> Tensor:
    if blocksize is not None:
        lacks("block layouts")
    if layout is rl.strided:
        return tensor.to_dense()
    if sparse_dim is None and dense_dim is not None:
        sparse_dim = tensor.ndim - dense_dim
    if not isinstance(tensor, SparseTensor):
        rank = tensor.ndim if sparse_dim is None else sparse_dim
        return in_layout(_nonzero(tensor.to_dense(), rank), layout)
    if sparse_dim not in (None, tensor.sparse_dim()):
        raise RuntimeError("to_sparse: a sparse tensor keeps its number of sparse dimensions")
    converted = in_layout(tensor, layout)
    return converted if converted is tensor else converted.clone()


def masked(tensor: Tensor, mask: Tensor) -> Tensor:
    if not isinstance(mask, SparseTensor):
        raise RuntimeError(f"sparse_mask: the mask must be sparse, but is {mask.layout}")
    result: Tensor = mask._structure.holding(mask._structure.sample(tensor))
    return result
