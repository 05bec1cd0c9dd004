"""PyTorch's `torch.utils`. Its parts are imported on first use."""

import importlib
import importlib.util
from types import ModuleType


def __getattr__(name: str) -> ModuleType:
    if importlib.util.find_spec(f"{__name__}.{name}") is None:
        raise AttributeError(f"Rushlight lacks torch.utils.{name}")
    return importlib.import_module(f"{__name__}.{name}")
