"""Normal vectors, and the scatter matrices of their samples."""

import math
from typing import Any

import rushlight as rl
from rushlight import Size, Tensor
from rushlight._ops.private import sample_multivariate_normal, sample_wishart
from rushlight.distributions import constraints
from rushlight.distributions.constraints import positive, real
from rushlight.distributions.distribution import Parameter, _Parametric
from rushlight.distributions.utils import (
    _diagonal,
    lazy_property,
)


def _half_log_det(factor: Tensor) -> Tensor:
    return _diagonal(factor).log().sum(-1)


def _whitened(factor: Tensor, columns: Tensor) -> Any:
    return rl.linalg.solve_triangular(factor, columns, upper=False)


def _squared_distance(factor: Tensor, gap: Tensor) -> Any:
    if factor.dim() == 2:  # All the vectors are the columns of one solve.
        columns = gap.reshape(-1, gap.shape[-1]).mT
        return _whitened(factor, columns).square().sum(0).view(gap.shape[:-1])
    return _whitened(factor, gap[..., None]).square().sum((-2, -1))


# What libraries import under PyTorch's names.
_batch_mahalanobis = _squared_distance


def _batch_mv(bmat: Tensor, bvec: Tensor) -> Tensor:
    return (bmat @ bvec[..., None])[..., 0]


class _Scattered(_Parametric):
    """Given by a covariance, its inverse or its Cholesky factor; the others follow when read."""

    has_rsample = True
    arg_constraints: Any = {
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }

    def _set_matrix(self, other_batch: Any, *matrices: Tensor | None) -> Size:
        """Keep the one of the three that is given, and return the batch's shape."""
        given = [
            pair
            for pair in zip(_Scattered.arg_constraints, matrices, strict=True)
            if pair[1] is not None
        ]
        if len(given) != 1 or (matrix := given[0][1]) is None or matrix.dim() < 2:
            raise ValueError(f"give exactly one matrix of {', '.join(_Scattered.arg_constraints)}")
        batch = rl.broadcast_shapes(other_batch, matrix.shape[:-2])
        vars(self)[given[0][0]] = matrix.expand(*batch, -1, -1)
        self._given = given[0][0], matrix
        return batch

    @lazy_property
    def _unbroadcasted_scale_tril(self) -> Any:
        name, matrix = self._given
        if name == "precision_matrix":
            # The factor of the reversed matrix is an upper one, whose inverse is what is wanted.
            upper = rl.linalg.cholesky(matrix.flip(-2, -1)).flip(-2, -1)
            return _whitened(upper.mT, rl.eye(matrix.shape[-1]).to(matrix))
        return matrix if name == "scale_tril" else rl.linalg.cholesky(matrix)

    @lazy_property
    def scale_tril(self) -> Any:
        return self._unbroadcasted_scale_tril.expand(*self.batch_shape, -1, -1)

    @lazy_property
    def covariance_matrix(self) -> Any:
        return self.scale_tril @ self.scale_tril.mT

    @lazy_property
    def precision_matrix(self) -> Any:
        return rl.cholesky_inverse(self.scale_tril)


class MultivariateNormal(_Scattered):
    """A normal vector, from its covariance, its precision or a Cholesky factor."""

    arg_constraints = {"loc": constraints.real_vector, **_Scattered.arg_constraints}
    support = constraints.real_vector

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if loc.dim() < 1:
            raise ValueError("MultivariateNormal: loc needs at least one dimension")
        batch = self._set_matrix(loc.shape[:-1], covariance_matrix, precision_matrix, scale_tril)
        self.loc = loc.expand(*batch, -1)
        super().__init__(batch, loc.shape[-1:], validate_args)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return self.scale_tril.square().sum(-1)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        means = self.loc.expand(self._extended_shape(sample_shape))
        return sample_multivariate_normal(means, self._unbroadcasted_scale_tril)

    def log_prob(self, value: Tensor) -> Tensor:
        distance = _squared_distance(
            self._unbroadcasted_scale_tril, self._checked(value) - self.loc
        )
        return (self.event_shape[0] - distance) / 2 - self.entropy()

    def entropy(self) -> Tensor:
        spread = _half_log_det(self._unbroadcasted_scale_tril).expand(self.batch_shape)
        return spread + self.event_shape[0] * (1 + math.log(math.tau)) / 2


