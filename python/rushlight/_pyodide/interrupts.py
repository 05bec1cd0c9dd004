"""Turns the page's interrupt into a `KeyboardInterrupt`, at a point where that is safe."""

import asyncio
import functools
import importlib
import itertools
import os
import signal
import sys
import time
from types import FrameType
from typing import Any

_host = importlib.import_module("_rushlight_host")
# An exception in these would leave the wire or the event loop half changed.
_FRAGILE = (
    os.path.dirname(__file__),
    os.path.dirname(asyncio.__file__),
    importlib.import_module("pyodide").__path__[0],
    importlib.import_module("_pyodide").__path__[0],
)
_STANDARD = os.path.dirname(os.path.dirname(asyncio.__file__)) + os.sep
_SLEEP_STEP = 0.05
_plain_sleep = time.sleep
_delays = itertools.cycle(range(47))


def _is_fragile(frame: FrameType | None) -> bool:
    """The standard library is as fragile as whatever called it."""
    while frame is not None and not frame.f_code.co_filename.startswith(_FRAGILE):
        if not frame.f_code.co_filename.startswith(_STANDARD):
            return False
        frame = frame.f_back
    return True


def _on_unraisable(report: Any) -> None:
    """A finalizer cannot pass an interrupt on, so it is raised again after it."""
    if report.exc_type is KeyboardInterrupt:
        postpone()
    else:
        sys.__unraisablehook__(report)


def _on_signal(number: int, frame: FrameType | None) -> None:
    if _is_fragile(frame):
        postpone()
    else:
        raise KeyboardInterrupt


@functools.wraps(_plain_sleep)
def _sleep(seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > _SLEEP_STEP:
        _plain_sleep(_SLEEP_STEP)
        if _host.takeInterrupt():
            raise KeyboardInterrupt
    _plain_sleep(max(left, min(seconds, 0)))


def install() -> None:
    signal.signal(signal.SIGINT, _on_signal)
    sys.unraisablehook = _on_unraisable
    time.sleep = _sleep  # type: ignore[assignment]


def postpone() -> None:
    """Have the interrupt that was just taken raised when Python next runs."""
    # Signals are read at a fixed period, with which a loop might otherwise keep step.
    for _ in range(next(_delays)):
        pass
    _host.raiseInterrupt()
