"""Polynomials as arrays of coefficients, lowest power first."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy import linalg
from rushlight.numpy._array import common, public, to_floats, to_tensor
from rushlight.numpy._creation import vander
from rushlight.numpy._joining import trim_zeros
from rushlight.numpy._sorting import sort

__all__ = [
    "polyadd", "polyder", "polyfit", "polyfromroots", "polyint", "polymul", "polyroots", "polysub",
    "polyval", "polyvander",
]  # fmt: skip


def _trimmed(coefficients: Tensor) -> Tensor:
    if coefficients.numel() == 0:
        raise ValueError("Coefficient array is empty")
    vector = rl.atleast_1d(coefficients)
    return vector[: max(len(trim_zeros(vector, "b")), 1)]


def _aligned(first: Tensor, second: Tensor) -> list[Tensor]:
    length = max(len(first), len(second))
    return [rl.constant_pad_nd(x, [0, length - len(x)]) for x in (first, second)]


def _sorted(values: Any) -> Tensor:
    return to_tensor(sort(values))


@public
def polyval(x: Any, c: Any, tensor: bool = True) -> Any:
    points, coefficients = common(x, c, inexact=True)
    coefficients = rl.atleast_1d(coefficients)
    return private.polyval(coefficients[(..., *[None] * (points.ndim * tensor))], points)


@public
def polyadd(c1: Any, c2: Any) -> Any:
    first, second = _aligned(*map(_trimmed, common(c1, c2, inexact=True)))
    return _trimmed(first + second)


@public
def polysub(c1: Any, c2: Any) -> Any:
    first, second = _aligned(*map(_trimmed, common(c1, c2, inexact=True)))
    return _trimmed(first - second)


@public
def polymul(c1: Any, c2: Any) -> Any:
    first, second = map(_trimmed, common(c1, c2, inexact=True))
    return _trimmed(private.convolve(first, second, 0, len(first) + len(second) - 1))


@public
def polyder(c: Any, m: int = 1, scl: Any = 1) -> Any:
    if m < 0:
        raise ValueError("The order of derivation must be non-negative")
    given = coefficients = rl.atleast_1d(to_floats(c)).clone()
    for _ in range(m):
        coefficients = private.polynomial_calculus(coefficients, False) * scl
    return coefficients if len(coefficients) else given[:1] * 0


@public
def polyint(c: Any, m: int = 1, k: Any = ()) -> Any:
    constants = list(k) if hasattr(k, "__len__") else [k]
    if not len(constants) <= m:
        raise ValueError("The order of integration must be at least the number of constants")
    coefficients = rl.atleast_1d(to_floats(c)).clone()
    for constant in constants + [0] * (m - len(constants)):
        coefficients = private.polynomial_calculus(coefficients, True)
        coefficients[0] = to_tensor(constant, coefficients.dtype, coefficients.device)
    return coefficients


@public
def polyfromroots(roots: Any) -> Any:
    return private.polynomial_from_roots(to_floats(roots))


@public
def polyroots(c: Any) -> Any:
    coefficients = _trimmed(to_floats(c))
    if len(coefficients) < 2:
        return coefficients[:0]
    return _sorted(linalg.eigvals(private.companion(coefficients)))


@public
def polyvander(x: Any, deg: int) -> Any:
    points = rl.atleast_1d(to_floats(x))
    return to_tensor(vander(points.reshape(-1), deg + 1, True)).view(*points.shape, deg + 1)


@public
def polyfit(x: Any, y: Any, deg: int, rcond: Any = None, *, w: Any = None) -> Any:
    points, values, weights = common(x, y, 1 if w is None else w, inexact=True)
    if deg < 0:
        raise ValueError("expected deg >= 0")
    if points.ndim != 1 or not 0 < len(points) == len(values) or values.ndim > 2:
        raise TypeError("expected x to be a vector, and y to have a row for each of its elements")
    matrix = to_tensor(polyvander(points, deg)) * weights[..., None]
    targets = values.reshape(len(points), -1) * weights[..., None]
    # Columns of equal length keep the problem well conditioned.
    lengths = rl.linalg.vector_norm(matrix, dim=0)
    lengths = lengths.masked_fill(lengths == 0, 1)
    fit = to_tensor(linalg.lstsq(matrix / lengths, targets, rcond)[0]) / lengths[:, None]
    return fit.reshape(deg + 1, *values.shape[1:])
