"""Sobol's sequence, as in `torch.quasirandom`."""

import operator
import secrets
from typing import Self

import rushlight as rl
from rushlight import Tensor
from rushlight._device import DeviceLike
from rushlight._ops import private

__all__ = ["SobolEngine"]


class SobolEngine:
    """Draws the points of Sobol's sequence in turn, on the default device or on `device`."""

    MAXBIT = 30
    MAXDIM = 21201

    def __init__(self, dimension: int, scramble: bool = False, seed: int | None = None) -> None:
        if not 1 <= operator.index(dimension) <= self.MAXDIM:
            raise ValueError(f"SobolEngine: the dimension must be in [1, {self.MAXDIM}]")
        self.dimension, self.scramble, self.seed = dimension, scramble, seed
        self.num_generated = 0
        self._key = secrets.randbits(63) if seed is None else int(seed) % 2**63

    def draw(
        self,
        n: int = 1,
        out: Tensor | None = None,
        dtype: rl.dtype | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Tensor:
        """The next `n` points, as the rows of a matrix."""
        if n < 0:
            raise RuntimeError(f"SobolEngine: cannot draw {n} points")
        place = out.device if device is None and out is not None else device
        points = private.sobol_points(
            self.dimension,
            self.MAXBIT,
            self._key if self.scramble else None,
            self.num_generated,
            n,
            dtype,
            rl.get_default_device() if place is None else place,
        )
        self.num_generated += n
        return points if out is None else out.resize_(points.shape).copy_(points)

    def draw_base2(
        self,
        m: int,
        out: Tensor | None = None,
        dtype: rl.dtype | None = None,
        *,
        device: DeviceLike | None = None,
    ) -> Tensor:
        """The next `2**m` points, which must bring the total to a power of 2."""
        total = self.num_generated + (1 << m)
        if total.bit_count() != 1:
            raise ValueError(
                f"SobolEngine: the points are balanced only if their number is a power of 2, "
                f"but {self.num_generated} + 2**{m} is {total}; use draw() to go on anyway"
            )
        return self.draw(1 << m, out, dtype, device=device)

    def reset(self) -> Self:
        """Go back to the first point."""
        self.num_generated = 0
        return self

    def fast_forward(self, n: int) -> Self:
        """Skip `n` points, at no cost."""
        if operator.index(n) < 0:
            raise ValueError(f"SobolEngine: cannot skip {n} points")
        self.num_generated += n
        return self

    def __repr__(self) -> str:
        parts = [f"dimension={self.dimension}", *["scramble=True"] * bool(self.scramble)]
        parts += [] if self.seed is None else [f"seed={self.seed}"]
        return f"{type(self).__name__}({', '.join(parts)})"
