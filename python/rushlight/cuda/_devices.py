"""Which GPUs `"cuda"` names, and what they tell of themselves."""

import contextlib
from collections.abc import Iterator
from typing import Any

import rushlight as rl
from rushlight import _native
from rushlight._device import DeviceLike

__all__ = [
    "current_device",
    "device",
    "device_count",
    "device_of",
    "get_device_capability",
    "get_device_name",
    "get_device_properties",
    "init",
    "is_available",
    "is_bf16_supported",
    "is_initialized",
    "is_tf32_supported",
    "set_device",
    "synchronize",
]


def gpu(device: DeviceLike | None) -> rl.device:
    resolved = _native.resolve_device("cuda" if device is None else device)
    if resolved.type in ("cpu", "meta"):
        raise ValueError(f"Expected a cuda device, but got: {device}")
    return resolved


def is_card(device: DeviceLike | None) -> bool:
    """Whether a GPU is reached through CUDA, and not through WebGPU."""
    return gpu(device).type == "cuda" and not _native.cuda_names_webgpu()


def device_count() -> int:
    if _native.cuda_names_webgpu():
        return 1
    try:
        return _native.cuda_cards()
    except RuntimeError:
        return 0


def is_available() -> bool:
    return device_count() > 0


def is_initialized() -> bool:
    return _native.has_open_gpu()


def init() -> None:
    rl.empty(1, device=gpu(None))


def current_device() -> int:
    return gpu(None).index or 0


def _names_none(device: DeviceLike | None) -> bool:
    return device is None or (isinstance(device, int) and device < 0)


def set_device(device: DeviceLike) -> None:
    """Make `"cuda"` without an index name this GPU, in this thread."""
    if not _names_none(device) and is_card(device):
        _native.set_current_card(device)


@contextlib.contextmanager
def device(device: DeviceLike | None) -> Iterator[None]:
    """Set the current GPU until the end of the block, unless `device` is `None` or negative."""
    outer = -1 if _names_none(device) else current_device()
    set_device(-1 if device is None else device)
    try:
        yield
    finally:
        set_device(outer)


def device_of(obj: Any) -> contextlib.AbstractContextManager[None]:
    return device(obj.device if obj.is_cuda else None)


class _Properties:
    """An adapter that is reached through WebGPU tells only its name."""

    name: str
    major = minor = 0

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"Rushlight does not know this device's {name}")

    def __repr__(self) -> str:
        known = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
        return f"_CudaDeviceProperties({known})"


def get_device_properties(device: DeviceLike | None = None) -> _Properties:
    properties = _Properties()
    if is_card(device):
        names = "name", "major", "minor", "multi_processor_count", "total_memory"
        vars(properties).update(
            zip(names, _native.card_info(gpu(device)), strict=True), warp_size=32
        )
    else:
        properties.name = _native.gpu_info()[0]
    return properties


def get_device_name(device: DeviceLike | None = None) -> str:
    return get_device_properties(device).name


def get_device_capability(device: DeviceLike | None = None) -> tuple[int, int]:
    """`(0, 0)` through WebGPU, where no CUDA kernel can run."""
    properties = get_device_properties(device)
    return properties.major, properties.minor


def is_tf32_supported() -> bool:
    return is_available() and get_device_capability() >= (8, 0)


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """Without tensor cores for it, bfloat16 is stored as such and computed in float32."""
    return is_available() if including_emulation else is_tf32_supported()


def synchronize(device: DeviceLike | None = None) -> None:
    _native.synchronize(gpu(device))
