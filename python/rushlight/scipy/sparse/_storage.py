"""What a sparse array holds, and how it changes format.

COO holds coordinates, CSC the compressed rows of its transpose, and every other format compressed
rows. A 1-D array is a matrix of one row.
"""

from __future__ import annotations

import contextlib
import math
import operator
import sys
from typing import Any, ClassVar, Self

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.numpy._array import ndarray, placement, store, to_tensor, wrap
from rushlight.numpy._dtypes import engine_dtype, numpy_dtype

# The engine's handle of compressed rows, and their values.
Lines = tuple[Any, Tensor]

# By format, and by whether it is one of the older matrix classes.
CLASSES: dict[tuple[str, bool], Any] = {}


def is_scipys(x: Any) -> bool:
    module = sys.modules.get("scipy.sparse")
    return module is not None and bool(module.issparse(x))


def is_sparse(x: Any) -> bool:
    """Whether `x` is a sparse array of ours or of SciPy's, or a sparse tensor."""
    if isinstance(x, Tensor):
        return x.layout is not rl.strided
    return isinstance(x, Stored) or is_scipys(x)


def device_of(*values: Any) -> rl.device | None:
    """Where those values are that have a place; a GPU before the CPU."""
    kinds = Stored, Tensor, ndarray
    found = [x.device if isinstance(x, kinds) else getattr(x, "_device", None) for x in values]
    return max(filter(None, found), key=lambda device: device.type != "cpu", default=None)


def checked_shape(shape: Any, allows_vector: bool) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape))
    if len(sizes) != 2 and not (allows_vector and len(sizes) == 1):
        raise ValueError(f"this sparse format cannot have the {len(sizes)}-D shape {sizes}")
    if min(sizes) < 0:
        raise ValueError(f"'shape' elements cannot be negative, but it is {sizes}")
    return sizes


def _index_array(place: int, formats: str) -> Any:
    def get(self: Stored) -> ndarray:
        return wrap(self._lent(formats)[place])

    def put(self: Stored, value: Any) -> None:
        self._lent(formats)[place] = to_tensor(value, device=self.device)
        self._versions = None

    return property(get, put)


