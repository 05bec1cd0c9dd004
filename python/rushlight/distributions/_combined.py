"""Distributions that are made of other distributions."""

from typing import Any, Self

import rushlight as rl
from rushlight import Size, Tensor
from rushlight.distributions import constraints
from rushlight.distributions._discrete import Categorical
from rushlight.distributions._location_scale import Normal
from rushlight.distributions.distribution import Distribution, Parameter
from rushlight.distributions.transforms import (
    ComposeTransform,
    ExpTransform,
    StickBreakingTransform,
    Transform,
    _with_event_dim,
)
from rushlight.distributions.utils import _sum_rightmost


class Independent(Distribution):
    """Counts the last `reinterpreted_batch_ndims` batch dimensions as those of an event."""

    def __init__(
        self,
        base_distribution: Distribution,
        reinterpreted_batch_ndims: int,
        validate_args: bool | None = None,
    ) -> None:
        if (kept := len(base_distribution.batch_shape) - reinterpreted_batch_ndims) < 0:
            raise ValueError(
                f"{base_distribution} has fewer than {reinterpreted_batch_ndims} batch dimensions"
            )
        self.base_dist, self.reinterpreted_batch_ndims = (
            base_distribution,
            reinterpreted_batch_ndims,
        )
        self.has_rsample, shape = base_distribution.has_rsample, base_distribution._extended_shape()
        super().__init__(shape[:kept], shape[kept:], validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Self:
        new: Self = self._get_checked_instance(type(self), _instance)
        base = self.base_dist.expand(
            (*batch_shape, *self.event_shape[: self.reinterpreted_batch_ndims])
        )
        vars(new).update(vars(self), base_dist=base, _batch_shape=Size(batch_shape))
        return new

    @constraints.dependent_property
    def support(self) -> Any:
        return constraints.independent(self.base_dist.support, self.reinterpreted_batch_ndims)

    @property
    def mean(self) -> Tensor:
        return self.base_dist.mean

    @property
    def mode(self) -> Tensor:
        return self.base_dist.mode

    @property
    def variance(self) -> Tensor:
        return self.base_dist.variance

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self.base_dist.sample(sample_shape)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.base_dist.rsample(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return _sum_rightmost(self.base_dist.log_prob(value), self.reinterpreted_batch_ndims)

    def entropy(self) -> Tensor:
        return _sum_rightmost(self.base_dist.entropy(), self.reinterpreted_batch_ndims)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.base_dist}, {self.reinterpreted_batch_ndims})"


