"""Automatic mixed precision."""

import functools
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

import rushlight as rl
from rushlight import Tensor, _missing, _native

__all__ = ["GradScaler", "autocast"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _region(device_type: str) -> str | None:
    """The engine's device that a type names, if it names one."""
    if not isinstance(device_type, str):
        raise ValueError(f"expected `device_type` to be a str, not {type(device_type).__name__}")
    kind = device_type if device_type == "webgpu" else rl.device(device_type).type
    if kind == "cuda" and _native.cuda_names_webgpu():
        return "webgpu"
    return kind if kind in ("cpu", "webgpu") else None


def is_autocast_enabled(device_type: str = "cuda") -> bool:
    region = _region(device_type)
    return region is not None and _native.autocast_dtype(region) is not None


def get_autocast_dtype(device_type: str) -> rl.dtype:
    region = _region(device_type)
    return (region and _native.autocast_dtype(region)) or (
        rl.bfloat16 if region == "cpu" else rl.float16
    )


def is_autocast_available(device_type: str) -> bool:
    return _region(device_type) is not None


class autocast:
    """Inside, products run in `dtype`, and operations that need precision run in float32."""

    def __init__(
        self,
        device_type: str,
        dtype: rl.dtype | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        self._region = _region(device_type)
        self._dtype = (dtype or get_autocast_dtype(device_type)) if enabled else None
        self._outer: list[rl.dtype | None] = []
        if enabled and (self._region is None or self._dtype not in (rl.float16, rl.bfloat16)):
            warnings.warn(
                f"autocast to {self._dtype} on {device_type} is not available, so it is off",
                stacklevel=2,
            )
            self._dtype = None

    def __enter__(self) -> Self:
        if self._region:
            self._outer.append(_native.autocast_dtype(self._region))
            _native.set_autocast_dtype(self._region, self._dtype)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._region:
            _native.set_autocast_dtype(self._region, self._outer.pop())

    def __call__(self, function: _Function) -> _Function:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            with (
                autocast(self._region or "cpu", self._dtype, self._dtype is not None)
                if self._region
                else self
            ):
                return function(*args, **kwargs)

        return cast(_Function, wrapper)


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


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
