"""Distributions of counts and of choices."""

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import functional as F
from rushlight._ops.private import sample_multinomial, standard_gamma
from rushlight.distributions import constraints
from rushlight.distributions.constraints import nonnegative, positive, real, unit_interval
from rushlight.distributions.distribution import Parameter, _Parametric
from rushlight.distributions.utils import (
    _open_unit,
    broadcast_all,
    lazy_property,
    logits_to_probs,
    probs_to_logits,
)


class _Chances(_Parametric):
    """Given by `probs` or by `logits`; the other is computed when it is read."""

    arg_constraints: Any = {"probs": unit_interval, "logits": real}
    _is_binary = True

    def _given(self, probs: Any, logits: Any) -> dict[str, Any]:
        if (probs is None) == (logits is None):
            raise ValueError("Either `probs` or `logits` must be specified, but not both.")
        self._has_logits = probs is None
        return {"logits": logits} if self._has_logits else {"probs": probs}

    @lazy_property
    def probs(self) -> Tensor:
        return logits_to_probs(self.logits, self._is_binary)

    @lazy_property
    def logits(self) -> Tensor:
        return probs_to_logits(self.probs, self._is_binary)

    @property
    def _param(self) -> Any:
        return self.logits if self._has_logits else self.probs

    @property
    def param_shape(self) -> Any:
        return self._param.shape


