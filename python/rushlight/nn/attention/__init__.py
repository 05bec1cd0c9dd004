"""The choice among PyTorch's attention kernels. All compute one function, and Rushlight has one."""

import contextlib
import enum
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rushlight import _missing


class SDPBackend(enum.Enum):
    ERROR = -1
    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3
    OVERRIDEABLE = 4


@contextlib.contextmanager
def sdpa_kernel(
    backends: SDPBackend | list[SDPBackend], set_priority: bool = False
) -> Iterator[None]:
    """Check the choice. Rushlight's own kernel runs in any case."""
    for backend in backends if isinstance(backends, list | tuple) else [backends]:
        if not isinstance(backend, SDPBackend):
            raise TypeError(f"sdpa_kernel: expected an SDPBackend, not {backend!r}")
    yield


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