class LowRankMultivariateNormal(_Parametric):
    """Has the covariance `cov_factor @ cov_factor.mT + diag(cov_diag)`."""

    arg_constraints = {
        "loc": constraints.real_vector,
        "cov_factor": constraints.independent(real, 2),
        "cov_diag": constraints.independent(positive, 1),
    }
    support, has_rsample = constraints.real_vector, True

    def __init__(
        self, loc: Tensor, cov_factor: Tensor, cov_diag: Tensor, validate_args: bool | None = None
    ) -> None:
        if not loc.dim() or not loc.shape[-1:] == cov_factor.shape[-2:-1] == cov_diag.shape[-1:]:
            raise ValueError(
                f"the shapes {loc.shape}, {cov_factor.shape} and {cov_diag.shape} do not fit"
            )
        batch = rl.broadcast_shapes(loc.shape[:-1], cov_factor.shape[:-2], cov_diag.shape[:-1])
        self.loc, self.cov_diag = loc.expand(*batch, -1), cov_diag.expand(*batch, -1)
        self.cov_factor = cov_factor.expand(*batch, -1, -1)
        super().__init__(batch, loc.shape[-1:], validate_args)

    @lazy_property
    def _capacitance_tril(self) -> Any:
        """The factor of the small matrix in Woodbury's identity."""
        inner = self.cov_factor.mT @ (self.cov_factor / self.cov_diag[..., None])
        return rl.linalg.cholesky(inner + rl.eye(inner.shape[-1]).to(inner))

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        return self.cov_factor @ self.cov_factor.mT + self.cov_diag.diag_embed()

    @lazy_property
    def scale_tril(self) -> Any:
        return rl.linalg.cholesky(self.covariance_matrix)

    @lazy_property
    def precision_matrix(self) -> Any:
        return rl.cholesky_inverse(self.scale_tril)

    @property
    def mean(self) -> Tensor:
        return self.loc

    @property
    def mode(self) -> Tensor:
        return self.loc

    @property
    def variance(self) -> Tensor:
        return self.cov_factor.square().sum(-1) + self.cov_diag

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        shape = self._extended_shape(sample_shape)
        shared = self.loc.new_empty((*shape[:-1], self.cov_factor.shape[-1], 1)).normal_()
        return (
            self.loc
            + (self.cov_factor @ shared)[..., 0]
            + self.cov_diag.sqrt() * self.loc.new_empty(shape).normal_()
        )

    def log_prob(self, value: Tensor) -> Tensor:
        gap = self._checked(value) - self.loc
        shared = ((gap / self.cov_diag)[..., None, :] @ self.cov_factor)[..., 0, :]
        distance = (gap.square() / self.cov_diag).sum(-1) - _squared_distance(
            self._capacitance_tril, shared
        )
        return (self.event_shape[0] - distance) / 2 - self.entropy()

    def entropy(self) -> Tensor:
        spread = _half_log_det(self._capacitance_tril) + self.cov_diag.log().sum(-1) / 2
        return spread + self.event_shape[0] * (1 + math.log(math.tau)) / 2


class Wishart(_Scattered):
    """The scatter matrix of `df` normal vectors."""

    support = constraints.positive_definite

    def __init__(
        self,
        df: Parameter,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        batch = self._set_matrix(
            getattr(df, "shape", ()), covariance_matrix, precision_matrix, scale_tril
        )
        matrix = self._given[1]
        self.df, self._side = rl.as_tensor(df).to(matrix).expand(batch), matrix.shape[-1]
        self.arg_constraints = {
            "df": constraints.greater_than(self._side - 1),
            **_Scattered.arg_constraints,
        }
        super().__init__(batch, matrix.shape[-2:], validate_args)

    def _log_normaliser(self) -> Tensor:
        spread = self._side * math.log(2) / 2 + _half_log_det(self.scale_tril)
        return self.df * spread + (self.df / 2).mvlgamma(self._side)

    def _halved_freedoms(self) -> Tensor:
        return (self.df[..., None] - rl.arange(self._side).to(self.df)) / 2

    @property
    def mean(self) -> Tensor:
        return self.df[..., None, None] * self.covariance_matrix

    @property
    def mode(self) -> Tensor:
        excess = (self.df - self._side - 1)[..., None, None]
        return excess.where(excess > 0, math.nan) * self.covariance_matrix

    @property
    def variance(self) -> Tensor:
        spreads = _diagonal(self.covariance_matrix)
        return self.df[..., None, None] * (
            self.covariance_matrix.square() + spreads[..., None] * spreads[..., None, :]
        )

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        freedoms = self.df.expand(self._extended_shape(sample_shape)[:-2])
        return sample_wishart(freedoms, self.scale_tril)

    def log_prob(self, value: Tensor) -> Tensor:
        factor = rl.linalg.cholesky(self._checked(value))
        trace = _whitened(self.scale_tril, factor).square().sum((-2, -1))
        return (
            (self.df - self._side - 1) * _half_log_det(factor) - trace / 2 - self._log_normaliser()
        )

    def entropy(self) -> Tensor:
        mean_log_det = (self._halved_freedoms().digamma() + math.log(2)).sum(
            -1
        ) + 2 * _half_log_det(self.scale_tril)
        return (
            self._log_normaliser()
            + (self.df * self._side - (self.df - self._side - 1) * mean_log_det) / 2
        )
