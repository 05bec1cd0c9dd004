"""Where PyTorch defines the names of `torch.distributed`. Libraries import them from here too."""

from typing import Any

from rushlight import distributed
from rushlight.distributed._groups import _get_default_group as _get_default_group


def __getattr__(name: str) -> Any:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(distributed, name)
