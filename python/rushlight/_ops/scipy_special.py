"""The op table's `scipy_special` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("scipy_special"))
