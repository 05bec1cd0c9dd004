"""The GPU, under whichever name it has."""

from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import _missing, _native
from rushlight._device import DeviceLike


def current_accelerator(check_available: bool = False) -> rl.device | None:
    if rl.cuda.is_available():
        return rl.device("cuda")
    # After `install`, `--gpu` alone decides.
    best = None if rl.Tensor.__module__ == "torch" else rl.device("auto")
    return best if best is not None and best.type != "cpu" else None


def is_available() -> bool:
    return current_accelerator() is not None


def device_count() -> int:
    return int(is_available())


def current_device_index() -> int:
    if not is_available():
        raise RuntimeError("current_device_index: there is no accelerator")
    return 0


def synchronize(device: DeviceLike | None = None) -> None:
    """Wait until `device`, by default the accelerator, has finished its work."""
    _native.synchronize((current_accelerator() or "cpu") if device is None else device)


def set_device_index(device: DeviceLike) -> None:
    """Check that `device` is the one GPU."""
    _native.resolve_device(device)


def empty_cache() -> None:
    if (device := current_accelerator()) is not None:
        _native.empty_cache(device)


def get_device_module(device: DeviceLike | None = None) -> Any:
    """`cuda` or `cpu`, by default for the accelerator."""
    kind = rl.device((current_accelerator() or "cpu") if device is None else device).type
    if kind not in ("cpu", "cuda", "mps", "xpu"):
        raise RuntimeError(f"Device '{kind}' does not have a corresponding module")
    return getattr(rl, kind)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
