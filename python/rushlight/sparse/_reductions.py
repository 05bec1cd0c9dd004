"""Sums, norms and softmax over the entries of a sparse tensor."""

from collections.abc import Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.sparse._carrier import Rule, lacks, values_of, wrapped_dim
from rushlight.sparse._conversion import in_layout
from rushlight.sparse._tensor import Coordinates, SparseTensor

rule = SparseTensor._rule
Dims = int | Sequence[int] | None


def _sparse(name: str, tensor: Tensor) -> SparseTensor:
    if not isinstance(tensor, SparseTensor):
        raise RuntimeError(f"sparse.{name}: expected a sparse tensor, but got {tensor.layout}")
    return tensor


def _summed(tensor: SparseTensor, dim: Dims, keepdim: bool, dtype: rl.dtype | None) -> Tensor:
    structure, values = tensor._structure.coo, values_of(tensor)
    if dim is None:
        return values.sum(dtype=dtype)
    dims = [wrapped_dim(x, tensor.ndim) for x in ([dim] if isinstance(dim, int) else dim)]
    if len(set(dims)) < len(dims):
        raise RuntimeError(f"sum: a dimension appears multiple times in {dim}")
    dims, rank = dims or list(range(tensor.ndim)), len(structure.sizes)
    values = values.to(dtype or values[:0].sum().dtype)
    if inner := [x - rank + 1 for x in dims if x >= rank]:
        values = values.sum(inner, keepdim)
    kept = [x for x in range(tensor.ndim) if keepdim or x not in dims]
    indices = structure.indices.clone()
    indices[[x for x in dims if x < rank]] = 0
    shape = [1 if x in dims else tensor.shape[x] for x in kept]
    return Coordinates(indices[[x for x in kept if x < rank]], shape).holding(values).coalesce()


def sum(input: Tensor, dim: Dims = None, dtype: rl.dtype | None = None) -> Tensor:
    """The sums over `dim`. They are dense if no sparse dimension is left."""
    total = _summed(_sparse("sum", input), dim, False, dtype)
    return total if total.sparse_dim() else total.to_dense()


@rule("sum")
def _sum(
    func: Rule,
    input: SparseTensor,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: rl.dtype | None = None,
) -> Tensor:
    total = _summed(input, range(input.ndim) if keepdim and dim is None else dim, keepdim, dtype)
    return in_layout(total, input.layout) if keepdim and isinstance(total, SparseTensor) else total


@rule("any count_nonzero")
def _of_nonzeros(func: Rule, input: SparseTensor, *args: Any, **kwargs: Any) -> Tensor:
    if args or kwargs:
        lacks(f"{func.__name__} along dimensions")
    found: Tensor = func(values_of(input._merged()))
    return found


@rule("norm")
def _norm(func: Rule, input: SparseTensor, p: Any = 2, *args: Any, **kwargs: Any) -> Tensor:
    p = 2 if p in ("fro", None) else p
    if any(x is not None and x is not False for x in (*args, *kwargs.values())):
        lacks("norm along dimensions")
    if isinstance(p, str) or p < 0:
        lacks(f"the norm {p!r}")
    values = values_of(input._merged()).flatten()
    return rl.linalg.vector_norm(rl.cat([values, values.new_zeros(1)]), p)


def _softmax(input: Tensor, dim: int, dtype: rl.dtype | None, log: bool) -> Tensor:
    tensor = _sparse("softmax", input.to(dtype or input.dtype))
    structure, values = tensor._structure.coo.merged(values_of(tensor))
    dim, rank = wrapped_dim(dim, tensor.ndim), len(structure.sizes)
    if dim >= rank:
        values = (rl.log_softmax if log else rl.softmax)(values, dim - rank + 1)
    else:
        others = [x for x in range(rank) if x != dim]
        sizes = [structure.sizes[x] for x in others]
        values = ops.sparse_softmax(sizes, structure.indices[others], values, log)
    return in_layout(structure.holding(values), tensor.layout)


def softmax(input: Tensor, dim: int, dtype: rl.dtype | None = None) -> Tensor:
    """The softmax of the entries along `dim`. What is not stored takes no part."""
    return _softmax(input, dim, dtype, False)


def log_softmax(input: Tensor, dim: int, dtype: rl.dtype | None = None) -> Tensor:
    """The logarithm of `softmax`, at the entries."""
    return _softmax(input, dim, dtype, True)
