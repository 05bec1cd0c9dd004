"""The Python callables of the op table."""

import functools
import importlib
import json
from collections.abc import Callable
from typing import Any

from rushlight._pyodide import sharing
from rushlight._pyodide.calls import caller, service


class _Function(staticmethod):  # type: ignore[type-arg]
    """Like a built-in function, it does not become a method when a class holds it."""

    _place: tuple[str, str]

    def __repr__(self) -> str:
        return f"<built-in function {self._place[1]}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return importlib.import_module("rushlight._table").function, self._place


# What hands out addresses, which must be in Python's memory and not in the engine's.
_REPLACED: dict[tuple[str, str], Callable[..., Any]] = {
    ("native", "export"): sharing.export,
    ("method", "data_ptr"): sharing.data_ptr,
}


@functools.cache
def _namespace(namespace: str) -> dict[str, Any]:
    first, about = service("manual")(namespace)
    found: dict[str, Any] = {}
    for number, entry in enumerate(about.decode().split("\0")[:-1], first or 0):
        name, _, doc = entry.partition("\n")
        place = namespace, name
        call = _REPLACED.get(place) or caller(number, None if namespace == "native" else place)
        call.__name__, call.__qualname__, call.__doc__ = name, name, doc
        if namespace in ("method", "property"):
            call.__module__, call.__qualname__ = "rushlight", f"Tensor.{name}"
        elif namespace != "native":
            call = _Function(call)
            call._place = place
        found[name] = call
    return found


def functions(namespace: str) -> dict[str, Any]:
    """The callables of a namespace, by name."""
    return dict(_namespace(namespace))


def function(namespace: str, name: str) -> Any:
    """The callable of that name in a namespace."""
    found = _namespace(namespace).get(name)
    if found is None:
        raise LookupError(f"Rushlight has no {namespace} {name}")
    return found


def describe() -> list[dict[str, Any]]:
    """The op table as plain data."""
    table: list[dict[str, Any]] = json.loads(service("describe")())
    return table
