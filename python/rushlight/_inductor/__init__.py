"""PyTorch's compiler, of which Rushlight has only the settings."""

from typing import TYPE_CHECKING

from rushlight import _missing

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
