"""What libraries ask before they compile."""

from typing import TYPE_CHECKING

from rushlight import _missing


def is_compile_supported(device_type: str) -> bool:
    return device_type in ("cpu", "cuda", "webgpu")


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
