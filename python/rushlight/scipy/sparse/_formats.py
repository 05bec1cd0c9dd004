"""SciPy's classes, and what their constructors take."""

from __future__ import annotations

import numbers
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import placement, to_tensor
from rushlight.numpy._dtypes import engine_dtype
from rushlight.scipy.sparse._arithmetic import _operator
from rushlight.scipy.sparse._indexing import Indexing
from rushlight.scipy.sparse._storage import CLASSES, Stored, checked_shape, device_of, is_sparse


def _extent(index: Tensor) -> int:
    if not index.numel():
        raise ValueError("cannot infer dimensions from zero sized index arrays")
    return int(index.max()) + 1


def _index(given: Any, device: rl.device) -> Tensor:
    index = to_tensor(given, device=device)
    return index.long() if not index.numel() else index


def _from_foreign(other: Any, device: Any) -> Stored:
    """From SciPy's sparse array, or a sparse tensor."""
    if isinstance(other, Tensor):
        from rushlight.sparse._carrier import values_of

        structure, values = other._structure, values_of(other)
        if other.is_sparse:
            return coo_array((values, tuple(structure.indices)), other.shape)
        kind = csc_array if structure.by_columns else csr_array
        return kind._of_lines((structure.pattern, values), structure.by_columns)
    if other.format in ("csr", "csc"):
        arrays = other.data, other.indices, other.indptr
        own: Stored = CLASSES[other.format, False](arrays, other.shape, device=device)
        return own
    entries = other.tocoo()
    coordinates = (entries.row, entries.col)[2 - len(other.shape) :]
    return coo_array((entries.data, coordinates), other.shape, device=device)


class Sparse(Indexing):
    """Takes a dense or sparse array, a shape, `(data, (row, col))` or `(data, indices, indptr)`."""

    def __init_subclass__(cls) -> None:
        if "format" in vars(cls):
            CLASSES.setdefault((cls.format, cls._is_matrix), cls)

    def __init__(
        self,
        arg1: Any,
        shape: Any = None,
        dtype: Any = None,
        copy: bool = False,
        *,
        device: Any = None,
    ) -> None:
        shape = None if shape is None else checked_shape(shape, self._allows_vector())
        dtype = engine_dtype(dtype)
        if is_sparse(arg1):
            source = arg1 if isinstance(arg1, Stored) else _from_foreign(arg1, device)
            source = source if device is None else source.to_device(device)
            source = source.reshape(1, -1) if self._is_matrix and source.ndim == 1 else source
            vars(self).update(vars(source._as(type(self))))
        elif not isinstance(arg1, tuple):
            self._from_dense(to_tensor(arg1, dtype, device, wide=True))
        elif all(isinstance(x, numbers.Integral) for x in arg1):
            values = rl.empty(0, dtype=dtype or rl.float64, device=placement(device))
            own = checked_shape(arg1, self._allows_vector())
            self._take_coordinates(own, [values.int()] * 2, values)
        else:
            device = placement(device or device_of(*arg1))
            self._from_arrays(to_tensor(arg1[0], dtype, device, wide=True), arg1[1:], shape)
        if shape not in (None, self._shape):
            raise ValueError(f"inconsistent shapes: {shape} != {self._shape}")
        self._values = self._values.to(dtype or self._values.dtype, copy=bool(copy))

    def _from_dense(self, dense: Tensor) -> None:
        dense = rl.atleast_2d(dense) if self._is_matrix else dense
        checked_shape(dense.shape, self._allows_vector())
        self._take(ops.sparse_from_dense(rl.atleast_2d(dense)), False, dense.ndim == 1)

    def _from_arrays(self, values: Tensor, rest: tuple[Any, ...], shape: Any) -> None:
        if self.format == "dia" and len(rest) == 1:
            self._from_diagonals(
                rl.atleast_2d(values), to_tensor(rest[0]).reshape(-1).tolist(), shape
            )
            return
        if values.ndim != 1:
            raise ValueError(f"data should be 1-D, not of shape {tuple(values.shape)}")
        if len(rest) == 2 and self.format in ("csr", "csc"):
            indices, indptr = (_index(x, values.device) for x in rest)
            turn = slice(None, None, -1 if self._by_columns else 1)
            sizes = (1, *shape)[-2:][turn] if shape else (indptr.numel() - 1, _extent(indices))
            if indices.shape == values.shape and indptr.ndim == 1 and indptr.numel():
                # SciPy's own arrays may have room to spare.
                if 0 <= (used := int(indptr[-1])) < len(values):
                    indices, values = indices[:used], values[:used]
            lines = ops.sparse_new(sizes, indptr, indices, values)
            self._take(lines, self._by_columns, shape is not None and len(shape) == 1)
            return
        if len(rest) != 1:
            raise ValueError(f"unrecognized {type(self).__name__} constructor input")
        indices_of = [_index(x, values.device) for x in rest[0]]
        shape = checked_shape(shape or map(_extent, indices_of), self._allows_vector())
        if len(indices_of) != len(shape) or any(x.shape != values.shape for x in indices_of):
            raise ValueError(
                "all index and data arrays must have the same length, one for each axis"
            )
        ops.sparse_check_coordinates(shape, indices_of)
        self._take_coordinates(shape, [rl.zeros_like(indices_of[0]), *indices_of][-2:], values)

    def _from_diagonals(self, rows: Tensor, offsets: list[int], shape: Any) -> None:
        """`rows[k, j]` is in column `j` of the diagonal `offsets[k]`."""
        if shape is None:
            raise ValueError("expected a shape argument")
        if len(offsets) != len(rows) or len(set(offsets)) < len(offsets):
            raise ValueError("expected one distinct offset for each diagonal")
        padded = rl.constant_pad_nd(rows, [0, shape[1] - rows.shape[1]])
        inside = [k for k, offset in enumerate(offsets) if -shape[0] < offset < shape[1]]
        diagonals = [padded[k, max(offsets[k], 0) :] for k in inside] or [rows.new_zeros(1)]
        kept = [offsets[k] for k in inside] or [0]
        lines: tuple[Any, Tensor] = ops.sparse_from_diagonals(shape, kept, diagonals)
        self._take(lines if rows.requires_grad else ops.sparse_filter(*lines, lines[1]))


