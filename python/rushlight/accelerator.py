"""The GPU, under whichever name it has."""

from typing import TYPE_CHECKING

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


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
