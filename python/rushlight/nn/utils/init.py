"""Building a module without filling its parameters."""

from typing import Any


def skip_init(module_cls: type, *args: Any, device: Any = "cpu", **kwargs: Any) -> Any:
    """An instance whose tensors hold unspecified values. The class must take `device`."""
    return module_cls(*args, device="meta", **kwargs).to_empty(device=device)
