"""Reading and assigning parts of a sparse array."""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import result, to_tensor, wrap
from rushlight.scipy.sparse._reductions import Reductions
from rushlight.scipy.sparse._storage import Lines, is_sparse

Key = int | range | Tensor


class Indexing(Reductions):
    def _key(self, key: Any, size: int) -> Key:
        if isinstance(key, slice):
            return range(size)[key]
        if isinstance(key, numbers.Integral):
            if not -size <= int(key) < size:
                raise IndexError(f"index ({key}) out of range")
            return int(key) % size
        index = to_tensor(key, device=self.device)
        if index.dtype is rl.bool:
            if index.shape != (size,):
                raise IndexError(f"a mask of shape {tuple(index.shape)} does not fit {size} places")
            return index.nonzero()[:, 0]
        if index.numel() and (index.is_floating_point() or index.is_complex()):
            raise IndexError("a sparse array takes integers, slices and masks as indices")
        return self._key(int(index), size) if index.ndim == 0 else index.long()

    def _keys(self, key: Any) -> tuple[Key, Key]:
        parts = list(key) if isinstance(key, tuple) else [key]
        if len(parts) == 1 and self.ndim == 2 and getattr(key, "shape", None) == self.shape:
            mask = self._kind("csr")(key, device=self.device) if is_sparse(key) else key
            if str(mask.dtype).endswith("bool"):
                mask = mask if is_sparse(mask) else wrap(to_tensor(mask, device=self.device))
                parts = list(mask.nonzero())
        if any(part is None for part in parts):
            raise NotImplementedError("Rushlight lacks new axes in the index of a sparse array")
        place = next((at for at, part in enumerate(parts) if part is ...), len(parts))
        given = parts[:place] + parts[place + 1 :]
        if len(given) > self.ndim:
            raise IndexError(f"too many indices for a {self.ndim}-D sparse array")
        given[place:place] = [slice(None)] * (self.ndim - len(given))
        row, column = map(self._key, [0, *given][-2:], self._sizes)
        return row, column

    def _vector(self, key: Key) -> Tensor:
        if isinstance(key, Tensor):
            return key
        key = range(key, key + 1) if isinstance(key, int) else key
        return rl.arange(len(key), device=self.device) * key.step + key.start

    def _elements(self, rows: Tensor, columns: Tensor) -> Tensor:
        places = (columns, rows) if self._by_columns else (rows, columns)
        return ops.sparse_get(*self._own_lines(), *(x.flatten() for x in places)).view(rows.shape)

    def _element(self, row: int, column: int) -> Any:
        """A NumPy scalar, unless it needs a gradient. It leaves the assignments waiting."""
        assigned = self._assigned
        if assigned and (row, column) in assigned:
            return assigned[row, column]
        if not self._values.numel():
            return self.dtype.type(0)
        self._assigned = None
        try:
            value = self._elements(self._vector(row), self._vector(column))[0]
        finally:
            self._assigned = assigned
        return result(value) if value.requires_grad else self.dtype.type(value.item())

    def _block(self, row: Key, column: Key) -> Lines:
        major, minor = (column, row) if self._by_columns else (row, column)
        pattern, values = self._own_lines()
        if not isinstance(major, range) or major != range(ops.sparse_sizes(pattern)[0]):
            pattern, values = ops.sparse_select_rows(pattern, values, self._vector(major).flatten())
        minor = range(minor, minor + 1) if isinstance(minor, int) else minor
        if isinstance(minor, range) and minor.step == 1:
            pattern, values = ops.sparse_narrow_columns(pattern, values, minor.start, len(minor))
        else:
            pattern, values = ops.sparse_select_columns(
                pattern, values, self._vector(minor).flatten()
            )
        return pattern, values.clone() if values is self._values else values

    def __getitem__(self, key: Any) -> Any:
        row, column = self._keys(key)
        if isinstance(row, int) and isinstance(column, int):
            return self._element(row, column)
        kind = self._kind("csr") if self.format in ("coo", "dia") else type(self)
        if isinstance(row, Tensor) and isinstance(column, Tensor):
            is_outer = row.shape[1:] == (1,) and column.shape[:-1] in ((), (1,))
            if not is_outer:
                found = self._elements(*_paired(row, column))
                if found.ndim > 1 or self.format in ("lil", "dok"):
                    is_flat = found.ndim == 1 and not self._is_matrix
                    chosen: Any = self._kind("coo") if is_flat else kind
                    return chosen(found)
                return wrap(found.unsqueeze(0) if self._is_matrix else found)
        elif any(isinstance(x, Tensor) and x.ndim > 1 for x in (row, column)):
            raise NotImplementedError("Rushlight lacks a 2-D index with a slice or an integer")
        block = kind._of_lines(self._block(row, column), self._by_columns)
        is_line = isinstance(row, int) or isinstance(column, int)
        return block.reshape(-1) if is_line and not self._is_matrix else block

    def __iter__(self) -> Iterator[Any]:
        return (self[place] for place in range(self.shape[0]))

    def __setitem__(self, key: Any, value: Any) -> None:
        row, column = self._keys(key)
        if isinstance(row, int) and isinstance(column, int):
            if not isinstance(value, numbers.Number) and not is_sparse(value):
                value = to_tensor(value, wide=True).reshape(())
                value = value if value.requires_grad else value.item()
            if isinstance(value, numbers.Number):
                self._assigned = self._assigned or {}
                self._assigned[row, column] = self.dtype.type(value)
                return
        rows, columns = self._vector(row), self._vector(column)
        if isinstance(row, Tensor) and isinstance(column, Tensor):
            shape = _paired(rows, columns)[0].shape
        else:
            rows, shape = rows.reshape(-1, 1), rl.Size((rows.numel(), columns.numel()))
        is_block = len(shape) == 2 and rows.shape == (shape[0], 1) and columns.numel() == shape[1]
        if is_sparse(value) and is_block:
            self._replace_block(rows[:, 0], columns.flatten(), self._kind("coo")(value))
            return
        value = self._kind("coo")(value).toarray() if is_sparse(value) else value
        values = to_tensor(value, self._values.dtype, self.device)
        if is_block and values.ndim == 0 and not values.requires_grad and not values:
            self._clear_block(rows[:, 0], columns.flatten())
            return
        if values.squeeze().shape == tuple(size for size in shape if size != 1):
            values = values.reshape(shape)
        elif numpy.broadcast_shapes(tuple(values.shape), tuple(shape)) != tuple(shape):
            raise ValueError(
                f"shape mismatch: cannot assign {tuple(values.shape)} to {tuple(shape)}"
            )
        self._put(*(x.expand(shape).flatten() for x in (rows, columns, values)))

    def _clear_block(self, rows: Tensor, columns: Tensor) -> None:
        coordinates, is_inside = self._coordinates(), []
        for chosen, own, size in zip((rows, columns), coordinates, self._sizes, strict=True):
            marks = rl.zeros(size, dtype=rl.bool, device=self.device)
            marks[chosen] = True
            is_inside.append(marks[own])
        (kept,) = (~(is_inside[0] & is_inside[1])).nonzero(as_tuple=True)
        self._take_coordinates(self._shape, [x[kept] for x in coordinates], self._values[kept])

    def _replace_block(self, rows: Tensor, columns: Tensor, block: Any) -> None:
        shape = (len(rows), len(columns))
        block = block.reshape(shape) if block.ndim == 1 and 1 in shape else block
        if numpy.broadcast_shapes(block.shape, shape) != shape:
            raise ValueError(f"shape mismatch: cannot assign {block.shape} to {shape}")
        block = block.to_device(self.device)._broadcast(shape)._merged()
        self._clear_block(rows, columns)
        within = block._coordinates()
        self._put(rows[within[0]], columns[within[1]], block._values)

    def setdiag(self, values: Any, k: int = 0) -> None:
        """Assign the diagonal `k`, as far as the values reach. A number fills it."""
        height, width = self.shape
        if not -height < k < width:
            raise ValueError("k exceeds array dimensions")
        length = min(height + min(k, 0), width - max(k, 0))
        given = to_tensor(values, self._values.dtype, self.device)
        given = given.expand(length) if given.ndim == 0 else given[:length]
        along = rl.arange(len(given), device=self.device)
        self._put(along - min(k, 0), along + max(k, 0), given)


def _paired(rows: Tensor, columns: Tensor) -> tuple[Tensor, ...]:
    try:
        return tuple(rl.broadcast_tensors(rows, columns))
    except RuntimeError:
        raise IndexError("number of row and column indices differ") from None
