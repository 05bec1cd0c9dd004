"""Ready-made parametrisations of weights."""

from typing import TYPE_CHECKING, Any

from rushlight import Tensor, _missing
from rushlight.nn import functional as F
from rushlight.nn.modules.module import Module
from rushlight.nn.utils import _norms
from rushlight.nn.utils.parametrize import register_parametrization

__all__ = ["spectral_norm", "weight_norm"]


class _WeightNorm(Module):
    def __init__(self, dim: int | None = 0) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, weight_g: Tensor, weight_v: Tensor) -> Tensor:
        return _norms.with_lengths(weight_v, weight_g, self.dim)

    def right_inverse(self, weight: Tensor) -> tuple[Tensor, Tensor]:
        return _norms.lengths(weight, self.dim), weight


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> Any:
    """Learn a weight as a direction, and the lengths of its slices along `dim`."""

    def accept_hook_layout(state: dict[str, Any], prefix: str, *rest: Any) -> None:
        for index, part in enumerate("gv"):
            if (old := f"{prefix}{name}_{part}") in state:
                state[f"{prefix}parametrizations.{name}.original{index}"] = state.pop(old)

    module._register_load_state_dict_pre_hook(accept_hook_layout)
    return register_parametrization(module, name, _WeightNorm(dim), unsafe=True)


class _SpectralNorm(Module):
    def __init__(self, weight: Tensor, n_power_iterations: int, dim: int, eps: float) -> None:
        super().__init__()
        if n_power_iterations <= 0:
            raise ValueError(f"n_power_iterations must be positive, but is {n_power_iterations}")
        self.n_power_iterations, self.dim, self.eps = n_power_iterations, dim, eps
        if weight.dim() > 1:
            matrix = _norms.as_matrix(weight.detach(), dim)
            for name, vector in zip(
                ("_u", "_v"), _norms.random_directions(matrix, eps), strict=True
            ):
                self.register_buffer(name, vector)
            self._refine(matrix, 15)

    def _refine(self, matrix: Tensor, steps: int) -> None:
        for _ in range(steps):
            _norms.power_step(matrix, self._v, self._u, self.eps)
            _norms.power_step(matrix.mH, self._u, self._v, self.eps)

    def forward(self, weight: Tensor) -> Tensor:
        if weight.dim() == 1:
            return F.normalize(weight, dim=0, eps=self.eps)
        matrix = _norms.as_matrix(weight, self.dim)
        self._refine(matrix, self.n_power_iterations if self.training else 0)
        return weight / _norms.largest_singular_value(matrix, self._u, self._v)

    def right_inverse(self, value: Tensor) -> Tensor:
        return value


def spectral_norm(
    module: Any,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Any:
    """Divide a weight by its largest singular value, as a matrix whose rows are along `dim`."""
    norm = _SpectralNorm(
        getattr(module, name), n_power_iterations, _norms.output_dim(module, dim), eps
    )
    return register_parametrization(module, name, norm)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
