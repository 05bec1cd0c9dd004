"""Distributions that are sampled through their quantiles."""

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor, special
from rushlight.distributions import constraints
from rushlight.distributions.constraints import nonnegative, positive, real, unit_interval
from rushlight.distributions.distribution import Parameter, _Parametric
from rushlight.distributions.utils import (
    _by_series_near_zero,
    _log_beta,
    euler_constant,
)


class _ByInversion(_Parametric):
    """A subclass states its cumulative hazard, `-log(1 - cdf)`, and the inverse of that."""

    has_rsample = True

    def _hazard(self, value: Tensor) -> Tensor:
        raise NotImplementedError

    def _at_hazard(self, hazard: Tensor) -> Tensor:
        raise NotImplementedError

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        model = getattr(self, next(iter(self.arg_constraints)))
        return self._at_hazard(model.new_empty(self._extended_shape(sample_shape)).exponential_())

    def cdf(self, value: Tensor) -> Tensor:
        return -(-self._hazard(self._checked(value))).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        return self._at_hazard(-(-value).log1p())


class Exponential(_ByInversion):
    """The wait for an event that comes at `rate`."""

    arg_constraints, support = {"rate": positive}, nonnegative
    rate: Tensor

    def __init__(self, rate: Parameter, validate_args: bool | None = None) -> None:
        self._set_scalars(validate_args, rate=rate)

    def _hazard(self, value: Tensor) -> Tensor:
        return self.rate * value

    def _at_hazard(self, hazard: Tensor) -> Tensor:
        return hazard / self.rate

    @property
    def mean(self) -> Tensor:
        return 1 / self.rate

    @property
    def mode(self) -> Tensor:
        return rl.zeros_like(self.rate)

    @property
    def variance(self) -> Tensor:
        return self.rate**-2

    def log_prob(self, value: Tensor) -> Tensor:
        return self.rate.log() - self.rate * self._checked(value)

    def entropy(self) -> Tensor:
        return 1 - self.rate.log()


class Weibull(_ByInversion):
    """A lifetime whose hazard is a power of time."""

    arg_constraints, support = {"scale": positive, "concentration": positive}, positive
    scale: Tensor
    concentration: Tensor

    def __init__(
        self, scale: Parameter, concentration: Parameter, validate_args: bool | None = None
    ) -> None:
        self._set_scalars(validate_args, scale=scale, concentration=concentration)

    def _hazard(self, value: Tensor) -> Tensor:
        return (value / self.scale) ** self.concentration

    def _at_hazard(self, hazard: Tensor) -> Tensor:
        return self.scale * hazard ** (1 / self.concentration)

    @property
    def mean(self) -> Tensor:
        return self.scale * (1 + 1 / self.concentration).lgamma().exp()

    @property
    def mode(self) -> Tensor:
        return self._at_hazard(1 - 1 / self.concentration)

    @property
    def variance(self) -> Tensor:
        return (
            self.scale.square() * (1 + 2 / self.concentration).lgamma().exp() - self.mean.square()
        )

    def log_prob(self, value: Tensor) -> Tensor:
        k, x = self.concentration, self._checked(value) / self.scale
        return (k / self.scale).log() + (k - 1) * x.log() - x**k

    def entropy(self) -> Tensor:
        k = self.concentration
        return euler_constant * (1 - 1 / k) + (self.scale / k).log() + 1