class Stored:
    format: ClassVar[str]
    _is_matrix: ClassVar[bool] = False
    __array_priority__ = 1200
    __array_ufunc__ = None
    __hash__: Any = None

    _shape: tuple[int, ...]
    _values: Tensor
    # The program may write these, so `_versions` says what they were when `_grouping` was made.
    _indices: list[Tensor] | None = None
    _versions: list[int] | None = None
    # The compressed rows, and for COO how the values get into their order.
    _grouping: tuple[Any, Any]
    # Single elements that have been assigned. They are merged together, when next needed.
    _assigned: dict[tuple[int, int], Any] | None = None

    # Making

    @classmethod
    def _kind(cls, format: str) -> Any:
        if (format, cls._is_matrix) not in CLASSES:
            known = ", ".join(sorted({name for name, _ in CLASSES}))
            raise ValueError(f"Format {format} is unknown; Rushlight has {known}")
        return CLASSES[format, cls._is_matrix]

    @classmethod
    def _of_lines(cls, lines: Lines, by_columns: bool = False, is_vector: bool = False) -> Self:
        made = object.__new__(cls)
        made._take(lines, by_columns, is_vector)
        return made

    def _take(self, lines: Lines, by_columns: bool = False, is_vector: bool = False) -> None:
        """Become the matrix with these rows, or these columns."""
        shape = tuple(ops.sparse_sizes(lines[0])[:2])[:: -1 if by_columns else 1][is_vector:]
        if self.format == "coo":
            indices = [ops.sparse_row_indices(lines[0]), ops.sparse_indices(lines[0])]
            self._take_coordinates(shape, indices[:: -1 if by_columns else 1], lines[1])
            return
        pattern, self._values = (
            lines if by_columns == self._by_columns else ops.sparse_transpose(*lines)
        )
        self._shape, self._grouping = shape, (pattern, None)
        self._indices = self._assigned = None

    def _take_coordinates(self, shape: Any, indices: list[Tensor], values: Tensor) -> None:
        if self.format != "coo":
            turn = slice(None, None, -1 if self._by_columns else 1)
            major, minor = indices[turn]
            lines = ops.sparse_from_coo((1, *shape)[-2:][turn], major, minor, values)
            self._take(lines, self._by_columns, len(shape) == 1)
            return
        self._shape, self._values = tuple(shape), values
        self._indices, self._versions, self._assigned = [x.clone() for x in indices], None, None

    def _like(self, lines: Lines) -> Any:
        """An array of this shape, from lines that run as this one's do."""
        kind = self._kind("csr") if self.format == "coo" else type(self)
        return kind._of_lines(lines, self._by_columns, self.ndim == 1)

    def _with_values(self, values: Tensor) -> Self:
        """The same entries, whose assignments have been settled, with other values."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), _values=values)
        if self.format == "coo":
            is_current = self._versions == self._current_versions()
            twin._indices = [x.clone() for x in self._indices or ()]
            twin._versions = twin._current_versions() if is_current else None
        else:
            twin._grouping, twin._indices = (self._own_lines()[0], None), None
        return twin

    # Reading

    @property
    def _by_columns(self) -> bool:
        return self.format == "csc"

    @property
    def _sizes(self) -> tuple[int, ...]:
        return (1, *self._shape)[-2:]

    def _current_versions(self) -> list[int]:
        return [0 if x.is_inference() else x._version for x in self._indices or ()]

    def _settled(self) -> Tensor:
        """The values, once the assigned elements are among them."""
        if assigned := self._assigned:
            self._assigned = None
            places = rl.tensor(list(assigned), device=self.device)
            values = to_tensor(list(assigned.values()), self._values.dtype, self.device)
            self._put(places[:, 0], places[:, 1], values)
        return self._values

    def _put(self, rows: Tensor, columns: Tensor, values: Tensor) -> None:
        places = (columns, rows) if self._by_columns else (rows, columns)
        pattern, values = ops.sparse_put(*self._own_lines(), *places, values)
        if self.format in ("lil", "dok") and not values.requires_grad:
            pattern, values = ops.sparse_filter(pattern, values, values)
        self._take((pattern, values), self._by_columns, self.ndim == 1)

    def _own_lines(self) -> Lines:
        """Rows, or for CSC columns. They may be unsorted, and have repeats."""
        values = self._settled()
        if self._indices is not None and self._versions != (versions := self._current_versions()):
            if self.format == "coo":
                ops.sparse_check_coordinates(self._sizes, self._indices)
                rows, columns = self._indices
                self._grouping = ops.sparse_group(self._sizes, rows, columns, False)
            else:
                sizes = self._sizes[:: -1 if self._by_columns else 1]
                self._grouping = ops.sparse_pattern(sizes, *self._indices), None
            self._versions = versions
        pattern, how = self._grouping
        return pattern, values if how is None else ops.sparse_regroup(how, values)

    def _lines(self, by_columns: bool = False) -> Lines:
        lines = self._own_lines()
        return lines if by_columns == self._by_columns else ops.sparse_transpose(*lines)

    def _coordinates(self) -> list[Tensor]:
        """The row and the column of each value. They must not be written."""
        if self.format == "coo":
            self._settled()
            return list(self._indices or ())
        pattern, _ = self._own_lines()
        pair = [ops.sparse_row_indices(pattern), ops.sparse_indices(pattern)]
        return pair[::-1] if self._by_columns else pair

    def _merged(self) -> Self:
        """Sorted, with repeats summed. It may share this one's values."""
        lines = ops.sparse_canonical(*self._own_lines())
        return self._of_lines(lines, self._by_columns, self.ndim == 1)

    def _require_format(self, formats: str) -> None:
        if self.format not in formats.split():
            raise AttributeError(f"{type(self).__name__} lacks this; it is for {formats} only")

    def _lent(self, formats: str) -> list[Tensor]:
        self._require_format(formats)
        self._settled()
        if self._indices is None:
            pattern = self._grouping[0]
            self._indices = [
                ops.sparse_indptr(pattern).clone(),
                ops.sparse_indices(pattern).clone(),
            ]
            self._versions = self._current_versions()
        return self._indices

    indptr, indices = _index_array(0, "csr csc"), _index_array(1, "csr csc")
    row, col = _index_array(0, "coo"), _index_array(1, "coo")

    @property
    def coords(self) -> tuple[ndarray, ...]:
        return (self.row, self.col)[2 - self.ndim :]

    @property
    def data(self) -> ndarray:
        self._require_format("csr csc coo")
        return wrap(self._settled())

    @data.setter
    def data(self, values: Any) -> None:
        self._require_format("csr csc coo")
        self._settled()
        self._values = to_tensor(values, device=self.device, wide=True)

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def dtype(self) -> Any:
        return numpy_dtype(self._values.dtype)

    @property
    def device(self) -> rl.device:
        return self._values.device

    @property
    def nnz(self) -> int:
        """The number of stored values, with zeros and repeats."""
        return self._settled().numel()

    size = nnz

    @property
    def has_sorted_indices(self) -> bool:
        return bool(ops.sparse_order(self._own_lines()[0])[0])

    @property
    def has_canonical_format(self) -> bool:
        if self.format == "coo":
            places = ops.sparse_places(self._sizes, rl.stack(self._coordinates()).long())
            return bool((places.diff() > 0).all())
        return bool(ops.sparse_order(self._own_lines()[0])[1])

    def check_format(self, full_check: bool = True) -> None:
        """Raise `ValueError` if the indices have been made wrong."""
        ops.sparse_with_values(*self._own_lines())

    # Tidying, in place

    def sum_duplicates(self) -> None:
        self._take(ops.sparse_canonical(*self._own_lines()), self._by_columns, self.ndim == 1)

    def sort_indices(self) -> None:
        self._take(ops.sparse_sorted(*self._own_lines()), self._by_columns, self.ndim == 1)

    def sorted_indices(self) -> Self:
        twin = self.copy()
        twin.sort_indices()
        return twin

    def eliminate_zeros(self) -> None:
        if self.format == "coo":
            (kept,) = self._settled().nonzero(as_tuple=True)
            indices = [x[kept] for x in self._coordinates()]
            self._take_coordinates(self._shape, indices, self._values[kept])
            return
        pattern, values = self._own_lines()
        self._take(ops.sparse_filter(pattern, values, values), self._by_columns, self.ndim == 1)

    def prune(self) -> None:
        """Return at once: no array has spare room."""

    # Converting

    def copy(self) -> Self:
        return self._with_values(self._settled().clone())

    def __copy__(self) -> Self:
        return self._with_values(self._settled())

    def __deepcopy__(self, memo: Any) -> Self:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        indices = [x.clone() for x in self._coordinates()]
        return _unpickled, (type(self), self._shape, indices, self._values.detach())

    def astype(self, dtype: Any, casting: Any = "unsafe", copy: bool = True) -> Self:
        if engine_dtype(dtype) is self._values.dtype:
            return self.copy() if copy else self
        if not numpy.can_cast(self.dtype, dtype, casting):
            raise TypeError(f"Cannot cast array data from {self.dtype} by the rule {casting!r}")
        merged = self._merged()
        return merged._with_values(to_tensor(wrap(merged._values).astype(dtype)))

    def to_device(self, device: Any) -> Self:
        """The array on a device."""
        device = placement(device)
        if (values := self._settled().to(device)) is self._values:
            return self
        if self.format != "coo":
            lines = ops.sparse_to(*self._own_lines(), device)
            return self._of_lines(lines, self._by_columns, self.ndim == 1)
        moved = object.__new__(type(self))
        moved._take_coordinates(self._shape, [x.to(device) for x in self._coordinates()], values)
        return moved

    def _as(self, kind: Any) -> Any:
        """As an instance of another class. It may share this one's values."""
        checked_shape(self._shape, kind._allows_vector())
        made = object.__new__(kind)
        if self.format == "coo" or kind.format not in ("csr", "csc"):
            made._take_coordinates(self._shape, self._coordinates(), self._values)
        else:
            made._take(self._own_lines(), self._by_columns, self.ndim == 1)
        return made

    @classmethod
    def _allows_vector(cls) -> bool:
        return not cls._is_matrix and cls.format in ("coo", "csr", "dok")

    def asformat(self, format: str | None, copy: bool = False) -> Any:
        if format is None or format == self.format:
            return self.copy() if copy else self
        made = self._as(self._kind(format))
        return made.copy() if made._values is self._values and (copy or format != "coo") else made

    def tocsr(self, copy: bool = False) -> Any:
        return self.asformat("csr", copy)

    def tocsc(self, copy: bool = False) -> Any:
        return self.asformat("csc", copy)

    def tocoo(self, copy: bool | None = None) -> Any:
        return self.asformat("coo", self.format != "coo" if copy is None else copy)

    def tolil(self, copy: bool = False) -> Any:
        return self.asformat("lil", copy)

    def todok(self, copy: bool = False) -> Any:
        return self.asformat("dok", copy)

    def todia(self, copy: bool = False) -> Any:
        return self.asformat("dia", copy)

    def toarray(self, order: Any = None, out: Any = None) -> Any:
        pattern, values = self._own_lines()
        dense = ops.sparse_to_dense(pattern, values)
        dense = (dense.t() if self._by_columns else dense).reshape(self._shape)
        if out is not None:
            return store(out, dense)
        if order is not None:
            dense = dense.t().contiguous().t() if order in "Ff" else dense.contiguous()
        return wrap(dense)

    todense = toarray

    def to_scipy(self) -> Any:
        """A copy as SciPy's own class of the same name."""
        from scipy import sparse

        def host(x: Tensor) -> Any:
            return wrap(x).to_numpy().copy()

        kind = getattr(sparse, f"{self.format}_{'matrix' if self._is_matrix else 'array'}")
        if self.format in ("csr", "csc"):
            pattern, values = self._own_lines()
            arrays = values, ops.sparse_indices(pattern), ops.sparse_indptr(pattern)
            return kind(tuple(map(host, arrays)), shape=self._shape)
        indices = tuple(map(host, self._coordinates()))[2 - self.ndim :]
        return kind(sparse.coo_array((host(self._values), indices), shape=self._shape))

    def to_tensor(self) -> Tensor:
        """A sparse tensor that shares these values and their graph."""
        from rushlight.sparse._tensor import Compressed

        if self.format == "coo" or self.ndim == 1:
            indices = rl.stack(self._coordinates()[2 - self.ndim :])
            return rl.sparse_coo_tensor(indices, self._values, self._shape)
        pattern, values = self._own_lines()
        layout = rl.sparse_csc if self._by_columns else rl.sparse_csr
        return Compressed(pattern, layout).holding(values)

    # Shapes

    def transpose(self, axes: Any = None, copy: bool = False) -> Any:
        if axes is not None and tuple(axes) != (1, 0)[2 - self.ndim :]:
            raise ValueError("a sparse array can only have its two axes swapped")
        source = self.copy() if copy else self
        if self.ndim == 1:
            return source
        if self.format == "coo":
            made = object.__new__(type(self))
            made._take_coordinates(self._shape[::-1], source._coordinates()[::-1], source._values)
            return made
        kind = self._kind({"csr": "csc", "csc": "csr"}.get(self.format, self.format))
        return kind._of_lines(source._own_lines(), not self._by_columns)

    T = property(transpose)

    def reshape(self, *shape: Any, order: str = "C", copy: bool = False) -> Any:
        sizes, count = list(shape), math.prod(self._shape)
        with contextlib.suppress(TypeError):
            sizes = list(*shape)
        known = math.prod(size for size in sizes if size != -1)
        sizes = [count // known if size == -1 and known else size for size in sizes]
        if math.prod(sizes) != count or order not in ("C", "F"):
            raise ValueError(f"cannot reshape {self._shape} into {shape} in the order {order!r}")
        new = checked_shape(sizes, not self._is_matrix)
        if new == self._shape:
            return self.copy() if copy else self
        turn = slice(None, None, 1 if order == "C" else -1)
        places = ops.sparse_places(self._sizes[turn], rl.stack(self._coordinates()[turn]).long())
        run = max((1, *new)[-2:][turn][1], 1)
        made = object.__new__(self._kind("coo"))
        values = self._values.clone() if copy else self._values
        made._take_coordinates(new, [places // run, places % run][turn], values)
        return made

    def resize(self, *shape: Any) -> None:
        """Change the shape in place, and drop the entries outside it."""
        new = checked_shape(shape[0] if hasattr(shape[0], "__len__") else shape, self.ndim == 1)
        (rows, columns), (height, width) = self._coordinates(), (1, *new)[-2:]
        (kept,) = ((rows < height) & (columns < width)).nonzero(as_tuple=True)
        self._take_coordinates(new, [rows[kept], columns[kept]], self._values[kept])

    # Python's protocols

    def __len__(self) -> int:
        raise TypeError("sparse array length is ambiguous; use getnnz() or shape[0]")

    def __bool__(self) -> bool:
        if self._sizes != (1, 1):
            raise ValueError("The truth value of an array with more than one element is ambiguous.")
        return self.nnz != 0

    def __array__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("a sparse array is not made dense unasked; use toarray() or to_scipy()")

    def __class_getitem__(cls, parameters: Any) -> type:
        return cls

    def __repr__(self) -> str:
        kind = "matrix" if self._is_matrix else "array"
        place = "" if self._values.is_cpu else f" on {self.device}"
        return (
            f"<{_TITLES[self.format]} sparse {kind} of dtype '{self.dtype}'\n"
            f"\twith {self.nnz} stored elements and shape {self._shape}{place}>"
        )

    def __str__(self) -> str:
        columns = [*self._coordinates()[2 - self.ndim :], self._values]

        def lines(part: slice) -> list[str]:
            shown = zip(*(wrap(x[part]).to_numpy() for x in columns), strict=True)
            return [f"  {tuple(map(int, place))}\t{value}" for *place, value in shown]

        is_cut = self.nnz > 50
        body = (
            [*lines(slice(25)), "  :\t:", *lines(slice(-25, None))] if is_cut else lines(slice(50))
        )
        return "\n".join([repr(self), *["  Coords\tValues"] * bool(body), *body])


_TITLES = {
    "coo": "COOrdinate",
    "csc": "Compressed Sparse Column",
    "csr": "Compressed Sparse Row",
    "dia": "DIAgonal",
    "dok": "Dictionary Of Keys",
    "lil": "List of Lists",
}


def _unpickled(kind: type[Stored], shape: Any, indices: list[Tensor], values: Tensor) -> Stored:
    made = object.__new__(kind)
    made._take_coordinates(shape, indices, values)
    return made
