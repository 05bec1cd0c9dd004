"""NumPy's functions of coefficients, lowest first, written once for every basis."""

import functools
import operator
import warnings
from typing import Any

import numpy.polynomial

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy import linalg
from rushlight.numpy._array import axis_of, common, public, to_floats, to_tensor
from rushlight.numpy._host import _hosted
from rushlight.numpy._joining import trim_zeros
from rushlight.numpy._sorting import sort


def trimmed(coefficients: Tensor) -> Tensor:
    if coefficients.numel() == 0 or coefficients.ndim > 1:
        raise ValueError("Coefficient array is empty, or not 1-d")
    vector = rl.atleast_1d(coefficients)
    return vector[: max(len(trim_zeros(vector, "b")), 1)]


def aligned(first: Tensor, second: Tensor) -> list[Tensor]:
    length = max(len(first), len(second))
    return [rl.constant_pad_nd(x, [0, length - len(x)]) for x in (first, second)]


def _vectors(*series: Any) -> list[Tensor]:
    return [trimmed(x) for x in common(*series, inexact=True)]


def fit_parts(basis: str, x: Any, y: Any, deg: Any, rcond: Any, w: Any, cov: bool) -> list[Any]:
    """The coefficients, residuals, rank, singular values and `rcond`; then maybe the covariance."""
    points, values, weights = common(x, y, 1 if w is None else w, inexact=True)
    degrees = numpy.asarray(deg)
    if degrees.ndim > 1 or degrees.dtype.kind not in "iu" or degrees.size == 0:
        raise TypeError("deg must be an int or non-empty 1-D array of int")
    if degrees.min() < 0:
        raise ValueError("expected deg >= 0")
    if points.ndim != 1 or values.ndim not in (1, 2) or not 0 < len(points) == len(values):
        raise TypeError("expected x to be a vector, and y to have a row for each of its elements")
    if w is not None and weights.shape != points.shape:
        raise TypeError("expected w to have the shape of x")
    matrix = private.polynomial_basis(points, int(degrees.max()), basis)
    terms = sorted(degrees.tolist()) if degrees.ndim else slice(None)
    rcond = len(points) * rl.finfo(points.dtype).eps if rcond is None else float(rcond)
    targets = values.reshape(len(points), -1)
    solution, residuals, rank, singular, *covariance = private.fit_columns(
        matrix[:, terms], targets, None if w is None else weights, rcond, cov
    )
    coefficients = solution.new_zeros(matrix.shape[1], targets.shape[1])
    coefficients[terms] = solution
    coefficients = coefficients.reshape(-1, *values.shape[1:])
    return [coefficients, residuals, rank.int(), singular, rcond, *covariance]


def warn_if_deficient(rank: Tensor, deg: Any) -> None:
    if rank.item() < (len(deg) if numpy.ndim(deg) else deg + 1):
        warnings.warn("The fit may be poorly conditioned", numpy.exceptions.RankWarning, 4)


