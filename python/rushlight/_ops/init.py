"""The op table's `init` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("init"))
