"""Labels for PyTorch's profiler, which Rushlight lacks."""

import contextlib
from typing import TYPE_CHECKING, Self

from rushlight import _missing


class record_function(contextlib.ContextDecorator):
    """Names a block. As in PyTorch, that has no effect while no profiler runs."""

    def __init__(self, name: str, args: str | None = None) -> None:
        self.name, self.args = name, args

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
