"""This process's part in an MPI job: joining it, waiting on it without hanging, and leaving."""

import contextlib
import ctypes
import multiprocessing.util
import os
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from typing import Any

from rushlight.distributed import _broker, _libmpi, _meeting
from rushlight.distributed._errors import DistBackendError

_THREAD_MULTIPLE = 3
# How long messages from a rank that has left may still be on their way, in seconds.
_GRACE = 5.0
_SPIN, _LONGEST_NAP = 300e-6, 2e-3


def place_from_mpirun() -> tuple[int, int] | None:
    """This process's rank and the number of ranks, if MPI's own launcher started it."""
    for prefix in ("OMPI_COMM_WORLD", "PMI"):
        if f"{prefix}_RANK" in os.environ and f"{prefix}_SIZE" in os.environ:
            return int(os.environ[f"{prefix}_RANK"]), int(os.environ[f"{prefix}_SIZE"])
    return None


@contextlib.contextmanager
def _seated(seat: dict[str, str] | None) -> Iterator[None]:
    """Take a seat's variables for a while. A child that inherited them would claim the seat too."""
    before = {k: v for k, v in os.environ.items() if k.startswith(_broker.MPI_PREFIXES)}

    def adopt(variables: dict[str, str]) -> None:
        for name in [name for name in os.environ if name.startswith(_broker.MPI_PREFIXES)]:
            del os.environ[name]
        os.environ.update(variables)

    # A thread that waits in MPI shares its core with one that computes.
    adopt({"OMPI_MCA_mpi_yield_when_idle": "1"} | (before if seat is None else seat))
    try:
        yield
    finally:
        adopt(before)


