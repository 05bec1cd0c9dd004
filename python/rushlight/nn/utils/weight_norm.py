"""A weight as a direction and a magnitude, recomputed by a hook."""

from typing import Any

from rushlight import Tensor
from rushlight.nn.parameter import Parameter
from rushlight.nn.utils import _norms

__all__ = ["WeightNorm", "remove_weight_norm", "weight_norm"]


class WeightNorm:
    """The hook that sets `name` from `name_g` and `name_v` before each forward pass."""

    def __init__(self, name: str, dim: int | None) -> None:
        self.name, self.dim = name, dim

    def compute_weight(self, module: Any) -> Tensor:
        direction, magnitude = (getattr(module, f"{self.name}_{part}") for part in "vg")
        return _norms.with_lengths(direction, magnitude, self.dim)

    def __call__(self, module: Any, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module))


def _take_hook(module: Any, kind: type, name: str) -> Any:
    hooks = module._forward_pre_hooks
    for key, hook in hooks.items():
        if isinstance(hook, kind) and getattr(hook, "name", None) == name:
            return hooks.pop(key)
    raise ValueError(f"{type(module).__name__} has no {kind.__name__} of '{name}'")


def _take_parameter(module: Any, name: str) -> Parameter:
    if module._parameters.get(name) is None:
        raise RuntimeError(f"{type(module).__name__} has no plain parameter '{name}' to normalise")
    weight: Parameter = module._parameters.pop(name)
    return weight


def weight_norm(module: Any, name: str = "weight", dim: int | None = 0) -> Any:
    """Replace a parameter by `name_v`, and the lengths `name_g` of its slices along `dim`."""
    weight, hook = _take_parameter(module, name).detach(), WeightNorm(name, dim)
    module.register_parameter(f"{name}_g", Parameter(_norms.lengths(weight, dim)))
    module.register_parameter(f"{name}_v", Parameter(weight))
    module.register_forward_pre_hook(hook)
    hook(module, ())
    return module


def remove_weight_norm(module: Any, name: str = "weight") -> Any:
    """Make the weight a plain parameter again, with its present value."""
    weight = _take_hook(module, WeightNorm, name).compute_weight(module)
    for part in "gv":
        delattr(module, f"{name}_{part}")
    setattr(module, name, Parameter(weight.detach()))
    return module
