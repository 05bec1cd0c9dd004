"""Notes each call that a thread makes, and joins that with the engine's records into events."""

import bisect
import collections
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any, Protocol

from rushlight import Tensor, _native, _redirect
from rushlight.profiler._events import FunctionEvent, Interval

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_DEEPEST_STACK = 64
_MOST_NAMES = 6
_MOST_REMEMBERED = 50_000
_TOTALS = "cpu_time_total", "device_time_total", "cpu_memory_usage", "device_memory_usage"
_NAMES = {
    "advance_backward": "backward",
    "__getitem__": "aten::index",
    "__setitem__": "aten::index_put_",
}
# These may be a multiplication and a sum, and no routine.
_PRODUCTS = {*"addmm addmv baddbmm bmm dot inner linear matmul mm mv tensordot vdot vecdot".split()}
_UNKNOWN = "other"


class Sink(Protocol):
    with_stack: bool

    def take(self, events: list[FunctionEvent]) -> None: ...

    def take_remote(self, summary: Any) -> None: ...


def _tensors(values: Iterable[Any]) -> list[Tensor]:
    items = (x for value in values for x in (value if isinstance(value, tuple | list) else [value]))
    return [item for item in items if isinstance(item, Tensor)]


def _callers(most: int) -> list[str]:
    frame: Any = sys._getframe(2)
    found: list[str] = []
    while frame and len(found) < most:
        code = frame.f_code
        if not code.co_filename.startswith((_PACKAGE, "<frozen")):
            found.append(f"{code.co_filename}({frame.f_lineno}): {code.co_name}")
        frame = frame.f_back
    return found


class Recorder:
    """One thread's. Its events go to every sink whenever they are collected."""

    def __init__(self) -> None:
        if not hasattr(_native, "set_recording"):
            raise NotImplementedError("Rushlight lacks torch.profiler in a browser; use counters()")
        self.sinks: list[Sink] = []
        self.interval: float | None = None
        """If set, a lone sink gets events about this often, at a moment when nothing is queued."""
        self._events: dict[int, FunctionEvent] = {}
        self._earlier: dict[int, FunctionEvent] = {}
        # The latest operations, each after the number of the first node that it could have made.
        self._makers: list[tuple[int, FunctionEvent]] = []
        self._collected = time.monotonic()
        self._epoch = time.time() - _native.set_recording(True)

    def enter(self, name: str, kind: str) -> FunctionEvent:
        stack = _callers(_DEEPEST_STACK if any(sink.with_stack for sink in self.sinks) else 1)
        event = FunctionEvent(name, kind, source=stack[0] if stack else "", stack=stack)
        event.id = _native.enter_span()
        self._events[event.id] = event
        return event

    def leave(self, event: FunctionEvent) -> bool:
        return _native.leave_span(event.id)

    def observe(
        self, namespace: str, name: str, call: Callable[..., Any], args: Any, kwargs: Any
    ) -> Any:
        """Run an operation. The caller has turned interception off."""
        if namespace == "property":
            return call(*args, **kwargs)
        event = self.enter(
            _NAMES.get(name, name if namespace == "native" else f"aten::{name}"), "op"
        )
        try:
            result = call(*args, **kwargs)
        finally:
            is_idle = self.leave(event)
        if namespace != "native":
            outputs = _tensors([result])
            operands = _tensors((*args, *kwargs.values())) + outputs
            event.input_shapes = [list(x.shape) if isinstance(x, Tensor) else [] for x in args]
            event.bytes = sum(x.nbytes for x in operands)
            event.flops = max((x.numel() for x in operands), default=0)
            event.device = " to ".join(dict.fromkeys(str(x.device) for x in operands))
            event.count = int(
                bool(outputs) or name in ("item", "tolist")
            )  # Not `size` and its kin.
        if self.interval and len(self.sinks) == 1:
            if time.monotonic() - self._collected > self.interval * (1 if is_idle else 10):
                self.collect(is_idle)
        return result

    def collect(self, is_idle: bool = True) -> None:
        spans, launches, flushes = _native.take_records()
        joining = _Joining(self._events, self._earlier, self._epoch)
        ended = [joining.span(self._makers, *span) for span in spans]
        for flush in flushes:
            joining.flush(*flush)
        for launch in launches:
            joining.launch(*launch)
        events = joining.finish(ended)
        # Work that is still queued will need the names of its operations.
        if is_idle or len(self._earlier) > _MOST_REMEMBERED:
            self._earlier = {}
        self._earlier |= {event.id: self._events.pop(event.id) for event in ended}
        del self._makers[:-_MOST_REMEMBERED]
        self._collected = time.monotonic()
        for sink in self.sinks:
            sink.take(events)


