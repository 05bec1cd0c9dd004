"""What Adamax, NAdam and RAdam share."""

from typing import ClassVar

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.private import adam_variant_step
from rushlight.optim.optimizer import Group, ParamsT, _check_betas, _NativeOptimizer


class AdamVariant(_NativeOptimizer):
    _variant: ClassVar[str]
    _state_names: ClassVar[tuple[str, ...]]

    def __init__(self, params: ParamsT, defaults: Group, *non_negative: str) -> None:
        _check_betas(defaults["betas"])
        super().__init__(params, defaults, "eps", *non_negative)

    def _initial(self, name: str, parameter: Tensor, group: Group) -> Tensor:
        if name == "mu_product":
            return rl.tensor(1.0, dtype=rl.float32, device="cpu")
        return super()._initial(name, parameter, group)

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        beta1, beta2 = group["betas"]
        adam_variant_step(
            params,
            grads,
            self._states(group, params, self._state_names),
            self._variant,
            float(group["lr"]),
            float(beta1),
            float(beta2),
            group["eps"],
            group["weight_decay"],
            bool(group.get("decoupled_weight_decay")),
            group.get("momentum_decay", 0.0),
            bool(group["maximize"]),
        )
