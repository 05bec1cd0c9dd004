"""Kullback-Leibler divergences in closed form."""

import math
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.functional import logsigmoid
from rushlight.distributions import _mixed_kl
from rushlight.distributions._by_inversion import Pareto
from rushlight.distributions._combined import Independent, TransformedDistribution
from rushlight.distributions._discrete import (
    Bernoulli,
    Binomial,
    Categorical,
    Geometric,
    OneHotCategorical,
    Poisson,
)
from rushlight.distributions._gamma_family import Beta, Dirichlet, Gamma
from rushlight.distributions._location_scale import (
    Cauchy,
    Gumbel,
    HalfNormal,
    Laplace,
    Normal,
    Uniform,
)
from rushlight.distributions._multivariate import (
    LowRankMultivariateNormal,
    MultivariateNormal,
    _whitened,
)
from rushlight.distributions.distribution import Distribution, ExponentialFamily
from rushlight.distributions.utils import _sum_rightmost, euler_constant

__all__ = ["kl_divergence", "register_kl"]

_Rule = Callable[[Any, Any], Any]
_KL_REGISTRY: dict[tuple[type, type], _Rule] = {}


def register_kl(type_p: type, type_q: type) -> Callable[[_Rule], _Rule]:
    """A decorator for the divergence between two classes, and between their subclasses."""

    def register(rule: _Rule) -> _Rule:
        _KL_REGISTRY[type_p, type_q] = rule
        return rule

    return register


def kl_divergence(p: Distribution, q: Distribution) -> Tensor:
    """The mean under `p` of `log(p / q)`, by the rule of the most specific classes."""
    pairs = ((a, b) for a in type(p).__mro__ for b in type(q).__mro__)
    if (rule := next(filter(None, map(_KL_REGISTRY.get, pairs)), None)) is None:
        raise NotImplementedError(
            f"no KL(p || q) is known for {type(p).__name__} and {type(q).__name__}"
        )
    divergence: Tensor = rule(p, q)
    return divergence


def _term(p: Tensor, q: Tensor, log_ratio: Tensor) -> Tensor:
    return (p * log_ratio.where((p != 0) & (q != 0), 0)).where((q != 0) | (p == 0), math.inf)


@register_kl(Bernoulli, Bernoulli)
def _trials(p: Any, q: Any) -> Any:
    hits = _term(p.probs, q.probs, logsigmoid(p.logits) - logsigmoid(q.logits))
    return hits + _term(1 - p.probs, 1 - q.probs, logsigmoid(-p.logits) - logsigmoid(-q.logits))


@register_kl(Binomial, Binomial)
def _binomials(p: Any, q: Any) -> Any:
    if (p.total_count < q.total_count).any():
        raise NotImplementedError("KL(p || q) of binomials is not known where q has more trials")
    return (p.total_count * _trials(p, q)).where(p.total_count == q.total_count, math.inf)


@register_kl(Geometric, Geometric)
def _geometrics(p: Any, q: Any) -> Any:
    return _trials(p, q) / p.probs


@register_kl(Categorical, Categorical)
@register_kl(OneHotCategorical, OneHotCategorical)
def _choices(p: Any, q: Any) -> Any:
    return _term(p.probs, q.probs, p.logits - q.logits).sum(-1)


@register_kl(Poisson, Poisson)
def _poissons(p: Any, q: Any) -> Any:
    return p.rate * (p.rate / q.rate).log() + q.rate - p.rate


@register_kl(Normal, Normal)
@register_kl(HalfNormal, HalfNormal)
def _normals(p: Any, q: Any) -> Any:
    ratio = (p.scale / q.scale).square()
    return (ratio + ((p.mode - q.mode) / q.scale).square() - 1 - ratio.log()) / 2


for _p, _q, _rule in _mixed_kl.rules():
    register_kl(_p, _q)(_rule)
register_kl(Poisson, Bernoulli)(_mixed_kl.infinite)
register_kl(Poisson, Binomial)(_mixed_kl.infinite)


@register_kl(Bernoulli, Poisson)
def _trial_to_poisson(p: Any, q: Any) -> Any:
    return q.rate - p.probs * q.rate.log() - p.entropy()


