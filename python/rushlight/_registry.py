"""What the native module needs from Python to convert arguments and results."""

import operator
import sys
from collections.abc import Mapping
from typing import Any

from rushlight import _native
from rushlight._device import DEVICES, device
from rushlight._dtype import DTYPES, MEMORY_FORMATS, PYTHON_TYPES, Constant, strided
from rushlight._exchange import copy_array, dtype_of_numpy
from rushlight._redirect import not_overridden, redirect
from rushlight._size import Size
from rushlight._tensor import Tensor
from rushlight.random import Generator
from rushlight.return_types import _result_class as result_class

__all__ = [
    "DEVICES",
    "DTYPES",
    "MEMORY_FORMATS",
    "Size",
    "Tensor",
    "device",
    "not_overridden",
    "redirect",
    "result_class",
    "strided",
]


class OutOfMemoryError(RuntimeError):
    """A device cannot hold what was asked of it. The device stays usable."""


class LinAlgError(RuntimeError):
    """A matrix is singular, not positive definite, or not finite."""


def _plain_number(value: Any) -> Any:
    if isinstance(value, float | complex):
        return float(value) if isinstance(value, float) else complex(value)
    return operator.index(value) if hasattr(type(value), "__index__") else NotImplemented


def plain_argument(value: Any) -> Any:
    """Give the built-in value that stands for an argument, or `NotImplemented`."""
    if isinstance(value, Generator):
        return value._handle
    if isinstance(value, Constant):  # The native module knows all those that can be used.
        raise NotImplementedError(f"Rushlight lacks {value}")
    if isinstance(value, type):
        return PYTHON_TYPES.get(value, NotImplemented)
    if hasattr(type(value), "_wraps_tensor"):  # An array of `rushlight.numpy`.
        return value._tensor
    if numpy := sys.modules.get("numpy"):
        if isinstance(value, numpy.number | numpy.bool_):
            return value.item()
        if isinstance(value, numpy.ndarray):
            return value.item() if value.ndim == 0 and value.dtype.kind in "iu" else NotImplemented
    return _plain_number(value)


def plain_element(value: Any) -> Any:
    """Give a tensor, a list, a number, or a number with its dtype, for an item of nested data."""
    if hasattr(type(value), "_wraps_tensor"):
        return value._tensor
    if numpy := sys.modules.get("numpy"):
        if isinstance(value, numpy.number | numpy.bool_):
            return value.item(), dtype_of_numpy(value.dtype)
        if isinstance(value, numpy.ndarray):
            return copy_array(value)
    if isinstance(value, str | bytes):
        raise TypeError(f"tensor: invalid data type '{type(value).__name__}'")
    if (
        hasattr(value, "__len__")
        and hasattr(value, "__getitem__")
        and not isinstance(value, Mapping)
    ):
        return [value[place] for place in range(len(value))]
    number = _plain_number(value)
    if number is NotImplemented:
        raise RuntimeError(f"tensor: could not infer the dtype of {type(value).__name__}")
    return number


_native.register(sys.modules[__name__])
