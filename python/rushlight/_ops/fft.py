"""The op table's `fft` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("fft"))
