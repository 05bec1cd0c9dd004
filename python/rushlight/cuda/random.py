"""The GPUs' generator, which is the CPU's too."""

from collections.abc import Iterable

import rushlight as rl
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


def manual_seed(seed: int) -> None:
    """Restart the default generator, which all devices share. No driver is started."""
    rl.manual_seed(seed)


manual_seed_all = manual_seed


def get_rng_state(device: DeviceLike = "cuda") -> rl.Tensor:
    gpu(device)
    return rl.get_rng_state()


def set_rng_state(new_state: rl.Tensor, device: DeviceLike = "cuda") -> None:
    gpu(device)
    rl.set_rng_state(new_state)


def get_rng_state_all() -> list[rl.Tensor]:
    return [rl.get_rng_state()] * device_count()


def set_rng_state_all(new_states: Iterable[rl.Tensor]) -> None:
    for index, state in enumerate(new_states):
        set_rng_state(state, index)


def initial_seed() -> int:
    gpu(None)
    return rl.initial_seed()


def seed() -> None:
    rl.seed()


seed_all = seed
