"""Probability distributions: samples, densities, transforms and divergences."""

import re
import sys
from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.distributions import constraints, transforms, utils
from rushlight.distributions._by_inversion import (
    Exponential,
    GeneralizedPareto,
    Kumaraswamy,
    Pareto,
    Weibull,
)
from rushlight.distributions._circular import VonMises
from rushlight.distributions._combined import (
    Independent,
    LogisticNormal,
    LogNormal,
    MixtureSameFamily,
    TransformedDistribution,
)
from rushlight.distributions._continuous_bernoulli import ContinuousBernoulli
from rushlight.distributions._correlation import LKJCholesky
from rushlight.distributions._discrete import (
    Bernoulli,
    Binomial,
    Categorical,
    Geometric,
    Multinomial,
    NegativeBinomial,
    OneHotCategorical,
    OneHotCategoricalStraightThrough,
    Poisson,
)
from rushlight.distributions._gamma_family import (
    Beta,
    Chi2,
    Dirichlet,
    FisherSnedecor,
    Gamma,
    InverseGamma,
)
from rushlight.distributions._location_scale import (
    Cauchy,
    Gumbel,
    HalfCauchy,
    HalfNormal,
    Laplace,
    Normal,
    StudentT,
    Uniform,
)
from rushlight.distributions._multivariate import (
    LowRankMultivariateNormal,
    MultivariateNormal,
    Wishart,
)
from rushlight.distributions._relaxed import RelaxedBernoulli, RelaxedOneHotCategorical
from rushlight.distributions.constraint_registry import biject_to, transform_to
from rushlight.distributions.distribution import Distribution, ExponentialFamily
from rushlight.distributions.kl import kl_divergence, register_kl
from rushlight.distributions.transforms import *  # noqa: F403

__all__ = [
    "Bernoulli",
    "Beta",
    "Binomial",
    "Categorical",
    "Cauchy",
    "Chi2",
    "ContinuousBernoulli",
    "Dirichlet",
    "Exponential",
    "FisherSnedecor",
    "Gamma",
    "GeneralizedPareto",
    "Geometric",
    "Gumbel",
    "HalfCauchy",
    "HalfNormal",
    "Independent",
    "InverseGamma",
    "Kumaraswamy",
    "LKJCholesky",
    "Laplace",
    "LogNormal",
    "LogisticNormal",
    "LowRankMultivariateNormal",
    "MixtureSameFamily",
    "Multinomial",
    "MultivariateNormal",
    "NegativeBinomial",
    "Normal",
    "OneHotCategorical",
    "OneHotCategoricalStraightThrough",
    "Pareto",
    "Poisson",
    "RelaxedBernoulli",
    "RelaxedOneHotCategorical",
    "StudentT",
    "TransformedDistribution",
    "Uniform",
    "VonMises",
    "Weibull",
    "Wishart",
    "Distribution",
    "ExponentialFamily",
    "biject_to",
    "constraints",
    "kl_divergence",
    "register_kl",
    "transform_to",
    "utils",
]
__all__ += transforms.__all__

# PyTorch has a module for each class, and programs import them: `distributions.normal.Normal`.
_IRREGULAR = {
    "ExponentialFamily": "exp_family",
    "FisherSnedecor": "fishersnedecor",
    "LKJCholesky": "lkj_cholesky",
    "LowRankMultivariateNormal": "lowrank_multivariate_normal",
    "RelaxedOneHotCategorical": "relaxed_categorical",
    "StudentT": "studentT",
}
for _name in __all__:
    if isinstance(_class := globals()[_name], type) and issubclass(_class, Distribution):
        _module = _IRREGULAR.get(_name) or re.sub(r"\B(?=[A-Z])", "_", _name).lower()
        globals()[_module] = sys.modules[f"{__name__}.{_module}"] = sys.modules[_class.__module__]

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
