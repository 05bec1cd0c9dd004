"""What a module answers when asked for a name that it does not hold."""

import importlib
import sys
from collections.abc import Callable
from typing import Any


def module_getattr(module: str, lazy: dict[str, str] | None = None) -> Callable[[str], Any]:
    """Make the `__getattr__` of a module.

    It imports a submodule on first use, fetches each name in `lazy` from the module given there,
    and says of anything else that Rushlight lacks it.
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
                return importlib.import_module(f"{module}.{name}")
            except ModuleNotFoundError as error:
                if error.name != f"{module}.{name}":
                    raise
        public = module.replace("rushlight", "torch", 1)
        raise AttributeError(
            f"module '{public}' has no attribute '{name}': Rushlight lacks {public}.{name}"
        )

    return find
