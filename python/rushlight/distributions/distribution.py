"""The base classes of the distributions."""

from typing import Any, Self

import rushlight as rl
from rushlight import Size, Tensor
from rushlight.distributions import constraints
from rushlight.distributions.utils import broadcast_all, lazy_property

__all__ = ["Distribution", "ExponentialFamily"]

Parameter = Tensor | float


class Distribution:
    """A batch of distributions, of `batch_shape`, over events of `event_shape`.

    Checking parameters and values reads them, which `validate_args=False` spares.
    """

    has_rsample = False
    has_enumerate_support = False
    arg_constraints: Any = {}
    support: Any = None
    _validate_args = __debug__

    @staticmethod
    def set_default_validate_args(value: bool) -> None:
        if value not in (True, False):
            raise ValueError(f"validate_args must be True or False, not {value!r}")
        Distribution._validate_args = value

    def __init__(
        self, batch_shape: Any = (), event_shape: Any = (), validate_args: bool | None = None
    ) -> None:
        self._batch_shape, self._event_shape = Size(batch_shape), Size(event_shape)
        if validate_args is not None:
            self._validate_args = validate_args
        for name, constraint in self.arg_constraints.items() if self._validate_args else ():
            is_unmade = name not in vars(self) and isinstance(
                getattr(type(self), name, None), lazy_property
            )
            if not (is_unmade or constraints.is_dependent(constraint)):
                self._require(f"parameter {name}", getattr(self, name), constraint)

    def _require(self, what: str, value: Tensor, constraint: constraints.Constraint) -> None:
        if not constraint.check(value).all():
            raise ValueError(
                f"Expected {what} of {type(self).__name__} to satisfy the constraint "
                f"{constraint}, but found invalid values:\n{value}"
            )

    def _validate_sample(self, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise ValueError(f"the value must be a Tensor, not {type(value).__name__}")
        expected, rank = self._extended_shape(), len(self.event_shape)
        pairs = zip(reversed(value.shape), reversed(expected), strict=False)
        is_event = value.shape[max(0, value.dim() - rank) :] == self.event_shape
        if not is_event or any(a != b and 1 not in (a, b) for a, b in pairs):
            raise ValueError(
                f"a value of shape {tuple(value.shape)} does not fit {tuple(expected)}"
            )
        if self.support is not None:
            self._require("the value given to a method", value, self.support)

    def _checked(self, value: Tensor) -> Tensor:
        if self._validate_args:
            self._validate_sample(value)
        return value

    def _extended_shape(self, sample_shape: Any = ()) -> Size:
        return Size((*sample_shape, *self._batch_shape, *self._event_shape))

    def _get_checked_instance(self, cls: type, _instance: Any = None) -> Any:
        return object.__new__(type(self)) if _instance is None else _instance

    def _lacks(self, name: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} does not define {name}")

    @property
    def batch_shape(self) -> Size:
        return self._batch_shape

    @property
    def event_shape(self) -> Size:
        return self._event_shape

    @property
    def mean(self) -> Tensor:
        raise self._lacks("mean")

    @property
    def mode(self) -> Tensor:
        raise self._lacks("mode")

    @property
    def variance(self) -> Tensor:
        raise self._lacks("variance")

    @property
    def stddev(self) -> Tensor:
        return self.variance.sqrt()

    def expand(self, batch_shape: Any, _instance: Any = None) -> Self:
        """The same distribution, with its parameters broadcast to a larger batch."""
        raise self._lacks("expand")

    def sample(self, sample_shape: Any = ()) -> Tensor:
        with rl.no_grad():
            return self.rsample(sample_shape)

    def sample_n(self, n: int) -> Tensor:
        return self.sample((n,))

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        """A sample through which gradients reach the parameters."""
        raise self._lacks("rsample")

    def log_prob(self, value: Tensor) -> Tensor:
        raise self._lacks("log_prob")

    def cdf(self, value: Tensor) -> Tensor:
        raise self._lacks("cdf")

    def icdf(self, value: Tensor) -> Tensor:
        raise self._lacks("icdf")

    def enumerate_support(self, expand: bool = True) -> Tensor:
        """Every possible event, along a new first dimension."""
        raise self._lacks("enumerate_support")

    def entropy(self) -> Tensor:
        raise self._lacks("entropy")

    def perplexity(self) -> Tensor:
        return self.entropy().exp()

    def __repr__(self) -> str:
        given = {name: vars(self)[name] for name in self.arg_constraints if name in vars(self)}
        shown = (f"{name}: {x if x.numel() == 1 else x.shape}" for name, x in given.items())
        return f"{type(self).__name__}({', '.join(shown)})"


class ExponentialFamily(Distribution):
    """For users' own families: gives the entropy from the log-normaliser."""

    _natural_params: Any
    _log_normalizer: Any
    _mean_carrier_measure: Any

    def entropy(self) -> Tensor:
        with rl.enable_grad():
            naturals = [x.detach().requires_grad_() for x in self._natural_params]
            normaliser = self._log_normalizer(*naturals)
            means = rl.autograd.grad(normaliser.sum(), naturals, create_graph=True)
        terms = (
            (x * mean).reshape(*self.batch_shape, -1).sum(-1)
            for x, mean in zip(naturals, means, strict=True)
        )
        entropy: Tensor = normaliser - sum(terms) - self._mean_carrier_measure
        return entropy


class _Parametric(Distribution):
    """A distribution whose tensors all start with the batch's dimensions."""

    def _set_scalars(self, validate_args: bool | None, **parameters: Parameter) -> None:
        tensors = broadcast_all(*parameters.values())
        vars(self).update(zip(parameters, tensors, strict=True))
        Distribution.__init__(self, tensors[0].shape, (), validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Self:
        new: Self = self._get_checked_instance(type(self), _instance)
        for name, value in vars(self).items():
            if name in self.arg_constraints and isinstance(value, Tensor):
                value = value.expand((*batch_shape, *value.shape[len(self.batch_shape) :]))
            elif isinstance(getattr(type(self), name, None), lazy_property):
                continue
            vars(new)[name] = value
        new._batch_shape = Size(batch_shape)
        return new

    def _enumerated(self, events: Tensor, expand: bool) -> Tensor:
        events = events.view(-1, *[1] * len(self.batch_shape), *self.event_shape)
        return events.expand(self._extended_shape([-1])) if expand else events