class Pareto(_ByInversion):
    """A power law from `scale` upwards."""

    arg_constraints = {"alpha": positive, "scale": positive}
    scale: Tensor
    alpha: Tensor

    def __init__(
        self, scale: Parameter, alpha: Parameter, validate_args: bool | None = None
    ) -> None:
        self._set_scalars(validate_args, scale=scale, alpha=alpha)

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> Any:
        return constraints.greater_than_eq(self.scale)

    def _hazard(self, value: Tensor) -> Tensor:
        return self.alpha * (value / self.scale).log()

    def _at_hazard(self, hazard: Tensor) -> Tensor:
        return self.scale * (hazard / self.alpha).exp()

    @property
    def mean(self) -> Tensor:
        return self.alpha * self.scale / (self.alpha - 1).clamp_min(0)

    @property
    def mode(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.mean.square() / (self.alpha * (self.alpha - 2).clamp_min(0))

    def log_prob(self, value: Tensor) -> Tensor:
        return (self.alpha / self._checked(value)).log() - self._hazard(value)

    def entropy(self) -> Tensor:
        return (self.scale / self.alpha).log() + 1 + 1 / self.alpha


class GeneralizedPareto(_ByInversion):
    """The excess over a threshold `loc`; a positive `concentration` gives a heavy tail."""

    arg_constraints = {"loc": real, "scale": positive, "concentration": real}
    loc: Tensor
    scale: Tensor
    concentration: Tensor

    def __init__(
        self,
        loc: Parameter,
        scale: Parameter,
        concentration: Parameter,
        validate_args: bool | None = None,
    ) -> None:
        self._set_scalars(validate_args, loc=loc, scale=scale, concentration=concentration)

    def _end(self) -> Tensor:
        return (self.loc - self.scale / self.concentration).where(self.concentration < 0, math.inf)

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> Any:
        return constraints.interval(self.loc, self._end())

    def _bent(self, x: Tensor, series: Any, closed: Any) -> Tensor:
        """`closed(c x) / c`, which tends to `x` as the concentration `c` tends to zero."""
        reach = rl.finfo(x.dtype).eps ** (1 / 3)
        return x * _by_series_near_zero(
            self.concentration * x, reach, series, lambda y: closed(y) / y
        )

    def _hazard(self, value: Tensor) -> Tensor:
        standard = (value - self.loc) / self.scale
        return self._bent(standard, lambda y: 1 - y / 2 + y * y / 3, rl.log1p)

    def _at_hazard(self, hazard: Tensor) -> Tensor:
        is_end = hazard.isinf()
        bent = self._bent(hazard.where(~is_end, 0), lambda y: 1 + y / 2 + y * y / 6, rl.expm1)
        return (self.loc + self.scale * bent).where(~is_end, self._end().detach())

    @property
    def mean(self) -> Tensor:
        c = self.concentration
        return (self.loc + self.scale / (1 - c)).where(c < 1, math.nan)

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        c = self.concentration
        return ((self.scale / (1 - c)).square() / (1 - 2 * c)).where(c < 0.5, math.nan)

    def log_prob(self, value: Tensor) -> Tensor:
        return (1 + self.concentration) * self.log_survival_function(value) - self.scale.log()

    def log_survival_function(self, value: Tensor) -> Tensor:
        return -self._hazard(self._checked(value))

    def log_cdf(self, value: Tensor) -> Tensor:
        return self.cdf(value).log()

    def entropy(self) -> Tensor:
        return self.scale.log() + self.concentration + 1


class Kumaraswamy(_ByInversion):
    """A share, much like `Beta`, with quantiles in closed form."""

    arg_constraints = {"concentration1": positive, "concentration0": positive}
    support = unit_interval
    concentration1: Tensor
    concentration0: Tensor

    def __init__(
        self,
        concentration1: Parameter,
        concentration0: Parameter,
        validate_args: bool | None = None,
    ) -> None:
        self._set_scalars(
            validate_args, concentration1=concentration1, concentration0=concentration0
        )

    def _hazard(self, value: Tensor) -> Tensor:
        return -self.concentration0 * (-(value**self.concentration1)).log1p()

    def _at_hazard(self, hazard: Tensor) -> Tensor:
        return (-(-hazard / self.concentration0).expm1()) ** (1 / self.concentration1)

    def _moment(self, order: int) -> Tensor:
        return (
            self.concentration0
            * _log_beta(1 + order / self.concentration1, self.concentration0).exp()
        )

    @property
    def mean(self) -> Tensor:
        return self._moment(1)

    @property
    def mode(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return (((a - 1) / (a * b - 1)) ** (1 / a)).where((a >= 1) & (b >= 1), math.nan)

    @property
    def variance(self) -> Tensor:
        return self._moment(2) - self.mean.square()

    def log_prob(self, value: Tensor) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return (
            (a * b).log()
            + (a - 1).xlogy(self._checked(value))
            + special.xlog1py(b - 1, -(value**a))
        )

    def entropy(self) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return 1 - 1 / b + (1 - 1 / a) * ((b + 1).digamma() + euler_constant) - (a * b).log()
