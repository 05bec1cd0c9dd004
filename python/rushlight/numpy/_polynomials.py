"""The older polynomial functions, which take the highest coefficient first."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy._array import common, public, to_floats, to_tensor
from rushlight.numpy._joining import trim_zeros
from rushlight.numpy.linalg import eigvals
from rushlight.numpy.polynomial import polynomial as rising

__all__ = [
    "poly", "polyadd", "polyder", "polyfit", "polyint", "polymul", "polysub", "polyval", "roots",
]  # fmt: skip


def _turned(coefficients: Any) -> Tensor:
    return rl.atleast_1d(to_tensor(coefficients)).flip(0)


@public
def polyval(p: Any, x: Any) -> Any:
    coefficients, points = common(p, x)
    return private.polyval(_turned(coefficients), points)


@public
def polyadd(a1: Any, a2: Any) -> Any:
    first, second = rising._aligned(*map(_turned, common(a1, a2)))
    return _turned(first + second)


@public
def polysub(a1: Any, a2: Any) -> Any:
    first, second = rising._aligned(*map(_turned, common(a1, a2)))
    return _turned(first - second)


@public
def polymul(a1: Any, a2: Any) -> Any:
    first, second = (rising._trimmed(_turned(x)) for x in common(a1, a2))
    return _turned(private.convolve(first, second, 0, len(first) + len(second) - 1))


@public
def polyder(p: Any, m: int = 1) -> Any:
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    coefficients = _turned(p)
    for _ in range(m):
        coefficients = private.polynomial_calculus(coefficients, False)
    return _turned(coefficients)


@public
def polyint(p: Any, m: int = 1, k: Any = None) -> Any:
    constants = () if k is None else k if hasattr(k, "__len__") else [k] * m
    return _turned(rising.polyint(_turned(p), m, constants))


@public
def polyfit(x: Any, y: Any, deg: int, rcond: Any = None, *, w: Any = None) -> Any:
    return _turned(rising.polyfit(x, y, deg, rcond, w=w))


@public
def roots(p: Any) -> Any:
    given = to_tensor(trim_zeros(rl.atleast_1d(to_floats(p)), "f"))
    core = to_tensor(trim_zeros(given, "b"))
    found = to_tensor(eigvals(private.companion(_turned(core)))) if len(core) > 1 else core[:0]
    return rl.constant_pad_nd(found, [0, len(given) - len(core)])


@public
def poly(seq_of_zeros: Any) -> Any:
    given = rl.atleast_1d(to_floats(seq_of_zeros))
    zeros = to_tensor(eigvals(given)) if given.ndim == 2 else given
    coefficients = _turned(private.polynomial_from_roots(zeros))
    if zeros.is_complex() and bool(rl.equal(rising._sorted(zeros), rising._sorted(zeros.conj()))):
        return coefficients.real.clone()
    return coefficients
