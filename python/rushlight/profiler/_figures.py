"""Running figures for a long job, and the loggers that receive them."""

import atexit
import contextlib
import copy
import logging
import sys
import threading
import urllib.parse
from collections.abc import Callable, Iterator
from typing import IO, Any

from rushlight import _redirect
from rushlight.profiler import _recorder
from rushlight.profiler._events import FunctionEvent, format_time
from rushlight.profiler._summary import Summary

Logger = Callable[[Summary], object]
_SECONDS_BETWEEN_COLLECTIONS = 0.2
_log = logging.getLogger("rushlight.profiler")


class _Figures:
    """A sink that keeps only sums."""

    with_stack = False

    def __init__(self) -> None:
        self.summary, self.lock = Summary(), threading.RLock()

    def take(self, events: list[FunctionEvent]) -> None:
        with self.lock:
            self.summary._add_events(events)

    def take_remote(self, summary: Summary) -> None:
        with self.lock:
            self.summary._add_remote(summary)


_figures = _Figures()
_enabled_threads: set[int] = set()
# What each logger has not been given yet, and the signal that ends its timer.
_loggers: dict[Logger, tuple[list[Summary], threading.Event]] = {}


def enable(with_stack: bool = False) -> None:
    """Add what this thread does, and each request that this process serves, to `summary()`."""
    _figures.with_stack = with_stack
    if threading.get_ident() not in _enabled_threads:
        _recorder.attach(_figures).interval = _SECONDS_BETWEEN_COLLECTIONS
        _enabled_threads.add(threading.get_ident())


def disable() -> None:
    if threading.get_ident() in _enabled_threads:
        _enabled_threads.remove(threading.get_ident())
        _redirect.state.recorder.interval = None
        _recorder.detach(_figures)


def summary() -> Summary:
    """The figures since they were last flushed."""
    _recorder.catch_up()
    with _figures.lock:
        return copy.deepcopy(_figures.summary)


def _deliver(loggers: list[Logger]) -> None:
    with _figures.lock:
        figures, _figures.summary = _figures.summary, Summary()
        due = {}
        for logger, (owed, _) in _loggers.items():
            owed[0].merge(figures)
            if logger in loggers:
                due[logger], owed[0] = owed[0], Summary()
    for logger, figures in due.items():
        try:
            if figures.by_op or figures.remotes:
                logger(figures)
        except Exception as error:
            _log.warning("the logger %r failed: %s", logger, error)


def flush() -> None:
    """Hand the figures to every logger now, and start them afresh."""
    _recorder.catch_up()
    _deliver(list(_loggers))


def add_logger(logger: Logger, interval: float = 5.0) -> Logger:
    """Call `logger(summary)` on another thread, with the figures of every `interval` seconds."""
    if not (callable(logger) and interval > 0):
        raise ValueError("add_logger: expected a function and a positive interval")
    is_removed = threading.Event()

    def keep_time() -> None:
        while not is_removed.wait(interval):
            _deliver([logger])

    remove_logger(logger)
    with _figures.lock:
        _loggers[logger] = [Summary()], is_removed
    threading.Thread(target=keep_time, name="profiler's logger", daemon=True).start()
    return logger


def remove_logger(logger: Logger) -> None:
    with _figures.lock:
        if logger in _loggers:
            _loggers.pop(logger)[1].set()


@atexit.register
def _flush_at_exit() -> None:
    if _loggers:
        flush()


class ConsoleLogger:
    """Prints both rates and the four slowest operations, for this process and for each remote."""

    def __init__(self, stream: IO[str] | None = None) -> None:
        self._stream = stream

    def __call__(self, summary: Summary) -> None:
        slowest = sorted(summary.by_op.items(), key=lambda item: -item[1].seconds)[:4]
        line = (
            f"{summary.id}: {summary.device_flops_per_second / 1e9:.2f} GFLOP/s on the device, "
            f"{summary.wall_flops_per_second / 1e9:.2f} over all; "
            + ", ".join(f"{name} {format_time(entry.seconds * 1e6)}" for name, entry in slowest)
        )
        # A remote's names must not steer the terminal.
        print("".join(filter(str.isprintable, line)), file=self._stream or sys.stderr, flush=True)
        for remote in summary.remotes.values():
            self(remote)


class HttpLogger:
    """POSTs each summary as JSON. A failure is logged, and not retried."""

    def __init__(self, url: str, token: str | None = None, timeout: float = 5.0) -> None:
        if urllib.parse.urlsplit(url).scheme not in ("http", "https"):
            raise ValueError(f"HttpLogger: expected an http or https URL, not {url!r}")
        self._url, self._token, self._timeout = url, token, timeout

    def __call__(self, summary: Summary) -> None:
        import urllib.request

        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(self._url, summary.to_json().encode(), headers)
        if self._token:
            request.add_unredirected_header("Authorization", f"Bearer {self._token}")
        urllib.request.urlopen(request, timeout=self._timeout).close()


@contextlib.contextmanager
def _measuring_request(is_asked: bool) -> Iterator[Any]:
    """The figures of one request that this process serves, complete at the end of the block."""
    if not (is_asked or _enabled_threads):
        yield None
        return
    own = _Figures()
    _recorder.attach(own)
    try:
        yield own.summary
    finally:
        _recorder.detach(own)
        if _enabled_threads:
            with _figures.lock:
                _figures.summary.merge(own.summary)


def _take_remote(text: str) -> None:
    """Give a server's figures to this thread's profilers, or else to `summary()`."""
    recorder, figures = _redirect.state.recorder, Summary.from_json(text)
    for sink in recorder.sinks if recorder else [_figures]:
        sink.take_remote(figures)
