"""Adafactor."""

from rushlight import Tensor
from rushlight._ops.private import adafactor_step
from rushlight.optim.optimizer import Group, ParamsT, _NativeOptimizer

__all__ = ["Adafactor"]


class Adafactor(_NativeOptimizer):
    """Keeps a matrix's running squares as a column and a row, and steps relative to its size."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3),
        d: float = 1.0,
        weight_decay: float = 0.0,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
    ) -> None:
        if not (beta2_decay <= 0 and (eps[0] or 0) >= 0 and eps[1] >= 0 and d >= 1):
            raise ValueError(
                f"Adafactor needs beta2_decay <= 0, eps >= 0 and d >= 1, "
                f"but got {beta2_decay}, {eps} and {d}"
            )
        defaults = {
            "lr": lr,
            "beta2_decay": beta2_decay,
            "eps": eps,
            "d": d,
            "weight_decay": weight_decay,
            "foreach": foreach,
            "maximize": maximize,
        }
        super().__init__(params, defaults)

    def _initial(self, name: str, parameter: Tensor, group: Group) -> Tensor:
        shape = list(parameter.shape)
        if name != "variance":
            shape[-1 if name == "row_var" else -2] = 1
        return parameter.new_zeros(shape)

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        eps1, eps2 = group["eps"]
        for parameter, grad in zip(params, grads, strict=True):
            names = ("row_var", "col_var") if parameter.dim() > 1 else ("variance",)
            adafactor_step(
                [parameter],
                [grad],
                self._states(group, [parameter], names),
                float(group["lr"]),
                group["beta2_decay"],
                eps1,
                eps2,
                group["d"],
                group["weight_decay"],
                bool(group["maximize"]),
            )
