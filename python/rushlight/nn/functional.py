"""Layers, activations and losses as functions."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight._ops.functional import *  # noqa: F403
from rushlight._ops.torch import sigmoid as sigmoid
from rushlight._ops.torch import tanh as tanh
from rushlight.nn._composite_losses import linear_cross_entropy as linear_cross_entropy
from rushlight.nn._composite_losses import (
    triplet_margin_with_distance_loss as triplet_margin_with_distance_loss,
)
from rushlight.nn._multi_head_attention import (
    multi_head_attention_forward as multi_head_attention_forward,
)

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
