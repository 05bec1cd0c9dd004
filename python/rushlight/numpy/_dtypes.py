"""NumPy's own dtype objects, the engine's dtype for each, and NumPy's rules of promotion."""

import functools
from typing import Any

import numpy

import rushlight as rl
from rushlight._exchange import _CODES, dtype_of_numpy

NUMPY_DTYPES: dict[rl.dtype, Any] = {own: numpy.dtype(code) for own, code in _CODES.items()}
NUMBERS = frozenset((bool, int, float, complex))


def engine_dtype(dtype: Any) -> Any:
    """The tensor dtype for anything that names a dtype; `None` stays `None`."""
    if dtype is None or isinstance(dtype, rl.dtype):
        return dtype
    return dtype_of_numpy(numpy.dtype(dtype))


def numpy_dtype(dtype: rl.dtype) -> Any:
    try:
        return NUMPY_DTYPES[dtype]
    except KeyError:
        raise TypeError(f"NumPy has no dtype for {dtype}; cast the tensor first") from None


def default_float() -> rl.dtype:
    return rl.float64 if rl.get_default_dtype() is rl.float64 else rl.float32


def is_inexact(dtype: rl.dtype) -> bool:
    return dtype.is_floating_point or dtype.is_complex


def narrowed(dtype: rl.dtype, default: rl.dtype) -> rl.dtype:
    """What takes the place of a float64 or complex128 that nobody asked for."""
    return {rl.float64: default, rl.complex128: default.to_complex()}.get(dtype, dtype)


def has_inexact(kinds: tuple[Any, ...]) -> bool:
    return any(isinstance(kind, rl.dtype) and is_inexact(kind) for kind in kinds)


@functools.cache
def _promoted(default: rl.dtype, kinds: tuple[Any, ...]) -> rl.dtype:
    found = numpy.result_type(*(kind() if kind in NUMBERS else numpy_dtype(kind) for kind in kinds))
    is_chosen = has_inexact(kinds) or not (float in kinds or complex in kinds)
    return dtype_of_numpy(found) if is_chosen else narrowed(dtype_of_numpy(found), default)


def promoted(*kinds: Any) -> rl.dtype:
    """The common dtype of tensor dtypes and of Python's number types, which are weak."""
    return _promoted(default_float(), tuple(dict.fromkeys(kinds)))


def floating(dtype: rl.dtype) -> rl.dtype:
    return dtype if is_inexact(dtype) else default_float()


def accumulating(dtype: rl.dtype) -> rl.dtype:
    """The dtype of a sum or a product."""
    if is_inexact(dtype):
        return dtype
    return rl.int64 if dtype.is_signed or dtype is rl.bool else rl.uint64


@functools.cache
def _limits(dtype: rl.dtype) -> range:
    return range(rl.iinfo(dtype).min, rl.iinfo(dtype).max + 1)


def holds(dtype: rl.dtype, number: Any) -> bool:
    """Whether a Python number is in range; only an int can fail to be."""
    is_bounded = type(number) is int and not is_inexact(dtype) and dtype is not rl.bool
    return not is_bounded or number in _limits(dtype)


def fitted(number: Any, dtype: rl.dtype) -> Any:
    """A Python number as an element of `dtype`, by NumPy's rules for assignment."""
    if dtype.is_complex:
        return complex(number)
    if dtype is rl.bool:
        return bool(number)
    if dtype.is_floating_point:
        number = float(number)
        if abs(number) > 65504 and dtype is not rl.float64:
            with numpy.errstate(over="ignore"):
                return float(numpy_dtype(dtype).type(number))
        return number
    if not holds(dtype, number := int(number)):
        raise OverflowError(f"Python integer {number} out of bounds for {numpy_dtype(dtype)}")
    return number
