"""Divergences between scalar families, as the cross-entropy less the entropy.

The cross-entropy to each family needs only a few expectations under the other.
"""

import math
from collections.abc import Callable, Iterator
from typing import Any

import rushlight as rl
from rushlight.distributions._by_inversion import Exponential, Pareto
from rushlight.distributions._continuous_bernoulli import ContinuousBernoulli
from rushlight.distributions._gamma_family import Beta, Gamma
from rushlight.distributions._location_scale import Gumbel, Laplace, Normal, Uniform
from rushlight.distributions.utils import _log_beta


def _uniform_mean_log(low: Any, high: Any) -> Any:
    return (high.xlogy(high) - low.xlogy(low)) / (high - low) - 1


def _mean_log(p: Any, of_complement: bool = False) -> Any:
    """The mean of `log(x)`, or of `log(1 - x)`."""
    match p:
        case Uniform():
            ends = (1 - p.high, 1 - p.low) if of_complement else (p.low, p.high)
            return _uniform_mean_log(*ends)
        case Beta():
            return p._dirichlet._mean_log()[..., int(of_complement)]
        case Pareto():
            return p.scale.log() + 1 / p.alpha
    return getattr(p, "concentration", rl.ones_like(p.rate)).digamma() - p.rate.log()


def _log_mean_decay(p: Any, scale: Any) -> Any:
    """The logarithm of the mean of `exp(-x / scale)`."""
    match p:
        case Normal():
            return p.variance / (2 * scale.square()) - p.loc / scale
        case Uniform():
            width = (p.high - p.low) / scale
            return (-(-width).expm1() / width).log() - p.low / scale
    return -getattr(p, "concentration", 1) * (1 / (p.rate * scale)).log1p()


def _cross_entropy(p: Any, q: Any) -> Any:
    match q:
        case Normal():
            return (p.variance + (p.mean - q.loc).square()) / (2 * q.variance) + q.entropy() - 0.5
        case Exponential():
            return q.rate * p.mean - q.rate.log()
        case Gamma():
            a = q.concentration
            return a.lgamma() - a * q.rate.log() - (a - 1) * _mean_log(p) + q.rate * p.mean
        case Gumbel():
            decay = (_log_mean_decay(p, q.scale) + q.loc / q.scale).exp()
            return q.scale.log() + (p.mean - q.loc) / q.scale + decay
        case Beta():
            a, b = q.concentration1, q.concentration0
            return _log_beta(a, b) - (a - 1) * _mean_log(p) - (b - 1) * _mean_log(p, True)
        case Pareto():
            return (q.alpha + 1) * _mean_log(p) - q.alpha * q.scale.log() - q.alpha.log()
        case ContinuousBernoulli():
            return q._log_normaliser() - q.logits * p.mean
    return q.entropy()


def _ends(d: Any) -> tuple[Any, Any]:
    return getattr(d.support, "lower_bound", -math.inf), getattr(d.support, "upper_bound", math.inf)


def _finite_within(p: Any, q: Any) -> Any:
    (p_low, p_high), (q_low, q_high) = _ends(p), _ends(q)
    divergence = _cross_entropy(p, q) - p.entropy()
    is_within = (q_low <= p_low) & (p_high <= q_high)
    return divergence if is_within is True else divergence.where(is_within, math.inf)


def infinite(p: Any, q: Any) -> Any:
    """Where `p` always reaches beyond `q`."""
    return rl.full_like(p.mean + q.mean, math.inf)


_BOUNDED = (Beta, ContinuousBernoulli, Uniform)
_FINITE: dict[type, tuple[type, ...]] = {
    Beta: (ContinuousBernoulli, Exponential, Gamma, Normal, Uniform),
    ContinuousBernoulli: (ContinuousBernoulli, Exponential, Normal, Uniform),
    Exponential: (Exponential, Gamma, Gumbel, Normal),
    Gamma: (Exponential, Gumbel, Normal),
    Gumbel: (Normal,),
    Laplace: (Normal,),
    Normal: (Gumbel,),
    Pareto: (Exponential, Gamma, Normal),
    Uniform: (Beta, ContinuousBernoulli, Exponential, Gamma, Gumbel, Normal, Pareto),
}
_INFINITE: dict[type, tuple[type, ...]] = {
    **dict.fromkeys((Beta, ContinuousBernoulli), (Pareto,)),
    **dict.fromkeys((Exponential, Gamma), (*_BOUNDED, Pareto)),
    **dict.fromkeys((Gumbel, Laplace, Normal), (*_BOUNDED, Exponential, Gamma, Pareto)),
    Pareto: _BOUNDED,
}


def rules() -> Iterator[tuple[type, type, Callable[[Any, Any], Any]]]:
    for table, rule in ((_FINITE, _finite_within), (_INFINITE, infinite)):
        yield from ((p, q, rule) for p, others in table.items() for q in others)
