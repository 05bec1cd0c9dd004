"""`ndarray`, a thin wrapper of a tensor, and the conversions to and from it.

Functions of this package are written on tensors. `public` makes one take and give arrays.
"""

from __future__ import annotations

import functools
import inspect
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ParamSpec

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight._exchange import copy_array, to_numpy
from rushlight.numpy._dtypes import (
    NUMBERS,
    default_float,
    engine_dtype,
    fitted,
    floating,
    narrowed,
    numpy_dtype,
    promoted,
)

_P = ParamSpec("_P")
_MAX_DIMENSIONS = 64
_chosen = SimpleNamespace(device=None)


def set_default_device(device: Any) -> None:
    """Choose where new arrays go. `None` restores the best device."""
    _chosen.device = None if device is None else rl.device(device)


@functools.cache
def _best_device() -> rl.device:
    return rl.device("auto")


def placement(device: Any = None) -> rl.device:
    """The given device; else the one chosen here, or for tensors if not the CPU; else the best."""
    if device is not None or _chosen.device is not None:
        return rl.device(_chosen.device if device is None else device)
    of_tensors = rl.get_default_device()
    return _best_device() if of_tensors.type == "cpu" else of_tensors


class ndarray:
    """An array on any device, with NumPy's semantics. Make one with `array` or `asarray`."""

    __slots__ = ("__weakref__", "_tensor")
    __array_priority__ = 1100
    __hash__: Any = None
    _wraps_tensor = True
    _tensor: Tensor

    def __init__(self, shape: Any, dtype: Any = None, *, device: Any = None) -> None:
        dtype = engine_dtype(dtype) or default_float()
        self._tensor = rl.empty(shape_of(shape), dtype=dtype, device=placement(device))

    if TYPE_CHECKING:  # `_methods` adds the operators and the methods that are also functions.

        def __getattr__(self, name: str) -> Any: ...

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._tensor.shape)

    @shape.setter
    def shape(self, shape: Any) -> None:
        self._tensor = self._tensor.view(shape_of(shape))

    @property
    def dtype(self) -> Any:
        return numpy_dtype(self._tensor.dtype)

    @property
    def device(self) -> rl.device:
        return self._tensor.device

    @property
    def ndim(self) -> int:
        return self._tensor.ndim

    @property
    def size(self) -> int:
        return self._tensor.numel()

    @property
    def itemsize(self) -> int:
        return self._tensor.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(step * self.itemsize for step in self._tensor.stride())

    @property
    def base(self) -> ndarray | None:
        base = self._tensor._base
        return None if base is None else wrap(base)

    @property
    def flags(self) -> _Flags:
        return _Flags(self._tensor)

    def to_numpy(self) -> Any:
        """The values as a NumPy array, outside the graph. On the CPU it shares this memory."""
        return to_numpy(self._tensor, force=True)

    def to_device(self, device: Any, /, *, stream: Any = None) -> ndarray:
        if stream is not None:
            raise ValueError("to_device: Rushlight has no streams")
        return wrap(self._tensor.to(device))

    def tolist(self) -> Any:
        return self._tensor.tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        return bytes(self.to_numpy().tobytes(order))

    def tofile(self, fid: Any, sep: str = "", format: str = "%s") -> None:
        self.to_numpy().tofile(fid, sep, format)

    def item(self, *place: Any) -> Any:
        if len(place) == 1 and not isinstance(place[0], tuple):
            return self._tensor.flatten()[place].item()
        picked = self._tensor[place[0] if len(place) == 1 else place]
        if picked.numel() != 1:
            raise ValueError("can only convert an array of size 1 to a Python scalar")
        return picked.item()

    def _number(self) -> Any:
        if self.size != 1:
            raise TypeError("only arrays of one element can be converted to Python scalars")
        return self.item()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"The truth value of an array with {self.size} elements is ambiguous. Use a.any() "
                "or a.all()"
            )
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return int(self.item())

    def __len__(self) -> int:
        return len(self._tensor)

    def __iter__(self) -> Iterator[ndarray]:
        tensor = self._tensor
        if tensor.ndim == 0:
            raise TypeError("iteration over a 0-d array")
        if tensor.ndim == 1:
            tensor = tensor.clone()  # Elements are values, not views.
        return (result(tensor[place]) for place in range(len(tensor)))

    def __repr__(self) -> str:
        text = repr(self.to_numpy())
        return text if self._tensor.is_cpu else f"{text[:-1]}, device='{self.device}')"

    def __str__(self) -> str:
        return str(self.to_numpy())

    def __format__(self, spec: str) -> str:
        return format(self.to_numpy()[()] if spec else str(self), spec)

    def __copy__(self) -> ndarray:
        return wrap(self._tensor.clone())

    def __deepcopy__(self, memo: Any) -> ndarray:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.to_numpy().copy(), str(self.device))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        host = self.to_numpy()
        converted = host.astype(host.dtype if dtype is None else dtype, copy=bool(copy))
        is_shared = converted is host and self._tensor.is_cpu and not self._tensor.is_conj()
        if copy is False and not is_shared:
            raise ValueError(f"cannot give this array on {self.device} to NumPy without a copy")
        return converted

    def __dlpack__(self, **options: Any) -> Any:
        return self._tensor.detach().resolve_conj().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._tensor.__dlpack_device__()

    def __class_getitem__(cls, parameters: Any) -> type:
        return cls


