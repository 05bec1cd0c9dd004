"""What a module or a tensor answers when asked for a part of PyTorch that Rushlight lacks."""

import importlib
import sys
from collections.abc import Callable
from typing import Any, NoReturn

# A name here gives way to an operation of that name.
_TENSOR_METHODS = "chalf dequantize int_repr to_sparse_bsc to_sparse_bsr"


def import_module(name: str) -> Any:
    """One of Rushlight's modules, which then explains the names that it lacks."""
    module = importlib.import_module(name)
    vars(module).setdefault("__getattr__", module_getattr(name))
    return module


def module_getattr(
    module: str, lazy: dict[str, str] | None = None, callers: int = 1
) -> Callable[[str], Any]:
    """Make the `__getattr__` of a module.

    It imports a submodule on first use, fetches each name in `lazy` from the module given there,
    and says of anything else, placeholders aside, that Rushlight lacks it. The code that asks is so
    many `callers` up.
    """

    def find(name: str) -> Any:
        if lazy and name in lazy:
            found = getattr(importlib.import_module(lazy[name]), name)
            setattr(sys.modules[module], name, found)
            return found
        if (
            name.isidentifier()
            and not name.startswith("__")
            and "__path__" in vars(sys.modules[module])
        ):
            try:
                return import_module(f"{module}.{name}")
            except ModuleNotFoundError as error:
                if error.name != f"{module}.{name}":
                    raise
        is_torch = module.split(".")[1:2] not in (["numpy"], ["scipy"])
        public = module.replace("rushlight", "torch", 1) if is_torch else module.partition(".")[2]
        if is_torch and not name.startswith("__"):
            from rushlight._placeholders import for_importer, placeholder

            if (stand_in := placeholder(module, name)) is not None:
                setattr(sys.modules[module], name, stand_in)
                return stand_in
            if (stand_in := for_importer(public, name, sys._getframe(callers))) is not None:
                return stand_in
        raise AttributeError(
            f"module '{public}' has no attribute '{name}': Rushlight lacks {public}.{name}"
        )

    return find


class _PlaceholderFinder:
    """The last of the importers, so that a real module always comes first."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> Any:
        if not name.startswith("rushlight."):
            return None
        return importlib.import_module("rushlight._placeholders").find_spec(name)


sys.meta_path.append(_PlaceholderFinder)


class _LackingMethod:
    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: object = None) -> NoReturn:
        raise AttributeError(
            f"'Tensor' object has no attribute '{self._name}': Rushlight lacks Tensor.{self._name}"
        )


def mark_lacking_methods(tensor_class: type) -> None:
    """Have PyTorch's other methods explain their absence. `__getattr__` would slow every call."""
    for name in _TENSOR_METHODS.split():
        if not hasattr(tensor_class, name):
            setattr(tensor_class, name, _LackingMethod(name))
