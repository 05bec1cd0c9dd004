"""Runs cases in a child process, so that a crash, a panic or a hang costs only one entry."""

import contextlib
import importlib
import multiprocessing
import os
import sys
import warnings
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any

from cases import Case, load
from compare import difference


@dataclass(frozen=True)
class Settings:
    record: Path
    module: str
    device: str
    dtypes: list[str]
    timeout: float
    most_cases: int | None

    def cases(self, entry: str, check: str) -> list[Case]:
        found = [case for case in load(self.record, entry, check) if case.dtype in self.dtypes]
        if self.most_cases is None:
            return found
        # They are sorted by size, so these are the largest and some evenly spaced others.
        return found[:: -max(1, len(found) // self.most_cases)][: self.most_cases]


@dataclass(frozen=True)
class Failure:
    message: str
    case: int | None = None  # A position in `Settings.cases`.
    fatal: bool = False  # The process is gone, or can no longer be trusted.


@dataclass
class Outcome:
    """Of one check of one entry. Every case runs, so that one failure cannot hide another."""

    failures: list[Failure] = field(default_factory=list)
    fallbacks: int = 0
    compiles: int = 0

    @property
    def fatal(self) -> bool:
        return any(failure.fatal for failure in self.failures)


class Worker:
    """One child process at a time, replaced after a fatal failure."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._context = multiprocessing.get_context("spawn")
        self._position = self._context.RawValue("i", 0)
        self._process: Any = None
        self.import_failure: Failure | None = None

    def run(self, entry: str, checks: list[str]) -> dict[str, Outcome]:
        """A fatal failure also fails the entry's remaining checks."""
        if self._process is None and not self.import_failure:
            self._start()
        results: dict[str, Outcome] = {}
        abandoned = self.import_failure
        for check in checks:
            if abandoned:
                results[check] = Outcome([abandoned])
                continue
            results[check] = self._ask((entry, check), self._settings.timeout)
            if results[check].fatal:
                abandoned = Failure(f"not run after a fatal failure in {check}")
        return results

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._connection.close()
            self._process = None

    def _start(self) -> None:
        self._connection, child = self._context.Pipe()
        arguments = self._settings, child, self._position
        self._process = self._context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        child.close()
        for failure in self._ask(None, timeout=120).failures:
            what = f"{self._settings.module} on {self._settings.device}"
            self.import_failure = Failure(f"cannot start {what}: {failure.message}")
            print(self.import_failure.message, file=sys.stderr)

    def _ask(self, request: tuple[str, str] | None, timeout: float) -> Outcome:
        self._position.value = 0
        try:
            self._connection.send(request)
            if self._connection.poll(timeout):
                outcome: Outcome = self._connection.recv()
                if outcome.fatal:
                    self.stop()
                return outcome
            message = f"hang: no answer in {timeout:g} s"
        except (EOFError, OSError):
            self._process.join(5)
            message = f"crash: exit code {self._process.exitcode}"
        self.stop()
        return Outcome([Failure(message, self._position.value, fatal=True)])


def _failure(error: BaseException, case: int | None) -> Failure:
    # A Rust panic is not an `Exception`, and may poison locks.
    return Failure(f"{type(error).__name__}: {error}", case, not isinstance(error, Exception))


def _run_cases(library: ModuleType, device: str, cases: list[Case], position: Any) -> Outcome:
    outcome = Outcome()
    counters = getattr(getattr(library, "profiler", None), "counters", contextlib.nullcontext)
    for position.value, case in enumerate(cases):
        try:
            with counters() as seen:
                message = difference(case, case.expected, case.run(library, device))
            if seen:
                outcome.fallbacks += seen.fallbacks
                outcome.compiles += seen.compiles
            if message:
                outcome.failures.append(Failure(message, position.value))
        except BaseException as error:
            outcome.failures.append(_failure(error, position.value))
            if outcome.fatal:
                break
    return outcome


def _serve(settings: Settings, connection: Connection, position: Any) -> None:
    os.dup2(2, 1)  # Whatever the library prints stays out of the report.
    warnings.simplefilter("ignore")
    while True:
        request = connection.recv()
        try:
            library = importlib.import_module(settings.module)
            if request:
                outcome = _run_cases(library, settings.device, settings.cases(*request), position)
            else:
                library.zeros(1, device=settings.device).tolist()
                outcome = Outcome()
        except BaseException as error:
            outcome = Outcome([_failure(error, None)])
        connection.send(outcome)
