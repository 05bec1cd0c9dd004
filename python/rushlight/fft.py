"""Discrete Fourier transforms."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight._ops.fft import *  # noqa: F403

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
