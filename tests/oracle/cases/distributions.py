"""Densities, moments, transforms and divergences. Sampling is tested in test_distributions.py."""

SETUP = """D = torch.distributions; tolerance(1e-4, 1e-5)
def p(*shape): return g(*shape or (2,), low=0.6, high=5.3)
def u(*shape): return g(*shape or (2,), low=0.1, high=0.9)
def spd(): return (x := g(2, 2)) @ x.T + torch.eye(2, device=device)
"""
SHOW = """
def tried(read):
    try: return read().detach()
    except NotImplementedError: return None
d.log_prob(x), d.expand((1, *d.batch_shape)).log_prob(x).detach(), list(d.event_shape), [
    tried(lambda: d.mean), tried(lambda: d.variance), tried(d.entropy)]"""
# A distribution, and a value in its support.
DENSITIES = """
Normal(g(2), p()) | g(2)
Cauchy(g(2), p()) | g(2)
Laplace(g(2), 2.0) | g(2)
Gumbel(g(2), p()) | g(2)
StudentT(p(3), 1.0, p(3)) | g(3)
Uniform(-u(), p() + 1) | u()
HalfNormal(p()) | p()
Gamma(p(), p()) | p()
Chi2(p()) | p()
InverseGamma(p(), p()) | p()
Beta(p(), p()) | u()
Dirichlet(p(2, 3)) | u(3).softmax(0)
FisherSnedecor(p(), p()) | p()
Exponential(p()) | p()
Weibull(p(), p()) | p()
Pareto(u(), p()) | p() + 1
Kumaraswamy(p(), p()) | u()
GeneralizedPareto(-u(3), p(3) + 1, t([-0.3, 1e-3, 0.7], grad=1)) | u(3)
ContinuousBernoulli(t([0.1, 0.4, 0.9], torch.float64, 1)) | u(3).double()
VonMises(g(2), p()) | g(2)
LogNormal(u(), u()) | p()
LogisticNormal(g(2), p()) | u(3).softmax(0)
Bernoulli(logits=g(2)) | t([0.0, 1.0])
Geometric(u()) | t([0.0, 3.0])
Binomial(4, u()) | t([0.0, 3.0])
NegativeBinomial(p(), logits=g(2)) | t([0.0, 3.0])
Poisson(p()) | t([0.0, 3.0])
Categorical(logits=g(2, 3)) | t([[2, 0], [1, 1]])
OneHotCategorical(u(3)) | t([0.0, 1.0, 0.0])
Multinomial(3, u(3)) | t([2.0, 0.0, 1.0])
RelaxedBernoulli(t(0.5), u()) | u()
RelaxedOneHotCategorical(t(0.5), logits=g(3)) | u(3).softmax(0)
MultivariateNormal(g(3, 2), spd()) | g(2)
MultivariateNormal(g(2), precision_matrix=spd()) | g(3, 2)
LowRankMultivariateNormal(g(3), g(3, 2), p(3)) | g(3)
Wishart(t(3.5), spd()) | spd()
Independent(D.Normal(g(2, 3), 1.0), 1) | g(3)
MixtureSameFamily(D.Categorical(u()), D.Normal(g(2), p())) | g(3)
TransformedDistribution(D.Normal(g(2), p()), [D.TanhTransform(), D.AffineTransform(1, -2)]) | u()
"""
DIVERGENCES = """
Normal(g(2), p()); Laplace(g(2), p()); Cauchy(g(2), p()); Gumbel(g(2), p()); HalfNormal(p())
Gamma(p(), p()); Beta(p(), p()); Dirichlet(p(3)); Exponential(p()); LogNormal(g(2), p())
ContinuousBernoulli(u() / 3); Bernoulli(u())
Geometric(u()); Binomial(3, u()); Poisson(p()); Categorical(u(2, 3))
MultivariateNormal(g(2), spd()); Independent(D.Normal(g(2), p()), 1)
"""
SCALARS = """[D.Beta(p(), p()), D.ContinuousBernoulli(u() / 3), D.Exponential(p()),
D.Gamma(p(), p()), D.Gumbel(u(), p()), D.Laplace(u(), p()), D.Normal(u(), p()),
D.Pareto(u() / 5, p() + 2), D.Uniform(t([0.2, -1.0]), t([0.9, 2.0])),
D.Bernoulli(u()), D.Poisson(p())]"""
EVERY_PAIR = f"""
def tried(a, b):
    try: return D.kl_divergence(a, b).detach()
    except NotImplementedError: return None
every = {SCALARS}
[[tried(a, b) for b in every if a is not b] for a in every]"""
QUANTILES = (
    "Normal(f(2), 2); Laplace(f(2), 2); Gumbel(f(2), 2); Weibull(t(1.0), 2); HalfCauchy(t(2.0)); "
    "ContinuousBernoulli(t([0.2, 0.7])); GeneralizedPareto(t(1.0), 2, t([-0.5, 0.4]))"
)
SETS = "positive; less_than(1.0); interval(-1.0, 2.0); simplex; independent(C.unit_interval, 1)"

CASES = [
    *(
        "{}d, x = D.{}, {}{}".format(SETUP, *line.split(" | "), SHOW)
        for line in DENSITIES.strip().splitlines()
    ),
    *(
        f"{SETUP}D.kl_divergence(D.{one.strip()}, D.{one.strip()})"
        for one in DIVERGENCES.strip().replace("\n", ";").split(";")
    ),
    SETUP + EVERY_PAIR,
    f"{SETUP}D.kl_divergence(D.Uniform(u() / 9, t(0.7)), D.Beta(p(), p()))",
    f"{SETUP}D.kl_divergence(D.Gamma(p(), p()), D.Normal(g(2), p()))",
    f"{SETUP}D.kl_divergence(D.Normal(g(2), p()), D.Laplace(g(2), p()))",
    f"{SETUP}D.kl_divergence(D.Categorical(t([0.0, 1.0])), D.Categorical(t([[0.5, 0.5], [1, 0]])))",
    *(f"{SETUP}d = D.{one}; x = d.icdf(u()); x, d.cdf(x)" for one in QUANTILES.split("; ")),
    *(
        f"{SETUP}C = D.constraints; m = D.biject_to(C.{one}); x = g(2, 3); y = m(x)\n"
        "y, m.inv(y), m.log_abs_det_jacobian(x, y)"
        for one in SETS.split("; ")
    ),
    f"{SETUP}D.OneHotCategorical(u(2, 2).detach()).enumerate_support()",
    f"{SETUP}[D.normal.Normal is D.Normal, D.studentT.StudentT is D.StudentT]",
]
ERRORS = """
torch.distributions.Normal(f(2), -1)
torch.distributions.Normal(t([nan]), 1)
torch.distributions.Bernoulli(t([0.5])).log_prob(t([0.5]))
torch.distributions.Categorical()
torch.distributions.Normal(f(2), 1).log_prob(f(3))
torch.distributions.MultivariateNormal(f(2), t([[1.0, 2.0], [2.0, 1.0]]))
"""
