"""Smooth stand-ins for discrete distributions, which come closer as `temperature` falls."""

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import functional as F
from rushlight.distributions import constraints
from rushlight.distributions._combined import TransformedDistribution
from rushlight.distributions._discrete import _Choices, _Trial
from rushlight.distributions.constraints import real
from rushlight.distributions.distribution import Parameter
from rushlight.distributions.transforms import (
    ExpTransform,
    SigmoidTransform,
)
from rushlight.distributions.utils import (
    _open_unit,
)


class LogitRelaxedBernoulli(_Trial):
    support, has_rsample = real, True

    def __init__(
        self,
        temperature: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        self.temperature = rl.as_tensor(temperature).to(self._param)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        return (
            _open_unit(self.logits, self._extended_shape(sample_shape)).logit() + self.logits
        ) / self.temperature

    def log_prob(self, value: Tensor) -> Tensor:
        x = self.logits - self._checked(value) * self.temperature
        return self.temperature.log() + F.logsigmoid(x) + F.logsigmoid(-x)


class ExpRelaxedCategorical(_Choices):
    support, has_rsample = constraints.real_vector, True

    def __init__(
        self,
        temperature: Parameter,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        super().__init__(probs, logits, validate_args)
        self.temperature = rl.as_tensor(temperature).to(self._param)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        noise = -self.logits.new_empty(self._extended_shape(sample_shape)).exponential_().log()
        return ((self.logits + noise) / self.temperature).log_softmax(-1)

    def log_prob(self, value: Tensor) -> Tensor:
        scale = math.lgamma(self._num_events) + (self._num_events - 1) * self.temperature.log()
        return (self.logits - self._checked(value) * self.temperature).log_softmax(-1).sum(
            -1
        ) + scale


class _Relaxed(TransformedDistribution):
    base_dist: Any

    @property
    def temperature(self) -> Tensor:
        return self.base_dist.temperature

    @property
    def probs(self) -> Tensor:
        return self.base_dist.probs

    @property
    def logits(self) -> Tensor:
        return self.base_dist.logits


class RelaxedBernoulli(_Relaxed):
    """A differentiable stand-in for `Bernoulli`, which it nears as the temperature falls."""

    def __init__(
        self,
        temperature: Parameter,
        probs: Parameter | None = None,
        logits: Parameter | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base = LogitRelaxedBernoulli(temperature, probs, logits, validate_args)
        super().__init__(base, SigmoidTransform(), validate_args)


class RelaxedOneHotCategorical(_Relaxed):
    """A differentiable stand-in for `OneHotCategorical`."""

    support = constraints.simplex

    def __init__(
        self,
        temperature: Parameter,
        probs: Tensor | None = None,
        logits: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        base = ExpRelaxedCategorical(temperature, probs, logits, validate_args)
        super().__init__(base, ExpTransform(), validate_args)
