"""What a dense tensor says and does about sparse layouts. `rushlight.sparse` overrides it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NoReturn

from rushlight import _dtype

if TYPE_CHECKING:
    from rushlight._tensor import Tensor


def structure_of(value: object) -> Any:
    """Where the entries of a sparse tensor are; `None` for anything else."""
    return value._structure if isinstance(value, LayoutMethods) else None


def as_stored(structure: Any, grad: Any) -> Any:
    """The gradient of a tensor with this structure, if any, for the engine: that of its values."""
    if structure is not None and grad is not None:
        return structure.sample(grad)
    return grad if structure_of(grad) is None else grad.to_dense()


def as_shown(structure: Any, grad: Any) -> Any:
    """The reverse of `as_stored`."""
    return grad if structure is None or grad is None else structure.gradient(grad)


class LayoutMethods:
    __slots__ = ()

    layout = _dtype.strided
    is_sparse = is_sparse_csr = False
    _structure: Any = None

    def to_dense(
        self: Any, dtype: _dtype.dtype | None = None, *, masked_grad: bool | None = None
    ) -> Tensor:
        """The tensor with all of its zeros, in `dtype` if one is given."""
        dense: Tensor = self if dtype is None else self.to(dtype)
        return dense

    def to_sparse(
        self: Any,
        sparse_dim: int | None = None,
        *,
        layout: _dtype.layout | None = None,
        blocksize: Any = None,
        dense_dim: int | None = None,
    ) -> Tensor:
        """The elements that are not zero, by default as coordinates."""
        from rushlight.sparse._conversion import to_sparse

        return to_sparse(self, sparse_dim, layout or _dtype.sparse_coo, blocksize, dense_dim)

    def to_sparse_coo(self) -> Tensor:
        return self.to_sparse()

    def to_sparse_csr(self, dense_dim: int | None = None) -> Tensor:
        return self.to_sparse(layout=_dtype.sparse_csr, dense_dim=dense_dim)

    def to_sparse_csc(self, dense_dim: int | None = None) -> Tensor:
        return self.to_sparse(layout=_dtype.sparse_csc, dense_dim=dense_dim)

    def sparse_mask(self: Any, mask: Tensor) -> Tensor:
        """A sparse tensor with the entries of `mask`, and the values that this one has there."""
        from rushlight.sparse._conversion import masked

        return masked(self, mask)

    def sparse_dim(self) -> int:
        return 0

    def dense_dim(self: Any) -> int:
        return len(self.shape) - int(self.sparse_dim())

    def _refuse(self, name: str, layout: str) -> NoReturn:
        raise RuntimeError(f"{name} expected {layout} tensor layout but got {self.layout}")

    def values(self) -> Tensor:
        self._refuse("values", "sparse")

    def indices(self) -> Tensor:
        self._refuse("indices", "sparse coordinate")

    def coalesce(self) -> Tensor:
        self._refuse("coalesce", "sparse coordinate")

    def is_coalesced(self) -> bool:
        self._refuse("is_coalesced", "sparse coordinate")

    def crow_indices(self) -> Tensor:
        self._refuse("crow_indices", "sparse row compressed")

    def col_indices(self) -> Tensor:
        self._refuse("col_indices", "sparse row compressed")

    def ccol_indices(self) -> Tensor:
        self._refuse("ccol_indices", "sparse column compressed")

    def row_indices(self) -> Tensor:
        self._refuse("row_indices", "sparse column compressed")
