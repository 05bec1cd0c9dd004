"""PyTorch's switches for TF32, old and new, and the two permissions that follow from them."""

import sys
from types import ModuleType
from typing import Any

from rushlight import _native

# A level that is "none" follows the one above. One that was never set may have a default.
_ABOVE = {"matmul": "cuda", "conv": "cuda", "rnn": "cuda", "cuda": "all"}
_levels: dict[str, str] = {}
_cudnn_is_enabled = True


def precision(level: str) -> str:
    chosen = _levels.get(level, "none")
    if chosen == "none" and level in _ABOVE:
        chosen = precision(_ABOVE[level])
    is_default = chosen == "none" and level in ("conv", "rnn") and level not in _levels
    return "tf32" if is_default else chosen


def set_precision(level: str, chosen: str) -> None:
    if chosen not in ("none", "ieee", "tf32") and (level, chosen) != ("all", "bf16"):
        raise RuntimeError(f"fp32_precision: expected none, ieee or tf32, not {chosen!r}")
    _levels[level] = chosen
    _apply()


def _apply() -> None:
    _native.allow_tf32(False, precision("matmul") == "tf32")
    # Without cuDNN, PyTorch convolves by matrix products.
    _native.allow_tf32(True, precision("conv" if _cudnn_is_enabled else "matmul") == "tf32")


def _precision_of(level: str) -> property:
    return property(lambda _: precision(level), lambda _, chosen: set_precision(level, chosen))


class Operation:
    """`cudnn.conv` or `cudnn.rnn`."""

    def __init__(self, level: str) -> None:
        self._level = level

    @property
    def fp32_precision(self) -> str:
        return precision(self._level)

    @fp32_precision.setter
    def fp32_precision(self, chosen: str) -> None:
        set_precision(self._level, chosen)


class Matmul(Operation):
    """`cuda.matmul`. Sums are float32 whatever its other switches permit."""

    allow_fp16_accumulation = False
    allow_fp16_reduced_precision_reduction = True
    allow_bf16_reduced_precision_reduction = True

    @property
    def allow_tf32(self) -> bool:
        return self.fp32_precision == "tf32"

    @allow_tf32.setter
    def allow_tf32(self, allowed: bool) -> None:
        self.fp32_precision = "tf32" if allowed else "ieee"


class Backends(ModuleType):
    fp32_precision = _precision_of("all")


class Cudnn(ModuleType):
    fp32_precision = _precision_of("cuda")

    @property
    def allow_tf32(self) -> bool:
        return precision("conv") == "tf32"

    @allow_tf32.setter
    def allow_tf32(self, allowed: bool) -> None:
        for level in ("conv", "rnn"):
            set_precision(level, "tf32" if allowed else "none")

    @property
    def enabled(self) -> bool:
        return _cudnn_is_enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        global _cudnn_is_enabled
        _cudnn_is_enabled = enabled
        _apply()


def add_switches(module: str, kind: Any) -> None:
    sys.modules[module].__class__ = kind
