"""ASGD."""

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.private import asgd_step
from rushlight.optim.optimizer import Group, ParamsT, _NativeOptimizer

__all__ = ["ASGD"]


class ASGD(_NativeOptimizer):
    """Gradient descent that also keeps, from step `t0` on, the average of the parameters."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr,
            "lambd": lambd,
            "alpha": alpha,
            "t0": t0,
            "weight_decay": weight_decay,
            "foreach": foreach,
            "maximize": maximize,
            "differentiable": differentiable,
            "capturable": capturable,
        }
        super().__init__(params, defaults)

    def _initial(self, name: str, parameter: Tensor, group: Group) -> Tensor:
        if name == "ax":
            return rl.zeros_like(parameter)
        return rl.tensor(float(group["lr"]) if name == "eta" else 1, dtype=rl.float32, device="cpu")

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        states = self._states(group, params, ("eta", "mu", "ax"))
        asgd_step(
            params,
            grads,
            states,
            float(group["lr"]),
            group["lambd"],
            group["alpha"],
            group["t0"],
            group["weight_decay"],
            bool(group["maximize"]),
        )
