"""Distributions of one shape, moved and stretched."""

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor, special
from rushlight._ops.private import sample_laplace, sample_student_t
from rushlight.distributions import constraints
from rushlight.distributions.constraints import nonnegative, positive, real
from rushlight.distributions.distribution import Distribution, Parameter, _Parametric
from rushlight.distributions.utils import (
    _log_beta,
    _open_unit,
    euler_constant,
)

_LOG_ROOT_TAU = math.log(math.tau) / 2


class _LocationScale(_Parametric):
    arg_constraints = {"loc": real, "scale": positive}
    support, has_rsample = real, True
    loc: Tensor
    scale: Tensor

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        self._set_scalars(validate_args, loc=loc, scale=scale)

    def _standard(self, value: Tensor) -> Tensor:
        return (self._checked(value) - self.loc) / self.scale

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(_open_unit(self.loc, self._extended_shape(sample_shape)))


class Normal(_LocationScale):
    """The Gaussian of mean `loc` and standard deviation `scale`."""

    @property
    def stddev(self) -> Tensor:
        return self.scale

    @property
    def variance(self) -> Tensor:
        return self.scale.square()

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return (
            self.loc + self.loc.new_empty(self._extended_shape(sample_shape)).normal_() * self.scale
        )

    def log_prob(self, value: Tensor) -> Tensor:
        return self._standard(value).square() * -0.5 - self.scale.log() - _LOG_ROOT_TAU

    def cdf(self, value: Tensor) -> Tensor:
        return special.ndtr(self._standard(value))

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * special.ndtri(value)

    def entropy(self) -> Tensor:
        return self.scale.log() + (0.5 + _LOG_ROOT_TAU)


class Cauchy(_LocationScale):
    """The ratio of two normal variates, about the median `loc`."""

    @property
    def mean(self) -> Tensor:
        return rl.full_like(self.loc, math.nan)

    @property
    def variance(self) -> Tensor:
        return rl.full_like(self.loc, math.inf)

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._standard(value).square().log1p() - (math.pi * self.scale).log()

    def cdf(self, value: Tensor) -> Tensor:
        return self._standard(value).atan() / math.pi + 0.5

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc + self.scale * (math.pi * (value - 0.5)).tan()

    def entropy(self) -> Tensor:
        return (4 * math.pi * self.scale).log()


