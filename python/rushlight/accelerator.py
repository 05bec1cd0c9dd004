"""The GPU, under whichever name it has."""

from collections.abc import Callable
from contextlib import AbstractContextManager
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
    return rl.cuda.device_count() or int(is_available())


def current_device_index() -> int:
    if not is_available():
        raise RuntimeError("current_device_index: there is no accelerator")
    return rl.cuda.current_device() if rl.cuda.is_available() else 0


def synchronize(device: DeviceLike | None = None) -> None:
    """Wait until `device`, by default the accelerator, has finished its work."""
    _native.synchronize((current_accelerator() or "cpu") if device is None else device)


def set_device_index(device: DeviceLike) -> None:
    rl.cuda.set_device(device)


def empty_cache() -> None:
    if (device := current_accelerator()) is not None:
        _native.empty_cache(device)


def _on_accelerator(name: str) -> Callable[..., Any]:
    """A function of `cuda`, for the accelerator unless it is given a device."""

    def call(device_index: DeviceLike | None = None, /) -> Any:
        return getattr(rl.cuda, name)(
            current_accelerator() if device_index is None else device_index
        )

    return call


current_stream = _on_accelerator("current_stream")
get_memory_info = _on_accelerator("mem_get_info")
max_memory_allocated = _on_accelerator("max_memory_allocated")
max_memory_reserved = _on_accelerator("max_memory_reserved")
memory_allocated = _on_accelerator("memory_allocated")
memory_reserved = _on_accelerator("memory_reserved")
memory_stats = _on_accelerator("memory_stats")
reset_peak_memory_stats = _on_accelerator("reset_peak_memory_stats")


def device_index(device: int | None, /) -> AbstractContextManager[None]:
    return rl.cuda.device(device)


def set_stream(stream: Any) -> None:
    rl.cuda.set_stream(stream)


def get_device_module(device: DeviceLike | None = None) -> Any:
    """`cuda` or `cpu`, by default for the accelerator."""
    kind = rl.device((current_accelerator() or "cpu") if device is None else device).type
    if kind not in ("cpu", "cuda", "mps", "xpu"):
        raise RuntimeError(f"Device '{kind}' does not have a corresponding module")
    return getattr(rl, kind)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
