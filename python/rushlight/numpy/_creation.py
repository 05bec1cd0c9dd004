"""New arrays, and conversions to arrays."""

import math
import operator
from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy._array import (
    Scalar,
    axis_of,
    common,
    ndarray,
    operands,
    placement,
    public,
    public_array,
    reversed_axes,
    shape_of,
    to_tensor,
    together,
    wrap,
)
from rushlight.numpy._dtypes import (
    default_float,
    engine_dtype,
    is_inexact,
    numpy_dtype,
    promoted,
)

__all__ = [
    "arange", "array", "asanyarray", "asarray", "ascontiguousarray", "asfortranarray", "astype",
    "copy", "diag", "diagflat", "empty", "empty_like", "eye", "from_dlpack", "frombuffer",
    "fromfunction", "fromiter", "full", "full_like", "geomspace", "identity", "indices", "linspace",
    "logspace", "meshgrid", "mgrid", "ogrid", "ones", "ones_like", "tri", "tril", "triu", "vander",
    "zeros", "zeros_like",
]  # fmt: skip


def is_fortran(tensor: Tensor, order: Any) -> bool:
    """Whether `order`, for this tensor, means column-major."""
    if order not in (None, "C", "F", "A", "K"):
        raise ValueError(f"order must be one of 'C', 'F', 'A', or 'K', not {order!r}")
    return order == "F" or (
        order == "A" and not tensor.is_contiguous() and reversed_axes(tensor).is_contiguous()
    )


def _in_order(tensor: Tensor, order: Any) -> Tensor:
    if not is_fortran(tensor, order):
        return tensor.contiguous() if order == "C" else tensor
    turned = reversed_axes(tensor)
    return tensor if turned.is_contiguous() else reversed_axes(turned.contiguous())


@public_array
def asarray(
    a: Any, dtype: Any = None, order: Any = None, *, device: Any = None, copy: Any = None
) -> Any:
    """An array, or a tensor, as it is. NumPy's arrays are copied, unless `copy=False`."""
    if copy is False and isinstance(a, numpy.ndarray) and a.flags.writeable and a.flags.aligned:
        a = rl.from_numpy(a)
    source = to_tensor(a) if isinstance(a, ndarray | Tensor) and not isinstance(a, Scalar) else None
    made = _in_order(to_tensor(a, dtype, device), order)
    if copy is False and made is not source and not isinstance(a, Scalar):
        raise ValueError("Unable to avoid copy while creating an array as requested.")
    if made is source and not copy:
        return a if type(a) is ndarray else made
    return made.clone() if made is source or isinstance(a, Scalar) else made


asanyarray = asarray


@public_array
def array(
    object: Any,
    dtype: Any = None,
    *,
    copy: Any = True,
    order: Any = "K",
    ndmin: int = 0,
    device: Any = None,
) -> Any:
    made = asarray(object, dtype, order, device=device, copy=copy)
    return made if made.ndim >= ndmin else made._tensor[(None,) * (ndmin - made.ndim)]


def copy(a: Any, order: Any = "K") -> Any:
    return array(a, order=order)


def ascontiguousarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: Any, dtype: Any = None) -> Any:
    return array(a, dtype, copy=None, order="F", ndmin=1)


def astype(
    x: Any,
    dtype: Any,
    order: Any = "K",
    casting: Any = "unsafe",
    *,
    copy: bool = True,
    device: Any = None,
) -> Any:
    own, wanted = (
        numpy_dtype(to_tensor(x).dtype),
        numpy_dtype(engine_dtype(dtype) or default_float()),
    )
    if not numpy.can_cast(own, wanted, casting):
        raise TypeError(f"Cannot cast array data from {own} to {wanted} by the rule {casting!r}")
    return asarray(x, wanted, order, device=device, copy=copy or None)


@public_array
def from_dlpack(x: Any, /, *, device: Any = None, copy: Any = None) -> Any:
    if isinstance(x, ndarray):
        return asarray(x, device=device, copy=copy)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"{type(x).__name__!r} object has no attribute '__dlpack__'")
    return rl.from_dlpack(x, device=device, copy=copy)


def frombuffer(buffer: Any, dtype: Any = None, count: int = -1, offset: int = 0) -> Any:
    return array(numpy.frombuffer(buffer, dtype or numpy_dtype(default_float()), count, offset))


def fromiter(iter: Any, dtype: Any, count: int = -1) -> Any:
    return array(numpy.fromiter(iter, dtype, count))


