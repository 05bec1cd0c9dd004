"""NumPy's names and the Array API standard, on the best device, fused and differentiable."""

# ruff: noqa: F401, F403, F405, I001

import typing as _typing

from numpy import bool_ as bool_
from numpy import (
    False_, True_, binary_repr, byte, cdouble, complex128, complex64, complexfloating, csingle,
    double, dtype, e, errstate, euler_gamma, exceptions, float16, float32, float64, floating,
    generic, get_printoptions, geterr, half, index_exp, inexact, inf, int16, int32, int64, int8,
    int_, intc, integer, intp, issubdtype, iterable, longlong, nan, ndindex, newaxis, number, pi,
    printoptions, promote_types, s_, set_printoptions, seterr, short, signedinteger, single, ubyte,
    uint, uint16, uint32, uint64, uint8, uintc, uintp, ulonglong, unsignedinteger, ushort,
)  # fmt: skip

from rushlight.numpy import _methods, fft, lib, linalg, polynomial, random
from rushlight.numpy._array import ndarray, set_default_device
from rushlight.numpy._conveniences import *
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
        if name in ("testing", "typing"):  # They are slow to import.
            return getattr(__import__(f"numpy.{name}"), name)
        raise AttributeError(
            f"module {__name__!r} has no attribute {name!r}: Rushlight lacks numpy.{name}"
        )
