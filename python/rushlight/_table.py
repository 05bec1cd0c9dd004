"""Finds the op table's functions by name. Pickles of them call `function`."""

from typing import Any

from rushlight import _native


def function(namespace: str, name: str) -> Any:
    return _native.function(namespace, name)


def functions(namespace: str) -> dict[str, Any]:
    return _native.functions(namespace)
