"""Quasi-random points in the unit cube."""

import numbers
import operator
import secrets
import warnings
from typing import TYPE_CHECKING, Any, Self

import numpy

import rushlight as rl
from rushlight import Tensor, _missing
from rushlight._ops import private
from rushlight.numpy import random as _random
from rushlight.numpy._array import placement, public, to_floats, to_tensor
from rushlight.numpy._dtypes import default_float, engine_dtype

__all__ = ["Halton", "LatinHypercube", "QMCEngine", "Sobol", "discrepancy", "scale"]


def _key_from(rng: Any) -> int:
    if rng is None:
        return secrets.randbits(63)
    if isinstance(rng, numpy.random.RandomState):
        return int(rng.randint(2**63, dtype=numpy.int64))
    source = rng if isinstance(rng, _random.Generator) else numpy.random.default_rng(rng)
    return int(source.integers(2**62))


def _count(n: Any) -> int:
    if operator.index(n) < 0:
        raise ValueError(f"the number of points must not be negative, but is {n}")
    return operator.index(n)


class QMCEngine:
    """What the samplers share. Points are float64, except on WebGPU, unless `dtype` is given."""

    d: int
    num_generated: int
    _key: int
    _device: rl.device
    _dtype: rl.dtype

    def __init__(
        self,
        d: int,
        *,
        optimization: str | None = None,
        rng: Any = None,
        seed: Any = None,
        dtype: Any = None,
        device: Any = None,
    ) -> None:
        if not isinstance(d, numbers.Integral) or d < 0:
            raise ValueError("d must be a non-negative integer value")
        if rng is not None and seed is not None:
            raise TypeError("rng and seed are two names for one argument; give only one")
        if optimization is not None:
            if str(optimization).lower() not in ("random-cd", "lloyd"):
                raise ValueError(f"{optimization!r} is not a valid optimization method")
            raise NotImplementedError("Rushlight lacks the optimization of quasi-random samples")
        self.d, self.num_generated = int(d), 0
        self._key = _key_from(seed if rng is None else rng)
        self._device = placement(device)
        widest = default_float() if self._device.type == "webgpu" else rl.float64
        self._dtype = engine_dtype(dtype) or widest

    def _points(self, n: int) -> Tensor:
        raise NotImplementedError("Rushlight's QMCEngine serves only its own three samplers")

    @public
    def random(self, n: int = 1, *, workers: int = 1) -> Any:
        """The next `n` points, as the rows of a matrix."""
        points = self._points(_count(n))
        self.num_generated += len(points)
        return points

    @public
    def integers(
        self,
        l_bounds: Any,
        *,
        u_bounds: Any = None,
        n: int = 1,
        endpoint: bool = False,
        workers: int = 1,
    ) -> Any:
        """The next `n` points, scaled to whole numbers between the bounds."""
        given = (0, l_bounds) if u_bounds is None else (l_bounds, u_bounds)
        low, high = (to_tensor(bound, device=self._device) for bound in given)
        if not (low.dtype in _INTEGERS and high.dtype in _INTEGERS):
            raise ValueError("'u_bounds' and 'l_bounds' must be integers or array-like of integers")
        widths = high.long() + int(bool(endpoint)) - low
        offsets = to_tensor(scale(self.random(n), 0, widths)).long()
        return offsets.minimum(widths - 1) + low

    def reset(self) -> Self:
        """Go back to the first point."""
        self.num_generated = 0
        return self

    def fast_forward(self, n: int) -> Self:
        """Skip `n` points."""
        self.num_generated += _count(n)
        return self


_INTEGERS = (rl.uint8, rl.int8, rl.int16, rl.int32, rl.int64)


