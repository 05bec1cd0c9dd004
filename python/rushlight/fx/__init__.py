"""Symbolic tracing, which Rushlight lacks, apart from the marks that libraries leave for it."""

from typing import TYPE_CHECKING, Any

from rushlight import _missing


def wrap(fn_or_name: Any) -> Any:
    """Its argument. The mark matters only to a tracer."""
    return fn_or_name


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