class _Flags:
    def __init__(self, tensor: Tensor) -> None:
        self.c_contiguous = self.contiguous = tensor.is_contiguous()
        self.f_contiguous = reversed_axes(tensor).is_contiguous()
        pairs = zip(tensor.shape, tensor.stride(), strict=True)
        self.writeable = not any(size > 1 and step == 0 for size, step in pairs)

    def __getitem__(self, name: str) -> bool:
        return bool(vars(self)[name.lower()])


class Scalar(ndarray):
    """Where NumPy gives a scalar: a 0-d array that `+=` rebinds, and that can be hashed."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(self.item())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self.item()) if digits is None else self.round(digits)

    def __repr__(self) -> str:
        return repr(self.to_numpy()[()])


class Constant(Scalar):
    """A function of Python numbers alone. Like them it is weak, and keeps double precision."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        self._value = value

    @property
    def _tensor(self) -> Tensor:  # type: ignore[override]
        return to_tensor(self._value)

    def item(self, *place: Any) -> Any:
        return self._value


def _unpickled(values: Any, device: str) -> ndarray:
    return wrap(to_tensor(values, device=device))


def wrap(tensor: Tensor) -> ndarray:
    """An array that shares a tensor's memory and graph."""
    array = object.__new__(ndarray)
    array._tensor = tensor
    return array


def result(tensor: Tensor) -> ndarray:
    """As `wrap`, but a 0-d result is a scalar."""
    array = object.__new__(ndarray if tensor.ndim else Scalar)
    array._tensor = tensor
    return array


def _leaf_types(nest: Any, depth: int = 0) -> set[type]:
    if depth > _MAX_DIMENSIONS:
        raise ValueError(f"an array has at most {_MAX_DIMENSIONS} dimensions")
    types = set(map(type, nest))
    inner = {kind for kind in types if issubclass(kind, list | tuple)}
    for item in nest if inner else ():
        if type(item) in inner:
            types |= _leaf_types(item, depth + 1)
    return types - inner


def _from_host(data: Any, dtype: Any, device: Any, is_typed: bool, wide: bool) -> Tensor:
    host = numpy.asarray(data, None if dtype is None else numpy_dtype(dtype))
    if not host.dtype.isnative:
        host = host.astype(host.dtype.newbyteorder("="))
    if dtype is None and not is_typed and not wide:
        host = host.astype(
            numpy_dtype(narrowed(engine_dtype(host.dtype), default_float())), copy=False
        )
    return copy_array(host).to(placement(device))