class Sobol(QMCEngine):
    """Sobol's sequence of `2**bits` points, scrambled by a random matrix and a shift of digits."""

    MAXDIM = 21201

    def __init__(
        self, d: int, *, scramble: bool = True, bits: int | None = None, **options: Any
    ) -> None:
        super().__init__(d, **options)
        self.scramble, self.bits = scramble, 30 if bits is None else operator.index(bits)
        if d > self.MAXDIM:
            raise ValueError(f"Maximum supported dimensionality is {self.MAXDIM}.")
        if not 1 <= self.bits <= 64:
            raise ValueError(f"'bits' must be from 1 to 64, not {bits}")
        self.maxn = 2**self.bits

    def _points(self, n: int) -> Tensor:
        start, key = self.num_generated, self._key if self.scramble else None
        if n and start + n > self.maxn:
            raise ValueError(f"At most 2**{self.bits} distinct points can be generated")
        if start == 0 and n.bit_count() > 1:
            warnings.warn(
                "The balance properties of Sobol' points require n to be a power of 2.",
                stacklevel=4,
            )
        start = start if n else 0
        return private.sobol_points(self.d, self.bits, key, start, n, self._dtype, self._device)

    def random_base2(self, m: int) -> Any:
        """The next `2**m` points, which must bring the total to a power of 2."""
        total = self.num_generated + (1 << operator.index(m))
        if total.bit_count() != 1:
            raise ValueError(
                "The balance properties of Sobol' points require n to be a power of 2, but "
                f"{self.num_generated} + 2**{m} is {total}; use random() to go on anyway"
            )
        return self.random(total - self.num_generated)


class Halton(QMCEngine):
    """Halton's sequence, scrambled by a random linear map of each digit."""

    def __init__(self, d: int, *, scramble: bool = True, **options: Any) -> None:
        super().__init__(d, **options)
        self.scramble = scramble

    def _points(self, n: int) -> Tensor:
        key = self._key if self.scramble else None
        return private.halton_points(self.d, key, self.num_generated, n, self._dtype, self._device)


class LatinHypercube(QMCEngine):
    """Samples that have one point in each of the equal slices of every axis."""

    def __init__(self, d: int, *, scramble: bool = True, strength: int = 1, **options: Any) -> None:
        super().__init__(d, **options)
        if strength not in (1, 2):
            raise ValueError(f"{strength!r} is not a valid strength. It must be 1 or 2")
        self.scramble, self._strength = scramble, int(strength)

    def _points(self, n: int) -> Tensor:
        stream = rl.Generator().manual_seed((self._key + self.num_generated) % 2**64)
        return private.latin_hypercube(
            self.d, bool(self.scramble), self._strength, n, stream, self._dtype, self._device
        )


def _matrix(sample: Any) -> Tensor:
    points = to_floats(sample)
    if points.ndim != 2:
        raise ValueError("Sample is not a 2D array")
    return points


def _require_within(points: Tensor, low: Any, high: Any, problem: str) -> None:
    if ((points < low) | (points > high)).any():
        raise ValueError(problem)


@public
def scale(sample: Any, l_bounds: Any, u_bounds: Any, *, reverse: bool = False) -> Any:
    """Carry points from the unit cube to a box, or with `reverse` back."""
    points = _matrix(sample)
    low, high = (to_tensor(bound, points.dtype, points.device) for bound in (l_bounds, u_bounds))
    if any(bound.shape not in ((), (1,), points.shape[1:]) for bound in (low, high)):
        raise ValueError("'l_bounds' and 'u_bounds' must be broadcastable to the sample dimension")
    if not (low < high).all():
        raise ValueError("Bounds are not consistent 'l_bounds' < 'u_bounds'")
    if reverse:
        _require_within(points, low, high, "Sample is out of bounds")
        return (points - low) / (high - low)
    _require_within(points, 0, 1, "Sample is not in unit hypercube")
    return points * (high - low) + low


@public
def discrepancy(
    sample: Any, *, iterative: bool = False, method: str = "CD", workers: int = 1
) -> Any:
    """How far points are from filling the unit cube evenly: by `CD`, `WD`, `MD` or `L2-star`."""
    points = _matrix(sample)
    _require_within(points, 0, 1, "Sample is not in unit hypercube")
    return private.discrepancy(points, method, bool(iterative))


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
