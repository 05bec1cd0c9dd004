"""A GPU's memory: what tensors hold, and what is kept for them."""

from rushlight import _native
from rushlight._device import DeviceLike
from rushlight.cuda._devices import device_count, gpu, is_available

__all__ = [
    "empty_cache",
    "ipc_collect",
    "max_memory_allocated",
    "max_memory_cached",
    "max_memory_reserved",
    "mem_get_info",
    "memory_allocated",
    "memory_cached",
    "memory_reserved",
    "memory_stats",
    "memory_summary",
    "reset_accumulated_memory_stats",
    "reset_max_memory_allocated",
    "reset_max_memory_cached",
    "reset_peak_memory_stats",
]

_KEYS = [
    f"{kind}_bytes.all.{when}" for kind in ("allocated", "reserved") for when in ("current", "peak")
]


def empty_cache() -> None:
    for index in range(device_count()):
        _native.empty_cache(index)


def _memory(device: DeviceLike | None) -> tuple[int, ...]:
    if device is None and not is_available():
        return 0, 0, 0, 0
    _native.flush()
    return _native.memory(gpu(device))


def memory_allocated(device: DeviceLike | None = None) -> int:
    return _memory(device)[0]


def max_memory_allocated(device: DeviceLike | None = None) -> int:
    return _memory(device)[1]


def memory_reserved(device: DeviceLike | None = None) -> int:
    return _memory(device)[2]


def max_memory_reserved(device: DeviceLike | None = None) -> int:
    return _memory(device)[3]


def reset_peak_memory_stats(device: DeviceLike | None = None) -> None:
    _memory(device)
    _native.reset_peak_bytes()


reset_max_memory_allocated = reset_max_memory_cached = reset_peak_memory_stats
memory_cached, max_memory_cached = memory_reserved, max_memory_reserved


def reset_accumulated_memory_stats(device: DeviceLike | None = None) -> None:
    """Return at once: `memory_stats` has no running totals."""


def ipc_collect() -> None:
    """Return at once: no GPU memory is shared with other processes."""


def memory_stats(device: DeviceLike | None = None) -> dict[str, int]:
    """The four figures that the engine keeps, under PyTorch's keys."""
    return dict(zip(_KEYS, _memory(device), strict=True))


def memory_summary(device: DeviceLike | None = None, abbreviated: bool = False) -> str:
    return "".join(
        f"{key:28}{size / 2**20:12,.1f} MiB\n" for key, size in memory_stats(device).items()
    )


def mem_get_info(device: DeviceLike | None = None) -> tuple[int, int]:
    """The bytes of a CUDA card that no process has taken, and all its bytes."""
    return _native.free_bytes(gpu(device)), _native.card_info(gpu(device))[4]
