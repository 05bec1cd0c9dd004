"""Streams and events. All streams of a device are its one queue, which keeps their order."""

import time
from typing import Any, Self

import rushlight as rl
from rushlight import _native
from rushlight._device import DeviceLike


class Event:
    """A moment in a GPU's work. Where the GPU has no clock, recording one waits for that work."""

    def __init__(
        self, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False
    ) -> None:
        if interprocess:
            raise NotImplementedError("Rushlight's events cannot be shared between processes")
        self.device: rl.device | None = None
        self._is_timed = enable_timing
        self._mark: Any = None
        self._host_time = 0.0

    def record(self, stream: "Stream | None" = None) -> None:
        self.device = (stream or Stream()).device
        self._mark = _native.mark(self.device)
        if self._mark is None:
            _native.synchronize(self.device)
            self._host_time = time.perf_counter()

    def query(self) -> bool:
        return self._mark is None or _native.is_reached(self._mark)

    def synchronize(self) -> None:
        if self._mark is not None:
            _native.wait_for(self._mark)

    def wait(self, stream: object = None) -> None:
        """Return at once: later work follows earlier work in any case."""

    def elapsed_time(self, end_event: "Event") -> float:
        """Milliseconds from this event to another."""
        if not all(event._is_timed and event.device for event in (self, end_event)):
            raise ValueError("Both events must be recorded, and made with enable_timing=True.")
        if self._mark is None:
            return (end_event._host_time - self._host_time) * 1000
        return _native.seconds_between(self._mark, end_event._mark) * 1000


class Stream:
    def __init__(self, device: DeviceLike | None = None, priority: int = 0) -> None:
        self.device = _native.resolve_device("cuda" if device is None else device)
        self.priority = priority
        self._blocks: list[StreamContext] = []

    @property
    def cuda_stream(self) -> int:
        """The `CUstream`, on which what this thread has queued so far has been started."""
        _native.flush()
        return _native.raw_stream(self.device)

    def synchronize(self) -> None:
        _native.synchronize(self.device)

    def query(self) -> bool:
        self.synchronize()
        return True

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def wait_stream(self, other: object) -> None:
        """Return at once: later work follows earlier work in any case."""

    wait_event = wait_stream

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and other.device == self.device

    def __hash__(self) -> int:
        return hash(self.device)

    def __enter__(self) -> Self:
        self._blocks.append(StreamContext(self))
        self._blocks[-1].__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self._blocks.pop().__exit__()


class StreamContext:
    """Makes the stream's device the current one."""

    def __init__(self, stream: Stream | None) -> None:
        self.stream = stream

    def __enter__(self) -> None:
        is_numbered = self.stream is not None and self.stream.device.type == "cuda"
        self._block = rl.cuda.device(self.stream.device if self.stream and is_numbered else None)
        self._block.__enter__()

    def __exit__(self, *exception: object) -> None:
        self._block.__exit__(None, None, None)


stream = StreamContext


def current_stream(device: DeviceLike | None = None) -> Stream:
    return Stream(device)


default_stream = current_stream


def set_stream(stream: Stream) -> None:
    """Make the stream's device the current one."""
    rl.cuda.set_device(stream.device)
