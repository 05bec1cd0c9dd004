"""Decides which calls go to Python instead: `__torch_function__`, and hooks on saved tensors."""

from collections.abc import Iterable
from typing import Any

from rushlight._pyodide.words import registry

_NEVER, _FOR_OVERRIDES = 0, 1

level: list[int] = []
"""Empty until a program sets it. Till then only a refused call is looked at: a class that is no
tensor announces its override in no other way."""


def set_interception(new: int, /) -> int:
    """0, no calls; 1, those with an argument that overrides; 2, all. Gives the previous level."""
    previous = level[0] if level else _FOR_OVERRIDES
    level[:] = [new]
    return previous


def is_wanted(arguments: Iterable[Any]) -> bool:
    if level and level[0] != _FOR_OVERRIDES:
        return level[0] != _NEVER
    for argument in arguments:
        for item in argument if type(argument) in (tuple, list) else (argument,):
            if type(item) is not registry.Tensor and hasattr(item, "__torch_function__"):
                found = getattr(type(item), "__torch_function__", registry.not_overridden)
                if found is not registry.not_overridden:
                    return True
    return False
