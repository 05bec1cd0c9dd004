"""The op table's `linalg` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("linalg"))
