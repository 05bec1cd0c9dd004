"""What the profiler saw, in PyTorch's form: events, their averages, and a table of either."""

import enum
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Self

DeviceType = enum.Enum("DeviceType", "CPU CUDA")

_SUMS = """
    count bytes flops self_cpu_time_total cpu_time_total self_device_time_total device_time_total
    self_cpu_memory_usage cpu_memory_usage self_device_memory_usage device_memory_usage
""".split()


@dataclass
class Interval:
    start: float = 0.0
    end: float = 0.0

    def elapsed_us(self) -> float:
        return self.end - self.start


@dataclass(eq=False)
class FunctionEvent:
    """Times are in microseconds. An operation has its share of the kernels that it was fused into.

    `kind` is "op", "block", "kernel", "flush", "plan" or "fallback". A kernel has only device time,
    on the CPU too, and the last three have a `cause`.
    """

    name: str
    kind: str
    id: int = 0
    count: int = 1
    time_range: Interval = field(default_factory=Interval)
    thread: int = 0
    device: str = "cpu"
    source: str = ""
    """The innermost line outside Rushlight."""
    stack: list[str] = field(default_factory=list)
    input_shapes: list[Any] = field(default_factory=list)
    cause: str = ""
    bytes: int = 0
    flops: int = 0
    self_cpu_time_total: float = 0.0
    cpu_time_total: float = 0.0
    self_device_time_total: float = 0.0
    device_time_total: float = 0.0
    self_cpu_memory_usage: int = 0
    cpu_memory_usage: int = 0
    self_device_memory_usage: int = 0
    device_memory_usage: int = 0
    cpu_parent: "FunctionEvent | None" = field(default=None, repr=False)
    cpu_children: list["FunctionEvent"] = field(default_factory=list, repr=False)

    @property
    def key(self) -> str:
        return self.name

    @property
    def cpu_time(self) -> float:
        return self.cpu_time_total / max(self.count, 1)

    @property
    def device_time(self) -> float:
        return self.device_time_total / max(self.count, 1)

    @property
    def device_type(self) -> DeviceType:
        return DeviceType.CUDA if self.kind == "kernel" and self.device != "cpu" else DeviceType.CPU

    @property
    def is_user_annotation(self) -> bool:
        return self.kind == "block"

    def __getattr__(self, name: str) -> Any:
        """Older programs say "cuda" for "device"."""
        if "cuda" not in name:
            raise AttributeError(f"'FunctionEvent' object has no attribute '{name}'")
        return getattr(self, name.replace("cuda", "device"))

    def add(self, other: "FunctionEvent") -> Self:
        for name in _SUMS:
            setattr(self, name, getattr(self, name) + getattr(other, name))
        return self


def _scaled(value: float, step: float, units: Iterable[str]) -> str:
    for unit in units:
        text = f"{value:.3f}{unit}" if step == 1000 else f"{value:.2f} {unit}"
        if abs(value) < step:
            break
        value /= step
    return text


def format_time(micros: float, unit: str | None = None) -> str:
    if unit:
        return f"{micros / {'us': 1, 'ms': 1e3, 's': 1e6}[unit]:.3f}{unit}"
    return _scaled(micros, 1000, ("us", "ms", "s"))


def _format_bytes(count: int) -> str:
    return _scaled(count, 1024, ("B", "KB", "MB", "GB")) if count else "--"


def _format_flops(count: int) -> str:
    return _scaled(count, 1000, ("", "K", "M", "G", "T")) if count else "--"


def _cut(text: str, width: int | None) -> str:
    return text if not width or len(text) <= width else f"{text[: width - 3]}..."


