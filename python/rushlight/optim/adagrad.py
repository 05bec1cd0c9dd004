"""Adagrad."""

from rushlight import Tensor
from rushlight._ops.private import adagrad_step
from rushlight.optim.optimizer import Group, ParamsT, _filled, _NativeOptimizer

__all__ = ["Adagrad"]


class Adagrad(_NativeOptimizer):
    """Steps against the gradient, over the root of the sum of all its squares so far."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        defaults = {
            "lr": lr,
            "lr_decay": lr_decay,
            "eps": eps,
            "weight_decay": weight_decay,
            "initial_accumulator_value": initial_accumulator_value,
            "foreach": foreach,
            "maximize": maximize,
            "differentiable": differentiable,
            "fused": fused,
        }
        super().__init__(params, defaults, "lr_decay", "eps", "initial_accumulator_value")
        for group in self.param_groups:
            self._states(group, group["params"], ["sum"])

    def _initial(self, name: str, parameter: Tensor, group: Group) -> Tensor:
        return _filled(parameter, group["initial_accumulator_value"])

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        adagrad_step(
            params,
            grads,
            self._states(group, params, ["sum"]),
            float(group["lr"]),
            group["lr_decay"],
            group["eps"],
            group["weight_decay"],
            bool(group["maximize"]),
        )
