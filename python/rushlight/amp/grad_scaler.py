"""Loss scaling for float16."""

import warnings
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.amp.autocast_mode import is_autocast_available


class GradScaler:
    """Scales the loss so that float16 gradients do not underflow, and skips steps that overflow."""

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        self._enabled = enabled and is_autocast_available(device)
        if enabled and not self._enabled:
            warnings.warn(
                f"GradScaler is enabled, but {device} is not available, so it is off", stacklevel=2
            )
        self._state: dict[str, Any] = {
            "scale": init_scale,
            "growth_factor": growth_factor,
            "backoff_factor": backoff_factor,
            "growth_interval": growth_interval,
            "_growth_tracker": 0,
        }
        self._is_finite: dict[int, bool] = {}  # For each optimizer unscaled since the last update.

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> float:
        return float(self._state["scale"]) if self._enabled else 1.0

    def scale(self, outputs: Any) -> Any:
        if isinstance(outputs, Tensor):
            return outputs * self.get_scale() if self._enabled else outputs
        return type(outputs)(map(self.scale, outputs))

    def unscale_(self, optimizer: Any) -> None:
        if not self._enabled:
            return
        if id(optimizer) in self._is_finite:
            raise RuntimeError(
                "unscale_() has already been called on this optimizer since the last update()."
            )
        grads = [
            p.grad
            for group in optimizer.param_groups
            for p in group["params"]
            if p.grad is not None
        ]
        if any(grad.dtype is rl.float16 for grad in grads):
            raise ValueError("Attempting to unscale FP16 gradients.")
        with rl.no_grad():
            finite = [grad.div_(self.get_scale()).isfinite().all() for grad in grads]
        self._is_finite[id(optimizer)] = not finite or bool(rl.stack(finite).all())

    def step(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        if id(optimizer) not in self._is_finite:
            self.unscale_(optimizer)
        return optimizer.step(*args, **kwargs) if self._is_finite.get(id(optimizer), True) else None

    def update(self, new_scale: float | Tensor | None = None) -> None:
        state, is_finite = self._state, all(self._is_finite.values())
        self._is_finite.clear()
        if new_scale is not None:
            state["scale"] = float(new_scale)
        elif not is_finite:
            state["scale"], state["_growth_tracker"] = state["scale"] * state["backoff_factor"], 0
        elif self._enabled:
            state["_growth_tracker"] = (state["_growth_tracker"] + 1) % state["growth_interval"]
            grown = state["scale"] * state["growth_factor"]
            if state["_growth_tracker"] == 0 and grown <= rl.finfo(rl.float32).max:
                state["scale"] = grown

    def state_dict(self) -> dict[str, Any]:
        return dict(self._state) if self._enabled else {}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if self._enabled:
            self._state = {key: state_dict[key] for key in self._state}
