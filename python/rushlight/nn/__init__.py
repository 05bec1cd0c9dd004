"""Neural networks: modules, parameters, layers and losses."""

from typing import TYPE_CHECKING, Any

from rushlight import _missing
from rushlight.nn import functional as functional
from rushlight.nn import grad as grad
from rushlight.nn import init as init
from rushlight.nn import utils as utils
from rushlight.nn._uninitialized import UninitializedBuffer as UninitializedBuffer
from rushlight.nn._uninitialized import UninitializedParameter as UninitializedParameter
from rushlight.nn.modules import *  # noqa: F403
from rushlight.nn.parameter import Buffer as Buffer
from rushlight.nn.parameter import Parameter as Parameter


def factory_kwargs(kwargs: dict[str, Any] | None) -> dict[str, Any]:
    """The device, dtype and memory format among a layer's keyword arguments."""
    plain = dict(kwargs or {})
    return dict(**plain.pop("factory_kwargs", {}), **plain)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__, {"DataParallel": "rushlight.nn.parallel"})
