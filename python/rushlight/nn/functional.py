"""Layers, activations and losses as functions."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight._ops.functional import *  # noqa: F403
from rushlight._ops.torch import sigmoid as sigmoid
from rushlight._ops.torch import tanh as tanh

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
