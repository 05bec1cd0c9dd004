"""Sparse arrays from diagonals, from blocks and at random."""

import itertools
import math
import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy

import rushlight as rl
from rushlight._ops import private as ops
from rushlight.numpy._array import placement, to_tensor
from rushlight.numpy._dtypes import engine_dtype, is_inexact, promoted
from rushlight.scipy.sparse._arithmetic import without_zeros
from rushlight.scipy.sparse._formats import coo_array, dia_matrix, own
from rushlight.scipy.sparse._storage import CLASSES, Lines, checked_shape, device_of, is_sparse


def _made(lines: Lines, format: str, is_matrix: bool = False) -> Any:
    return CLASSES["csr", is_matrix]._kind(format)._of_lines(lines)


def _as_matrix(array: Any) -> Any:
    return CLASSES[array.format, True](array)


def _are_matrices(parts: Any) -> bool:
    """The result is an array as soon as one of the parts is a sparse array."""
    return all(own(x)._is_matrix for x in parts if is_sparse(x))


def _matrices(parts: list[Any], dtype: Any = None) -> list[Lines]:
    """The rows of each, on one device and in one dtype."""
    device = placement(device_of(*parts))
    dense = (x if is_sparse(x) else rl.atleast_2d(to_tensor(x, wide=True)) for x in parts)
    found = [own(x, device)._lines() for x in dense]
    dtype = engine_dtype(dtype) or promoted(*(values.dtype for _, values in found))
    return [(pattern, values.to(dtype)) for pattern, values in found]


def diags_array(
    diagonals: Any,
    /,
    *,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: Any = float,
    device: Any = None,
) -> Any:
    """A matrix of diagonals, each `offset` above the main one. A number fills its diagonal.

    Integers become float64, unless `dtype` is given or is `None`.
    """
    if numpy.ndim(offsets) == 0:
        diagonals, offsets = [diagonals], [offsets]
    diagonals, offsets = list(diagonals), [operator.index(x) for x in offsets]
    if len(diagonals) != len(offsets):
        raise ValueError("Different number of diagonals and offsets.")
    if len(set(offsets)) < len(offsets):
        raise ValueError("offset array contains duplicate values")
    device = placement(device or device_of(*diagonals))
    parts = [rl.atleast_1d(to_tensor(x, device=device, wide=True)) for x in diagonals]
    if any(x.ndim > 1 for x in parts):
        raise ValueError("Different number of diagonals and offsets.")
    common = promoted(*(x.dtype for x in parts))
    wanted = common if dtype is None or (dtype is float and is_inexact(common)) else dtype
    shape = checked_shape(shape or (len(parts[0]) + abs(offsets[0]),) * 2, False)
    lines = ops.sparse_from_diagonals(shape, offsets, [x.to(engine_dtype(wanted)) for x in parts])
    return _made(without_zeros(lines), format or "dia")


def diags(
    diagonals: Any,
    offsets: Any = 0,
    shape: Any = None,
    format: str | None = None,
    dtype: Any = float,
    *,
    device: Any = None,
) -> Any:
    """As `diags_array`, but a matrix."""
    settings = {"shape": shape, "format": format, "dtype": dtype, "device": device}
    return _as_matrix(diags_array(diagonals, offsets=offsets, **settings))


def spdiags(data: Any, diags: Any, m: Any = None, n: Any = None, format: str | None = None) -> Any:
    """A matrix with `data[k, j]` in column `j` of the diagonal `diags[k]`."""
    shape = (len(data[0]),) * 2 if m is None else m if n is None else (m, n)
    return dia_matrix((data, diags), shape).asformat(format)


def eye_array(
    m: int,
    n: int | None = None,
    *,
    k: int = 0,
    dtype: Any = float,
    format: str | None = None,
    device: Any = None,
) -> Any:
    """Ones on the diagonal `k`."""
    shape = checked_shape((m, m if n is None else n), False)
    one = rl.ones(1, dtype=engine_dtype(dtype), device=placement(device))
    offset = min(max(k, -shape[0]), shape[1])
    return _made(ops.sparse_from_diagonals(shape, [offset], [one]), format or "dia")


def eye(
    m: int,
    n: int | None = None,
    k: int = 0,
    dtype: Any = float,
    format: str | None = None,
    *,
    device: Any = None,
) -> Any:
    """As `eye_array`, but a matrix."""
    return _as_matrix(eye_array(m, n, k=k, dtype=dtype, format=format, device=device))


def identity(n: int, dtype: Any = "d", format: str | None = None, *, device: Any = None) -> Any:
    """The identity matrix."""
    return eye(n, dtype=dtype, format=format, device=device)


def kron(A: Any, B: Any, format: str | None = None) -> Any:
    """The Kronecker product, by default in the CSR format."""
    a, b = _matrices([A, B])
    return _made(ops.sparse_kron(*a, *b), format or "csr", _are_matrices([A, B]))


def kronsum(A: Any, B: Any, format: str | None = None) -> Any:
    """`kron(I, A) + kron(B, I)`, for square matrices."""
    a, b = (_made(lines, "csr", _are_matrices([A, B])) for lines in _matrices([A, B]))
    if a.shape[0] != a.shape[1] or b.shape[0] != b.shape[1]:
        raise ValueError(f"kronsum needs square matrices, not {a.shape} and {b.shape}")
    like_a, like_b = (eye(x.shape[0], dtype=x.dtype, device=x.device) for x in (a, b))
    return (kron(like_b, a) + kron(b, like_a)).asformat(format)


