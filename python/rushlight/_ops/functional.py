"""The op table's `functional` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("functional"))
