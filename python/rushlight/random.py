"""Generators of random numbers. One seed gives the same stream on every device."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from rushlight import _device, _native
from rushlight._dtype import uint8

if TYPE_CHECKING:
    from rushlight._tensor import Tensor

__all__ = [
    "Generator",
    "default_generator",
    "get_rng_state",
    "initial_seed",
    "manual_seed",
    "seed",
    "set_rng_state",
]

_DEFAULT_SEED = 67280421310721  # What PyTorch's new generators start from.


class Generator:
    """A stream of random numbers. It serves any device."""

    def __init__(self, device: _device.DeviceLike = "cpu") -> None:
        self.device = _device.device(device)
        self._handle = _native.generator(_DEFAULT_SEED)

    def manual_seed(self, seed: int) -> Self:
        seed = int(seed)
        if not -(2**63) <= seed < 2**64:
            raise ValueError(f"manual_seed: {seed} does not fit in 64 bits")
        _native.seed_generator(self._handle, seed)
        return self

    def seed(self) -> int:
        """Restart from a seed that the operating system picks, and return it."""
        return self.manual_seed(int.from_bytes(os.urandom(8))).initial_seed()

    def initial_seed(self) -> int:
        return _native.initial_seed(self._handle)

    def get_state(self) -> Tensor:
        return _native.generator_state(self._handle)

    def set_state(self, new_state: Tensor) -> Self:
        if getattr(new_state, "dtype", None) is not uint8:
            raise TypeError("set_state: the state must be a uint8 tensor from get_state")
        _native.set_generator_state(self._handle, new_state)
        return self

    def clone_state(self) -> Generator:
        return Generator(self.device).set_state(self.get_state())

    def __reduce__(self) -> tuple[Any, ...]:
        return Generator, (self.device,), self.get_state()

    def __setstate__(self, state: Tensor) -> None:
        self.set_state(state)


def manual_seed(seed: int) -> Generator:
    """Restart the default generator."""
    return default_generator.manual_seed(seed)


def seed() -> int:
    """Restart the default generator from a seed that the operating system picks."""
    return default_generator.seed()


def initial_seed() -> int:
    """The seed that the default generator started from."""
    return default_generator.initial_seed()


def get_rng_state() -> Tensor:
    """The state of the default generator."""
    return default_generator.get_state()


def set_rng_state(new_state: Tensor) -> None:
    """Restore the state of the default generator."""
    default_generator.set_state(new_state)


@contextlib.contextmanager
def fork_rng(
    devices: object = None, enabled: bool = True, device_type: str = "cuda"
) -> Iterator[None]:
    """Restore the default generator, on all devices, at the end of the block."""
    state = get_rng_state()
    try:
        yield
    finally:
        if enabled:
            set_rng_state(state)


def _sample_dirichlet(concentration: Tensor) -> Tensor:
    """PyTorch's private name for this, which libraries call."""
    from importlib import import_module

    sample: Tensor = import_module("rushlight.distributions").Dirichlet(concentration).sample()
    return sample


# Its handle can be made only once the native module knows Python's classes.
default_generator = Generator.__new__(Generator)


def _start_default_generator() -> None:
    default_generator.device, default_generator._handle = _device.CPU, _native.generator(None)
