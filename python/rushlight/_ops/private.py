"""The op table's `private` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("private"))