@register_kl(ExponentialFamily, ExponentialFamily)
def _within_family(p: Any, q: Any) -> Any:
    """The Bregman divergence of the log-normaliser."""
    if type(p) is not type(q):
        raise NotImplementedError("KL(p || q) needs both to be of one exponential family")
    own = p._natural_params
    normaliser, pull_back = rl.func.vjp(p._log_normalizer, *own)
    triples = zip(own, q._natural_params, pull_back(rl.ones_like(normaliser)), strict=True)
    linear = sum(_sum_rightmost((b - a) * mean, len(q.event_shape)) for a, b, mean in triples)
    return q._log_normalizer(*q._natural_params) - normaliser - linear


@register_kl(Laplace, Laplace)
def _laplaces(p: Any, q: Any) -> Any:
    gap, ratio = (p.loc - q.loc).abs(), p.scale / q.scale
    return gap / q.scale + ratio * (-gap / p.scale).exp() - ratio.log() - 1


@register_kl(Normal, Laplace)
def _normal_to_laplace(p: Any, q: Any) -> Any:
    z = (p.loc - q.loc) / p.scale
    distance = p.scale * (
        math.sqrt(2 / math.pi) * (-z * z / 2).exp() + z * (z / math.sqrt(2)).erf()
    )
    return distance / q.scale + q.entropy() - 1 - p.entropy()


@register_kl(Cauchy, Cauchy)
def _cauchys(p: Any, q: Any) -> Any:
    return (
        ((p.scale + q.scale).square() + (p.loc - q.loc).square()) / (4 * p.scale * q.scale)
    ).log()


@register_kl(Gumbel, Gumbel)
def _gumbels(p: Any, q: Any) -> Any:
    ratio, gap = p.scale / q.scale, (p.loc - q.loc) / q.scale
    return gap + euler_constant * (ratio - 1) + ((1 + ratio).lgamma() - gap).exp() - ratio.log() - 1


@register_kl(Uniform, Uniform)
def _uniforms(p: Any, q: Any) -> Any:
    return (q.entropy() - p.entropy()).where((q.low <= p.low) & (p.high <= q.high), math.inf)


@register_kl(Pareto, Pareto)
def _paretos(p: Any, q: Any) -> Any:
    ratio = q.alpha / p.alpha
    finite = q.alpha * (p.scale / q.scale).log() + ratio - ratio.log() - 1
    return finite.where(p.scale >= q.scale, math.inf)


@register_kl(Gamma, Gamma)
def _gammas(p: Any, q: Any) -> Any:
    a, b, ratio = p.concentration, q.concentration, q.rate / p.rate
    return (a - b) * a.digamma() + b.lgamma() - a.lgamma() - b * ratio.log() + a * (ratio - 1)


@register_kl(Dirichlet, Dirichlet)
def _dirichlets(p: Any, q: Any) -> Any:
    excess = ((p.concentration - q.concentration) * p._mean_log()).sum(-1)
    return excess + q._log_normaliser() - p._log_normaliser()


@register_kl(Beta, Beta)
def _betas(p: Any, q: Any) -> Any:
    return _dirichlets(p._dirichlet, q._dirichlet)


def _normal_vectors(p: Any, q: Any) -> Any:
    if p.event_shape != q.event_shape:
        raise ValueError(
            f"KL(p || q) needs one event shape, not {p.event_shape} and {q.event_shape}"
        )
    trace = _whitened(q.scale_tril, p.scale_tril).square().sum((-2, -1))
    distance = _whitened(q.scale_tril, (p.loc - q.loc)[..., None]).square().sum((-2, -1))
    return q.entropy() - p.entropy() + (trace + distance - p.event_shape[0]) / 2


for _first in (MultivariateNormal, LowRankMultivariateNormal):
    for _second in (MultivariateNormal, LowRankMultivariateNormal):
        register_kl(_first, _second)(_normal_vectors)


@register_kl(Independent, Independent)
def _independents(p: Any, q: Any) -> Any:
    if p.reinterpreted_batch_ndims != q.reinterpreted_batch_ndims:
        raise NotImplementedError("KL(p || q) needs both to join as many dimensions")
    return _sum_rightmost(kl_divergence(p.base_dist, q.base_dist), p.reinterpreted_batch_ndims)


@register_kl(TransformedDistribution, TransformedDistribution)
def _transformed(p: Any, q: Any) -> Any:
    if p.transforms != q.transforms or p.event_shape != q.event_shape:
        raise NotImplementedError("KL(p || q) needs both to have the same transforms")
    return kl_divergence(p.base_dist, q.base_dist)
