"""NumPy's names and the Array API standard, on the best device, fused and differentiable."""

# ruff: noqa: F401, F403, F405, I001

import typing as _typing

from numpy import bool_ as bool_
from numpy import (
    complex64, complex128, complexfloating, double, dtype, e, errstate, euler_gamma, exceptions,
    float16, float32, float64, floating, generic, index_exp, inexact, inf, int8, int16, int32,
    int64, int_, integer, intp, issubdtype, nan, ndindex, newaxis, number, pi, printoptions,
    promote_types, s_, set_printoptions, seterr, signedinteger, single, uint8, uint16,
    uint32, uint64, unsignedinteger,
)  # fmt: skip

from rushlight.numpy import _methods, fft, lib, linalg, polynomial, random
from rushlight.numpy._array import ndarray, set_default_device
from rushlight.numpy._creation import *
from rushlight.numpy._elementwise import *
from rushlight.numpy._host import *
from rushlight.numpy._indexing import *
from rushlight.numpy._inspection import *
from rushlight.numpy._joining import *
from rushlight.numpy._polynomials import *
from rushlight.numpy._products import *
from rushlight.numpy._reductions import *
from rushlight.numpy._samples import *
from rushlight.numpy._shapes import *
from rushlight.numpy._sorting import *
from rushlight.numpy._ufunc import ufunc

__array_api_version__ = "2025.12"
bool = bool_

_methods.install(globals())

if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> _typing.Any:
        if name == "testing":  # It is slow to import.
            return __import__("numpy.testing").testing
        raise AttributeError(
            f"module {__name__!r} has no attribute {name!r}: Rushlight lacks numpy.{name}"
        )
