"""Counts what the engine does."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from rushlight import _native


@dataclass
class Counters:
    """What all threads ran during a block. The numbers are filled in when the block ends."""

    kernels: int = 0
    """Kernels and routines launched."""
    compiles: int = 0
    """Kernels compiled."""
    fallbacks: int = 0
    """Steps that a GPU left to the CPU."""
    flushes: int = 0
    """Queues run."""
    plans: int = 0
    """Queues that missed the plan cache."""
    peak_bytes: int = 0
    """The most memory that all devices held at once, including what they held before."""


_open: list[Counters] = []


def _record_peak() -> None:
    for seen in _open:
        seen.peak_bytes = max(seen.peak_bytes, _native.peak_bytes())


@contextlib.contextmanager
def counters() -> Iterator[Counters]:
    """Count the work of a block. This thread's queue is run at both ends, so none is misplaced."""
    _native.flush()
    _record_peak()
    _native.reset_peak_bytes()
    seen, before = Counters(), _native.totals()
    _open.append(seen)
    try:
        yield seen
        _native.flush()
    finally:
        _record_peak()
        _open[:] = [other for other in _open if other is not seen]
        gained = (now - then for now, then in zip(_native.totals(), before, strict=True))
        seen.kernels, seen.compiles, seen.fallbacks, seen.flushes, seen.plans = gained
