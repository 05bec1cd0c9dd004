"""`record`, with which `torchrun` learns a rank's traceback."""

from typing import TypeVar

_Function = TypeVar("_Function")


def record(fn: _Function) -> _Function:
    """The function itself: ranks print their tracebacks on the launcher's standard error."""
    return fn