class EventList(list[FunctionEvent]):
    def __init__(self, events: Iterable[FunctionEvent] = (), shows_memory: bool = False) -> None:
        super().__init__(events)
        self._shows_memory = shows_memory

    def key_averages(
        self, group_by_input_shape: bool = False, group_by_stack_n: int = 0
    ) -> "EventList":
        """One event for each name and cause, with the sums of all. Kernels stay apart by line."""
        groups: dict[Any, FunctionEvent] = {}
        for event in self:
            shapes = event.input_shapes if group_by_input_shape else []
            stack = event.stack[:group_by_stack_n]
            source = event.source if event.kind not in ("op", "block") or group_by_stack_n else ""
            device = event.device if event.kind != "op" else ""
            key = event.name, device, event.cause, source, str(shapes), *stack
            if key not in groups:
                groups[key] = group = FunctionEvent(event.name, event.kind, count=0)
                group.device, group.cause, group.source = device, event.cause, source
                group.input_shapes, group.stack = shapes, stack
            groups[key].add(event)
        return EventList(groups.values(), self._shows_memory)

    def total_average(self) -> FunctionEvent:
        """The sums of the operations and blocks, which include their kernels."""
        total = FunctionEvent("Total", "block", count=0)
        for event in self:
            if event.kind in ("op", "block"):
                total.add(event)
        return total

    @property
    def self_cpu_time_total(self) -> float:
        return self.total_average().self_cpu_time_total

    def table(
        self,
        sort_by: str | None = None,
        row_limit: int = 100,
        max_src_column_width: int | None = 75,
        max_name_column_width: int | None = 55,
        max_shapes_column_width: int | None = 80,
        header: str | None = None,
        top_level_events_only: bool = False,
        time_unit: str | None = None,
    ) -> str:
        """Up to `row_limit` operations, and as many kernels and causes of flushes or plans."""
        whole = self.total_average()

        def time(name: str) -> Callable[[FunctionEvent], str]:
            return lambda event: format_time(getattr(event, name), time_unit)

        def share(name: str, total: float) -> Callable[[FunctionEvent], str]:
            return lambda event: f"{getattr(event, name) / (total or 1):.2%}"

        def section(kinds: str, order: str | None, columns: dict[str, Callable[..., str]]) -> str:
            events = [event for event in self if event.kind in kinds.split()]
            events = [x for x in events if not (top_level_events_only and x.cpu_parent)]
            if order:
                events.sort(key=lambda event: getattr(event, order), reverse=True)
            columns = {
                "Name": lambda event: _cut(event.name, max_name_column_width),
                **columns,
                "Input Shapes": lambda x: _cut(str(x.input_shapes or ""), max_shapes_column_width),
                "Source Location": lambda x: (x.source or "")[-(max_src_column_width or 0) :],
            }
            shown = events[:row_limit] if row_limit >= 0 else events
            return _grid({title: [*map(cell, shown)] for title, cell in columns.items()})

        costs: dict[str, Callable[..., str]] = {
            "# of Calls": lambda event: str(event.count),
            "Bytes": lambda event: _format_bytes(event.bytes),
            "FLOPs": lambda event: _format_flops(event.flops),
        }
        of_ops = {
            "Self CPU %": share("self_cpu_time_total", whole.self_cpu_time_total),
            "Self CPU": time("self_cpu_time_total"),
            "CPU total": time("cpu_time_total"),
            "CPU time avg": time("cpu_time"),
            "Self device": time("self_device_time_total"),
            "Device total": time("device_time_total"),
        }
        if self._shows_memory:
            of_ops["CPU Mem"] = lambda event: _format_bytes(event.cpu_memory_usage)
            of_ops["Device Mem"] = lambda event: _format_bytes(event.device_memory_usage)
        of_kernels = {
            "Device": lambda event: event.device,
            "Device %": share("device_time_total", whole.self_device_time_total),
            "Device total": time("device_time_total"),
            "Device time avg": time("device_time"),
        }
        of_causes = {"# of Calls": costs["# of Calls"], "Cause": lambda event: event.cause}
        parts = [
            header,
            section("op block", sort_by, of_ops | costs),
            section("kernel", sort_by and "device_time_total", of_kernels | costs),
            section("flush plan fallback", sort_by and "count", of_causes),
            f"Self CPU time total: {format_time(whole.self_cpu_time_total, time_unit)}",
            f"Self device time total: {format_time(whole.self_device_time_total, time_unit)}\n",
        ]
        return "\n".join(filter(None, parts))

    def __str__(self) -> str:
        return self.table()


def _grid(columns: dict[str, list[str]]) -> str:
    """The columns that have content, between rules."""
    padded = []
    for title, cells in columns.items():
        if any(cells):
            width = max(map(len, [title, *cells]))
            is_text = title in ("Name", "Cause", "Input Shapes", "Source Location")
            cells = ["-" * width, title, "-" * width, *cells]
            padded.append([x.ljust(width) if is_text else x.rjust(width) for x in cells])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*padded, strict=True))
