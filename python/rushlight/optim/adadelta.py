"""Adadelta."""

from rushlight import Tensor
from rushlight._ops.private import adadelta_step
from rushlight.optim.optimizer import Group, ParamsT, _NativeOptimizer

__all__ = ["Adadelta"]


class Adadelta(_NativeOptimizer):
    """Scales the gradient by the size of past steps over that of past gradients."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        if not 0 <= rho <= 1:
            raise ValueError(f"Invalid rho value: {rho}")
        defaults = {
            "lr": lr,
            "rho": rho,
            "eps": eps,
            "weight_decay": weight_decay,
            "maximize": maximize,
            "capturable": capturable,
            "foreach": foreach,
            "differentiable": differentiable,
        }
        super().__init__(params, defaults, "eps")

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        states = self._states(group, params, ("square_avg", "acc_delta"))
        adadelta_step(
            params,
            grads,
            states,
            float(group["lr"]),
            group["rho"],
            group["eps"],
            group["weight_decay"],
            bool(group["maximize"]),
        )
