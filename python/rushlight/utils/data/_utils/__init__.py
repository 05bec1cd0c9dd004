"""Where PyTorch keeps the parts of its loader. Programs import them from here."""

from typing import TYPE_CHECKING

from rushlight import _missing

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