def to_tensor(data: Any, dtype: Any = None, device: Any = None, *, wide: bool = False) -> Tensor:
    """Anything array-like as a tensor. Arrays and tensors share their memory and graph if they can.

    Python's floats get the default dtype, or float64 if `wide`.
    """
    dtype = dtype if dtype is None else engine_dtype(dtype)
    if type(data) is Constant:
        data = data._value
    elif isinstance(data, ndarray):
        data = data._tensor
    if isinstance(data, Tensor):
        return data if dtype is None and device is None else data.to(device or data.device, dtype)
    if isinstance(data, numpy.number | numpy.bool_):
        data, dtype = data.item(), dtype or engine_dtype(data.dtype)
    if type(data) in NUMBERS and (dtype or type(data) is not int or abs(data) < 2**63):
        strong = [rl.float64] if wide and isinstance(data, float | complex) else []
        dtype = dtype or promoted(type(data), *strong)
        return rl.full((), fitted(data, dtype), dtype=dtype, device=placement(device))
    if not isinstance(data, list | tuple):
        return _from_host(data, dtype, device, not isinstance(data, float | complex), wide)
    types = _leaf_types(data)
    if not any(issubclass(kind, ndarray | Tensor) for kind in types):
        return _from_host(data, dtype, device, not types <= NUMBERS, wide)
    is_wide = dtype is not None and dtype.to_real() is rl.float64
    parts = together(*data, device=device, wide=wide or is_wide)
    if any(part.shape != parts[0].shape for part in parts):
        raise ValueError("setting an array element with a sequence: the shapes are inhomogeneous")
    dtype = dtype or promoted(*(part.dtype for part in parts))
    return rl.stack([part.to(device or part.device, dtype) for part in parts])


def operands(values: Sequence[Any], device: Any = None, wide: bool = False) -> list[Any]:
    """Tensors, except that Python's numbers stay. Host data follows the arrays among the values."""
    found: list[Any] = []
    pending = []
    for value in values:
        kind = type(value)
        if kind is Constant:
            value = value._value
        elif isinstance(value, ndarray):
            value = value._tensor
        elif kind not in NUMBERS and not isinstance(value, Tensor):
            pending.append(len(found))
        found.append(value)
    if pending:
        device, wide = _context(found, device, wide)
        for place in pending:
            found[place] = to_tensor(found[place], device=device, wide=wide)
    return found


def _context(values: Sequence[Any], device: Any, wide: bool) -> tuple[Any, bool]:
    tensors = [value for value in values if isinstance(value, Tensor)]
    if device is None and tensors:
        device = max(tensors, key=lambda tensor: not tensor.is_cpu).device
    return device, wide or any(tensor.dtype.to_real() is rl.float64 for tensor in tensors)


def together(*values: Any, device: Any = None, wide: bool = False) -> list[Tensor]:
    """Tensors for all of these values, each with its own dtype."""
    found = operands(values, device, wide)
    device, wide = _context(found, device, wide)
    return [x if isinstance(x, Tensor) else to_tensor(x, device=device, wide=wide) for x in found]


def kinds_of(found: Sequence[Any]) -> tuple[Any, ...]:
    return tuple([x.dtype if isinstance(x, Tensor) else type(x) for x in found])


def common(
    *values: Any, inexact: bool = False, dtype: Any = None, device: Any = None
) -> list[Tensor]:
    """Tensors for all of these values, in their common dtype."""
    found = operands(values, device)
    dtype = engine_dtype(dtype) or promoted(*kinds_of(found))
    dtype = floating(dtype) if inexact else dtype
    device, _ = _context(found, device, False)
    return [x.to(dtype) if isinstance(x, Tensor) else to_tensor(x, dtype, device) for x in found]


def to_floats(data: Any) -> Tensor:
    tensor = to_tensor(data)
    return tensor.to(floating(tensor.dtype))


def reversed_axes(tensor: Tensor) -> Tensor:
    return tensor.permute(tuple(reversed(range(tensor.ndim))))


def shape_of(shape: Any) -> tuple[int, ...]:
    """Integers, from one or from a sequence of them."""
    is_many = isinstance(shape, tuple | list | range) or getattr(shape, "ndim", 0) > 0
    return tuple(map(operator.index, shape)) if is_many else (operator.index(shape),)