def fromfunction(function: Any, shape: Any, *, dtype: Any = None, **kwargs: Any) -> Any:
    return function(*indices(shape, dtype or default_float()), **kwargs)


@public_array
def empty(shape: Any, dtype: Any = None, order: Any = "C", *, device: Any = None) -> Any:
    sizes, dtype = shape_of(shape), engine_dtype(dtype) or default_float()
    made = rl.empty(sizes[::-1] if order == "F" else sizes, dtype=dtype, device=placement(device))
    return reversed_axes(made) if is_fortran(made, order) else made


@public_array
def full(
    shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C", *, device: Any = None
) -> Any:
    value = to_tensor(fill_value, dtype, device)
    return empty(shape, value.dtype, order, device=value.device)._tensor.copy_(value)


def zeros(shape: Any, dtype: Any = None, order: Any = "C", *, device: Any = None) -> Any:
    return full(shape, 0, default_float() if dtype is None else dtype, order, device=device)


def ones(shape: Any, dtype: Any = None, order: Any = "C", *, device: Any = None) -> Any:
    return full(shape, 1, default_float() if dtype is None else dtype, order, device=device)


@public_array
def empty_like(
    prototype: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None, device: Any = None
) -> Any:
    like = to_tensor(prototype)
    options: Any = dict(dtype=engine_dtype(dtype) or like.dtype, device=device or like.device)
    if shape is None and order == "K":
        return rl.empty_like(like, **options)
    sizes = like.shape if shape is None else shape_of(shape)
    if is_fortran(like, order):
        return reversed_axes(like.new_empty(sizes[::-1], **options))
    return like.new_empty(sizes, **options)


@public_array
def full_like(a: Any, fill_value: Any, dtype: Any = None, order: Any = "K", **options: Any) -> Any:
    made = empty_like(a, dtype, order, **options)._tensor
    return made.copy_(to_tensor(fill_value, made.dtype, made.device))


def zeros_like(a: Any, dtype: Any = None, order: Any = "K", **options: Any) -> Any:
    return full_like(a, 0, dtype, order, **options)


def ones_like(a: Any, dtype: Any = None, order: Any = "K", **options: Any) -> Any:
    return full_like(a, 1, dtype, order, **options)


@public_array
def eye(
    N: int, M: Any = None, k: int = 0, dtype: Any = None, order: Any = "C", *, device: Any = None
) -> Any:
    made = zeros((N, N if M is None else M), dtype, order, device=device)
    made._tensor.diagonal(k).fill_(1)
    return made


def identity(n: int, dtype: Any = None) -> Any:
    return eye(n, dtype=dtype)


def _python_number(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


@public_array
def arange(
    start: Any = None, stop: Any = None, step: Any = 1, dtype: Any = None, *, device: Any = None
) -> Any:
    if start is None and stop is None:
        raise TypeError("arange() requires stop to be specified.")
    given = (0, start) if stop is None else (0 if start is None else start, stop)
    first, end, step = map(_python_number, (*given, 1 if step is None else step))
    dtype = engine_dtype(dtype) or promoted(int, type(first), type(end), type(step))
    if all(isinstance(number, int) for number in (first, end, step)):
        count = max(0, -((first - end) // step))
    else:
        count = max(0, math.ceil((end - first) / step))
    if not is_inexact(dtype):
        first, step = int(first), int(first + step) - int(first)
    if count == 0 or step == 0:
        return full(count, first if count else 0, dtype, device=device)
    # The count is settled here, so that rounding cannot add or drop an element.
    end = first + step * (count - 0.5) if is_inexact(dtype) else first + step * count
    working = dtype.to_real() if is_inexact(dtype) else rl.int64
    return rl.arange(first, end, step, dtype=working, device=placement(device)).to(dtype)


@public
def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: Any = None,
    axis: int = 0,
    *,
    device: Any = None,
) -> Any:
    if (num := operator.index(num)) < 0:
        raise ValueError(f"Number of samples, {num}, must be non-negative.")
    wanted, ends = engine_dtype(dtype), operands((start, stop), device)
    working = wanted if wanted is None or is_inexact(wanted) else rl.float64
    points = num if endpoint else num + 1
    if isinstance(ends[0], Tensor) or isinstance(ends[1], Tensor):
        first, last = (x.to(device or x.device) for x in common(*ends, inexact=True, dtype=working))
        weights = rl.linspace(0, 1, points, dtype=first.dtype.to_real(), device=first.device)
        weights = weights.view(points, *[1] * max(first.ndim, last.ndim))
        values = first.lerp(last, weights.to(first.dtype))
    else:
        (first, last), working = ends, working or promoted(float, *map(type, ends))
        values = rl.linspace(first, last, points, dtype=working, device=placement(device))
    values = values[:num].movedim(0, axis_of(axis, values.ndim))
    if wanted is not None and not is_inexact(wanted):
        values = values.floor().to(wanted)
    return (
        (values, (last - first) / (points - 1) if points > 1 else math.nan) if retstep else values
    )


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: Any = 10.0,
    dtype: Any = None,
    axis: int = 0,
) -> Any:
    wanted = engine_dtype(dtype)
    working = wanted if wanted is None or is_inexact(wanted) else rl.float64
    return asarray(base ** linspace(start, stop, num, endpoint, dtype=working, axis=axis), dtype)


@public_array
def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: Any = None, axis: int = 0
) -> Any:
    first, last = rl.broadcast_tensors(*common(start, stop, inexact=True, dtype=dtype))
    if bool(((first == 0) | (last == 0)).any()):
        raise ValueError("Geometric sequence cannot include zero")
    fractions = to_tensor(linspace(0, 1, num, endpoint, dtype=first.dtype, device=first.device))
    values = first * (last / first) ** fractions.view(num, *[1] * first.ndim)
    if endpoint and num > 1:
        values = rl.cat([values[:-1], last[None]])
    return to_tensor(values.movedim(0, axis), dtype)


