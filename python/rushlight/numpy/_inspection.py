"""Questions about dtypes and devices."""

from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy._array import Scalar, kinds_of, ndarray, operands, placement, to_tensor
from rushlight.numpy._dtypes import (
    NUMBERS,
    NUMPY_DTYPES,
    default_float,
    engine_dtype,
    numpy_dtype,
    promoted,
)

__all__ = [
    "__array_namespace_info__", "can_cast", "finfo", "iinfo", "iscomplexobj", "isdtype",
    "isrealobj", "isscalar", "result_type",
]  # fmt: skip

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}


def _dtype_of(value: Any) -> Any:
    return numpy_dtype(to_tensor(value).dtype) if isinstance(value, ndarray | Tensor) else value


def result_type(*arrays_and_dtypes: Any) -> Any:
    if not arrays_and_dtypes:
        raise ValueError("at least one array or dtype is required")

    def kind(value: Any) -> Any:
        if type(value) in NUMBERS or isinstance(value, ndarray | Tensor):
            return kinds_of(operands([value]))[0]
        return engine_dtype(numpy.result_type(value))

    return numpy_dtype(promoted(*map(kind, arrays_and_dtypes)))


def can_cast(from_: Any, to: Any, casting: Any = "safe") -> bool:
    return bool(numpy.can_cast(_dtype_of(from_), to, casting))


def finfo(dtype: Any) -> Any:
    return numpy.finfo(_dtype_of(dtype))


def iinfo(int_type: Any) -> Any:
    return numpy.iinfo(_dtype_of(int_type))


def isdtype(dtype: Any, kind: Any) -> bool:
    if isinstance(kind, tuple):
        return any(isdtype(dtype, one) for one in kind)
    if not isinstance(kind, str):
        return bool(numpy.dtype(dtype) == kind)
    if kind not in _KINDS:
        raise ValueError(f"kind argument is a string, but {kind!r} is not a known kind name.")
    return numpy.dtype(dtype).kind in _KINDS[kind]


def isscalar(element: Any) -> bool:
    return isinstance(element, Scalar) or numpy.isscalar(element)


def iscomplexobj(x: Any) -> bool:
    return to_tensor(x).is_complex()


def isrealobj(x: Any) -> bool:
    return not iscomplexobj(x)


class __array_namespace_info__:
    """The Array API's description of this namespace."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> rl.device:
        return placement()

    def default_dtypes(self, *, device: Any = None) -> dict[str, Any]:
        return {
            "real floating": numpy_dtype(default_float()),
            "complex floating": numpy_dtype(default_float().to_complex()),
            "integral": numpy_dtype(rl.int64),
            "indexing": numpy_dtype(rl.int64),
        }

    def dtypes(self, *, device: Any = None, kind: Any = None) -> dict[str, Any]:
        standard = (dtype for dtype in NUMPY_DTYPES.values() if dtype != numpy.float16)
        return {dtype.name: dtype for dtype in standard if kind is None or isdtype(dtype, kind)}

    def devices(self) -> tuple[rl.device, ...]:
        return tuple(dict.fromkeys((rl.device("cpu"), rl.device("auto"), placement())))
