"""Polynomials as objects: a series in `x`, after a linear map from `domain` onto `window`."""

import operator
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy.polynomial

from rushlight import Tensor
from rushlight.numpy._array import common, ndarray, to_floats, wrap
from rushlight.numpy._creation import linspace
from rushlight.numpy._shapes import ravel
from rushlight.numpy.polynomial._series import Series

_COEFFICIENTS = (ndarray, Tensor, numpy.ndarray, numpy.number, int, float, complex, list, tuple)


def _line(old: Any, new: Any) -> tuple[Any, Any]:
    """The offset and the scale that map one interval onto another."""
    width = old[1] - old[0]
    return (old[1] * new[0] - old[0] * new[1]) / width, (new[1] - new[0]) / width


def _span(x: Any) -> Any:
    points = wrap(to_floats(x))
    if points.dtype.kind != "c":
        return [points.min(), points.max()]
    return [
        points.real.min() + 1j * points.imag.min(),
        points.real.max() + 1j * points.imag.max(),
    ]


def _arithmetic(name: str, reflected: bool = False, part: int | None = None) -> Callable[..., Any]:
    def operate(self: "_Polynomial", other: Any) -> Any:
        if isinstance(other, _Polynomial):
            self._check_like(other)
            other = other.coef
        elif not isinstance(other, _COEFFICIENTS):
            return NotImplemented
        made = getattr(self._series, name)(*(self.coef, other)[:: -1 if reflected else 1])
        if name != "div":
            return self._with(made)
        return tuple(map(self._with, made)) if part is None else self._with(made[part])

    return operate


