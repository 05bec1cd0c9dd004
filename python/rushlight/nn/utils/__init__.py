"""Tools that act on a model's parameters as a whole."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.nn.utils.clip_grad import *  # noqa: F403
from rushlight.nn.utils.convert_parameters import *  # noqa: F403

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
