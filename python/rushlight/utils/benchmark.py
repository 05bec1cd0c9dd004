"""Timing of statements, with the wait for queued work that a plain timer would leave out."""

import contextlib
import statistics
import textwrap
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import _missing

__all__ = ["Compare", "Measurement", "Timer", "timer"]

_UNITS = ((1.0, "s"), (1e-3, "ms"), (1e-6, "us"), (1e-9, "ns"))


def _unit(seconds: float) -> tuple[float, str]:
    return next((unit for unit in _UNITS if seconds >= unit[0]), _UNITS[-1])


def _spelled(seconds: float) -> str:
    size, name = _unit(seconds)
    return f"{seconds / size:.2f} {name}"


def timer() -> float:
    """The time, once all queued work has run."""
    rl._native.synchronize("cpu")
    if rl.accelerator.is_available():
        rl.accelerator.synchronize()
    return time.perf_counter()


@dataclass(frozen=True)
class _Task:
    stmt: str
    label: str | None
    sub_label: str | None
    description: str | None
    env: str | None
    num_threads: int


@dataclass(repr=False)
class Measurement:
    """Blocks of runs of one statement. Its times are in seconds for one run."""

    number_per_run: int
    raw_times: list[float]
    task_spec: _Task

    def __getattr__(self, name: str) -> Any:
        if name not in _Task.__annotations__:
            raise AttributeError(name)
        return getattr(self.task_spec, name)

    @property
    def times(self) -> list[float]:
        return [block / self.number_per_run for block in self.raw_times]

    @property
    def mean(self) -> float:
        return statistics.fmean(self.times)

    @property
    def median(self) -> float:
        return statistics.median(self.times)

    @property
    def iqr(self) -> float:
        if len(self.times) < 2:
            return 0.0
        low, _, high = statistics.quantiles(self.times, method="inclusive")
        return high - low

    def __repr__(self) -> str:
        title = ": ".join(filter(None, (self.label or self.stmt, self.sub_label, self.description)))
        return (
            f"{title}\n  Median: {_spelled(self.median)}, IQR: {_spelled(self.iqr)}\n"
            f"  {len(self.times)} x {self.number_per_run} runs, {self.num_threads} threads"
        )


def _keeping_result(stmt: str) -> str:
    """A result that nothing holds is never computed, so an expression's is held and flushed."""
    with contextlib.suppress(SyntaxError):
        compile(stmt.strip(), "<stmt>", "eval")
        stmt = f"_timed_result = (\n{stmt.strip()}\n)"
    return f"{stmt}\n_flush_timed()"


class Timer:
    """Times `stmt` after `setup`, in a namespace of `globals` and `torch`."""

    def __init__(
        self,
        stmt: str = "pass",
        setup: str = "pass",
        global_setup: str = "",
        timer: Callable[[], float] = timer,
        globals: dict[str, Any] | None = None,
        label: str | None = None,
        sub_label: str | None = None,
        description: str | None = None,
        env: str | None = None,
        num_threads: int = 1,
        language: str = "python",
    ) -> None:
        if global_setup or language not in ("python", "py"):
            raise NotImplementedError("Timer: Rushlight times only Python statements")
        names = {"torch": rl, **(globals or {}), "_flush_timed": rl._native.flush}
        stmt, setup = (textwrap.dedent(code).strip("\n") for code in (stmt, setup))
        self._timer = timeit.Timer(_keeping_result(stmt), setup, timer, names)
        self._task = _Task(stmt, label, sub_label, description, env, num_threads)

    @contextlib.contextmanager
    def _threads(self) -> Iterator[None]:
        before = rl.get_num_threads()
        rl.set_num_threads(self._task.num_threads)
        try:
            yield
        finally:
            rl.set_num_threads(before)

    def timeit(self, number: int = 1_000_000) -> Measurement:
        with self._threads():
            self._timer.timeit(max(number // 100, 2))
            return Measurement(number, [self._timer.timeit(number)], self._task)

    def _blocks(self, is_enough: Callable[[Measurement], bool], callback: Any) -> Measurement:
        with self._threads():
            self._timer.timeit(2)
            number = 1
            while self._timer.timeit(number) < 1e-3:
                number *= 10
            seen = Measurement(number, [], self._task)
            while not (seen.raw_times and is_enough(seen)):
                seen.raw_times.append(self._timer.timeit(number))
                if callback:
                    callback(number, seen.raw_times[-1])
            return seen

    def blocked_autorange(self, callback: Any = None, min_run_time: float = 0.2) -> Measurement:
        return self._blocks(lambda seen: sum(seen.raw_times) >= min_run_time, callback)

    def adaptive_autorange(
        self,
        threshold: float = 0.1,
        *,
        min_run_time: float = 0.01,
        max_run_time: float = 10.0,
        callback: Any = None,
    ) -> Measurement:
        def is_enough(seen: Measurement) -> bool:
            spent, is_steady = sum(seen.raw_times), seen.iqr < threshold * seen.median
            return spent > max_run_time or (
                spent >= min_run_time and len(seen.times) > 3 and is_steady
            )

        return self._blocks(is_enough, callback)


class Compare:
    """A table for each label: a row for each sub-label, and a column for each description."""

    def __init__(self, results: Iterable[Measurement]) -> None:
        self._results, self._format = list(results), ".1f"

    def extend_results(self, results: Iterable[Measurement]) -> None:
        self._results.extend(results)

    def trim_significant_figures(self) -> None:
        self._format = ".3g"

    def _table(self, label: str) -> str:
        times: dict[str, dict[str, list[float]]] = {}
        for seen in (x for x in self._results if (x.label or x.stmt) == label):
            row = f"{seen.sub_label or seen.stmt} {seen.env or ''}({seen.num_threads} threads)"
            times.setdefault(row, {}).setdefault(seen.description or "", []).extend(seen.times)
        columns = list(dict.fromkeys(column for row in times.values() for column in row))
        size, unit = _unit(min(min(cell) for row in times.values() for cell in row.values()))
        lines = [[f"{label} ({unit})", *columns]]
        for name, cells in times.items():
            medians = {key: statistics.median(cell) / size for key, cell in cells.items()}
            lines.append(
                [name, *(f"{medians[c]:{self._format}}" if c in cells else "" for c in columns)]
            )
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        return "\n".join(" | ".join(map(str.rjust, line, widths)) for line in lines)

    def __str__(self) -> str:
        labels = dict.fromkeys(seen.label or seen.stmt for seen in self._results)
        return "\n\n".join(map(self._table, labels))

    def print(self) -> None:
        print(self)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
