"""Between Rushlight's objects and the names that a pickle written by PyTorch has for them."""

import importlib
import sys
from dataclasses import dataclass
from typing import Any

import rushlight as rl
from rushlight import _dtype

# Where PyTorch defines what its pickles name, and where that is public.
_PUBLIC_MODULES = {
    "torch._C._nn": "torch.nn.functional",
    "torch._C._special": "torch.special",
    "torch._C._linalg": "torch.linalg",
    "torch.functional": "torch",
}
_MOVED = {"torch.nn.modules.attention": "torch.nn.modules.activation"}
_TABLE_MODULES = {"functional": "torch.nn.functional", "torch": "torch", "special": "torch.special"}


@dataclass(frozen=True)
class Named:
    """Pickles as a reference to something of PyTorch's, which need not be installed."""

    module: str
    name: str

    def __call__(self) -> None:
        """Never called: the pickler only insists that a constructor is callable."""

    def __str__(self) -> str:
        return f"{self.module}.{self.name}"


def name_in_pytorch(value: Any) -> Named | None:
    """The name of one of Rushlight's constants, classes or functions; `None` for anything else."""
    if isinstance(value, _dtype.Constant) and not isinstance(value, rl.layout):
        return Named("torch", value._name)
    if type(value) is type(rl.add):
        reduced: Any = value.__reduce__()
        namespace, name = reduced[1]
        return Named(_TABLE_MODULES[namespace], name) if namespace in _TABLE_MODULES else None
    if not isinstance(value, type | type(name_in_pytorch)):
        return None
    root, *path = (value.__module__ or "").split(".")
    name = value.__qualname__
    if root not in ("rushlight", "torch") or not name.isidentifier():
        return None
    # What a private file defines goes by the package that offers it.
    while path and path[-1].startswith("_"):
        package = sys.modules.get(".".join(["rushlight", *path[:-1]]))
        if getattr(package, name, None) is not value:
            break
        path.pop()
    module = ".".join(["torch", *path])
    return Named(_MOVED.get(module, module), name)


def is_pytorchs(module: str) -> bool:
    return module.partition(".")[0] in ("torch", "rushlight")


def find_in_rushlight(module: str, name: str) -> Any:
    """What PyTorch calls `module.name`. It may live in a package above that module."""
    path = _PUBLIC_MODULES.get(module, module).split(".")[1:]
    for depth in range(len(path), min(len(path), 1) - 1, -1):
        try:
            found: Any = importlib.import_module(".".join(["rushlight", *path[:depth]]))
            for part in name.split("."):
                found = getattr(found, part)
        except (ModuleNotFoundError, AttributeError):
            continue
        return found
    raise NotImplementedError(f"load: the file needs {module}.{name}, which Rushlight lacks")
