"""Stochastic gradient descent."""

from rushlight import Tensor
from rushlight._ops.private import sgd_step
from rushlight.optim.optimizer import Group, ParamsT, _NativeOptimizer

__all__ = ["SGD"]


class SGD(_NativeOptimizer):
    """Steps against the gradient, or against its running sum with `momentum`."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")
        defaults = dict(lr=lr, momentum=momentum, dampening=dampening, weight_decay=weight_decay)
        choices = dict(nesterov=nesterov, maximize=maximize, foreach=foreach)
        super().__init__(
            params,
            dict(**defaults, **choices, differentiable=differentiable, fused=fused),
            "momentum",
        )

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        momentum = group["momentum"]
        states: list[Group] = [self.state[parameter] if momentum else {} for parameter in params]
        buffers = sgd_step(
            params,
            grads,
            [state.get("momentum_buffer") for state in states],
            float(group["lr"]),
            momentum,
            group["dampening"],
            float(group["weight_decay"]),
            bool(group["nesterov"]),
            bool(group["maximize"]),
        )
        for state, buffer in zip(states, buffers, strict=True):
            state["momentum_buffer"] = buffer
