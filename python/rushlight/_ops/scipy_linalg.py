"""The op table's `scipy_linalg` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("scipy_linalg"))
