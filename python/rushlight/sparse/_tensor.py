"""Tensors in the COO, CSR and CSC layouts, and the structures of those."""

from __future__ import annotations

import builtins
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import rushlight as rl
from rushlight import Tensor, _printing
from rushlight._ops import private as ops
from rushlight.sparse._carrier import Carrier, Structure, common_rules, values_of

# The engine's handle of compressed rows, and their values.
Matrix = tuple[Any, Tensor]
_Kept = TypeVar("_Kept")


def _kept(compute: Callable[[Any], _Kept]) -> functools.cached_property[_Kept]:
    """A cached property that autograd may save, even if it was first used in inference mode."""
    return functools.cached_property(rl.inference_mode(False)(compute))


class Entries(Structure):
    coo: Coordinates
    """The same entries in the same order."""

    def holding(self, values: Tensor) -> SparseTensor:
        return SparseTensor._of(self, values)

    def merged(self, values: Tensor) -> tuple[Entries, Tensor]:
        """With sorted entries, and repeats summed."""
        raise NotImplementedError

    def lines(self, values: Tensor, by_columns: bool = False) -> Matrix:
        """The compressed rows of a matrix, or of its transpose."""
        raise NotImplementedError

    def dense(self, values: Tensor) -> Tensor:
        places = self.coo.indices.unbind(0)
        if not places:
            return values.sum(0).to(values.dtype)
        return values.new_zeros(self.shape).index_put(places, values, accumulate=True)

    def sample(self, whole: Tensor) -> Tensor:
        if whole.shape != self.shape:
            raise RuntimeError(
                f"the sizes {list(whole.shape)} do not match the sparse tensor's {list(self.shape)}"
            )
        own = self.coo
        if not isinstance(whole, SparseTensor) or whole.sparse_dim() != len(own.sizes):
            dense = whole.to_dense()
            if not own.sizes:
                return dense.expand(own.indices.shape[1], *self.shape)
            return dense[own.indices.unbind(0)]
        known, values = whole._structure.coo.merged(values_of(whole))
        if known is own:
            return values  # type: ignore[no-any-return]
        padded = rl.cat([values, values.new_zeros(1, *values.shape[1:])])
        return padded.index_select(0, ops.sparse_find(own.sizes, known.indices, own.indices))

    def gradient(self, values: Tensor) -> Tensor:
        # Repeats each got the whole gradient of their place.
        merged, sums = self.merged(values)
        if merged is not self:
            sums = sums / self.merged(rl.ones_like(values))[1]
        return merged.holding(sums)


class Coordinates(Entries):
    """`indices` are int64 `[sparse dimensions, entries]`, in range, and never written."""

    layout = rl.sparse_coo

    def __init__(self, indices: Tensor, shape: Sequence[int], is_coalesced: bool = False) -> None:
        self.indices, self.shape = indices, rl.Size(shape)
        self.sizes = tuple(shape[: len(indices)])
        self.is_coalesced = is_coalesced or indices.shape[1] < 2
        self._groupings: dict[bool, tuple[Any, Any]] = {}

    @property
    def coo(self) -> Coordinates:  # type: ignore[override]
        return self

    def to(self, device: rl.device) -> Coordinates:
        return Coordinates(self.indices.to(device), self.shape, self.is_coalesced)

    @_kept
    def _coalescing(self) -> tuple[Coordinates, Any]:
        indices, how = ops.sparse_coalesce(self.sizes, self.indices)
        return Coordinates(indices, self.shape, True), how

    def merged(self, values: Tensor) -> tuple[Coordinates, Tensor]:
        if self.is_coalesced:
            return self, values
        merged, how = self._coalescing
        return merged, ops.sparse_regroup(how, values)

    def lines(self, values: Tensor, by_columns: bool = False) -> Matrix:
        if len(self.sizes) != 2 or len(self.shape) != 2:
            raise RuntimeError(
                f"expected a matrix with two sparse dimensions, but got the sizes "
                f"{list(self.shape)} with {len(self.sizes)}"
            )
        if by_columns not in self._groupings:
            turn = slice(None, None, -1 if by_columns else 1)
            rows, columns = self.indices.unbind(0)[turn]
            self._groupings[by_columns] = ops.sparse_group(self.sizes[turn], rows, columns, False)
        pattern, how = self._groupings[by_columns]
        return pattern, ops.sparse_regroup(how, values)