class MixtureSameFamily(Distribution):
    """Chooses among the components in the last batch dimension of `component_distribution`."""

    def __init__(
        self,
        mixture_distribution: Categorical,
        component_distribution: Distribution,
        validate_args: bool | None = None,
    ) -> None:
        weights, parts = mixture_distribution, component_distribution
        if (
            not isinstance(weights, Categorical)
            or parts.batch_shape[-1:] != weights.param_shape[-1:]
        ):
            raise ValueError(f"{weights} is no choice among components of {parts.batch_shape}")
        self.mixture_distribution, self.component_distribution = weights, parts
        self._dim = -1 - len(parts.event_shape)
        super().__init__(parts.batch_shape[:-1], parts.event_shape, validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Self:
        new: Self = self._get_checked_instance(type(self), _instance)
        vars(new).update(vars(self), _batch_shape=Size(batch_shape))
        new.mixture_distribution = self.mixture_distribution.expand(batch_shape)
        new.component_distribution = self.component_distribution.expand(
            new.mixture_distribution.param_shape
        )
        return new

    @constraints.dependent_property
    def support(self) -> Any:
        return constraints.MixtureSameFamilyConstraint(self.component_distribution.support)

    def _over_events(self, x: Tensor) -> Tensor:
        return x[(..., *[None] * len(self.event_shape))]

    def _average(self, values: Tensor) -> Tensor:
        return (self._over_events(self.mixture_distribution.probs) * values).sum(self._dim)

    @property
    def mean(self) -> Tensor:
        return self._average(self.component_distribution.mean)

    @property
    def variance(self) -> Tensor:
        parts = self.component_distribution
        return self._average(
            parts.variance + (parts.mean - self.mean.unsqueeze(self._dim)).square()
        )

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        chosen = self.mixture_distribution.expand(self.batch_shape).sample(sample_shape)
        candidates = self.component_distribution.sample(sample_shape)
        return candidates.take_along_dim(self._over_events(chosen[..., None]), self._dim).squeeze(
            self._dim
        )

    def log_prob(self, value: Tensor) -> Tensor:
        each = self.component_distribution.log_prob(self._checked(value).unsqueeze(self._dim))
        return (each + self.mixture_distribution.logits.log_softmax(-1)).logsumexp(-1)

    def cdf(self, value: Tensor) -> Tensor:
        return self._average(self.component_distribution.cdf(value.unsqueeze(self._dim)))


class TransformedDistribution(Distribution):
    """What `transforms`, in turn, make of another distribution's samples."""

    def __init__(
        self,
        base_distribution: Distribution,
        transforms: Transform | list[Transform],
        validate_args: bool | None = None,
    ) -> None:
        self.transforms = [transforms] if isinstance(transforms, Transform) else list(transforms)
        if not all(isinstance(part, Transform) for part in self.transforms):
            raise ValueError("transforms must be a Transform or a list of them")
        whole, base = ComposeTransform(self.transforms), base_distribution
        if len(base._extended_shape()) < whole.domain.event_dim:
            raise ValueError(f"the transforms need {whole.domain.event_dim} dimensions of {base}")
        shape = whole.forward_shape(base._extended_shape())
        if (needed := whole.inverse_shape(shape)) != base._extended_shape():
            base = base.expand(needed[: len(needed) - len(base.event_shape)])
        if (extra := whole.domain.event_dim - len(base.event_shape)) > 0:
            base = Independent(base, extra)
        self.base_dist, self.has_rsample = base, base.has_rsample
        batch = len(base.batch_shape)
        super().__init__(shape[:batch], shape[batch:], validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Self:
        new: Self = self._get_checked_instance(type(self), _instance)
        base = self.base_dist.expand(batch_shape)
        vars(new).update(vars(self), base_dist=base, _batch_shape=Size(batch_shape))
        return new

    @constraints.dependent_property(is_discrete=False)
    def support(self) -> Any:
        last = self.transforms[-1].codomain if self.transforms else self.base_dist.support
        return _with_event_dim(last, len(self.event_shape))

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return ComposeTransform(self.transforms)(self.base_dist.sample(sample_shape))

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return ComposeTransform(self.transforms)(self.base_dist.rsample(sample_shape))

    def log_prob(self, value: Tensor) -> Tensor:
        y, event_dim, stretch = self._checked(value), len(self.event_shape), []
        for part in reversed(self.transforms):
            x, summed = part.inv(y), event_dim - part.codomain.event_dim
            stretch.append(_sum_rightmost(part.log_abs_det_jacobian(x, y), summed))
            y, event_dim = x, summed + part.domain.event_dim
        return self.base_dist.log_prob(y) - sum(stretch)

    def _oriented(self, share: Tensor) -> Tensor:
        sign = ComposeTransform(self.transforms).sign
        return share if isinstance(sign, int | float) and sign == 1 else sign * (share - 0.5) + 0.5

    def cdf(self, value: Tensor) -> Tensor:
        return self._oriented(self.base_dist.cdf(ComposeTransform(self.transforms).inv(value)))

    def icdf(self, value: Tensor) -> Tensor:
        return ComposeTransform(self.transforms)(self.base_dist.icdf(self._oriented(value)))


class _TransformedNormal(TransformedDistribution):
    arg_constraints = Normal.arg_constraints
    base_dist: Any


class LogNormal(_TransformedNormal):
    """The exponential of a normal variate."""

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        super().__init__(Normal(loc, scale, validate_args), ExpTransform(), validate_args)

    @property
    def loc(self) -> Tensor:
        return self.base_dist.loc

    @property
    def scale(self) -> Tensor:
        return self.base_dist.scale

    @property
    def mean(self) -> Tensor:
        return (self.loc + self.scale.square() / 2).exp()

    @property
    def mode(self) -> Tensor:
        return (self.loc - self.scale.square()).exp()

    @property
    def variance(self) -> Tensor:
        return self.scale.square().expm1() * self.mean.square()

    def entropy(self) -> Tensor:
        return self.loc + self.base_dist.entropy()


class LogisticNormal(_TransformedNormal):
    """Shares that are broken off a stick by normal variates."""

    def __init__(self, loc: Parameter, scale: Parameter, validate_args: bool | None = None) -> None:
        base = Normal(loc, scale, validate_args)
        super().__init__(
            base.expand(base.batch_shape or (1,)), StickBreakingTransform(), validate_args
        )

    @property
    def loc(self) -> Tensor:
        return self.base_dist.base_dist.loc

    @property
    def scale(self) -> Tensor:
        return self.base_dist.base_dist.scale
