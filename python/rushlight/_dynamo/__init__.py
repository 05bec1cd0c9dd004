"""Hints for PyTorch's compiler. Rushlight fuses without one, so they change nothing."""

from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from rushlight import _missing
from rushlight.compiler import allow_in_graph, assume_constant_result, disable, is_compiling, reset

__all__ = ["allow_in_graph", "assume_constant_result", "disable", "is_compiling", "reset"]

config = SimpleNamespace(
    cache_size_limit=8,
    recompile_limit=8,
    suppress_errors=False,
    capture_scalar_outputs=False,
    capture_dynamic_output_shape_ops=False,
)


def mark_dynamic(tensor: Any, *args: Any, **kwargs: Any) -> None:
    """Return at once: no size or address is compiled into a kernel."""


mark_static = mark_static_address = maybe_mark_dynamic = mark_dynamic


def graph_break(msg: str = "") -> None:
    """Return at once: there is no graph to break."""


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
