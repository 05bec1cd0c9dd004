"""cuDNN's switches. Rushlight's own convolutions obey those for TF32, and are deterministic."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from rushlight.backends import _tf32

conv, rnn = _tf32.Operation("conv"), _tf32.Operation("rnn")
benchmark, deterministic = False, False
_tf32.add_switches(__name__, _tf32.Cudnn)


def is_available() -> bool:
    return False


def version() -> int | None:
    return None


@contextlib.contextmanager
def flags(enabled: bool = False, allow_tf32: bool = True, **others: Any) -> Iterator[None]:
    """Set switches until the end of the block."""
    module, inner = sys.modules[__name__], {"enabled": enabled, "allow_tf32": allow_tf32, **others}
    outer = {name: getattr(module, name, None) for name in inner}
    try:
        for name, value in inner.items():
            setattr(module, name, value)
        yield
    finally:
        for name, value in outer.items():
            setattr(module, name, value)
