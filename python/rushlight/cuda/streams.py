"""Streams and events. All streams are the device's one queue, which keeps their order."""

import contextlib
import time
from typing import Self

from rushlight import _native
from rushlight._device import DeviceLike


def _synchronize() -> None:
    _native.synchronize("cuda")


class Event:
    """A moment in the GPU's work. Recording one waits for that work."""

    def __init__(self, enable_timing: bool = False, blocking: bool = False) -> None:
        self._is_timed = enable_timing
        self._time: float | None = None

    def record(self, stream: object = None) -> None:
        _synchronize()
        self._time = time.perf_counter()

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        """Return at once, since `record` has waited."""

    def wait(self, stream: object = None) -> None:
        """Return at once, since `record` has waited."""

    def elapsed_time(self, end_event: "Event") -> float:
        """Milliseconds from this event to another."""
        if (
            not (self._is_timed and end_event._is_timed)
            or self._time is None
            or end_event._time is None
        ):
            raise ValueError("Both events must be recorded, and made with enable_timing=True.")
        return (end_event._time - self._time) * 1000


class Stream:
    def __init__(self, device: DeviceLike | None = None, priority: int = 0) -> None:
        self.device = _native.resolve_device("cuda" if device is None else device)
        self.priority = priority

    def synchronize(self) -> None:
        _synchronize()

    def query(self) -> bool:
        _synchronize()
        return True

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record()
        return event

    def wait_stream(self, other: object) -> None:
        """Return at once: later work follows earlier work in any case."""

    wait_event = wait_stream

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        pass


class StreamContext(contextlib.nullcontext[None]):
    def __init__(self, stream: Stream | None) -> None:
        super().__init__()
        self.stream = stream


stream = StreamContext


def current_stream(device: DeviceLike | None = None) -> Stream:
    return Stream(device)


default_stream = current_stream


def is_current_stream_capturing() -> bool:
    return False
