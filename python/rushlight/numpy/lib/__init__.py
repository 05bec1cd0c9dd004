"""The part of `numpy.lib` that Rushlight has."""

from rushlight.numpy.lib import stride_tricks as stride_tricks
