"""Fetches batches in other processes, and hands them back in order."""

from __future__ import annotations

import collections
import multiprocessing
import pickle
import queue
import random
import signal
import time
import traceback
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

import rushlight as rl
from rushlight.utils.data._fetch import Fetcher

_SECONDS_BETWEEN_CHECKS = 0.5


@dataclass(frozen=True)
class WorkerInfo:
    id: int
    num_workers: int
    seed: int
    dataset: Any


_this_worker: WorkerInfo | None = None


def get_worker_info() -> WorkerInfo | None:
    """In a loader's worker, its `id`, `num_workers`, `seed` and `dataset`; elsewhere None."""
    return _this_worker


def _serve(
    info: WorkerInfo,
    fetcher: Fetcher,
    setup: Callable[[int], None] | None,
    tasks: Any,
    results: Any,
) -> None:
    global _this_worker
    _this_worker = info
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    rl.set_num_threads(1)
    random.seed(info.seed)
    np.random.seed(info.seed % 2**32)
    rl.manual_seed(info.seed)
    parent = multiprocessing.parent_process()
    stream: Iterator[Any] = iter(())
    while parent is not None and parent.is_alive():
        try:
            kind, key = tasks.get(timeout=_SECONDS_BETWEEN_CHECKS)
        except queue.Empty:
            continue
        try:
            if setup is not None:
                setup(info.id)
                setup = None
            if kind == "first":
                stream = fetcher.stream()
            if kind == "fetch":
                reply = pickle.dumps(("batch", fetcher.fetch(key)))
            else:
                reply = pickle.dumps(next((("batch", one) for one in stream), ("end", None)))
        except Exception as error:
            reply = _describe(error, info.id)
        results.send_bytes(reply)


def _describe(error: Exception, worker: int) -> bytes:
    text = f"in DataLoader worker {worker}:\n{traceback.format_exc()}"
    try:
        reply = pickle.dumps(("error", type(error)(text)))
        pickle.loads(reply)
    except Exception:  # The class takes other arguments, or cannot be imported.
        reply = pickle.dumps(("error", RuntimeError(text)))
    return reply


def _stop(processes: list[Any], queues: list[Any]) -> None:
    for process in processes:
        process.kill()
    for process, tasks in zip(processes, queues, strict=False):
        process.join()
        tasks.cancel_join_thread()
        tasks.close()


class Workers:
    """A set of worker processes, which end when it is dropped or closed."""

    def __init__(
        self,
        fetcher: Fetcher,
        count: int,
        seed: int,
        setup: Callable[[int], None] | None,
        context: Any,
    ) -> None:
        if context is None or isinstance(context, str):
            context = multiprocessing.get_context(context)
        self._processes: list[Any] = []
        self._tasks: list[Any] = []
        self._results: list[Any] = []
        # The workers that owe a reply, in the order of their tasks.
        self._owing: collections.deque[int] = collections.deque()
        self.close = weakref.finalize(self, _stop, self._processes, self._tasks)
        for worker in range(count):
            tasks, (receiver, sender) = context.Queue(), context.Pipe(duplex=False)
            info = WorkerInfo(worker, count, seed + worker, fetcher.dataset)
            arguments = (info, fetcher, setup, tasks, sender)
            process = context.Process(target=_serve, args=arguments, daemon=True)
            process.start()
            sender.close()
            self._processes.append(process)
            self._tasks.append(tasks)
            self._results.append(receiver)

    def batches(self, keys: Iterator[Any] | None, prefetch: int, timeout: float) -> Iterator[Any]:
        """One pass: over `keys`, or without them over each worker's own stream."""
        while self._owing:  # Left from a pass that was abandoned.
            self._receive(self._owing.popleft(), timeout)
        for turn in range(prefetch):
            for worker in range(len(self._processes)):
                self._assign(worker, keys, "next" if turn else "first")
        while self._owing:
            worker = self._owing.popleft()
            kind, content = pickle.loads(self._receive(worker, timeout))
            if kind == "error":
                raise content
            if kind == "batch":
                self._assign(worker, keys, "next")
                yield content

    def _assign(self, worker: int, keys: Iterator[Any] | None, step: str) -> None:
        task = (step, None) if keys is None else next((("fetch", key) for key in keys), None)
        if task is not None:
            self._tasks[worker].put(task)
            self._owing.append(worker)

    def _receive(self, worker: int, timeout: float) -> bytes:
        process, results, start = self._processes[worker], self._results[worker], time.monotonic()
        try:
            while not results.poll(min(timeout or 1, _SECONDS_BETWEEN_CHECKS)):
                if timeout and time.monotonic() - start >= timeout:
                    raise RuntimeError(f"DataLoader timed out after {timeout} seconds")
                if not process.is_alive():
                    raise EOFError
            reply: bytes = results.recv_bytes()
        except (EOFError, OSError):
            process.join(1)
            raise RuntimeError(
                f"DataLoader worker {worker} ended unexpectedly, with status {process.exitcode}"
            ) from None
        return reply