class sparray(Sparse):
    """A sparse array: `*` and `**` work on each element."""


class spmatrix(Sparse):
    """SciPy's older kind: always 2-D, and `*` and `**` are matrix products."""

    _is_matrix = True

    @_operator
    def __mul__(self, other: Any) -> Any:
        return self @ other if getattr(other, "ndim", 0) else self.multiply(other)

    @_operator
    def __rmul__(self, other: Any) -> Any:
        return self.__rmatmul__(other) if getattr(other, "ndim", 0) else self.multiply(other)

    def __pow__(self, n: Any) -> Any:
        return matrix_power(self, n)

    def getrow(self, i: int) -> Any:
        return self.tocsr()[i, :]

    def getcol(self, j: int) -> Any:
        return self[:, j]

    def getH(self) -> Any:
        return self.T.conj()

    def getformat(self) -> str:
        return self.format

    def get_shape(self) -> tuple[int, ...]:
        return self.shape

    def asfptype(self) -> Any:
        return self if self.dtype.kind in "fc" else self.astype(float)


def matrix_power(A: Any, power: int) -> Any:
    """The product of `power` copies of a square matrix."""
    A = own(A)
    if A.ndim != 2 or A.shape[0] != A.shape[1]:
        raise TypeError("sparse matrix is not square")
    if not isinstance(power, numbers.Integral) or power < 0:
        raise ValueError("exponent must be an integer >= 0")
    if power == 0:
        ones = [A._values.new_ones(1)]
        return A._kind("csr")._of_lines(ops.sparse_from_diagonals(A.shape, [0], ones))
    if power == 1:
        return A.copy()
    half = matrix_power(A, power // 2)
    return half @ half @ A if power % 2 else half @ half


def own(x: Any, device: Any = None) -> Any:
    """Anything sparse or dense as one of these classes."""
    if isinstance(x, Stored):
        return x if device is None else x.to_device(device)
    is_matrix = any(kind.__name__ == "spmatrix" for kind in type(x).__mro__)
    format = getattr(x, "format", None) or str(getattr(x, "layout", ""))[-3:]
    return CLASSES.get((format, is_matrix), CLASSES["coo", is_matrix])(x, device=device)


class coo_array(sparray):
    """Coordinates."""

    format = "coo"


class csr_array(sparray):
    """Compressed rows."""

    format = "csr"


class csc_array(sparray):
    """Compressed columns."""

    format = "csc"


class dia_array(sparray):
    """Diagonals, stored as compressed rows."""

    format = "dia"


class lil_array(sparray):
    """For assigning elements; stored as compressed rows."""

    format = "lil"


class dok_array(sparray):
    """For assigning elements; stored as compressed rows."""

    format = "dok"


class coo_matrix(spmatrix):
    """Coordinates."""

    format = "coo"


class csr_matrix(spmatrix):
    """Compressed rows."""

    format = "csr"


class csc_matrix(spmatrix):
    """Compressed columns."""

    format = "csc"


class dia_matrix(spmatrix):
    """Diagonals, stored as compressed rows."""

    format = "dia"


class lil_matrix(spmatrix):
    """For assigning elements; stored as compressed rows."""

    format = "lil"


class dok_matrix(spmatrix):
    """For assigning elements; stored as compressed rows."""

    format = "dok"