class Laplace(_LocationScale):
    """Exponential tails on both sides of `loc`."""

    @property
    def variance(self) -> Tensor:
        return 2 * self.scale.square()

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        dtype = rl.result_type(self.loc, self.scale)
        centres = self.loc.to(dtype).expand(self._extended_shape(sample_shape))
        return sample_laplace(centres, self.scale.to(dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        return -self._standard(value).abs() - (2 * self.scale).log()

    def cdf(self, value: Tensor) -> Tensor:
        x = self._standard(value)
        return 0.5 - 0.5 * x.sign() * (-x.abs()).expm1()

    def icdf(self, value: Tensor) -> Tensor:
        x = value - 0.5
        return self.loc - self.scale * x.sign() * (-2 * x.abs()).log1p()

    def entropy(self) -> Tensor:
        return 1 + (2 * self.scale).log()


class Gumbel(_LocationScale):
    """The limit of the largest of many light-tailed variates."""

    @property
    def mean(self) -> Tensor:
        return self.loc + self.scale * euler_constant

    @property
    def variance(self) -> Tensor:
        return (math.pi * self.scale).square() / 6

    def log_prob(self, value: Tensor) -> Tensor:
        x = -self._standard(value)
        return x - x.exp() - self.scale.log()

    def cdf(self, value: Tensor) -> Tensor:
        return (-(-self._standard(value)).exp()).exp()

    def icdf(self, value: Tensor) -> Tensor:
        return self.loc - self.scale * (-value.log()).log()

    def entropy(self) -> Tensor:
        return self.scale.log() + (1 + euler_constant)


class StudentT(_LocationScale):
    """A normal variate whose scale is estimated with `df` degrees of freedom."""

    arg_constraints = {"df": positive, "loc": real, "scale": positive}
    df: Tensor
    loc: Tensor
    scale: Tensor

    def __init__(
        self,
        df: Parameter,
        loc: Parameter = 0.0,
        scale: Parameter = 1.0,
        validate_args: bool | None = None,
    ) -> None:
        self._set_scalars(validate_args, df=df, loc=loc, scale=scale)

    def _log_normaliser(self) -> Tensor:
        return (self.scale * self.df.sqrt()).log() + _log_beta(
            self.df / 2, rl.full_like(self.df, 0.5)
        )

    @property
    def mean(self) -> Tensor:
        return self.loc.where(self.df > 1, math.nan)

    @property
    def variance(self) -> Tensor:
        finite = self.scale.square() * self.df / (self.df - 2).where(self.df > 2, 1)
        return finite.where(self.df > 2, math.inf).where(self.df > 1, math.nan)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        df = self.df.expand(self._extended_shape(sample_shape))
        return self.loc + self.scale * sample_student_t(df)

    def log_prob(self, value: Tensor) -> Tensor:
        return (self._standard(value).square() / self.df).log1p() * (
            self.df + 1
        ) / -2 - self._log_normaliser()

    def entropy(self) -> Tensor:
        half = (self.df + 1) / 2
        return self._log_normaliser() + half * (half.digamma() - (self.df / 2).digamma())


class Uniform(_Parametric):
    """Even between `low` and `high`."""

    has_rsample = True
    low: Tensor
    high: Tensor

    def __init__(self, low: Parameter, high: Parameter, validate_args: bool | None = None) -> None:
        self._set_scalars(validate_args, low=low, high=high)

    @property
    def arg_constraints(self) -> Any:
        return {"low": constraints.less_than(self.high), "high": constraints.greater_than(self.low)}

    @constraints.dependent_property(is_discrete=False, event_dim=0)
    def support(self) -> Any:
        return constraints.interval(self.low, self.high)

    @property
    def mean(self) -> Tensor:
        return (self.low + self.high) / 2

    @property
    def mode(self) -> Tensor:
        return self.high * math.nan

    @property
    def variance(self) -> Tensor:
        return (self.high - self.low).square() / 12

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.icdf(self.low.new_empty(self._extended_shape(sample_shape)).uniform_())

    def log_prob(self, value: Tensor) -> Tensor:
        is_inside = (self._checked(value) >= self.low) & (value < self.high)
        return is_inside.to(self.low.dtype).log() - self.entropy()

    def cdf(self, value: Tensor) -> Tensor:
        return ((self._checked(value) - self.low) / (self.high - self.low)).clamp(0, 1)

    def icdf(self, value: Tensor) -> Tensor:
        return self.low + value * (self.high - self.low)

    def entropy(self) -> Tensor:
        return (self.high - self.low).log()


class _Folded(_Parametric):
    """The magnitude of a variate that is centred on zero."""

    arg_constraints = {"scale": positive}
    support, has_rsample = nonnegative, True
    _whole: type[_LocationScale]
    scale: Tensor

    def __init__(self, scale: Parameter, validate_args: bool | None = None) -> None:
        self._set_scalars(validate_args, scale=scale)

    @property
    def base_dist(self) -> Distribution:
        return self._whole(0, self.scale, validate_args=False)

    @property
    def mode(self) -> Tensor:
        return rl.zeros_like(self.scale)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape).abs()

    def log_prob(self, value: Tensor) -> Tensor:
        return (self.base_dist.log_prob(self._checked(value)) + math.log(2)).where(
            value >= 0, -math.inf
        )

    def cdf(self, value: Tensor) -> Tensor:
        return 2 * self.base_dist.cdf(self._checked(value)) - 1

    def icdf(self, value: Tensor) -> Tensor:
        return self.base_dist.icdf((value + 1) / 2)

    def entropy(self) -> Tensor:
        return self.base_dist.entropy() - math.log(2)


class HalfNormal(_Folded):
    """The magnitude of a centred normal variate."""

    _whole = Normal

    @property
    def mean(self) -> Tensor:
        return self.scale * math.sqrt(2 / math.pi)

    @property
    def variance(self) -> Tensor:
        return self.scale.square() * (1 - 2 / math.pi)


class HalfCauchy(_Folded):
    """The magnitude of a centred Cauchy variate."""

    _whole = Cauchy

    @property
    def mean(self) -> Tensor:
        return rl.full_like(self.scale, math.inf)

    @property
    def variance(self) -> Tensor:
        return self.mean
