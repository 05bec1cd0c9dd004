"""Random correlation matrices."""

import math
from typing import Any, Self

import rushlight as rl
from rushlight import Tensor
from rushlight.distributions import constraints
from rushlight.distributions._gamma_family import Beta
from rushlight.distributions.distribution import Distribution, Parameter
from rushlight.distributions.utils import _diagonal, broadcast_all


class LKJCholesky(Distribution):
    """The Cholesky factor of a correlation matrix with density `det ** (concentration - 1)`."""

    arg_constraints = {"concentration": constraints.positive}
    support = constraints.corr_cholesky

    def __init__(
        self, dim: int, concentration: Parameter = 1.0, validate_args: bool | None = None
    ) -> None:
        if dim < 2:
            raise ValueError(f"LKJCholesky: dim must be 2 or more, but is {dim}")
        self.dim, (self.concentration,) = dim, broadcast_all(concentration)
        super().__init__(self.concentration.shape, (dim, dim), validate_args)

    def expand(self, batch_shape: Any, _instance: Any = None) -> Self:
        new: Self = self._get_checked_instance(LKJCholesky, _instance)
        LKJCholesky.__init__(new, self.dim, self.concentration.expand(batch_shape), False)
        new._validate_args = self._validate_args
        return new

    def _row_shapes(self) -> tuple[Tensor, Tensor]:
        """Rows are independent. Left of the diagonal, the squared length of each is Beta(a, b)."""
        row = rl.arange(1, self.dim).to(self.concentration)
        return row / 2, self.concentration[..., None] + (self.dim - 1 - row) / 2

    def sample(self, sample_shape: Any = ()) -> Tensor:
        squared = Beta(*self._row_shapes()).sample(sample_shape)
        directions = squared.new_empty((*squared.shape, self.dim)).normal_().tril()
        rows = directions * (squared / directions.square().sum(-1)).sqrt()[..., None]
        diagonal = (1 - squared).clamp_min(rl.finfo(squared.dtype).tiny).sqrt()
        pad = rl.nn.functional.pad
        return pad(rows, (0, 0, 1, 0)) + pad(diagonal, (1, 0), value=1).diag_embed()

    def log_prob(self, value: Tensor) -> Tensor:
        a, b = self._row_shapes()
        volumes = a * math.log(math.pi) + b.lgamma() - (a + b).lgamma()
        return (2 * (b - 1) * _diagonal(self._checked(value))[..., 1:].log() - volumes).sum(-1)