@public_array
def meshgrid(*xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy") -> Any:
    if indexing not in ("xy", "ij"):
        raise ValueError("Valid values for `indexing` are 'xy' and 'ij'.")
    axes = list(range(len(xi)))
    if indexing == "xy" and len(xi) > 1:
        axes[:2] = 1, 0
    grids: Any = [
        x.reshape([x.numel() if at == axis else 1 for at in range(len(xi))])
        for axis, x in zip(axes, together(*xi), strict=True)
    ]
    grids = grids if sparse or not grids else rl.broadcast_tensors(grids)
    return tuple(grid.clone(memory_format=rl.contiguous_format) if copy else grid for grid in grids)


@public_array
def indices(dimensions: Any, dtype: Any = int, sparse: bool = False) -> Any:
    ramps = (arange(size, dtype=dtype) for size in shape_of(dimensions))
    grids = meshgrid(*ramps, copy=False, sparse=sparse, indexing="ij")
    return grids if sparse else to_tensor(grids, dtype)


def from_slice(span: slice) -> Any:
    """`start:stop:step`, where an imaginary step is a count of points that includes the end."""
    if isinstance(span.step, complex):
        return linspace(span.start or 0, span.stop, int(abs(span.step)))
    return arange(span.start or 0, span.stop, span.step)


class _Grid:
    def __init__(self, sparse: bool) -> None:
        self._sparse = sparse

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return from_slice(key)
        ramps = [to_tensor(from_slice(span)) for span in key]
        dtype = next((x.dtype for x in ramps if is_inexact(x.dtype)), rl.int64)
        grids = meshgrid(*common(*ramps, dtype=dtype), sparse=self._sparse, indexing="ij")
        return grids if self._sparse else wrap(to_tensor(grids))


mgrid, ogrid = _Grid(sparse=False), _Grid(sparse=True)


@public_array
def diag(v: Any, k: int = 0) -> Any:
    tensor = to_tensor(v)
    return tensor.diagonal(k) if tensor.ndim == 2 else tensor.diag(k)


@public_array
def diagflat(v: Any, k: int = 0) -> Any:
    return to_tensor(v).diagflat(k)


def _as_matrices(m: Any) -> Tensor:
    tensor = to_tensor(m)
    return tensor.expand(len(tensor), -1) if tensor.ndim == 1 else tensor


@public_array
def tril(m: Any, k: int = 0) -> Any:
    return _as_matrices(m).tril(k)


@public_array
def triu(m: Any, k: int = 0) -> Any:
    return _as_matrices(m).triu(k)


def tri(N: int, M: Any = None, k: int = 0, dtype: Any = None) -> Any:
    return tril(ones((N, N if M is None else M), dtype), k)


@public_array
def vander(x: Any, N: Any = None, increasing: bool = False) -> Any:
    tensor = to_tensor(x)
    if tensor.ndim != 1:
        raise ValueError("x must be a one-dimensional array or sequence.")
    exponents = rl.arange(len(tensor) if N is None else N, device=tensor.device)
    return tensor[:, None] ** (exponents if increasing else exponents.flip(0))
