"""Intel's device. Rushlight reaches those GPUs as `"webgpu"` or `"cuda"` instead."""

from typing import TYPE_CHECKING

from rushlight import _missing


def is_available() -> bool:
    return False


def device_count() -> int:
    return 0


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
