"""Adamax."""

from rushlight import Tensor
from rushlight.optim._adam_variant import AdamVariant
from rushlight.optim.optimizer import ParamsT

__all__ = ["Adamax"]


class Adamax(AdamVariant):
    """Adam, with a decaying maximum of the gradient's size in place of its running square."""

    _variant, _state_names = "Adamax", ("exp_avg", "exp_inf")

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float, float] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
    ) -> None:
        defaults = {
            "lr": lr,
            "betas": betas,
            "eps": eps,
            "weight_decay": weight_decay,
            "foreach": foreach,
            "maximize": maximize,
            "differentiable": differentiable,
            "capturable": capturable,
        }
        super().__init__(params, defaults)
