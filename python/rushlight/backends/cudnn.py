"""cuDNN's switches. Programs may set them; results are deterministic and float32 either way."""

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

fp32_precision = "none"
conv, rnn = SimpleNamespace(fp32_precision="tf32"), SimpleNamespace(fp32_precision="tf32")
enabled, benchmark, deterministic, allow_tf32 = True, False, False, True


def is_available() -> bool:
    return False


def version() -> int | None:
    return None


@contextlib.contextmanager
def flags(enabled: bool = False, **others: Any) -> Iterator[None]:
    """Set switches until the end of the block."""
    outer = {name: globals().get(name) for name in ("enabled", *others)}
    globals().update(others, enabled=enabled)
    try:
        yield
    finally:
        globals().update(outer)