class Series:
    """The functions of one basis, without their prefix."""

    def __init__(self, prefix: str) -> None:
        self._basis = prefix

    @public
    def val(self, x: Any, c: Any, tensor: bool = True) -> Any:
        points, coefficients = common(x, c, inexact=True)
        coefficients = rl.atleast_1d(coefficients)[(..., *[None] * (points.ndim * tensor))]
        return private.polyval(coefficients, points, self._basis)

    def _at_points(self, c: Any, first: Any, *others: Any) -> Any:
        if any(numpy.shape(x) != numpy.shape(first) for x in others):
            raise ValueError("the coordinates are incompatible")
        return functools.reduce(lambda c, x: self.val(x, c, False), others, self.val(first, c))

    def val2d(self, x: Any, y: Any, c: Any) -> Any:
        return self._at_points(c, x, y)

    def val3d(self, x: Any, y: Any, z: Any, c: Any) -> Any:
        return self._at_points(c, x, y, z)

    def grid2d(self, x: Any, y: Any, c: Any) -> Any:
        return self.val(y, self.val(x, c))

    def grid3d(self, x: Any, y: Any, z: Any, c: Any) -> Any:
        return self.val(z, self.grid2d(x, y, c))

    @public
    def add(self, c1: Any, c2: Any) -> Any:
        return trimmed(operator.add(*aligned(*_vectors(c1, c2))))

    @public
    def sub(self, c1: Any, c2: Any) -> Any:
        return trimmed(operator.sub(*aligned(*_vectors(c1, c2))))

    @public
    def mul(self, c1: Any, c2: Any) -> Any:
        first, second = _vectors(c1, c2)
        return trimmed(private.polynomial_product(first, second, self._basis))

    def mulx(self, c: Any) -> Any:
        (series,) = _vectors(c)
        return self.mul(series, self.fromroots(series.new_zeros(1)))

    @public
    def div(self, c1: Any, c2: Any) -> Any:
        first, second = _vectors(c1, c2)
        if second[-1] == 0:
            raise ZeroDivisionError("division by the zero polynomial")
        if len(first) < len(second):
            return first[:1] * 0, first.clone()
        quotient, remainder = private.polynomial_division(first, second, self._basis)
        return quotient, trimmed(remainder) if len(remainder) else first[:1] * 0

    @public
    def pow(self, c: Any, pow: Any, maxpower: int | None = 16) -> Any:
        (series,), power = _vectors(c), int(pow)
        if power != pow or power < 0:
            raise ValueError("Power must be a non-negative integer.")
        if maxpower is not None and power > maxpower:
            raise ValueError("Power is too large")
        product = series.new_ones(1)
        for _ in range(power):
            product = private.polynomial_product(product, series, self._basis)
        return product

    @public
    def der(self, c: Any, m: int = 1, scl: Any = 1, axis: int = 0) -> Any:
        if operator.index(m) < 0:
            raise ValueError("The order of derivation must be non-negative")
        given, scale = common(c, scl, inexact=True)
        given = rl.atleast_1d(given)
        given = series = given.movedim(axis := axis_of(axis, given.ndim), 0).clone()
        for _ in range(min(m, len(given))):
            series = private.polynomial_calculus(series, False, self._basis) * scale
        return (series if len(series) else given[:1] * 0).movedim(0, axis)

    @public
    def integ(
        self, c: Any, m: int = 1, k: Any = (), lbnd: Any = 0, scl: Any = 1, axis: int = 0
    ) -> Any:
        constants = list(k) if isinstance(k, list | tuple) or numpy.ndim(k) else [k]
        if not len(constants) <= operator.index(m):
            raise ValueError("The order of integration must be at least the number of constants")
        constants += [0] * (m - len(constants))
        series, start, scale, *levels = common(c, lbnd, scl, *constants, inexact=True)
        series = rl.atleast_1d(series)
        series = series.movedim(axis := axis_of(axis, series.ndim), 0).clone()
        for level in levels:
            if len(series) > 1 or series.any():
                series = private.polynomial_calculus(series * scale, True, self._basis)
            first = series[:1] + (level - private.polyval(series, start, self._basis))
            series = rl.cat([first, series[1:]])
        return series.movedim(0, axis)

    @public
    def fromroots(self, roots: Any) -> Any:
        return private.polynomial_from_roots(to_floats(roots), self._basis)

    @public
    def roots(self, c: Any) -> Any:
        (series,) = _vectors(c)
        if len(series) < 2:
            return series[:0]
        return sort(linalg.eigvals(private.companion(series, self._basis)))

    @public
    def vander(self, x: Any, deg: int) -> Any:
        return private.polynomial_basis(rl.atleast_1d(to_floats(x)), deg, self._basis)

    def vander2d(self, x: Any, y: Any, deg: Any) -> Any:
        products = self.vander(x, deg[0])[..., :, None] * self.vander(y, deg[1])[..., None, :]
        return products.reshape(*products.shape[:-2], -1)

    @public
    def fit(
        self, x: Any, y: Any, deg: Any, rcond: Any = None, full: bool = False, w: Any = None
    ) -> Any:
        coefficients, *details = fit_parts(self._basis, x, y, deg, rcond, w, False)
        if full:
            return coefficients, details
        warn_if_deficient(details[1], deg)
        return coefficients

    @public
    def trim(self, c: Any, tol: Any = 0) -> Any:
        if tol < 0:
            raise ValueError("tol must be non-negative")
        (series,) = _vectors(c)
        kept = len(trim_zeros(series.abs() > to_tensor(tol, device=series.device), "b"))
        return series[:kept].clone() if kept else series[:1] * 0

    @public
    def converted(self, c: Any, target: str, offset: Any = 0, scale: Any = 1) -> Any:
        """The series at `offset + scale * x`, in another basis."""
        series, offset, scale = common(c, offset, scale, inexact=True)
        return private.polynomial_conversion(trimmed(series), offset, scale, self._basis, target)


_FUNCTIONS = """
    add der div fit fromroots grid2d grid3d mul mulx pow roots sub trim val val2d val3d vander
    vander2d
"""


def functions(prefix: str, module: Any) -> dict[str, Any]:
    """The functions of one of NumPy's modules. Tables of constants come from NumPy itself."""
    series = Series(prefix)
    found = {prefix + name: getattr(series, name) for name in _FUNCTIONS.split()}
    found[f"{prefix}int"] = series.integ
    for name in (prefix + end for end in ("gauss", "line", "pts1", "pts2")):
        if hasattr(module, name):
            found[name] = _hosted(getattr(module, name))
    if prefix != "poly":
        found[f"{prefix}2poly"] = functools.partial(series.converted, target="poly")
        found[f"poly2{prefix}"] = functools.partial(Series("poly").converted, target=prefix)
    return found
