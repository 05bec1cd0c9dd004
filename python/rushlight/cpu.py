"""The CPU, under the names that `cuda` has for the GPU."""

from typing import TYPE_CHECKING

from rushlight import _missing, _native
from rushlight._device import DeviceLike


def is_available() -> bool:
    return True


def device_count() -> int:
    return 1


def current_device() -> str:
    return "cpu"


def set_device(device: DeviceLike) -> None:
    """Return at once: every index names the one CPU."""


def synchronize(device: DeviceLike | None = None) -> None:
    """Run what is queued."""
    _native.synchronize("cpu")


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
