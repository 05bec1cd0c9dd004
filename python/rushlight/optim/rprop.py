"""Rprop."""

from rushlight import Tensor
from rushlight._ops.private import rprop_step
from rushlight.optim.optimizer import Group, ParamsT, _filled, _NativeOptimizer

__all__ = ["Rprop"]


class Rprop(_NativeOptimizer):
    """Steps along the gradient's sign, further while it stays and less far when it turns."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"Invalid eta values: {etas[0]}, {etas[1]}")
        defaults = {
            "lr": lr,
            "etas": etas,
            "step_sizes": step_sizes,
            "foreach": foreach,
            "maximize": maximize,
            "differentiable": differentiable,
            "capturable": capturable,
        }
        super().__init__(params, defaults)

    def _initial(self, name: str, parameter: Tensor, group: Group) -> Tensor:
        return _filled(parameter, float(group["lr"]) if name == "step_size" else 0)

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        states = self._states(group, params, ("prev", "step_size"))
        (shrink, growth), (least, most) = group["etas"], group["step_sizes"]
        rprop_step(params, grads, states, shrink, growth, least, most, bool(group["maximize"]))