class _Joining:
    """Makes the events of one collection."""

    def __init__(
        self, known: dict[int, FunctionEvent], earlier: dict[int, FunctionEvent], epoch: float
    ) -> None:
        self._known, self._earlier, self._epoch = known, earlier, epoch
        self._made: list[FunctionEvent] = []
        self._stand_ins: dict[int, FunctionEvent] = {}

    def _interval(self, start: float, seconds: float) -> Interval:
        begun = (self._epoch + start) * 1e6
        return Interval(begun, begun + seconds * 1e6)

    def _owner(self, span: int) -> FunctionEvent:
        """A span's event. If that was collected before, another that adds nothing to its count."""
        if span in self._known:
            return self._known[span]
        if span not in self._stand_ins:
            old = self._earlier.get(span) or FunctionEvent(_UNKNOWN, "op")
            stand_in = FunctionEvent(old.name, "op", count=0, source=old.source, stack=old.stack)
            self._stand_ins[span] = stand_in
        return self._stand_ins[span]

    def span(
        self,
        makers: list[tuple[int, FunctionEvent]],
        number: int,
        parent: int,
        node: str,
        sequence: int,
        start: float,
        end: float,
        queued_bytes: int,
        largest: int,
        product_flops: int,
    ) -> FunctionEvent:
        if node:
            event = self._known[number] = FunctionEvent(node, "op", number)
            event.bytes, event.flops = queued_bytes, largest
            if place := bisect.bisect_right(makers, sequence, key=lambda maker: maker[0]):
                forward = makers[place - 1][1]
                event.source, event.stack = forward.source, forward.stack
        elif (event := self._known[number]).kind == "op":
            makers.append((sequence, event))
        if queued_bytes:
            is_product = event.name.removeprefix("aten::") in _PRODUCTS
            event.count, event.flops = (
                1,
                product_flops or (2 * largest if is_product else event.flops),
            )
        else:  # A view, which moves nothing, or a transfer.
            event.bytes, event.flops = event.bytes if " to " in event.device else 0, 0
        event.time_range, event.cpu_parent = (
            self._interval(start, end - start),
            self._known.get(parent),
        )
        return event

    def _add(self, name: str, kind: str, like: FunctionEvent, **fields: Any) -> None:
        self._made.append(FunctionEvent(name, kind, source=like.source, stack=like.stack, **fields))

    def flush(
        self,
        device: Any,
        during: int,
        cause: str | None,
        start: float,
        planning: float,
        miss: tuple[str, int] | None,
        compiles: int,
    ) -> None:
        asker, where = self._known.get(during), {"device": str(device)}
        if asker:
            asker.count = 1
            by = asker.cpu_parent if asker.name == "flush" and asker.cpu_parent else asker
            cause = cause or f"asked for by {by.name}"
        like = asker or FunctionEvent("", "")
        when = {"time_range": self._interval(start, planning)}
        self._add(
            "flush", "flush", like, cause=cause or "the profiler, or a transfer", **where, **when
        )
        if miss:
            name, line = "compile" if compiles else "plan", self._owner(miss[1])
            self._add(name, "plan", line, cause=miss[0], count=compiles or 1, **where, **when)

    def launch(
        self,
        routine: str | None,
        shapes: tuple[tuple[int, ...], ...],
        device: Any,
        origins: tuple[int, ...],
        during: int,
        times: tuple[float, float, float],
        costs: tuple[int, int, int],
        fallback: str | None,
    ) -> None:
        (start, seconds, host_seconds), is_cpu = times, device.type == "cpu"
        if during in self._known:
            self._known[during].self_cpu_time_total -= host_seconds * 1e6
        shares = collections.Counter(map(self._owner, origins))
        for owner, calls in shares.items():
            part = calls / len(origins)
            owner.self_cpu_time_total += host_seconds * 1e6 * part
            owner.self_device_time_total += seconds * 1e6 * part
            owner.self_cpu_memory_usage += round(costs[2] * part) * is_cpu
            owner.self_device_memory_usage += round(costs[2] * part) * (not is_cpu)
        names = list(dict.fromkeys(owner.name.removeprefix("aten::") for owner in shares))
        listed = ", ".join(names[:_MOST_NAMES] + ["..."] * (len(names) > _MOST_NAMES))
        name, first = f"{routine or 'fused'}({listed})", next(iter(shares))
        place = {"device": str(device), "time_range": self._interval(start, seconds)}
        self._add(name, "kernel", first, input_shapes=[*map(list, shapes)], **place)
        kernel = self._made[-1]
        kernel.bytes, kernel.flops = costs[:2]
        kernel.device_time_total = kernel.self_device_time_total = seconds * 1e6
        if fallback:
            cause = f"{device} cannot run {fallback}"
            self._add(f"fallback: {name}", "fallback", first, cause=cause, **place)

    def finish(self, ended: list[FunctionEvent]) -> list[FunctionEvent]:
        """Add up the totals. A span ends before its parent does."""
        kept = [event for event in ended if event.count]
        kept += [event for event in self._stand_ins.values() if event.self_device_time_total]
        for event in kept:
            parent, taken = event.cpu_parent, event.time_range.elapsed_us()
            event.self_cpu_time_total = max(event.self_cpu_time_total + taken, 0)
            for name in _TOTALS:
                setattr(event, name, getattr(event, name) + getattr(event, f"self_{name}"))
                if parent:
                    setattr(parent, name, getattr(parent, name) + getattr(event, name))
            if parent:
                parent.self_cpu_time_total -= taken
                parent.cpu_children.append(event)
        events = sorted(kept + self._made, key=lambda event: event.time_range.start)
        for event in events:
            event.thread = threading.get_native_id()
        return events


def attach(sink: Sink) -> Recorder:
    """Give `sink` what this thread does from now on."""
    _native.flush()
    recorder: Recorder = _redirect.state.recorder or Recorder()
    recorder.collect()
    recorder.sinks.append(sink)
    _redirect.state.recorder = recorder
    _redirect.refresh()
    return recorder


def catch_up() -> None:
    """Run what this thread has queued, and hand the events to its sinks."""
    if recorder := _redirect.state.recorder:
        outer = _native.set_interception(0)
        try:
            _native.flush()
            recorder.collect()
        finally:
            _native.set_interception(outer)


def detach(sink: Sink) -> None:
    recorder = _redirect.state.recorder
    if not recorder or sink not in recorder.sinks:
        raise RuntimeError("a profiler must be stopped by the thread that started it")
    try:
        catch_up()
    finally:
        recorder.sinks.remove(sink)
        if not recorder.sinks:
            _native.set_recording(False)
            _redirect.state.recorder = None
            _redirect.refresh()
