"""Sparse tensors from indices and values. The indices are always checked, and are copied."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.sparse._carrier import lacks
from rushlight.sparse._tensor import Compressed, Coordinates, Entries


@contextlib.contextmanager
def runtime_errors(name: str) -> Iterator[None]:
    """The engine raises SciPy's `ValueError` where PyTorch raises a `RuntimeError`."""
    try:
        yield
    except ValueError as error:
        raise RuntimeError(f"{name}: {error}") from None


def _values(values: Any, dtype: rl.dtype | None, device: Any) -> Tensor:
    if isinstance(values, Tensor) and values.layout is not rl.strided:
        raise RuntimeError(f"the values of a sparse tensor must be dense, not {values.layout}")
    if isinstance(values, Tensor):
        return values.to(device or values.device, dtype)
    return rl.tensor(values, dtype=dtype, device=device)


def _finished(structure: Entries, values: Tensor, requires_grad: bool) -> Tensor:
    if requires_grad and not values.requires_grad:
        return structure.holding(values).detach().requires_grad_()
    return structure.holding(values)


def sparse_coo_tensor(
    indices: Any = None,
    values: Any = None,
    size: Sequence[int] | None = None,
    *,
    dtype: rl.dtype | None = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
    is_coalesced: bool | None = None,
) -> Tensor:
    """A tensor with `values[k]` at `indices[:, k]`; repeats add up. A size alone is zeros."""
    if values is None:
        size = indices if size is None else size
        if size is None:
            raise TypeError("sparse_coo_tensor takes indices and values, or a size")
        indices, values = rl.empty(len(size), 0), rl.empty(0, dtype=dtype, device=device)
    values = _values(values, dtype, device)
    indices = rl.as_tensor(indices).detach().to(values.device, rl.int64, copy=True)
    values = values.expand(indices.shape[-1]) if values.ndim == 0 and indices.ndim else values
    if indices.ndim != 2 or indices.shape[1] != len(values):
        raise RuntimeError(
            "sparse_coo_tensor: indices must be sparse_dim x nnz, with the nnz of the values, but "
            f"they have the sizes {list(indices.shape)} and {list(values.shape)}"
        )
    rank, each = len(indices), tuple(values.shape[1:])
    if size is None:
        size = (*((indices.amax(1) + 1).tolist() if len(values) else [0] * rank), *each)
    if len(size) != rank + len(each) or tuple(size[rank:]) != each:
        raise RuntimeError(
            f"sparse_coo_tensor: the size {list(size)} does not go with {rank} sparse dimensions "
            f"and values of the sizes {list(values.shape)}"
        )
    structure = Coordinates(indices, size, bool(is_coalesced))
    with runtime_errors("sparse_coo_tensor"):
        ops.sparse_check_coordinates(structure.sizes, indices.unbind(0))
    if is_coalesced and not (ops.sparse_places(structure.sizes, indices).diff() > 0).all():
        raise RuntimeError("sparse_coo_tensor: is_coalesced is set, but the indices are not so")
    return _finished(structure, values, requires_grad)


def sparse_compressed_tensor(
    compressed_indices: Any,
    plain_indices: Any,
    values: Any,
    size: Sequence[int] | None = None,
    *,
    dtype: rl.dtype | None = None,
    layout: rl.layout | None = None,
    device: Any = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
    check_invariants: bool | None = None,
) -> Tensor:
    """A matrix in the CSR or the CSC layout. A line may be unsorted, and its repeats add up."""
    if layout in (rl.sparse_bsr, rl.sparse_bsc):
        lacks("block layouts")
    if layout is None or layout not in (rl.sparse_csr, rl.sparse_csc):
        raise RuntimeError(f"expected a sparse compressed layout, but got {layout}")
    values = _values(values, dtype, device)
    offsets, indices = (
        rl.as_tensor(x).to(values.device) for x in (compressed_indices, plain_indices)
    )
    if offsets.ndim > 1 or values.ndim > 1:
        lacks(f"batch and dense dimensions in {layout}")
    if size is None:
        major = [offsets.numel() - 1, int(indices.max()) + 1 if indices.numel() else 0]
    else:
        major = list(size)[:: -1 if layout is rl.sparse_csc else 1]
    with runtime_errors(f"{layout}_tensor"):
        pattern, _ = ops.sparse_new(major, offsets, indices, values)
    index_dtype = rl.int32 if offsets.dtype is rl.int32 else rl.int64
    return _finished(Compressed(pattern, layout, index_dtype), values, requires_grad)


def sparse_csr_tensor(
    crow_indices: Any, col_indices: Any, values: Any, size: Any = None, **options: Any
) -> Tensor:
    """A matrix whose row `i` has the entries from `crow_indices[i]` up to `crow_indices[i + 1]`."""
    options = {"layout": rl.sparse_csr} | options
    return sparse_compressed_tensor(crow_indices, col_indices, values, size, **options)


def sparse_csc_tensor(
    ccol_indices: Any, row_indices: Any, values: Any, size: Any = None, **options: Any
) -> Tensor:
    """A matrix whose column `j` has the entries from `ccol_indices[j]` up to the next offset."""
    options = {"layout": rl.sparse_csc} | options
    return sparse_compressed_tensor(ccol_indices, row_indices, values, size, **options)


def spdiags(
    diagonals: Tensor, offsets: Tensor, shape: Sequence[int], layout: rl.layout | None = None
) -> Tensor:
    """A matrix with `diagonals[k, j]` in column `j` of the diagonal `offsets[k]`."""
    rows, wanted = rl.atleast_2d(diagonals), offsets.reshape(-1).tolist()
    if len(wanted) != len(rows) or len(set(wanted)) != len(wanted):
        raise RuntimeError("spdiags: expected one distinct offset for each diagonal")
    columns = rl.arange(rows.shape[1], device=rows.device).expand_as(rows)
    heights = columns - offsets.reshape(-1, 1).to(rows.device)
    inside = (heights >= 0) & (heights < shape[0]) & (columns < shape[1])
    made = sparse_coo_tensor(rl.stack([heights[inside], columns[inside]]), rows[inside], shape)
    return made.to_sparse(layout=layout)


def typed_constructor(dtype: rl.dtype) -> Any:
    """The old spelling, as in `torch.sparse.FloatTensor(indices, values, size)`."""

    def construct(*args: Any, device: Any = None) -> Tensor:
        given = (args or (0,),) if all(isinstance(x, int) for x in args) else args
        return sparse_coo_tensor(*given, dtype=dtype, device=device)

    return construct
