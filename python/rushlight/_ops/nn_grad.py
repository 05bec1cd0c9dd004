"""The op table's `nn_grad` namespace."""

from rushlight._native import functions as _functions

globals().update(_functions("nn_grad"))
