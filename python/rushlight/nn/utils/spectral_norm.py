"""A weight divided by its largest singular value, recomputed by a hook."""

from typing import Any

from rushlight import Tensor
from rushlight.nn.parameter import Parameter
from rushlight.nn.utils import _norms
from rushlight.nn.utils.weight_norm import _take_hook, _take_parameter

__all__ = ["SpectralNorm", "remove_spectral_norm", "spectral_norm"]


class SpectralNorm:
    """The hook that sets `name` from `name_orig`, and in training refines `name_u` and `name_v`."""

    def __init__(
        self, name: str = "weight", n_power_iterations: int = 1, dim: int = 0, eps: float = 1e-12
    ) -> None:
        if n_power_iterations <= 0:
            raise ValueError(f"n_power_iterations must be positive, but is {n_power_iterations}")
        self.name, self.n_power_iterations, self.dim, self.eps = name, n_power_iterations, dim, eps

    def compute_weight(self, module: Any, do_power_iteration: bool) -> Tensor:
        weight: Tensor
        weight, left, right = (
            getattr(module, f"{self.name}_{part}") for part in ("orig", "u", "v")
        )
        matrix = _norms.as_matrix(weight, self.dim)
        for _ in range(self.n_power_iterations if do_power_iteration else 0):
            _norms.power_step(matrix.mH, left, right, self.eps)
            _norms.power_step(matrix, right, left, self.eps)
        return weight / _norms.largest_singular_value(matrix, left, right)

    def __call__(self, module: Any, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module, module.training))

    def _mark_version(self, module: Any, state: Any, prefix: str, metadata: dict[str, Any]) -> None:
        """Without this, PyTorch takes a saved state for one of an older layout."""
        metadata.setdefault("spectral_norm", {})[f"{self.name}.version"] = 1


def spectral_norm(
    module: Any,
    name: str = "weight",
    n_power_iterations: int = 1,
    eps: float = 1e-12,
    dim: int | None = None,
) -> Any:
    """Divide a parameter by its largest singular value, as a matrix whose rows are along `dim`."""
    hook = SpectralNorm(name, n_power_iterations, _norms.output_dim(module, dim), eps)
    weight = _take_parameter(module, name)
    module.register_parameter(f"{name}_orig", weight)
    setattr(module, name, weight.data)
    directions = _norms.random_directions(_norms.as_matrix(weight.detach(), hook.dim), eps)
    for part, direction in zip("uv", directions, strict=True):
        module.register_buffer(f"{name}_{part}", direction)
    module.register_forward_pre_hook(hook)
    module.register_state_dict_post_hook(hook._mark_version)
    return module


def remove_spectral_norm(module: Any, name: str = "weight") -> Any:
    """Make the weight a plain parameter again, with its present value."""
    weight = _take_hook(module, SpectralNorm, name).compute_weight(module, False)
    for part in ("orig", "u", "v"):
        delattr(module, f"{name}_{part}")
    setattr(module, name, Parameter(weight.detach()))
    return module
