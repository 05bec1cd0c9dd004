"""Muon."""

import math
from collections.abc import Callable

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.private import muon_step
from rushlight.optim.optimizer import Group, ParamsT, _NativeOptimizer

__all__ = ["Muon"]

# The factor on the learning rate, from a matrix's rows and columns.
_GAINS: dict[str, Callable[[int, int], float]] = {
    "original": lambda rows, columns: math.sqrt(max(1, rows / columns)),
    "match_rms_adamw": lambda rows, columns: 0.2 * math.sqrt(max(rows, columns)),
    "spectral_unclamped": lambda rows, columns: math.sqrt(rows / columns),
}


class Muon(_NativeOptimizer):
    """Steps a matrix along its momentum, made nearly orthogonal."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: str | None = None,
    ) -> None:
        if adjust_lr_fn not in (None, *_GAINS):
            raise ValueError(f"adjust_lr_fn must be one of {list(_GAINS)}, not {adjust_lr_fn!r}")
        defaults = {
            "lr": lr,
            "weight_decay": weight_decay,
            "momentum": momentum,
            "nesterov": nesterov,
            "ns_coefficients": ns_coefficients,
            "eps": eps,
            "ns_steps": ns_steps,
            "adjust_lr_fn": adjust_lr_fn,
        }
        super().__init__(params, defaults, "momentum")
        for group in self.param_groups:
            for parameter in group["params"]:
                if parameter.dim() != 2:
                    raise ValueError(f"Muon needs matrices, but got shape {tuple(parameter.shape)}")

    def _update(self, group: Group, params: list[Tensor], grads: list[Tensor]) -> None:
        a, b, c = group["ns_coefficients"]
        for parameter, grad in zip(params, grads, strict=True):
            state = self.state[parameter]
            if "momentum_buffer" not in state:
                state["momentum_buffer"] = rl.zeros_like(grad)
            gain = _GAINS[group["adjust_lr_fn"] or "original"](*parameter.shape)
            muon_step(
                parameter,
                grad,
                state["momentum_buffer"],
                float(group["lr"]),
                gain,
                group["weight_decay"],
                group["momentum"],
                bool(group["nesterov"]),
                a,
                b,
                c,
                group["ns_steps"],
                group["eps"],
            )
