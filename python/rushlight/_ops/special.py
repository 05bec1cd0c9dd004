"""The op table's `special` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("special"))
