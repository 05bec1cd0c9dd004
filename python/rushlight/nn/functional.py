"""Layers, activations and losses as functions."""

from functools import partial as _partial
from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight._ops.functional import *  # noqa: F403
from rushlight._ops.torch import sigmoid as sigmoid
from rushlight._ops.torch import tanh as tanh
from rushlight.nn import _reduction as _Reduction  # noqa: F401
from rushlight.nn._composite_losses import linear_cross_entropy as linear_cross_entropy
from rushlight.nn._composite_losses import (
    triplet_margin_with_distance_loss as triplet_margin_with_distance_loss,
)
from rushlight.nn._multi_head_attention import (
    multi_head_attention_forward as multi_head_attention_forward,
)

adaptive_max_pool1d_with_indices = _partial(adaptive_max_pool1d, return_indices=True)  # noqa: F405
adaptive_max_pool2d_with_indices = _partial(adaptive_max_pool2d, return_indices=True)  # noqa: F405
adaptive_max_pool3d_with_indices = _partial(adaptive_max_pool3d, return_indices=True)  # noqa: F405

if not TYPE_CHECKING:
    _LAZY = {
        "overrides": "handle_torch_function has_torch_function has_torch_function_unary "
        "has_torch_function_variadic",
        "nn._multi_head_attention": "Tensor _canonical_mask _in_projection _in_projection_packed "
        "_none_or_dtype",
    }
    __getattr__ = _missing.module_getattr(
        __name__,
        {name: f"rushlight.{home}" for home, names in _LAZY.items() for name in names.split()},
    )
