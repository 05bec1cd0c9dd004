"""The device that `"cuda"` names: the WebGPU device, as the launcher's `--gpu` chooses."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import _legacy, _missing, _native
from rushlight._device import DeviceLike
from rushlight.cuda.streams import Event as Event
from rushlight.cuda.streams import Stream as Stream
from rushlight.cuda.streams import StreamContext as StreamContext
from rushlight.cuda.streams import current_stream as current_stream
from rushlight.cuda.streams import default_stream as default_stream
from rushlight.cuda.streams import is_current_stream_capturing as is_current_stream_capturing
from rushlight.cuda.streams import stream as stream

OutOfMemoryError = rl.OutOfMemoryError
BoolTensor, ByteTensor = (
    _legacy.tensor_type(name, "cuda") for name in ("BoolTensor", "ByteTensor")
)
IntTensor, LongTensor = (_legacy.tensor_type(name, "cuda") for name in ("IntTensor", "LongTensor"))
HalfTensor, FloatTensor = (
    _legacy.tensor_type(name, "cuda") for name in ("HalfTensor", "FloatTensor")
)
DoubleTensor, BFloat16Tensor = (
    _legacy.tensor_type(name, "cuda") for name in ("DoubleTensor", "BFloat16Tensor")
)
CharTensor, ShortTensor = (
    _legacy.tensor_type(name, "cuda") for name in ("CharTensor", "ShortTensor")
)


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


@contextlib.contextmanager
def device(device: DeviceLike | None) -> Iterator[None]:
    """Check that `device` is the one GPU, unless it is `None` or negative."""
    if device is not None and not (isinstance(device, int) and device < 0):
        _gpu(device)
    yield


def init() -> None:
    _gpu(None)


is_initialized = is_available


def get_device_capability(device: DeviceLike | None = None) -> tuple[int, int]:
    """`(0, 0)`: no CUDA kernel can run here."""
    _gpu(device)
    return 0, 0


class _Properties:
    """What an adapter tells of itself. Its total memory is not among that."""

    major = minor = 0

    def __init__(self, name: str) -> None:
        self.name = name

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"WebGPU does not tell a device's {name}")

    def __repr__(self) -> str:
        return f"_CudaDeviceProperties(name={self.name!r}, major=0, minor=0)"


def get_device_properties(device: DeviceLike | None = None) -> _Properties:
    return _Properties(get_device_name(device))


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


reset_max_memory_allocated = reset_peak_memory_stats


def memory_stats(device: DeviceLike | None = None) -> dict[str, int]:
    """The three figures that the engine keeps, under PyTorch's keys."""
    keys = "allocated_bytes.all.current", "allocated_bytes.all.peak", "reserved_bytes.all.current"
    return dict(zip(keys, _memory(device), strict=True))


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


def get_rng_state_all() -> list[rl.Tensor]:
    return [rl.get_rng_state()] * device_count()


def set_rng_state_all(new_states: Iterable[rl.Tensor]) -> None:
    for index, state in enumerate(new_states):
        set_rng_state(state, index)


def initial_seed() -> int:
    _gpu(None)
    return rl.initial_seed()


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
