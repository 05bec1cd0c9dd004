"""PyTorch's `torch.utils`. Its parts are imported on first use."""

from typing import TYPE_CHECKING

from rushlight import _missing

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
