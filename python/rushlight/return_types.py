"""The named tuples that operations such as `max` and `sort` return."""

from collections import namedtuple
from typing import Any

from rushlight import _native
from rushlight._missing import module_getattr


def _repr(self: Any) -> str:
    parts = ",\n".join(f"{name}={value!r}" for name, value in zip(self._fields, self, strict=True))
    return f"torch.return_types.{type(self).__name__}(\n{parts})"


def _new(cls: Any, *parts: Any) -> Any:
    """Take the parts one by one, or in one sequence as PyTorch's classes do."""
    return tuple.__new__(cls, parts[0] if len(parts) == 1 else parts)


def _result_class(name: str, fields: tuple[str, ...]) -> type:
    if not fields:
        return tuple
    if name not in globals():
        members = {"__slots__": (), "__module__": __name__, "__repr__": _repr, "__new__": _new}
        globals()[name] = type(name, (namedtuple(name, fields),), members)
    found: type = globals()[name]
    return found


def __getattr__(name: str) -> Any:
    if not name.startswith("__"):
        for function in _native.describe():
            for overload in function["overloads"]:
                if overload["entry"] == name and overload["fields"]:
                    return _result_class(name, tuple(overload["fields"]))
    return module_getattr(__name__)(name)
