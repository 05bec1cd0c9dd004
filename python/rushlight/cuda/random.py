"""The default generator on the GPUs. One with the CPU's seed shares the CPU's stream."""

import secrets
import struct
from collections.abc import Iterable

import rushlight as rl
from rushlight import _native
from rushlight._device import DeviceLike
from rushlight.cuda._devices import device_count, gpu

__all__ = [
    "get_rng_state",
    "get_rng_state_all",
    "initial_seed",
    "manual_seed",
    "manual_seed_all",
    "seed",
    "seed_all",
    "set_rng_state",
    "set_rng_state_all",
]


_MOST_GPUS = 16
_STATE = struct.Struct("<2Q")


def manual_seed(seed: int) -> None:
    """Restart the current GPU's stream. No driver is started."""
    _native.set_gpu_random_place(int(seed) % 2**64, 0)


def manual_seed_all(seed: int) -> None:
    """Restart the stream of every GPU."""
    for number in range(_MOST_GPUS):
        _native.set_gpu_random_place(int(seed) % 2**64, 0, number)


def get_rng_state(device: DeviceLike = "cuda") -> rl.Tensor:
    state = _STATE.pack(*_native.gpu_random_place(gpu(device).index))
    return rl.tensor(list(state), dtype=rl.uint8, device="cpu")


def set_rng_state(new_state: rl.Tensor, device: DeviceLike = "cuda") -> None:
    checked = rl.Generator().set_state(new_state).get_state()
    seed, counter = _STATE.unpack_from(bytes(checked.tolist()))
    _native.set_gpu_random_place(seed, counter, gpu(device).index)


def get_rng_state_all() -> list[rl.Tensor]:
    return [get_rng_state(number) for number in range(device_count())]


def set_rng_state_all(new_states: Iterable[rl.Tensor]) -> None:
    for index, state in enumerate(new_states):
        set_rng_state(state, index)


def initial_seed() -> int:
    return int(_native.gpu_random_place(gpu(None).index)[0])


def seed() -> None:
    manual_seed(secrets.randbits(64))


def seed_all() -> None:
    manual_seed_all(secrets.randbits(64))
