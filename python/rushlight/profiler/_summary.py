"""Sums of what a process did, which travel as JSON and merge."""

import dataclasses
import json
import math
import os
import socket
from dataclasses import dataclass, field
from typing import Any, Self

from rushlight import _native
from rushlight.profiler._events import FunctionEvent

_DEEPEST = 16


@dataclass
class Entry:
    count: int = 0
    seconds: float = 0.0
    """On the device."""
    bytes: int = 0
    flops: int = 0

    def add(self, other: "Entry") -> None:
        self.count += other.count
        self.seconds += other.seconds
        self.bytes += other.bytes
        self.flops += other.flops


@dataclass
class Summary:
    """`start` and `end` are seconds since the epoch. `remotes` holds servers' figures by `id`."""

    host: str = field(default_factory=socket.gethostname)
    pid: int = field(default_factory=os.getpid)
    devices: list[str] = field(default_factory=list)
    start: float = 0.0
    end: float = 0.0
    bytes_in_use: int = 0
    by_op: dict[str, Entry] = field(default_factory=dict)
    by_stack: dict[str, Entry] = field(default_factory=dict)
    """By the user's line; with stacks, by its callers too, one to a line."""
    remotes: dict[str, "Summary"] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"{self.host}:{self.pid}"

    @property
    def total(self) -> Entry:
        total = Entry()
        for entry in self.by_op.values():
            total.add(entry)
        return total

    @property
    def device_flops_per_second(self) -> float:
        return self.total.flops / (self.total.seconds or math.inf)

    @property
    def wall_flops_per_second(self) -> float:
        return self.total.flops / (self.end - self.start or math.inf)

    @property
    def utilization(self) -> float:
        """Device time over wall time."""
        return self.total.seconds / (self.end - self.start or math.inf)

    def _cover(self, start: float, end: float) -> None:
        if start:
            self.start, self.end = min(self.start or start, start), max(self.end, end)

    def _add_events(self, events: list[FunctionEvent]) -> None:
        for event in events:
            self._cover(event.time_range.start / 1e6, event.time_range.end / 1e6)
            if event.kind == "kernel" and event.device not in self.devices:
                self.devices.append(event.device)
            if event.kind == "op" or (event.kind == "block" and event.self_device_time_total):
                entry = Entry(
                    event.count, event.self_device_time_total / 1e6, event.bytes, event.flops
                )
                self.by_op.setdefault(event.name, Entry()).add(entry)
                self.by_stack.setdefault("\n".join(event.stack), Entry()).add(entry)
        self.bytes_in_use = sum(_native.memory(device)[0] for device in self.devices)

    def _add_remote(self, other: "Summary") -> None:
        self.remotes.setdefault(other.id, Summary(other.host, other.pid)).merge(other)

    def merge(self, other: "Summary") -> Self:
        """Add the figures of the same process. Those of another go into `remotes`."""
        if other.id != self.id:
            self._add_remote(other)
            return self
        if other.end >= self.end:
            self.bytes_in_use = other.bytes_in_use
        self._cover(other.start, other.end)
        self.devices += [device for device in other.devices if device not in self.devices]
        for own, others in ((self.by_op, other.by_op), (self.by_stack, other.by_stack)):
            for name, entry in others.items():
                own.setdefault(name, Entry()).add(entry)
        for remote in other.remotes.values():
            self._add_remote(remote)
        return self

    def _as_dict(self) -> dict[str, Any]:
        rates = "id device_flops_per_second wall_flops_per_second utilization".split()
        return (
            dataclasses.asdict(self)
            | {name: getattr(self, name) for name in rates}
            | {
                "total": vars(self.total),
                "remotes": {k: v._as_dict() for k, v in self.remotes.items()},
            }
        )

    def to_json(self) -> str:
        return json.dumps(self._as_dict())

    @classmethod
    def from_json(cls, text: str) -> "Summary":
        def entries(given: Any) -> dict[str, Entry]:
            return {
                name: Entry(int(x["count"]), float(x["seconds"]), int(x["bytes"]), int(x["flops"]))
                for name, x in given.items()
            }

        def read(x: Any, depth: int) -> Summary:
            if depth > _DEEPEST:
                raise ValueError("its remotes are nested too deep")
            place = str(x["host"]), int(x["pid"]), [*map(str, x["devices"])]
            figures = float(x["start"]), float(x["end"]), int(x["bytes_in_use"])
            remotes = {name: read(each, depth + 1) for name, each in x["remotes"].items()}
            return cls(*place, *figures, entries(x["by_op"]), entries(x["by_stack"]), remotes)

        try:
            return read(json.loads(text), 0)
        except (AttributeError, KeyError, OverflowError, RecursionError, TypeError) as error:
            raise ValueError(f"this is not a profiler's summary: {error!r}") from None