def _joined(blocks: dict[tuple[int, int], Any], grid: Any, format: str | None, dtype: Any) -> Any:
    """The blocks, by their row and column in a grid."""
    if not blocks:
        raise ValueError("there are no blocks to join")
    parts, starts = _matrices(list(blocks.values()), dtype), []
    for axis, name in enumerate(("row", "column")):
        sizes: dict[int, int] = {}
        for place, (pattern, _) in zip(blocks, parts, strict=True):
            size = ops.sparse_sizes(pattern)[axis]
            if sizes.setdefault(place[axis], size) != size:
                raise ValueError(f"the block at {place} has incompatible {name} dimensions")
        starts.append([0, *itertools.accumulate(sizes.get(x, 0) for x in range(grid[axis]))])
    corners = [starts[axis][place[axis]] for place in blocks for axis in (0, 1)]
    patterns, values = zip(*parts, strict=True)
    lines = ops.sparse_from_blocks([x[-1] for x in starts], corners, patterns, values)
    formats = {getattr(x, "format", None) for x in blocks.values()}
    usual = "csr" if formats == {"csr"} else "csc" if formats == {"csc"} else "coo"
    return _made(lines, format or usual, _are_matrices(blocks.values()))


def bmat(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """A matrix from rows of blocks, where `None` stands for zeros."""
    rows = [list(row) for row in blocks]
    if len({len(row) for row in rows}) != 1:
        raise ValueError("blocks must be 2-D")
    given = {(i, j): x for i, row in enumerate(rows) for j, x in enumerate(row) if x is not None}
    return _joined(given, (len(rows), len(rows[0])), format, dtype)


def block_array(blocks: Any, *, format: str | None = None, dtype: Any = None) -> Any:
    """As `bmat`, but always an array."""
    joined = bmat(blocks, format, dtype)
    return CLASSES[joined.format, False](joined)


def hstack(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """Side by side."""
    return bmat([blocks], format, dtype)


def vstack(blocks: Any, format: str | None = None, dtype: Any = None) -> Any:
    """One below another."""
    return bmat([[block] for block in blocks], format, dtype)


def block_diag(mats: Any, format: str | None = None, dtype: Any = None) -> Any:
    """The blocks along the diagonal."""
    given = {(place, place): block for place, block in enumerate(mats)}
    return _joined(given, (len(given),) * 2, format or "coo", dtype)


def random_array(
    shape: Any,
    *,
    density: float = 0.01,
    format: str = "coo",
    dtype: Any = None,
    rng: Any = None,
    data_sampler: Callable[..., Any] | None = None,
    random_state: Any = None,
    device: Any = None,
) -> Any:
    """Entries at distinct places, chosen evenly by NumPy's generator, with values from 0 to 1."""
    shape, dtype = checked_shape(shape, True), numpy.dtype(dtype)
    if not 0 <= density <= 1:
        raise ValueError("density expected to be 0 <= density <= 1")
    rng = random_state if rng is None else rng
    if rng is None or isinstance(rng, numpy.random.RandomState):
        # The older generator would list every place in order to choose some.
        rng = (rng or numpy.random).randint(2**31, size=4)
    source = numpy.random.default_rng(rng)
    count = round(density * math.prod(shape))
    places = source.choice(math.prod(shape), count, replace=False)
    if data_sampler is not None:
        values = data_sampler(size=count)
    elif dtype.kind in "iu":
        values = source.integers(numpy.iinfo(dtype).min, numpy.iinfo(dtype).max, count, dtype)
    else:
        values = source.uniform(size=count)
        values = values + 1j * source.uniform(size=count) if dtype.kind == "c" else values
    coordinates = numpy.unravel_index(places, shape, order="F")
    return coo_array((values, coordinates), shape, dtype, device=device).asformat(format)


def random(
    m: int,
    n: int | None = None,
    density: float = 0.01,
    format: str = "coo",
    dtype: Any = None,
    rng: Any = None,
    data_rvs: Callable[[int], Any] | None = None,
    **options: Any,
) -> Any:
    """As `random_array`, but a matrix."""
    sampler = None if data_rvs is None else lambda size: data_rvs(size)
    options |= {"density": density, "format": format, "dtype": dtype, "data_sampler": sampler}
    return _as_matrix(random_array((m, m if n is None else n), rng=rng, **options))


rand = random


def _band(A: Any, lowest: int | None, highest: int | None, format: str | None) -> Any:
    if not all(x is None or isinstance(x, numbers.Integral) for x in (lowest, highest)):
        raise TypeError("k must be an integer")
    pattern, values = ops.sparse_band(*_matrices([A])[0], lowest, highest)
    return _made((pattern, values.clone()), format or "coo", _are_matrices([A]))


def tril(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The entries on and below the diagonal `k`."""
    return _band(A, None, k, format)


def triu(A: Any, k: int = 0, format: str | None = None) -> Any:
    """The entries on and above the diagonal `k`."""
    return _band(A, k, None, format)


def find(A: Any) -> tuple[Any, Any, Any]:
    """The rows, the columns and the values of the elements that are not zero."""
    entries = coo_array(A)._merged()
    entries.eliminate_zeros()
    return entries.row, entries.col, entries.data
