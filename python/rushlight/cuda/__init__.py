"""The device that `"cuda"` names: the WebGPU device, as the launcher's `--gpu` chooses."""

import time
from typing import TYPE_CHECKING

import rushlight as rl
from rushlight import _legacy, _missing, _native
from rushlight._device import DeviceLike

OutOfMemoryError = rl.OutOfMemoryError
BoolTensor, ByteTensor = (
    _legacy.tensor_type(name, "cuda") for name in ("BoolTensor", "ByteTensor")
)
IntTensor, LongTensor = (_legacy.tensor_type(name, "cuda") for name in ("IntTensor", "LongTensor"))
HalfTensor, FloatTensor = (
    _legacy.tensor_type(name, "cuda") for name in ("HalfTensor", "FloatTensor")
)
DoubleTensor = _legacy.tensor_type("DoubleTensor", "cuda")


def _gpu(device: DeviceLike | None) -> rl.device:
    resolved = _native.resolve_device("cuda" if device is None else device)
    if resolved.type in ("cpu", "meta"):
        raise ValueError(f"Expected a cuda device, but got: {device}")
    return resolved


def is_available() -> bool:
    return _native.cuda_names_webgpu()


def device_count() -> int:
    return int(is_available())


def current_device() -> int:
    _gpu(None)
    return 0


def set_device(device: DeviceLike) -> None:
    """Check that `device` is the one GPU."""
    _gpu(device)


def get_device_name(device: DeviceLike | None = None) -> str:
    _gpu(device)
    return str(_native.gpu_info()[0])


def is_bf16_supported(including_emulation: bool = True) -> bool:
    """bfloat16 is stored as such, and computed in float32."""
    return including_emulation and is_available()


def synchronize(device: DeviceLike | None = None) -> None:
    _native.synchronize(_gpu(device))


def empty_cache() -> None:
    if is_available():
        _native.empty_cache("cuda")


def _memory(device: DeviceLike | None) -> tuple[int, ...]:
    if device is None and not is_available():
        return 0, 0, 0
    _native.flush()
    return _native.memory(_gpu(device))


def memory_allocated(device: DeviceLike | None = None) -> int:
    return _memory(device)[0]


def max_memory_allocated(device: DeviceLike | None = None) -> int:
    return _memory(device)[1]


def memory_reserved(device: DeviceLike | None = None) -> int:
    return _memory(device)[2]


def reset_peak_memory_stats(device: DeviceLike | None = None) -> None:
    _memory(device)
    _native.reset_peak_bytes()


def manual_seed(seed: int) -> None:
    """Restart the default generator, which all devices share, if there is a GPU."""
    if is_available():
        rl.manual_seed(seed)


manual_seed_all = manual_seed


def get_rng_state(device: DeviceLike = "cuda") -> rl.Tensor:
    _gpu(device)
    return rl.get_rng_state()


def set_rng_state(new_state: rl.Tensor, device: DeviceLike = "cuda") -> None:
    _gpu(device)
    rl.set_rng_state(new_state)


class Event:
    """A moment in the GPU's work. Recording one waits for that work."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        self._is_timed = enable_timing
        self._time: float | None = None

    def record(self, stream: None = None) -> None:
        synchronize()
        self._time = time.perf_counter()

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        """Return at once, since `record` has waited."""

    def elapsed_time(self, end_event: "Event") -> float:
        """Milliseconds from this event to another."""
        if (
            not (self._is_timed and end_event._is_timed)
            or self._time is None
            or end_event._time is None
        ):
            raise ValueError("Both events must be recorded, and made with enable_timing=True.")
        return (end_event._time - self._time) * 1000


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
