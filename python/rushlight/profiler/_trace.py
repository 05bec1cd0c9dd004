"""Events in Chrome's trace format, which Perfetto opens."""

import os
from typing import Any

from rushlight.profiler._events import FunctionEvent

_CATEGORIES = {"op": "cpu_op", "block": "user_annotation"}


def trace(events: list[FunctionEvent]) -> dict[str, Any]:
    """A track for each thread's calls, and two for each device: its kernels and its flushes."""
    events = [event for event in events if event.count]
    origin = min((event.time_range.start for event in events), default=0)
    pid, tracks = os.getpid(), dict[str, int]()
    entries: list[dict[str, Any]] = []
    for event in events:
        if event.kind in _CATEGORIES:
            track = f"thread {event.thread}"
        else:
            track = f"{event.device}: {'kernels' if event.kind == 'kernel' else 'flushes'}"
        details = {
            "source": event.source,
            "Call stack": ";".join(event.stack[1:]),
            "Input Dims": event.input_shapes,
            "bytes": event.bytes,
            "flops": event.flops,
            "cause": event.cause,
            "device time (us)": event.device_time_total,
        }
        entry = {
            "name": event.name,
            "cat": _CATEGORIES.get(event.kind, event.kind),
            "pid": pid,
            "tid": tracks.setdefault(track, len(tracks) + 1),
            "ts": event.time_range.start - origin,
            "args": {name: value for name, value in details.items() if value},
        }
        is_moment = event.kind in ("flush", "fallback")
        entries.append(
            entry
            | ({"ph": "i"} if is_moment else {"ph": "X", "dur": event.time_range.elapsed_us()})
        )
    names = [
        {"ph": "M", "name": "thread_name", "pid": pid, "tid": number, "args": {"name": track}}
        for track, number in tracks.items()
    ]
    return {"traceEvents": names + entries, "baseTimeNanoseconds": int(origin * 1000)}
