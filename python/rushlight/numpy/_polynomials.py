"""The older polynomial functions and `poly1d`, which take the highest coefficient first."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy._array import common, public, to_floats, to_tensor, wrap
from rushlight.numpy._joining import trim_zeros
from rushlight.numpy._sorting import sort
from rushlight.numpy.linalg import eigvals
from rushlight.numpy.polynomial import _series

__all__ = [
    "poly", "poly1d", "polyadd", "polyder", "polydiv", "polyfit", "polyint", "polymul", "polysub",
    "polyval", "roots",
]  # fmt: skip

_POWERS = _series.Series("poly")


def _turned(coefficients: Any) -> Tensor:
    return rl.atleast_1d(to_tensor(coefficients)).flip(0)


def _rising(*polynomials: Any, inexact: bool = False) -> list[Tensor]:
    plain = (x.coeffs if isinstance(x, poly1d) else x for x in polynomials)
    return [_turned(x) for x in common(*plain, inexact=inexact)]


def _like(rising: Any, *given: Any) -> Any:
    """A result: an object if an argument was."""
    is_object = any(isinstance(x, poly1d) for x in given)
    return poly1d(_turned(rising)) if is_object else _turned(rising)


@public
def polyval(p: Any, x: Any) -> Any:
    if isinstance(x, poly1d):
        return sum((x**power * term for power, term in enumerate(_rising(p)[0])), poly1d([0]))
    coefficients, points = common(p.coeffs if isinstance(p, poly1d) else p, x)
    return private.polyval(_turned(coefficients), points)


@public
def polyadd(a1: Any, a2: Any) -> Any:
    first, second = _series.aligned(*_rising(a1, a2))
    return _like(first + second, a1, a2)


@public
def polysub(a1: Any, a2: Any) -> Any:
    first, second = _series.aligned(*_rising(a1, a2))
    return _like(first - second, a1, a2)


@public
def polymul(a1: Any, a2: Any) -> Any:
    first, second = map(_series.trimmed, _rising(a1, a2))
    return _like(private.polynomial_product(first, second, "poly"), a1, a2)


@public
def polydiv(u: Any, v: Any) -> Any:
    first, second = _rising(u, v, inexact=True)
    quotient, remainder = first[:1] * 0, first
    if len(first) >= len(second):
        quotient, remainder = private.polynomial_division(first, second, "poly")
    kept = len(trim_zeros(remainder.abs() > 1e-8, "b"))
    remainder = remainder[: max(kept, 1)] if len(remainder) else first[:1] * 0
    return _like(quotient, u, v), _like(remainder, u, v)


@public
def polyder(p: Any, m: int = 1) -> Any:
    if m < 0:
        raise ValueError("Order of derivative must be positive (see polyint)")
    (coefficients,) = _rising(p)
    for _ in range(min(m, len(coefficients))):
        coefficients = private.polynomial_calculus(coefficients, False)
    return _like(coefficients, p)


@public
def polyint(p: Any, m: int = 1, k: Any = None) -> Any:
    constants = [0] * m if k is None else list(k) if numpy.ndim(k) else [k] * m
    if m < 0 or 1 != len(constants) < m:
        raise ValueError("polyint: needs an order of 0 or more, and one constant or one for each")
    (coefficients,) = _rising(p, inexact=m > 0)
    for constant in (constants * m)[:m]:
        higher, constant = common(private.polynomial_calculus(coefficients, True)[1:], constant)
        coefficients = rl.cat([constant[None], higher])
    return _like(coefficients, p)


@public
def polyfit(
    x: Any, y: Any, deg: int, rcond: Any = None, full: bool = False, w: Any = None, cov: Any = False
) -> Any:
    deg, has_covariance = int(deg), bool(cov) and not full
    rising, *details = _series.fit_parts("poly", x, y, deg, rcond, w, has_covariance)
    if full:
        return _turned(rising), *details
    _series.warn_if_deficient(details[1], deg)
    if not has_covariance:
        return _turned(rising)
    covariance, freedom = details[-1].flip(0, 1), len(x) - deg - 1
    if cov != "unscaled" and freedom <= 0:
        raise ValueError("the number of data points must exceed order to scale the covariance")
    scale = 1 if cov == "unscaled" else details[0] / freedom
    return _turned(rising), (covariance if rising.ndim == 1 else covariance[..., None]) * scale


@public
def roots(p: Any) -> Any:
    given = to_tensor(trim_zeros(_rising(p, inexact=True)[0], "b"))
    core = to_tensor(trim_zeros(given, "f"))
    found = to_tensor(eigvals(private.companion(core))) if len(core) > 1 else core[:0]
    return rl.constant_pad_nd(found, [0, len(given) - len(core)])


@public
def poly(seq_of_zeros: Any) -> Any:
    given = rl.atleast_1d(to_floats(seq_of_zeros))
    zeros = to_tensor(eigvals(given)) if given.ndim == 2 else given
    coefficients = _turned(private.polynomial_from_roots(zeros))
    if zeros.is_complex() and bool((sort(zeros) == sort(zeros.conj())).all()):
        return coefficients.real.clone()
    return coefficients


def _operator(function: Callable[..., Any], reflected: bool = False) -> Callable[..., Any]:
    return lambda self, other: function(other, self) if reflected else function(self, other)


class poly1d:
    """A polynomial from its coefficients or, with `r`, its roots."""

    __hash__: Any = None
    __array_ufunc__ = None
    coeffs: Any

    def __init__(self, c_or_r: Any, r: bool = False, variable: str | None = None) -> None:
        (rising,) = _rising(poly(c_or_r) if r else c_or_r)
        self.coeffs = wrap(_turned(_series.trimmed(rising) if len(rising) else rising.new_zeros(1)))
        self.variable = variable or getattr(c_or_r, "variable", "x")

    c = coef = coefficients = property(lambda self: self.coeffs)
    r = roots = property(lambda self: roots(self.coeffs))
    o = order = property(len)

    __add__, __radd__ = _operator(polyadd), _operator(polyadd, True)
    __sub__, __rsub__ = _operator(polysub), _operator(polysub, True)
    __mul__, __rmul__ = _operator(polymul), _operator(polymul, True)

    def __truediv__(self, other: Any) -> Any:
        is_number = not isinstance(other, poly1d) and numpy.ndim(other) == 0
        return poly1d(self.coeffs / other) if is_number else polydiv(self, other)

    def __pow__(self, power: Any) -> "poly1d":
        if int(power) != power or power < 0:
            raise ValueError("Power to non-negative integers only.")
        product = poly1d([1])
        for _ in range(int(power)):
            product = product * self
        return product

    def __neg__(self) -> "poly1d":
        return poly1d(-self.coeffs)

    def __pos__(self) -> "poly1d":
        return self

    def __call__(self, val: Any) -> Any:
        return polyval(self, val)

    def __len__(self) -> int:
        return len(self.coeffs) - 1

    def __iter__(self) -> Iterator[Any]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Any:
        return self.coeffs[-1 - power] if 0 <= power <= len(self) else self.coeffs[:0].sum()

    def __setitem__(self, power: int, value: Any) -> None:
        if power < 0:
            raise ValueError("Does not support negative powers.")
        self.coeffs = wrap(rl.constant_pad_nd(self.coeffs._tensor, [max(power - len(self), 0), 0]))
        self.coeffs[-1 - power] = value

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, poly1d):
            return NotImplemented
        return len(self) == len(other) and bool((self.coeffs == other.coeffs).all())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.coeffs.__array__(dtype, copy)

    def __repr__(self) -> str:
        return repr(numpy.poly1d(self.coeffs.to_numpy()))

    def __str__(self) -> str:
        return str(numpy.poly1d(self.coeffs.to_numpy(), variable=self.variable))

    def deriv(self, m: int = 1) -> Any:
        return polyder(self, m)

    def integ(self, m: int = 1, k: Any = 0) -> Any:
        return polyint(self, m, k)