def axis_of(axis: Any, ndim: int) -> int:
    axis = operator.index(axis)
    if not -ndim <= axis < ndim:
        raise numpy.exceptions.AxisError(axis, ndim)
    return int(axis % ndim)


def axes_of(axes: Any, ndim: int) -> tuple[int, ...]:
    """Distinct axes from 0 up; all of them for `None`."""
    if axes is None:
        return tuple(range(ndim))
    found = tuple(axis_of(axis, ndim) for axis in shape_of(axes))
    if len(set(found)) < len(found):
        raise ValueError(f"duplicate value in 'axis': {axes}")
    return found


def along(data: Any, axis: Any) -> tuple[Tensor, int]:
    """A tensor and one of its axes. With no axis, the tensor is flattened."""
    tensor = to_tensor(data)
    return (tensor.reshape(-1), 0) if axis is None else (tensor, axis_of(axis, tensor.ndim))


class ArrayError(ValueError, RuntimeError):
    """What tensors report as a `RuntimeError`, NumPy reports as a `ValueError`."""


def translated(error: RuntimeError) -> Exception:
    if type(error).__name__.endswith("LinAlgError"):
        return numpy.linalg.LinAlgError(*error.args)
    if "out of bounds" in str(error):
        return IndexError(*error.args)
    return ArrayError(*error.args) if type(error) is RuntimeError else error


def store(out: Any, value: Tensor, casting: Any = "same_kind") -> Any:
    """Write a result into `out=`, which may be NumPy's array."""
    target = out if isinstance(out, numpy.ndarray) else wrap(to_tensor(out))
    if not isinstance(out, ndarray | Tensor | numpy.ndarray):
        raise TypeError(f"out must be an array, not {type(out).__name__}")
    own, wanted = numpy_dtype(value.dtype), target.dtype
    if own != wanted and not numpy.can_cast(own, wanted, casting):
        raise TypeError(f"Cannot cast the output from {own} to {wanted} by the rule {casting!r}")
    if isinstance(target, ndarray):
        target._tensor.copy_(value)
    else:
        numpy.copyto(target, to_numpy(value, force=True), "unsafe")
    return out


def _wrapped(value: Any, convert: Callable[[Tensor], ndarray]) -> Any:
    if isinstance(value, Tensor):
        return convert(value)
    if isinstance(value, tuple | list):
        items = [_wrapped(item, convert) for item in value]
        kind: Any = type(value)
        return kind(*items) if hasattr(value, "_fields") else kind(items)
    return value


def _named_as_in_numpy(name: str, args: tuple[Any, ...], first: int) -> dict[str, Any]:
    """NumPy also takes `out`, and what follows it, by position."""
    model = getattr(numpy, name, None)
    parameters = inspect.signature(model).parameters.values() if model else ()
    names = [x.name for x in parameters if x.kind <= x.POSITIONAL_OR_KEYWORD]
    return dict(zip(names[first:], args[first:], strict=False)) if len(args) <= len(names) else {}


def _exposed(function: Callable[_P, Any], convert: Any) -> Callable[..., Any]:
    code = function.__code__
    most = sys.maxsize if code.co_flags & inspect.CO_VARARGS else code.co_argcount

    @functools.wraps(function)
    def call(*args: Any, out: Any = None, **kwargs: Any) -> Any:
        if len(args) > most and (named := _named_as_in_numpy(function.__name__, args, most)):
            return call(*args[:most], **({"out": out} | named), **kwargs)
        try:
            value = function(*args, **kwargs)
            if out is None:
                return _wrapped(value, convert)
            if tuple(out.shape) != tuple(value.shape):
                raise ValueError(f"out has shape {out.shape}, and the result {tuple(value.shape)}")
            return store(out, to_tensor(value))
        except RuntimeError as error:
            raise translated(error) from None

    return call


def public(function: Callable[_P, Any]) -> Callable[..., Any]:
    """Give a function arrays or scalars for results, `out=`, and NumPy's exceptions."""
    return _exposed(function, result)


def public_array(function: Callable[_P, Any]) -> Callable[..., Any]:
    """As `public`, where a 0-d result is an array."""
    return _exposed(function, wrap)
