"""The distribution on the unit interval whose log-density is a straight line."""

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.distributions._discrete import _Chances
from rushlight.distributions.constraints import unit_interval
from rushlight.distributions.distribution import Parameter
from rushlight.distributions.utils import _by_series_near_zero, clamp_probs

# Of `log(sinh(t / 2) / (t / 2))`, for `t²`, `t⁴` and on; exact in float64 for `t` below the range.
_SERIES = (1 / 24, -1 / 2880, 1 / 181440, -1 / 9676800, 1 / 479001600, -691 / 15692092416000)
_SERIES_RANGE = 0.5


def _series(t: Tensor, derivative: int) -> Tensor:
    total = rl.zeros_like(t)
    for power, share in zip(range(2, 14, 2), _SERIES, strict=True):
        factor = (1, power, power * (power - 1))[derivative]
        total = total + share * factor * t ** (power - derivative)
    return total


class ContinuousBernoulli(_Chances):
    """`lims` bounds a rough approximation in PyTorch; here the results are accurate throughout."""

    support, has_rsample = unit_interval, True

    def __init__(
        self,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        lims: tuple[float, float] = (0.499, 0.501),
        validate_args: bool | None = None,
    ) -> None:
        self._set_scalars(validate_args, **self._given(probs, logits))
        if not self._has_logits:
            vars(self)["probs"] = clamp_probs(self.probs)

    def _cumulant(self, order: int, closed: Callable[[Tensor], Tensor]) -> Tensor:
        """That of the value less one half."""
        return _by_series_near_zero(self.logits, _SERIES_RANGE, lambda t: _series(t, order), closed)

    def _log_normaliser(self) -> Tensor:
        centred = self._cumulant(0, lambda t: t.abs() / 2 + (-(-t.abs()).expm1() / t.abs()).log())
        return centred + self.logits / 2

    @property
    def mean(self) -> Tensor:
        return 0.5 + self._cumulant(1, lambda t: 0.5 / (t / 2).tanh() - 1 / t)

    @property
    def variance(self) -> Tensor:
        return self._cumulant(2, lambda t: t**-2 - (-t.abs()).exp() / (-t.abs()).expm1().square())

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(self._param.new_empty(self._extended_shape(sample_shape)).uniform_())

    def log_prob(self, value: Tensor) -> Tensor:
        return self.logits * self._checked(value) - self._log_normaliser()

    def _mirrored(
        self, x: Tensor, near_zero: Callable[..., Tensor], falling: Callable[..., Tensor]
    ) -> Tensor:
        """A map of the unit interval, from its form for a falling density."""

        def closed(t: Tensor) -> Tensor:
            y = falling(-t.abs(), x.where(t < 0, 1 - x))
            return y.where(t < 0, 1 - y)

        return _by_series_near_zero(self.logits, rl.finfo(x.dtype).eps ** 0.25, near_zero, closed)

    def cdf(self, value: Tensor) -> Tensor:
        x = self._checked(value).clamp(0, 1)
        return self._mirrored(
            x,
            lambda t: x + t * x * (x - 1) * (1 / 2 + t * (2 * x - 1) / 12),
            lambda t, y: (t * y).expm1() / t.expm1(),
        )

    def icdf(self, value: Tensor) -> Tensor:
        return self._mirrored(
            value,
            lambda t: value + t * value * (1 - value) * (1 / 2 + t * (1 - 2 * value) / 6),
            lambda t, y: ((y * t.expm1()).log1p() / t).clamp_max(1),
        )

    def entropy(self) -> Tensor:
        return self._log_normaliser() - self.logits * self.mean
