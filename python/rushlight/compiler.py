"""`compile` and its kin. Rushlight always fuses, so they hand back what they are given."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from rushlight import _missing

_Target = TypeVar("_Target", bound=Callable[..., Any])


def _unchanged(target: _Target) -> _Target:
    if not callable(target):
        raise TypeError(f"expected a function or a module, not {type(target).__name__}")
    return target


def compile(model: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`model` itself; without one, a decorator. The options choose only how PyTorch compiles."""
    return _unchanged if model is None else _unchanged(model)


def disable(
    fn: Callable[..., Any] | None = None, recursive: bool = True, *, reason: str | None = None
) -> Any:
    return compile(fn)


allow_in_graph = assume_constant_result = _unchanged


def reset() -> None:
    """Return at once: what is cached can change no result."""


def cudagraph_mark_step_begin() -> None:
    """Return at once: no output is overwritten by the next step."""


@contextlib.contextmanager
def set_stance(stance: str = "default", **options: Any) -> Iterator[None]:
    """Change nothing: every stance gives the same results."""
    yield


def list_backends(exclude_tags: tuple[str, ...] = ()) -> list[str]:
    """PyTorch's usual names. `compile` takes any, and does the same for all."""
    return ["cudagraphs", "inductor"]


def is_compiling() -> bool:
    return False


is_dynamo_compiling = is_exporting = is_compiling

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
