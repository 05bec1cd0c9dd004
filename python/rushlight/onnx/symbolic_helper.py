"""Marks that libraries put on their rules for export."""

from typing import TYPE_CHECKING, Any

from rushlight import _missing, compiler


def parse_args(*descriptors: str) -> Any:
    """A decorator that gives back the rule, which nothing will call."""
    return compiler.compile()


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
