"""Tools that act on a model's parameters as a whole."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.nn.utils.clip_grad import *  # noqa: F403
from rushlight.nn.utils.convert_parameters import *  # noqa: F403
from rushlight.nn.utils.spectral_norm import remove_spectral_norm as remove_spectral_norm
from rushlight.nn.utils.spectral_norm import spectral_norm as spectral_norm
from rushlight.nn.utils.weight_norm import remove_weight_norm as remove_weight_norm
from rushlight.nn.utils.weight_norm import weight_norm as weight_norm

clip_grad_norm = clip_grad_norm_  # noqa: F405

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(
        __name__,
        lazy={
            "fuse_conv_bn_eval": "rushlight.nn.utils.fusion",
            "fuse_conv_bn_weights": "rushlight.nn.utils.fusion",
            "fuse_linear_bn_eval": "rushlight.nn.utils.fusion",
            "fuse_linear_bn_weights": "rushlight.nn.utils.fusion",
            "skip_init": "rushlight.nn.utils.init",
        },
    )
