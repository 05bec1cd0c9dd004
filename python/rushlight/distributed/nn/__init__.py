"""Collectives that gradients flow through."""

from rushlight.distributed.nn.functional import *  # noqa: F403
