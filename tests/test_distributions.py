"""Samples follow their distributions, and carry the gradients of their quantiles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import rushlight as rl
from rushlight import distributions as D

COUNT = 10_000
SIGNIFICANCE = 1e-3
CONTINUOUS = [
    (D.Gamma, (0.2, 2.0), stats.gamma(0.2, scale=0.5)),
    (D.Gamma, (1.0, 1.0), stats.gamma(1.0)),
    (D.Gamma, (1e4, 1.0), stats.gamma(1e4)),
    (D.Beta, (0.5, 3.0), stats.beta(0.5, 3)),
    (D.StudentT, (2.5, 1.0, 2.0), stats.t(2.5, 1, 2)),
    (D.FisherSnedecor, (3.0, 5.0), stats.f(3, 5)),
    (D.Chi2, (3.0,), stats.chi2(3)),
    (D.Exponential, (4.0,), stats.expon(scale=0.25)),
    (D.InverseGamma, (3.0, 2.0), stats.invgamma(3, scale=2)),
    (D.Laplace, (1.0, 2.0), stats.laplace(1, 2)),
    (D.Gumbel, (1.0, 2.0), stats.gumbel_r(1, 2)),
    (D.HalfCauchy, (2.0,), stats.halfcauchy(scale=2)),
    (D.Weibull, (2.0, 0.7), stats.weibull_min(0.7, scale=2)),
    (D.Pareto, (2.0, 3.0), stats.pareto(3, scale=2)),
    *((D.VonMises, (0.0, k), stats.vonmises(k)) for k in (1e-6, 0.7, 30.0, 1e7)),
    *((D.GeneralizedPareto, (1.0, 2.0, c), stats.genpareto(c, 1, 2)) for c in (-0.5, 0.0, 0.7)),
    (D.ContinuousBernoulli, (0.5,), stats.uniform()),
    (D.ContinuousBernoulli, (0.2,), stats.truncexpon(np.log(4), scale=1 / np.log(4))),
    (D.LogNormal, (0.0, 0.5), stats.lognorm(0.5)),
]
DISCRETE = [
    *((D.Poisson, (rate,), stats.poisson(rate)) for rate in (0.3, 9.9, 10.0, 1e5)),
    *((D.Binomial, pair, stats.binom(*pair)) for pair in ((5.0, 0.8), (20.0, 0.5), (1e5, 0.7))),
    (D.NegativeBinomial, (3.0, 0.6), stats.nbinom(3, 0.4)),
    (D.Geometric, (0.2,), stats.geom(0.2, loc=-1)),
    (D.Bernoulli, (0.2,), stats.bernoulli(0.2)),
]


def draw(kind, parameters, device):
    rl.manual_seed(0)
    return kind(*(rl.tensor(x, device=device) for x in parameters)).sample((COUNT,)).cpu().numpy()


@pytest.mark.parametrize(("kind", "parameters", "law"), CONTINUOUS)
def test_continuous_samples(kind, parameters, law, device):
    assert stats.kstest(draw(kind, parameters, device), law.cdf).pvalue > SIGNIFICANCE


@pytest.mark.parametrize(("kind", "parameters", "law"), DISCRETE)
def test_discrete_samples(kind, parameters, law, device):
    counts = draw(kind, parameters, device)
    # A uniform point within each count's step makes the distribution function uniform.
    shares = law.cdf(counts) - np.random.default_rng(0).random(COUNT) * law.pmf(counts)
    assert stats.kstest(shares, "uniform").pvalue > SIGNIFICANCE


def test_vectors_and_matrices_have_their_moments():
    rl.manual_seed(0)
    weights, scatter = rl.tensor([0.5, 1.0, 2.5]), rl.tensor([[2.0, -1.0], [-1.0, 1.5]])
    for law in (
        D.Dirichlet(weights),
        D.Multinomial(5, weights),
        D.OneHotCategorical(weights.expand(2, 3)),
        D.MultivariateNormal(weights[:2], scatter),
        D.LowRankMultivariateNormal(weights[:2], scatter[:, :1], weights[1:]),
        D.Wishart(4.0, scatter),
        D.MixtureSameFamily(D.Categorical(weights), D.Normal(weights, 0.5)),
    ):
        samples = law.sample((4 * COUNT,))
        assert ((samples.mean(0) - law.mean).abs() < 0.025 * law.stddev).all(), law
        assert_allclose(samples.var(0), law.variance, rtol=0.06, err_msg=str(law))


def test_projections_of_vectors_and_matrices_follow_their_laws(device):
    rl.manual_seed(0)
    weights, scatter, along = (
        [0.5, 1.0, 2.5],
        np.array([[2.0, -1.0], [-1.0, 1.5]]),
        np.array([1, 2]),
    )

    def sample(kind, *parameters):
        tensors = (rl.tensor(x, dtype=rl.float32, device=device) for x in parameters)
        return kind(*tensors).sample((COUNT,)).cpu().numpy()

    spread = along @ scatter @ along
    for values, law in (
        (sample(D.Dirichlet, weights)[:, :2].sum(1), stats.beta(1.5, 2.5)),
        (sample(D.MultivariateNormal, weights[:2], scatter) @ along, stats.norm(2.5, spread**0.5)),
        (sample(D.Wishart, 4, scatter) @ along @ along, stats.chi2(4, scale=spread)),
    ):
        assert stats.kstest(values, law.cdf).pvalue > SIGNIFICANCE
    rows, found = np.unique(
        sample(lambda p: D.Multinomial(2, p), weights), axis=0, return_counts=True
    )
    chances = stats.multinomial(2, np.divide(weights, 4)).pmf(rows)
    assert stats.chisquare(found, chances * COUNT).pvalue > SIGNIFICANCE


def test_a_gamma_variate_moves_with_its_quantile(device):
    rl.manual_seed(0)
    shapes = rl.tensor([0.3, 1.0, 2.5, 40.0] * 25, device=device, requires_grad=True)
    variates = D.Gamma(shapes, 1.0).rsample()
    variates.sum().backward()
    a, x = (tensor.detach().cpu().double().numpy() for tensor in (shapes, variates))
    above, below = (stats.gamma.ppf(stats.gamma.cdf(x, a), a + step) for step in (1e-6, -1e-6))
    assert_allclose(shapes.grad.cpu(), (above - below) / 2e-6, rtol=1e-4)


def test_layers_that_draw():
    rl.manual_seed(0)
    dropped = rl.nn.AlphaDropout(0.3)(rl.randn(10 * COUNT))
    assert_allclose([dropped.mean(), dropped.std()], [0, 1], atol=0.02)
    slopes = -rl.nn.RReLU(0.1, 0.3)(-rl.ones(COUNT))
    assert stats.kstest(slopes, stats.uniform(0.1, 0.2).cdf).pvalue > SIGNIFICANCE
    chances = rl.tensor([0.2, 0.8])
    winners = rl.nn.functional.gumbel_softmax(chances.log().expand(COUNT, 2), hard=True)
    assert_allclose(winners.mean(0), chances, atol=0.015)
