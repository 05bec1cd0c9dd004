"""PyTorch defines some of the package's functions here, and programs reach for them."""

from typing import Any

import rushlight as rl


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return rl.nn.functional if name == "F" else getattr(rl, name)