class Compressed(Entries):
    """For CSC, `pattern` is that of the transpose."""

    def __init__(self, pattern: Any, layout: rl.layout, index_dtype: rl.dtype = rl.int64) -> None:
        self.pattern, self.layout, self.index_dtype = pattern, layout, index_dtype
        self.by_columns = layout is rl.sparse_csc
        self.shape = rl.Size(ops.sparse_sizes(pattern)[:2][:: -1 if self.by_columns else 1])

    def like(self, pattern: Any) -> Compressed:
        return Compressed(pattern, self.layout, self.index_dtype)

    def arrays(self) -> tuple[Tensor, Tensor]:
        """Copies of the offsets and of the indices."""
        offsets, indices = ops.sparse_indptr(self.pattern), ops.sparse_indices(self.pattern)
        return offsets.to(self.index_dtype, copy=True), indices.to(self.index_dtype, copy=True)

    @_kept
    def coo(self) -> Coordinates:  # type: ignore[override]
        pair = ops.sparse_row_indices(self.pattern), ops.sparse_indices(self.pattern)
        indices = rl.stack(pair[::-1] if self.by_columns else pair).long()
        return Coordinates(indices, self.shape, not self.by_columns and self._is_canonical)

    @functools.cached_property
    def _is_canonical(self) -> bool:
        return bool(ops.sparse_order(self.pattern)[1])

    def to(self, device: rl.device) -> Compressed:
        return self.like(ops.sparse_to(self.pattern, ops.sparse_indices(self.pattern), device)[0])

    def merged(self, values: Tensor) -> tuple[Compressed, Tensor]:
        if self._is_canonical:
            return self, values
        pattern, values = ops.sparse_canonical(self.pattern, values)
        return self.like(pattern), values

    def lines(self, values: Tensor, by_columns: bool = False) -> Matrix:
        if by_columns == self.by_columns:
            return self.pattern, values
        transposed: Matrix = ops.sparse_transpose(self.pattern, values)
        return transposed


class SparseTensor(Carrier):
    """Its gradient has the same entries as it has."""

    _rules = common_rules()

    @property
    def is_sparse(self) -> builtins.bool:  # type: ignore[override]
        return self.layout is rl.sparse_coo

    @property
    def is_sparse_csr(self) -> builtins.bool:  # type: ignore[override]
        return self.layout is rl.sparse_csr

    def sparse_dim(self) -> builtins.int:
        return len(self._structure.sizes) if self.is_sparse else 2

    def _nnz(self) -> builtins.int:
        return len(self._values())

    def _values(self) -> Tensor:
        return values_of(self).detach()

    def _indices(self) -> Tensor:
        return self._structure.indices.clone() if self.is_sparse else super().indices()

    def _require_coalesced(self, what: str) -> None:
        if self.is_sparse and not self.is_coalesced():
            raise RuntimeError(
                f"Cannot get {what} on an uncoalesced tensor, please call .coalesce() first"
            )

    def values(self) -> Tensor:
        self._require_coalesced("values")
        return values_of(self)

    def indices(self) -> Tensor:
        self._require_coalesced("indices")
        return self._indices()

    def is_coalesced(self) -> builtins.bool:
        return self._structure.is_coalesced if self.is_sparse else super().is_coalesced()

    def coalesce(self) -> Tensor:
        return self if self.is_coalesced() else self._merged()

    def _coalesced_(self, coalesced: builtins.bool) -> Tensor:
        self._structure = Coordinates(self._indices(), self.shape, coalesced)
        return self

    def _merged(self) -> SparseTensor:
        structure, values = self._structure.merged(values_of(self))
        return self if structure is self._structure else structure.holding(values)

    def _lines(self, by_columns: builtins.bool = False) -> Matrix:
        lines: Matrix = self._structure.lines(values_of(self), by_columns)
        return lines

    def _is_by_columns(self) -> builtins.bool:
        return self.layout is rl.sparse_csc

    def crow_indices(self) -> Tensor:
        return self._structure.arrays()[0] if self.is_sparse_csr else super().crow_indices()

    def col_indices(self) -> Tensor:
        return self._structure.arrays()[1] if self.is_sparse_csr else super().col_indices()

    def ccol_indices(self) -> Tensor:
        return self._structure.arrays()[0] if self._is_by_columns() else super().ccol_indices()

    def row_indices(self) -> Tensor:
        return self._structure.arrays()[1] if self._is_by_columns() else super().row_indices()

    def _index_arrays(self) -> dict[str, Tensor]:
        if self.is_sparse:
            return {"indices": self._indices()}
        names = "ccol_indices row_indices" if self._is_by_columns() else "crow_indices col_indices"
        return dict(zip(names.split(), self._structure.arrays(), strict=True))

    def _contents(self) -> tuple[Any, ...]:
        """What PyTorch's files hold of a sparse tensor."""
        order = (self.is_coalesced(),) if self.is_sparse else ()
        return *self._index_arrays().values(), self._values(), self.shape, *order

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        state = self._attributes() | {"requires_grad": self.requires_grad}
        rebuild = rl._utils._rebuild_sparse_tensor
        return rebuild, (self.layout, self._contents()), (None, state)

    def __repr__(self) -> str:
        arrays = self._index_arrays() | {"values": self._values()}
        return _printing.format_sparse(self, arrays)