class _Polynomial:
    __array_ufunc__ = None
    __hash__: Any = None
    maxpower = 100
    domain: Any = numpy.array([-1.0, 1.0])
    window: Any = domain
    _series: ClassVar[Series]
    _on_host: ClassVar[Any]

    def __init__(
        self, coef: Any, domain: Any = None, window: Any = None, symbol: str = "x"
    ) -> None:
        if not symbol.isidentifier():
            raise ValueError("Symbol string must be a valid Python identifier")
        series = to_floats(coef)
        if series.numel() == 0 or series.ndim > 1:
            raise ValueError("Coefficient array is empty, or not 1-d")
        self.coef, self.symbol = ravel(series).copy(), symbol
        for name, ends in (("domain", domain), ("window", window)):
            ends = getattr(self, name).tolist() if ends is None else ends
            interval = common(ends, series.real, inexact=True)[0]
            if interval.shape != (2,):
                raise ValueError(f"{name.title()} has wrong number of elements.")
            setattr(self, name, wrap(interval))

    def _with(self, coef: Any) -> Self:
        return type(self)(coef, self.domain, self.window, self.symbol)

    def _check_like(self, other: "_Polynomial") -> None:
        if not self.has_sametype(other):
            raise TypeError("Polynomial types differ")
        if not (self.has_samedomain(other) and self.has_samewindow(other)):
            raise TypeError("Domains or windows differ")
        if self.symbol != other.symbol:
            raise ValueError("Polynomial symbols differ")

    def has_samecoef(self, other: Any) -> bool:
        return len(self) == len(other) and bool((self.coef == other.coef).all())

    def has_samedomain(self, other: Any) -> bool:
        return bool((self.domain == other.domain).all())

    def has_samewindow(self, other: Any) -> bool:
        return bool((self.window == other.window).all())

    def has_sametype(self, other: Any) -> bool:
        return isinstance(other, type(self))

    def __eq__(self, other: Any) -> bool:
        tests = self.has_sametype, self.has_samedomain, self.has_samewindow, self.has_samecoef
        return all(test(other) for test in tests) and self.symbol == other.symbol

    def _hosted(self) -> Any:
        parts = (x.to_numpy() for x in (self.coef, self.domain, self.window))
        return self._on_host(*parts, self.symbol)

    def __repr__(self) -> str:
        return repr(self._hosted())

    def __format__(self, spec: str = "") -> str:
        return format(self._hosted(), spec)

    def __str__(self) -> str:
        return format(self)

    def __len__(self) -> int:
        return len(self.coef)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.coef)

    def __call__(self, arg: Any) -> Any:
        offset, scale = self.mapparms()
        if not isinstance(arg, _Polynomial):
            points, _ = common(arg, self.coef, inexact=True)
            return self._series.val(offset + scale * wrap(points), self.coef)
        *lower, highest = self._series.converted(self.coef, "poly", offset, scale)
        composed = arg._with(highest)
        for coefficient in reversed(lower):
            composed = composed * arg + coefficient
        return composed

    __add__, __radd__ = _arithmetic("add"), _arithmetic("add", True)
    __sub__, __rsub__ = _arithmetic("sub"), _arithmetic("sub", True)
    __mul__, __rmul__ = _arithmetic("mul"), _arithmetic("mul", True)
    __divmod__, __rdivmod__ = _arithmetic("div"), _arithmetic("div", True)
    __floordiv__, __rfloordiv__ = _arithmetic("div", part=0), _arithmetic("div", True, 0)
    __mod__, __rmod__ = _arithmetic("div", part=1), _arithmetic("div", True, 1)

    def __truediv__(self, other: Any) -> Any:
        is_number = isinstance(other, _COEFFICIENTS) and numpy.ndim(other) == 0
        return self.__floordiv__(other) if is_number else NotImplemented

    def __neg__(self) -> Self:
        return self._with(-self.coef)

    def __pos__(self) -> Self:
        return self

    def __pow__(self, power: Any) -> Self:
        return self._with(self._series.pow(self.coef, power, self.maxpower))

    def copy(self) -> Self:
        return self._with(self.coef)

    def degree(self) -> int:
        return len(self) - 1

    def cutdeg(self, deg: int) -> Self:
        return self.truncate(deg + 1)

    def truncate(self, size: Any) -> Self:
        if int(size) != size or size < 1:
            raise ValueError("size must be a positive integer")
        return self._with(self.coef[: int(size)])

    def trim(self, tol: Any = 0) -> Self:
        return self._with(self._series.trim(self.coef, tol))

    def mapparms(self) -> tuple[Any, Any]:
        return _line(self.domain, self.window)

    def convert(self, domain: Any = None, kind: Any = None, window: Any = None) -> Any:
        model = (kind or type(self))(self.coef, domain, window, self.symbol)
        (offset, scale), (start, step) = self.mapparms(), _line(model.window, model.domain)
        line = offset + scale * start, scale * step
        return model._with(self._series.converted(self.coef, model._series._basis, *line))

    def deriv(self, m: int = 1) -> Self:
        return self._with(self._series.der(self.coef, m, self.mapparms()[1]))

    def integ(self, m: int = 1, k: Any = (), lbnd: Any = None) -> Self:
        offset, scale = self.mapparms()
        start = 0 if lbnd is None else offset + scale * lbnd
        return self._with(self._series.integ(self.coef, m, k, start, 1 / scale))

    def roots(self) -> Any:
        offset, scale = _line(self.window, self.domain)
        return offset + scale * self._series.roots(self.coef)

    def linspace(self, n: int = 100, domain: Any = None) -> tuple[Any, Any]:
        x = linspace(*(self.domain if domain is None else domain), n)
        return x, self(x)

    @classmethod
    def _onto_window(cls, x: Any, domain: Any, window: Any, symbol: str) -> tuple[Self, Any]:
        """A model of the result, and `x` in its window. No domain means that of `x`."""
        points = wrap(to_floats(x))
        domain = _span(points) if domain is None else domain if len(domain) else None
        model = cls(points.real.sum(), domain, window, symbol)
        if model.domain[0] == model.domain[1]:
            model.domain = model.domain + [-1.0, 1.0]
        offset, scale = model.mapparms()
        return model, offset + scale * points

    @classmethod
    def fit(
        cls,
        x: Any,
        y: Any,
        deg: Any,
        domain: Any = None,
        rcond: Any = None,
        full: bool = False,
        w: Any = None,
        window: Any = None,
        symbol: str = "x",
    ) -> Any:
        model, points = cls._onto_window(common(x, y, inexact=True)[0], domain, window, symbol)
        found = cls._series.fit(points, y, deg, rcond, full, w)
        return (model._with(found[0]), found[1]) if full else model._with(found)

    @classmethod
    def fromroots(cls, roots: Any, domain: Any = (), window: Any = None, symbol: str = "x") -> Self:
        model, points = cls._onto_window(roots, domain, window, symbol)
        return model._with(cls._series.fromroots(points) / model.mapparms()[1] ** len(points))

    @classmethod
    def identity(cls, domain: Any = None, window: Any = None, symbol: str = "x") -> Any:
        return Polynomial([0, 1], symbol=symbol).convert(domain, cls, window)

    @classmethod
    def basis(cls, deg: int, domain: Any = None, window: Any = None, symbol: str = "x") -> Self:
        if operator.index(deg) < 0:
            raise ValueError("deg must be non-negative integer")
        return cls([0] * deg + [1], domain, window, symbol)

    @classmethod
    def cast(cls, series: Any, domain: Any = None, window: Any = None) -> Any:
        return series.convert(domain, cls, window)


class Polynomial(_Polynomial):
    _series, _on_host = Series("poly"), numpy.polynomial.Polynomial


class Chebyshev(_Polynomial):
    _series, _on_host = Series("cheb"), numpy.polynomial.Chebyshev

    @classmethod
    def interpolate(cls, func: Any, deg: int, domain: Any = None, args: Any = ()) -> Any:
        """The series that equals `func` at the Chebyshev points of the first kind."""
        model = cls([0.0], domain)
        offset, scale = _line(model.window, model.domain)
        nodes = wrap(to_floats(numpy.polynomial.chebyshev.chebpts1(deg + 1).tolist()))
        return model._with(cls._series.fit(nodes, func(offset + scale * nodes, *args), deg))


class Legendre(_Polynomial):
    _series, _on_host = Series("leg"), numpy.polynomial.Legendre


class Laguerre(_Polynomial):
    _series, _on_host = Series("lag"), numpy.polynomial.Laguerre
    domain = window = numpy.array([0.0, 1.0])


class Hermite(_Polynomial):
    _series, _on_host = Series("herm"), numpy.polynomial.Hermite


class HermiteE(_Polynomial):
    _series, _on_host = Series("herme"), numpy.polynomial.HermiteE
