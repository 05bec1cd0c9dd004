"""Sums, counts, extremes and diagonals of sparse arrays."""

from __future__ import annotations

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import axes_of, ndarray, result, store, wrap
from rushlight.numpy._dtypes import accumulating, engine_dtype, is_inexact
from rushlight.scipy.sparse._arithmetic import Arithmetic, without_zeros


class Reductions(Arithmetic):
    def _axis(self, axis: Any) -> int | None:
        """0 or 1; `None` for the whole array."""
        axes = axes_of(axis, self.ndim)
        return None if len(axes) == self.ndim else axes[0]

    def _stored_axis(self, axis: int) -> int:
        return 1 - axis if self._by_columns else axis

    def _reduced(self, found: Tensor, axis: int | None, out: Any = None) -> Any:
        found = found.unsqueeze(axis) if self._is_matrix and axis is not None else found
        return result(found) if out is None else store(out, found, "unsafe")

    def _sums(self, axis: int | None, dtype: rl.dtype) -> Tensor:
        if axis is None:
            return self._settled().to(dtype).sum().to(dtype)
        pattern, values = self._own_lines()
        return ops.sparse_sum(pattern, values.to(dtype), self._stored_axis(axis)).to(dtype)

    def sum(self, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        axis, dtype = self._axis(axis), engine_dtype(dtype) or accumulating(self._values.dtype)
        source = self._merged() if self._values.dtype is rl.bool else self
        return self._reduced(source._sums(axis, dtype), axis, out)

    def mean(self, axis: Any = None, dtype: Any = None, out: Any = None) -> Any:
        axis, own = self._axis(axis), self._values.dtype
        sums = self._sums(axis, own if is_inexact(own) else rl.float64)
        means = sums / float(math.prod(self.shape) if axis is None else self.shape[axis])
        return self._reduced(means.to(engine_dtype(dtype) or means.dtype), axis, out)

    def getnnz(self, axis: Any = None) -> Any:
        """How many values are stored."""
        if (axis := self._axis(axis)) is None:
            return self.nnz
        return wrap(ops.sparse_counts(self._own_lines()[0], self._stored_axis(axis)))

    def count_nonzero(self, axis: Any = None) -> Any:
        merged = self._merged()
        merged.eliminate_zeros()
        return merged.getnnz(axis)

    def nonzero(self) -> tuple[ndarray, ...]:
        entries = self._kind("coo")(self.tocsr() if self._by_columns else self)
        entries.eliminate_zeros()
        coordinates: tuple[ndarray, ...] = entries.coords
        return coordinates

    def _in_one_row(self) -> tuple[Any, Tensor]:
        if 0 in self.shape:
            raise ValueError("zero-size array to reduction operation")
        return self.reshape(1, -1)._lines()

    def _extreme(self, axis: Any, out: Any, greatest: bool, explicit: bool) -> Any:
        if out is not None:
            raise ValueError("Sparse arrays do not support an 'out' parameter.")
        if (axis := self._axis(axis)) is None:
            return result(ops.sparse_extremes(*self._in_one_row(), 1, greatest, explicit)[0])
        found = ops.sparse_extremes(*self._own_lines(), self._stored_axis(axis), greatest, explicit)
        row = without_zeros(ops.sparse_from_dense(found.unsqueeze(0)))
        return self._kind("coo")._of_lines(row, self._is_matrix and axis == 1, not self._is_matrix)

    def max(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        """With `explicit`, only the stored values count."""
        return self._extreme(axis, out, True, explicit)

    def min(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        """With `explicit`, only the stored values count."""
        return self._extreme(axis, out, False, explicit)

    def _extreme_place(self, axis: Any, out: Any, greatest: bool, explicit: bool) -> Any:
        if out is not None:
            raise ValueError("Sparse arrays do not support an 'out' parameter.")
        if (axis := self._axis(axis)) is None:
            return int(ops.sparse_extreme_places(*self._in_one_row(), 1, greatest, explicit))
        along = self._stored_axis(axis)
        places = ops.sparse_extreme_places(*self._own_lines(), along, greatest, explicit)
        return self._reduced(places, axis)

    def argmax(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        return self._extreme_place(axis, out, True, explicit)

    def argmin(self, axis: Any = None, out: Any = None, *, explicit: bool = False) -> Any:
        return self._extreme_place(axis, out, False, explicit)

    def diagonal(self, k: int = 0) -> Any:
        if self.ndim != 2:
            raise ValueError("diagonal requires two dimensions")
        return wrap(ops.sparse_diagonal(*self._own_lines(), -k if self._by_columns else k))

    def trace(self, offset: int = 0) -> Any:
        return self.diagonal(offset).sum()
