"""Polynomials in the power, Chebyshev, Legendre, Laguerre and Hermite bases."""

import sys
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy.polynomial

from rushlight import _missing
from rushlight.numpy.polynomial import _series
from rushlight.numpy.polynomial._classes import (
    Chebyshev,
    Hermite,
    HermiteE,
    Laguerre,
    Legendre,
    Polynomial,
)

__all__ = [
    "Chebyshev", "Hermite", "HermiteE", "Laguerre", "Legendre", "Polynomial", "chebyshev",
    "hermite", "hermite_e", "laguerre", "legendre", "polynomial",
]  # fmt: skip


def _module(name: str, kind: Any) -> Any:
    """One of NumPy's six modules, which differ only in their basis."""
    module = sys.modules[f"{__name__}.{name}"] = ModuleType(f"{__name__}.{name}")
    members = _series.functions(kind._series._basis, getattr(numpy.polynomial, name))
    members[kind.__name__] = kind
    vars(module).update(members, __all__=sorted(members))
    vars(module)["__getattr__"] = _missing.module_getattr(module.__name__)
    return module


polynomial, chebyshev = _module("polynomial", Polynomial), _module("chebyshev", Chebyshev)
legendre, laguerre = _module("legendre", Legendre), _module("laguerre", Laguerre)
hermite, hermite_e = _module("hermite", Hermite), _module("hermite_e", HermiteE)

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
