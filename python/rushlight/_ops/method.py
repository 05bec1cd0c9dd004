"""The op table's methods and properties of `Tensor`."""

from rushlight._native import TensorBase, functions

_properties = {name: property(getter) for name, getter in functions("property").items()}
TensorMethods = type(
    "TensorMethods", (TensorBase,), {"__slots__": (), **functions("method"), **_properties}
)
