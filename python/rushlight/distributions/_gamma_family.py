"""Distributions that are made of gamma variates."""

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor, special
from rushlight._ops import functional as F
from rushlight._ops.private import sample_dirichlet, sample_fisher_snedecor, standard_gamma
from rushlight.distributions import constraints
from rushlight.distributions.constraints import nonnegative, positive, unit_interval
from rushlight.distributions.distribution import Parameter, _Parametric
from rushlight.distributions.utils import (
    _log_beta,
)


class Gamma(_Parametric):
    """The wait for `concentration` events that come at `rate`."""

    arg_constraints = {"concentration": positive, "rate": positive}
    support, has_rsample = nonnegative, True
    concentration: Tensor
    rate: Tensor

    def __init__(
        self, concentration: Parameter, rate: Parameter, validate_args: bool | None = None
    ) -> None:
        self._set_scalars(validate_args, concentration=concentration, rate=rate)

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.rate

    @property
    def mode(self) -> Tensor:
        return ((self.concentration - 1) / self.rate).clamp_min(0)

    @property
    def variance(self) -> Tensor:
        return self.concentration / self.rate.square()

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        value = (
            standard_gamma(self.concentration.expand(self._extended_shape(sample_shape)))
            / self.rate
        )
        return value.clamp_min(rl.finfo(value.dtype).tiny)

    def log_prob(self, value: Tensor) -> Tensor:
        a, x = self.concentration, self._checked(rl.as_tensor(value).to(self.rate))
        return a.xlogy(self.rate) + (a - 1).xlogy(x) - self.rate * x - a.lgamma()

    def cdf(self, value: Tensor) -> Tensor:
        return self.concentration.igamma(self.rate * self._checked(value))

    def entropy(self) -> Tensor:
        a = self.concentration
        return a - self.rate.log() + a.lgamma() + (1 - a) * a.digamma()


class Chi2(Gamma):
    """The sum of the squares of `df` standard normal variates."""

    def __init__(self, df: Parameter, validate_args: bool | None = None) -> None:
        super().__init__(df / 2, 0.5, validate_args)

    @property
    def df(self) -> Tensor:
        return self.concentration * 2


class InverseGamma(_Parametric):
    """One over a gamma variate."""

    arg_constraints = Gamma.arg_constraints
    support, has_rsample = positive, True
    concentration: Tensor
    rate: Tensor

    def __init__(
        self, concentration: Parameter, rate: Parameter, validate_args: bool | None = None
    ) -> None:
        self._set_scalars(validate_args, concentration=concentration, rate=rate)

    @property
    def base_dist(self) -> Gamma:
        return Gamma(self.concentration, self.rate, validate_args=False)

    @property
    def mean(self) -> Tensor:
        return (self.rate / (self.concentration - 1)).where(self.concentration > 1, math.inf)

    @property
    def mode(self) -> Tensor:
        return self.rate / (self.concentration + 1)

    @property
    def variance(self) -> Tensor:
        return (self.mean.square() / (self.concentration - 2)).where(
            self.concentration > 2, math.inf
        )

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape).reciprocal()

    def log_prob(self, value: Tensor) -> Tensor:
        return self.base_dist.log_prob(1 / self._checked(value)) - 2 * value.log()

    def cdf(self, value: Tensor) -> Tensor:
        return self.concentration.igammac(self.rate / self._checked(value))

    def entropy(self) -> Tensor:
        a = self.concentration
        return a + self.rate.log() + a.lgamma() - (1 + a) * a.digamma()


class Dirichlet(_Parametric):
    """Shares that add up to 1."""

    arg_constraints = {"concentration": constraints.independent(positive, 1)}
    support, has_rsample = constraints.simplex, True

    def __init__(self, concentration: Tensor, validate_args: bool | None = None) -> None:
        if concentration.dim() < 1:
            raise ValueError("Dirichlet: concentration needs at least one dimension")
        self.concentration = concentration
        super().__init__(concentration.shape[:-1], concentration.shape[-1:], validate_args)

    def _log_normaliser(self) -> Tensor:
        return self.concentration.lgamma().sum(-1) - self.concentration.sum(-1).lgamma()

    def _mean_log(self) -> Tensor:
        return self.concentration.digamma() - self.concentration.sum(-1, True).digamma()

    @property
    def mean(self) -> Tensor:
        return self.concentration / self.concentration.sum(-1, True)

    @property
    def mode(self) -> Tensor:
        excess = (self.concentration - 1).clamp_min(0)
        corner = F.one_hot(excess.argmax(-1), excess.shape[-1])
        return rl.where(
            (self.concentration < 1).all(-1, True), corner, excess / excess.sum(-1, True)
        )

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.mean) / (self.concentration.sum(-1, True) + 1)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return sample_dirichlet(self.concentration.expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        return (self.concentration - 1).xlogy(self._checked(value)).sum(-1) - self._log_normaliser()

    def entropy(self) -> Tensor:
        return self._log_normaliser() - ((self.concentration - 1) * self._mean_log()).sum(-1)


class Beta(_Parametric):
    """The distribution of a share, with `concentration1` for 1 and `concentration0` for 0."""

    arg_constraints = {"concentration1": positive, "concentration0": positive}
    support, has_rsample = unit_interval, True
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

    @property
    def _dirichlet(self) -> Dirichlet:
        return Dirichlet(rl.stack([self.concentration1, self.concentration0], -1), False)

    @property
    def mean(self) -> Tensor:
        return self._dirichlet.mean[..., 0]

    @property
    def mode(self) -> Tensor:
        return self._dirichlet.mode[..., 0]

    @property
    def variance(self) -> Tensor:
        return self._dirichlet.variance[..., 0]

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self._dirichlet.rsample(sample_shape)[..., 0]

    def log_prob(self, value: Tensor) -> Tensor:
        a, b = self.concentration1, self.concentration0
        return (
            (a - 1).xlogy(self._checked(value)) + special.xlog1py(b - 1, -value) - _log_beta(a, b)
        )

    def entropy(self) -> Tensor:
        return self._dirichlet.entropy()


class FisherSnedecor(_Parametric):
    """The ratio of two chi-squared variates, each over its degrees of freedom."""

    arg_constraints = {"df1": positive, "df2": positive}
    support, has_rsample = positive, True
    df1: Tensor
    df2: Tensor

    def __init__(self, df1: Parameter, df2: Parameter, validate_args: bool | None = None) -> None:
        self._set_scalars(validate_args, df1=df1, df2=df2)

    @property
    def mean(self) -> Tensor:
        return (self.df2 / (self.df2 - 2)).where(self.df2 > 2, math.nan)

    @property
    def mode(self) -> Tensor:
        return ((self.df1 - 2) / self.df1 * self.df2 / (self.df2 + 2)).where(self.df1 > 2, math.nan)

    @property
    def variance(self) -> Tensor:
        spread = 2 * (self.df1 + self.df2 - 2) / (self.df1 * (self.df2 - 4))
        return (self.mean.square() * spread).where(self.df2 > 4, math.nan)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        above = self.df1.expand(self._extended_shape(sample_shape))
        return sample_fisher_snedecor(above, self.df2.to(above.dtype))

    def log_prob(self, value: Tensor) -> Tensor:
        a, b, x = self.df1 / 2, self.df2 / 2, self._checked(value) * self.df1 / self.df2
        return a * x.log() - (a + b) * x.log1p() - value.log() - _log_beta(a, b)