class Job:
    """MPI can start only once in a process, so this lasts until the process ends."""

    def __init__(self, init_method: str, rank: int, size: int, timeout: float) -> None:
        self.rank, self.size, self.process = rank, size, os.getpid()
        self.is_broken = False
        self._departures: dict[int, tuple[float, str]] = {}
        self.unfinished: dict[int, Any] = {}
        self._calls: set[int] = set()
        self._waits: set[int] = set()
        self._listening = threading.Lock()
        seat, self._link = None, None
        if (place_from_mpirun() or (0, 0))[1] != size:
            seat, self._link = _meeting.meet(init_method, rank, size, timeout)
            if sys.platform != "win32":
                os.register_at_fork(after_in_child=self._link.socket.close)
            threading.Thread(target=self._watch, args=(self._link,), daemon=True).start()
        with _seated(seat), self.inside_mpi():
            self.mpi = mpi = _libmpi.load()
            if not mpi.ask("Initialized"):
                mpi.ask("Init_thread", None, None, _THREAD_MULTIPLE)
                # Unlike `atexit`, this also runs in a process that `multiprocessing` forked.
                multiprocessing.util.Finalize(None, self._leave, exitpriority=-100)
            if mpi.ask("Query_thread") < _THREAD_MULTIPLE:
                raise DistBackendError("this MPI does not allow calls from several threads")
            mpi.call("Comm_set_errhandler", mpi.handles["world"], mpi.handles["errors_return"])
            self.world = mpi.make("Comm_split", mpi.handles["world"], 0, rank)
        if (mpi.ask("Comm_rank", self.world), mpi.ask("Comm_size", self.world)) != (rank, size):
            raise DistBackendError(
                f"MPI does not count this process as rank {rank} of {size}: each needs a rank of "
                "its own, and the library must belong to the launcher (see RUSHLIGHT_MPI_LIBRARY)"
            )

    @contextlib.contextmanager
    def inside_mpi(self) -> Iterator[None]:
        """Mark a call that nothing can interrupt."""
        self._calls.add(threading.get_ident())
        try:
            yield
        finally:
            self._calls.discard(threading.get_ident())

    def _watch(self, link: _broker.Link) -> None:
        lost = next(_meeting.messages(link), {}).get("lost")
        problem = "the link to rank 0's machine is lost" if lost is None else f"rank {lost} died"
        self.is_broken = True
        self._departures.update(dict.fromkeys(range(self.size), (0.0, problem)))
        stuck_for = 0.0
        while stuck_for < _GRACE:
            time.sleep(0.25)
            stuck_for = stuck_for + 0.25 if self._calls else 0.0
        print(f"rank {self.rank} stops, since {problem}", file=sys.stderr, flush=True)
        os._exit(1)

    def _hear_farewells(self) -> None:
        mpi, status, arrived = self.mpi, _libmpi.new_status(), ctypes.c_int()
        with self._listening:
            mpi.call("Iprobe", mpi.any_source, 0, self.world, ctypes.byref(arrived), status)
            if arrived:
                rank = status[mpi.source_in_status]
                mpi.call("Recv", None, 0, mpi.handles["byte"], rank, 0, self.world, status)
                self._departures[rank] = time.monotonic() + _GRACE, f"rank {rank} has exited"

    def wait(
        self, request: Any, what: str, peers: Sequence[int], timeout: float, needs_all: bool = True
    ) -> Any:
        """Give a request's status. MPI's own wait would spin, and ignore Ctrl-C and lost ranks."""
        status, is_done, start = _libmpi.new_status(), ctypes.c_int(), time.monotonic()
        test = ctypes.byref(request), ctypes.byref(is_done), status
        self._waits.add(threading.get_ident())
        try:
            while True:
                for _ in range(8):  # A test also moves a piece of the message.
                    self.mpi.call("Test", *test)
                    if is_done:
                        return status
                if (waited := time.monotonic() - start) > _SPIN:
                    if problem := self._reason_to_stop(peers, needs_all, waited, timeout):
                        raise DistBackendError(f"{what} on rank {self.rank} failed: {problem}")
                    time.sleep(min(waited / 32, _LONGEST_NAP))
        except BaseException:
            self.is_broken = True
            raise
        finally:
            self._waits.discard(threading.get_ident())

    def _reason_to_stop(
        self, peers: Sequence[int], needs_all: bool, waited: float, timeout: float
    ) -> str | None:
        self._hear_farewells()
        now, departures = time.monotonic(), list(self._departures.items())
        gone = [why for rank, (due, why) in departures if due < now and rank in peers]
        if gone and (needs_all or len(gone) == len(peers)):
            return gone[0]
        return (
            f"timed out after {timeout:g} s, waiting for other ranks" if waited > timeout else None
        )

    def _leave(self) -> None:
        """`MPI_Finalize` waits for every rank, so tell those that may be waiting for this one."""
        is_failing = sys.exc_info()[0] not in (None, SystemExit) or hasattr(sys, "last_value")
        if is_failing or self.is_broken or self._waits or self.mpi.ask("Finalized"):
            return
        sys.stdout.flush()
        nothing = None, 0, self.mpi.handles["byte"]
        for rank in set(range(self.size)) - {self.rank}:
            farewell = self.mpi.make("Isend", *nothing, rank, 0, self.world)
            self.mpi.call("Request_free", ctypes.byref(farewell))
        while len(self._departures) < self.size - 1:
            self._hear_farewells()
            time.sleep(_LONGEST_NAP)
        if self.is_broken:
            return
        with self.inside_mpi():
            self.mpi.call("Finalize")
        if self._link:
            self._link.send(finished=True)


_current: Job | None = None


def join(init_method: str, rank: int, size: int, timeout: float) -> Job:
    global _current
    _current = _current or Job(init_method, rank, size, timeout)
    if _current.process != os.getpid():
        raise DistBackendError("a process that was forked from a rank cannot be one; use spawn")
    if (_current.rank, _current.size) != (rank, size):
        raise DistBackendError(
            f"this process was rank {_current.rank} of {_current.size}, and MPI cannot make it "
            f"rank {rank} of {size}; start a new process"
        )
    return _current