class _Trial(_Chances):
    def __init__(
        self,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._set_scalars(validate_args, **self._given(probs, logits))


class Bernoulli(_Trial):
    """1 with the chance `probs`, and else 0."""

    support, has_enumerate_support = constraints.boolean, True

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return (self.probs > 0.5).to(self.probs).where(self.probs != 0.5, math.nan)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return (
            self.probs.new_empty(self._extended_shape(sample_shape)).uniform_() < self.probs
        ).to(self.probs)

    def log_prob(self, value: Tensor) -> Tensor:
        logits, value = broadcast_all(self.logits, self._checked(value))
        return -F.binary_cross_entropy_with_logits(logits, value, reduction="none")

    def entropy(self) -> Tensor:
        return F.binary_cross_entropy_with_logits(self.logits, self.probs, reduction="none")

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(self._param.new_tensor([0, 1]), expand)


class Geometric(_Trial):
    """The failures before the first success."""

    support = constraints.nonnegative_integer

    def __init__(
        self,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        if self._validate_args and probs is not None:
            self._require("parameter probs", self.probs, positive)

    @property
    def mean(self) -> Tensor:
        return 1 / self.probs - 1

    @property
    def mode(self) -> Tensor:
        return rl.zeros_like(self.probs)

    @property
    def variance(self) -> Tensor:
        return self.mean / self.probs

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return (
            _open_unit(self.probs, self._extended_shape(sample_shape)).log() / (-self.probs).log1p()
        ).floor()

    def log_prob(self, value: Tensor) -> Tensor:
        missed = self.probs.where((self._checked(value) != 0) | (self.probs != 1), 0)
        return value * (-missed).log1p() + self.probs.log()

    def entropy(self) -> Tensor:
        return Bernoulli(logits=self.logits, validate_args=False).entropy() / self.probs


class Binomial(_Chances):
    """The successes in `total_count` trials."""

    arg_constraints = {"total_count": constraints.nonnegative_integer, **_Chances.arg_constraints}
    has_enumerate_support = True
    total_count: Tensor

    def __init__(
        self,
        total_count: Parameter = 1,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._set_scalars(validate_args, **self._given(probs, logits), total_count=total_count)
        self.total_count = self.total_count.to(self._param)

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> Any:
        return constraints.integer_interval(0, self.total_count)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def mode(self) -> Tensor:
        return ((self.total_count + 1) * self.probs).floor().minimum(self.total_count)

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return rl.binomial(self.total_count.expand(self._extended_shape(sample_shape)), self.probs)

    def log_prob(self, value: Tensor) -> Tensor:
        misses = self.total_count - self._checked(value)
        ways = (self.total_count + 1).lgamma() - (value + 1).lgamma() - (misses + 1).lgamma()
        return ways + value * F.logsigmoid(self.logits) + misses * F.logsigmoid(-self.logits)

    def entropy(self) -> Tensor:
        logs = self.log_prob(self.enumerate_support(False))
        return -(logs.exp() * logs).sum(0)

    def enumerate_support(self, expand: bool = True) -> Tensor:
        most = int(self.total_count.max())
        if self.total_count.min() != most:
            raise NotImplementedError("Binomial: a batch of different totals cannot be enumerated")
        return self._enumerated(rl.arange(most + 1).to(self._param), expand)


class NegativeBinomial(_Chances):
    """The successes before `total_count` failures."""

    arg_constraints = {
        "total_count": nonnegative,
        "probs": constraints.half_open_interval(0.0, 1.0),
        "logits": real,
    }
    support = constraints.nonnegative_integer
    total_count: Tensor

    def __init__(
        self,
        total_count: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        self._set_scalars(validate_args, **self._given(probs, logits), total_count=total_count)
        self.total_count = self.total_count.to(self._param)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.logits.exp()

    @property
    def mode(self) -> Tensor:
        return ((self.total_count - 1) * self.logits.exp()).floor().clamp_min(0)

    @property
    def variance(self) -> Tensor:
        return self.mean / (-self.logits).sigmoid()

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return rl.poisson(
            standard_gamma(self.total_count.expand(self._extended_shape(sample_shape)))
            * self.logits.exp()
        )

    def log_prob(self, value: Tensor) -> Tensor:
        total = self.total_count + self._checked(value)
        ways = (total.lgamma() - (value + 1).lgamma() - self.total_count.lgamma()).where(
            total != 0, 0
        )
        return (
            ways + value * F.logsigmoid(self.logits) + self.total_count * F.logsigmoid(-self.logits)
        )


class Poisson(_Parametric):
    """The number of events that come at `rate`."""

    arg_constraints, support = {"rate": nonnegative}, constraints.nonnegative_integer
    rate: Tensor

    def __init__(self, rate: Parameter, validate_args: bool | None = None) -> None:
        self._set_scalars(validate_args, rate=rate)

    @property
    def mean(self) -> Tensor:
        return self.rate

    @property
    def mode(self) -> Tensor:
        return self.rate.floor()

    @property
    def variance(self) -> Tensor:
        return self.rate

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return rl.poisson(self.rate.expand(self._extended_shape(sample_shape)))

    def log_prob(self, value: Tensor) -> Tensor:
        return self._checked(value).xlogy(self.rate) - self.rate - (value + 1).lgamma()


class _Choices(_Chances):
    """Chances along the last dimension, which need not add up to 1."""

    arg_constraints = {"probs": constraints.simplex, "logits": constraints.real_vector}
    _is_binary, _has_vectors = False, True

    def __init__(
        self,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        ((name, given),) = self._given(probs, logits).items()
        if given.dim() < 1:
            raise ValueError(f"`{name}` parameter must be at least one-dimensional.")
        vars(self)[name] = given.log_softmax(-1) if probs is None else given / given.sum(-1, True)
        self._num_events = given.shape[-1]
        super().__init__(
            given.shape[:-1], given.shape[-1:] if self._has_vectors else (), validate_args
        )

    def _draw(self, sample_shape: Any) -> Tensor:
        count = math.prod(sample_shape)
        drawn = rl.multinomial(self.probs.reshape(-1, self._num_events), max(count, 1), True)
        return drawn[:, :count].T.reshape((*sample_shape, *self.batch_shape))

    def _log_chance(self, choice: Tensor) -> Tensor:
        shape = rl.broadcast_shapes(choice.shape, self.batch_shape)
        return self.logits.expand(*shape, -1).gather(-1, choice.long().expand(shape)[..., None])[
            ..., 0
        ]

    def _entropy(self) -> Any:
        return -(self.logits.clamp_min(rl.finfo(self.logits.dtype).min) * self.probs).sum(-1)


class Categorical(_Choices):
    """An index into the last dimension of `probs` or `logits`."""

    has_enumerate_support, _has_vectors = True, False

    @constraints.dependent_property(is_discrete=True, event_dim=0)
    def support(self) -> Any:
        return constraints.integer_interval(0, self._num_events - 1)

    @property
    def mean(self) -> Tensor:
        return self.probs.new_full(self.batch_shape, math.nan)

    @property
    def mode(self) -> Tensor:
        return self.probs.argmax(-1)

    @property
    def variance(self) -> Tensor:
        return self.mean

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self._draw(sample_shape)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_chance(self._checked(value))

    def entropy(self) -> Tensor:
        return self._entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(rl.arange(self._num_events, device=self._param.device), expand)


class OneHotCategorical(_Choices):
    """A class, as a vector with a single 1."""

    support, has_enumerate_support = constraints.one_hot, True

    @property
    def mean(self) -> Tensor:
        return self.probs

    @property
    def mode(self) -> Tensor:
        return F.one_hot(self.probs.argmax(-1), self._num_events).to(self.probs)

    @property
    def variance(self) -> Tensor:
        return self.probs * (1 - self.probs)

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        return F.one_hot(self._draw(sample_shape), self._num_events).to(self.probs)

    def log_prob(self, value: Tensor) -> Tensor:
        return self._log_chance(self._checked(value).argmax(-1))

    def entropy(self) -> Tensor:
        return self._entropy()

    def enumerate_support(self, expand: bool = True) -> Tensor:
        return self._enumerated(rl.eye(self._num_events).to(self._param), expand)


class OneHotCategoricalStraightThrough(OneHotCategorical):
    """Its samples have the gradient of `probs`."""

    has_rsample = True

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return self.sample(sample_shape) + (self.probs - self.probs.detach())


class Multinomial(_Choices):
    """How often each class comes up in `total_count` draws."""

    def __init__(
        self,
        total_count: int = 1,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if not isinstance(total_count, int):
            raise NotImplementedError("Multinomial: total_count must be one int")
        self.total_count = total_count
        super().__init__(probs, logits, validate_args)

    @constraints.dependent_property(is_discrete=True, event_dim=1)
    def support(self) -> Any:
        return constraints.multinomial(self.total_count)

    @property
    def mean(self) -> Tensor:
        return self.total_count * self.probs

    @property
    def variance(self) -> Tensor:
        return self.mean * (1 - self.probs)

    @rl.no_grad()
    def sample(self, sample_shape: Any = ()) -> Tensor:
        weights = self.probs.expand(self._extended_shape(sample_shape))
        return sample_multinomial(weights, self.total_count).to(self.probs)

    def log_prob(self, value: Tensor) -> Tensor:
        ways = (self._checked(value).sum(-1) + 1).lgamma() - (value + 1).lgamma().sum(-1)
        return ways + (self.logits.where((value != 0) | (self.logits != -math.inf), 0) * value).sum(
            -1
        )

    def entropy(self) -> Tensor:
        each = Binomial(self.total_count, self.probs, validate_args=False)
        counts = each.enumerate_support(False)
        repeats = (each.log_prob(counts).exp() * (counts + 1).lgamma()).sum((0, -1))
        return self.total_count * self._entropy() - math.lgamma(self.total_count + 1) + repeats
