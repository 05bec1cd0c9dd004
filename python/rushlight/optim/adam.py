"""Adam."""

from rushlight import Tensor
from rushlight._ops.private import adam_step
from rushlight.optim.optimizer import Group, ParamsT, _check_betas, _NativeOptimizer

__all__ = ["Adam"]

_MOMENTS = ("exp_avg", "exp_avg_sq")


class Adam(_NativeOptimizer):
    """Steps along the gradient's running mean, over the root of its running square."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:
        _check_betas(betas)
        defaults = {
            "lr": lr,
            "betas": betas,
            "eps": eps,
            "weight_decay": weight_decay,
            "amsgrad": amsgrad,
            "maximize": maximize,
            "foreach": foreach,
            "capturable": capturable,
            "differentiable": differentiable,
            "fused": fused,
            "decoupled_weight_decay": decoupled_weight_decay,
        }
        super().__init__(params, defaults, "eps")

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        amsgrad, (beta1, beta2) = bool(group["amsgrad"]), group["betas"]
        states = self._states(group, params, (*_MOMENTS, "max_exp_avg_sq") if amsgrad else _MOMENTS)
        adam_step(
            params,
            grads,
            states,
            float(group["lr"]),
            float(beta1),
            float(beta2),
            group["eps"],
            group["weight_decay"],
            bool(group["decoupled_weight_decay"]),
            amsgrad,
            bool(group["maximize"]),
        )
