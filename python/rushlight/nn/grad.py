"""The gradients of convolutions, as functions."""

from rushlight._ops.nn_grad import *  # noqa: F403
