"""Python's `multiprocessing`, and `spawn`. Tensors cross as copies, unless they are shared."""

import multiprocessing
import multiprocessing.connection
import time
import traceback
from collections.abc import Callable
from multiprocessing import *  # noqa: F403
from typing import TYPE_CHECKING, Any

from rushlight import _missing

_strategy = "file_descriptor"


class ProcessException(Exception):
    def __init__(self, msg: str, error_index: int = 0, pid: int | None = None) -> None:
        super().__init__(msg)
        self.msg, self.error_index, self.pid = msg, error_index, pid


class ProcessRaisedException(ProcessException):
    """A process of `spawn` raised."""


class ProcessExitedException(ProcessException):
    """A process of `spawn` exited with an error, or was killed."""


def get_all_sharing_strategies() -> set[str]:
    return {"file_descriptor", "file_system"}


def get_sharing_strategy() -> str:
    return _strategy


def set_sharing_strategy(new_strategy: str) -> None:
    """Record the choice. Only tensors shared on request use a descriptor, so neither runs out."""
    global _strategy
    if new_strategy not in get_all_sharing_strategies():
        raise ValueError(f"set_sharing_strategy: there is no strategy {new_strategy!r}")
    _strategy = new_strategy


def _run(fn: Callable[..., Any], index: int, args: tuple[Any, ...], errors: Any) -> None:
    try:
        fn(index, *args)
    except Exception:
        errors.send(traceback.format_exc()[-8000:])  # A pipe holds this much without a reader.
        raise SystemExit(1) from None


class ProcessContext:
    """The processes of one `spawn`."""

    def __init__(self, processes: list[Any], errors: list[Any]) -> None:
        self.processes, self._errors = processes, errors

    def pids(self) -> list[int]:
        return [process.pid for process in self.processes]

    def join(self, timeout: float | None = None) -> bool:
        """Wait until a process ends, and tell whether all have. If one fails, end all and raise."""
        living = {x.sentinel: x for x in self.processes if x.exitcode is None}
        if living and not any(x.exitcode for x in self.processes):
            for ended in multiprocessing.connection.wait(list(living), timeout):
                living[ended].join()
        for index, process in enumerate(self.processes):
            if process.exitcode:
                self._stop()
                if self._errors[index].poll() and (text := self._message(index)):
                    problem = f"Process {index} terminated with the following error:\n{text}"
                    raise ProcessRaisedException(problem, index, process.pid)
                problem = f"process {index} terminated with exit code {process.exitcode}"
                raise ProcessExitedException(problem, index, process.pid)
        return all(process.exitcode == 0 for process in self.processes)

    def _message(self, index: int) -> str:
        try:
            return str(self._errors[index].recv())
        except EOFError:
            return ""

    def _stop(self) -> None:
        for process in self.processes:
            process.terminate()
        deadline = time.monotonic() + 10
        for process in self.processes:
            process.join(max(0, deadline - time.monotonic()))
            process.kill()
            process.join()


def start_processes(
    fn: Callable[..., Any],
    args: tuple[Any, ...] = (),
    nprocs: int = 1,
    join: bool = True,
    daemon: bool = False,
    start_method: str = "spawn",
) -> ProcessContext | None:
    """Run `fn(index, *args)` in each of `nprocs` processes."""
    context: Any = multiprocessing.get_context(start_method)
    started = ProcessContext([], [])
    for index in range(nprocs):
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_run, args=(fn, index, args, sender), daemon=daemon)
        process.start()
        sender.close()
        started.processes.append(process)
        started._errors.append(receiver)
    while join and not started.join():
        pass
    return None if join else started


spawn = start_processes


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
