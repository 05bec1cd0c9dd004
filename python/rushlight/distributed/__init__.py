"""Training on several processes, which Rushlight lacks. Libraries ask before they use it."""

from typing import TYPE_CHECKING

from rushlight import _missing


def is_available() -> bool:
    return False


is_initialized = is_nccl_available = is_gloo_available = is_mpi_available = is_available
is_torchelastic_launched = is_available


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
