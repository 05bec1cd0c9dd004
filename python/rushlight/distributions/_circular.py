"""Distributions of angles."""

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor, special
from rushlight.distributions.constraints import positive, real
from rushlight.distributions.distribution import Parameter, _Parametric
from rushlight.distributions.utils import _open_unit

# At least 65% are accepted, so all of these fail less than once in ten billion draws.
_TRIES = 22


class VonMises(_Parametric):
    """An angle about `loc`: the circle's counterpart of the normal distribution."""

    arg_constraints, support = {"loc": real, "concentration": positive}, real
    loc: Tensor
    concentration: Tensor

    def __init__(
        self, loc: Parameter, concentration: Parameter, validate_args: bool | None = None
    ) -> None:
        self._set_scalars(validate_args, loc=loc, concentration=concentration)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        """The circular variance."""
        return 1 - special.i1e(self.concentration) / special.i0e(self.concentration)

    def log_prob(self, value: Tensor) -> Tensor:
        drop = 2 * self.concentration * ((self._checked(value) - self.loc) / 2).sin().square()
        return -drop - (math.tau * special.i0e(self.concentration)).log()

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        """By Best and Fisher's rejection of wrapped Cauchy angles, in a form that cannot cancel."""
        shape, k = (*self._extended_shape(sample_shape), _TRIES), 2 * self.concentration[..., None]
        least = (1 + 1 / (k.hypot(rl.ones_like(k)) + k)) / 2
        slopes = (math.pi * (_open_unit(k, shape) - 0.5)).tan()
        halves = ((least / (least + k)).sqrt() * slopes).atan()
        cost = least + k * halves.sin().square()
        accepted = _open_unit(k, shape).log() <= cost.log() + 1 - cost
        half = halves.where(accepted, 0).gather(-1, accepted.int().argmax(-1, True))
        return (2 * half[..., 0] + self.loc + math.pi) % math.tau - math.pi
