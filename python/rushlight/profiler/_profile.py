"""`profile`, and its schedules."""

import collections
import copy
import enum
import gzip
import json
import os
import socket
import time
from collections.abc import Callable, Iterable
from typing import Any, Self

import rushlight as rl
from rushlight.autograd.profiler import record_function
from rushlight.profiler import _recorder, _trace
from rushlight.profiler._events import EventList, FunctionEvent
from rushlight.profiler._summary import Summary

ProfilerActivity = enum.Enum("ProfilerActivity", "CPU XPU MTIA CUDA HPU PrivateUse1")
ProfilerAction = enum.Enum("ProfilerAction", "NONE WARMUP RECORD RECORD_AND_SAVE", start=0)
_RECORDING = ProfilerAction.RECORD, ProfilerAction.RECORD_AND_SAVE
_Path = str | os.PathLike[str]


def supported_activities() -> set[ProfilerActivity]:
    return {ProfilerActivity.CPU, *[ProfilerActivity.CUDA] * rl.cuda.is_available()}


def schedule(
    *,
    wait: int,
    warmup: int,
    active: int,
    repeat: int = 0,
    skip_first: int = 0,
    skip_first_wait: int = 0,
) -> Callable[[int], ProfilerAction]:
    """After `skip_first` steps, `repeat` cycles of idle, warm-up and recorded ones; 0 is all."""
    if min(wait, warmup, repeat, skip_first) < 0 or active < 1:
        raise AssertionError("schedule: active must be positive, and the others not negative")

    def action(step: int) -> ProfilerAction:
        cycle, place = divmod(
            step - skip_first + wait * bool(skip_first_wait), wait + warmup + active
        )
        if step < skip_first or 0 < repeat <= cycle or place < wait:
            return ProfilerAction.NONE
        if place < wait + warmup:
            return ProfilerAction.WARMUP
        return _RECORDING[place == wait + warmup + active - 1]

    return action


def tensorboard_trace_handler(
    dir_name: _Path, worker_name: str | None = None, use_gzip: bool = False
) -> Callable[["profile"], None]:
    """For `on_trace_ready`: writes each trace to a new file in a folder."""

    def write(profiler: profile) -> None:
        os.makedirs(dir_name, exist_ok=True)
        worker = worker_name or f"{socket.gethostname()}_{os.getpid()}"
        name = f"{worker}.{time.time_ns()}.pt.trace.json{'.gz' * use_gzip}"
        profiler.export_chrome_trace(os.path.join(dir_name, name))

    return write


class _Results:
    def __init__(self, with_stack: bool) -> None:
        self.with_stack, self.summary = with_stack, Summary()
        self.events: list[FunctionEvent] = []

    def take(self, events: list[FunctionEvent]) -> None:
        self.events += events
        self.summary._add_events(events)

    def take_remote(self, summary: Summary) -> None:
        self.summary._add_remote(summary)


class profile:
    """Records this thread's operations, and the kernels that it launches on any device.

    Shapes, FLOPs, memory and the user's line are always recorded; `with_stack` adds its callers.
    """

    def __init__(
        self,
        *,
        activities: Iterable[ProfilerActivity] | None = None,
        schedule: Callable[[int], ProfilerAction] | None = None,
        on_trace_ready: Callable[..., Any] | None = None,
        record_shapes: bool = False,
        profile_memory: bool = False,
        with_stack: bool = False,
        with_flops: bool = False,
        with_modules: bool = False,
        experimental_config: Any = None,
        acc_events: bool = False,
    ) -> None:
        self.activities = set(activities or [ProfilerActivity.CPU])
        self.schedule, self.on_trace_ready, self.acc_events = schedule, on_trace_ready, acc_events
        self.record_shapes, self.profile_memory = record_shapes, profile_memory
        self.with_stack, self.with_flops, self.with_modules = with_stack, with_flops, with_modules
        self.record_steps, self.step_num = schedule is not None, 0
        self.current_action = ProfilerAction.NONE
        self._results = _Results(with_stack)
        self._metadata: dict[str, Any] = {}
        self._is_started = self._is_recording = False
        self._step: record_function | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        if self._is_started:
            raise RuntimeError("Profiler is already enabled")
        self._begin_step()
        self._is_started = True

    def stop(self) -> None:
        self._is_started = False
        self._end_step(ends_cycle=True)

    def step(self) -> None:
        """Tell the schedule that a step has ended."""
        self.step_num += 1
        if self._is_started:
            is_last = self.current_action == ProfilerAction.RECORD_AND_SAVE
            self._end_step(is_last or self._action() not in _RECORDING)
            self._begin_step()

    def _action(self) -> ProfilerAction:
        return self.schedule(self.step_num) if self.schedule else ProfilerAction.RECORD

    def _begin_step(self) -> None:
        self.current_action = self._action()
        if self.current_action in _RECORDING and not self._is_recording:
            if not self.acc_events:
                self._results = _Results(self.with_stack)
            _recorder.attach(self._results)
            self._is_recording = True
        if self._is_recording and self.record_steps:
            self._step = record_function(f"ProfilerStep#{self.step_num}").__enter__()

    def _end_step(self, ends_cycle: bool) -> None:
        if self._step:
            self._step.__exit__()
            self._step = None
        if self._is_recording and ends_cycle:
            self._is_recording = False
            _recorder.detach(self._results)
            if self.on_trace_ready:
                self.on_trace_ready(self)

    def _finished(self) -> _Results:
        if self._is_recording:
            _recorder.catch_up()
        return self._results

    def events(self) -> EventList:
        return EventList(self._finished().events, self.profile_memory)

    def key_averages(
        self, group_by_input_shape: bool = False, group_by_stack_n: int = 0
    ) -> EventList:
        return self.events().key_averages(group_by_input_shape, group_by_stack_n)

    def summary(self) -> Summary:
        return copy.deepcopy(self._finished().summary)

    def add_metadata(self, key: str, value: str) -> None:
        self._metadata[key] = value

    def add_metadata_json(self, key: str, value: str) -> None:
        self._metadata[key] = json.loads(value)

    def export_chrome_trace(self, path: _Path) -> None:
        """Write a trace for Perfetto, compressed if the name ends in `.gz`."""
        opener: Any = gzip.open if os.fspath(path).endswith(".gz") else open
        with opener(path, "wt", encoding="utf-8") as file:
            json.dump(self._metadata | _trace.trace(self.events()), file)

    def export_stacks(self, path: _Path, metric: str = "self_cpu_time_total") -> None:
        """Write the microseconds of each stack, in the folded form of flame graphs."""
        totals: dict[str, float] = collections.defaultdict(float)
        for event in self.events():
            if event.kind == "op":
                frames = (frame.translate(str.maketrans(" ;", "__")) for frame in event.stack[::-1])
                totals[";".join([*frames, event.name])] += getattr(event, metric)
        with open(path, "w", encoding="utf-8") as file:
            file.writelines(f"{stack} {int(x)}\n" for stack, x in totals.items() if x >= 1)
