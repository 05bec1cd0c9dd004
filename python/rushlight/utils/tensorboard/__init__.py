"""Logs for TensorBoard. As in PyTorch, this needs the `tensorboard` package."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.utils.tensorboard.writer import SummaryWriter

__all__ = ["SummaryWriter"]

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
