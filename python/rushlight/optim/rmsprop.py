"""RMSprop."""

from rushlight import Tensor
from rushlight._ops.private import rmsprop_step
from rushlight.optim.optimizer import Group, ParamsT, _NativeOptimizer

__all__ = ["RMSprop"]


class RMSprop(_NativeOptimizer):
    """Steps against the gradient, over the root of its running square."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr,
            "momentum": momentum,
            "alpha": alpha,
            "eps": eps,
            "centered": centered,
            "weight_decay": weight_decay,
            "capturable": capturable,
            "foreach": foreach,
            "maximize": maximize,
            "differentiable": differentiable,
        }
        super().__init__(params, defaults, "eps", "momentum", "alpha")

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        momentum, centered = group["momentum"], bool(group["centered"])
        names = ["square_avg"] + ["momentum_buffer"] * (momentum > 0) + ["grad_avg"] * centered
        rmsprop_step(
            params,
            grads,
            self._states(group, params, names),
            float(group["lr"]),
            group["alpha"],
            group["eps"],
            group["weight_decay"],
            momentum,
            centered,
            bool(group["maximize"]),
        )
