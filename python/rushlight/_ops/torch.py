"""The op table's `torch` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("torch"))
