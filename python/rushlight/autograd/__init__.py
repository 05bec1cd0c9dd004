"""Automatic differentiation."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.autograd import graph as graph
from rushlight.autograd._backward import backward as backward
from rushlight.autograd._backward import grad as grad
from rushlight.autograd.anomaly_mode import detect_anomaly as detect_anomaly
from rushlight.autograd.anomaly_mode import set_detect_anomaly as set_detect_anomaly
from rushlight.autograd.function import Function as Function
from rushlight.autograd.grad_mode import *  # noqa: F403


@contextlib.contextmanager
def set_multithreading_enabled(mode: bool) -> Iterator[None]:
    """Change nothing: a backward pass always runs its hooks on the caller's thread."""
    yield


if TYPE_CHECKING:
    from rushlight.autograd import forward_ad as forward_ad
    from rushlight.autograd import functional as functional
    from rushlight.autograd._gradcheck import gradcheck as gradcheck
    from rushlight.autograd._gradcheck import gradgradcheck as gradgradcheck
    from rushlight.autograd.variable import Variable as Variable
else:
    __getattr__ = _missing.module_getattr(
        __name__,
        lazy={
            "Variable": "rushlight.autograd.variable",
            "gradcheck": "rushlight.autograd._gradcheck",
            "gradgradcheck": "rushlight.autograd._gradcheck",
        },
    )
