"""Collectives on CPU vectors: through MPI, or as plain copies in a job of one rank."""

import ctypes
import itertools
import queue
import threading
import zlib
from collections.abc import Callable, Sequence
from typing import Any

from rushlight import Tensor, _native
from rushlight.distributed._errors import DistBackendError
from rushlight.distributed._job import Job
from rushlight.distributed._work import Work
from rushlight.futures import Future

_MOST = 2**31 - 1  # MPI counts in C ints.
_PIECE = 1 << 30


class Memory:
    """A contiguous CPU tensor's address, which stays valid while this lives."""

    def __init__(self, tensor: Tensor) -> None:
        self._export, self._address = _native.export(tensor)
        self.count, self.width = tensor.numel(), tensor.element_size()
        self.bytes, self.type = self.count * self.width, tensor.dtype._name

    def at(self, offset: int = 0) -> ctypes.c_void_p:
        return ctypes.c_void_p(self._address + offset)


def countable(count: int) -> int:
    if count > _MOST:
        raise ValueError(
            f"MPI cannot move more than 2 GiB to or from a rank here; got {count} bytes"
        )
    return count


def _ints(numbers: Sequence[int]) -> Any:
    return (ctypes.c_int * len(numbers))(*map(countable, numbers))


class Alone:
    """The transport of a job of one rank, which needs no MPI."""

    def start(
        self, what: str, method: str, operands: list[Any], finish: Callable[[], Any], waits: bool
    ) -> Work:
        if method in ("all_gather", "reduce_scatter", "exchange"):
            operands[0].copy_(operands[1])
        future: Future[Any] = Future()
        future._complete_with(finish)
        return Work(future)

    def subgroup(self, ranks: Sequence[int], timeout: float) -> "Alone":
        return self

    def close(self) -> None:
        pass


class Communicator:
    """The transport of a group of MPI's ranks. Its collectives run one after another."""

    def __init__(self, job: Job, ranks: Sequence[int], timeout: float) -> None:
        self.job, self.ranks, self.timeout, self.mpi = job, ranks, timeout, job.mpi
        self._byte = job.mpi.handles["byte"]
        self._waiting: queue.Queue[Callable[[], None] | None] = queue.Queue()
        self._worker: threading.Thread | None = None
        self._turn = threading.RLock()
        self._failure: BaseException | None = None
        with job.inside_mpi():
            everyone = self.mpi.make("Comm_group", job.world)
            members = self.mpi.make("Group_incl", everyone, len(ranks), _ints(ranks))
            self.handle = self.mpi.make("Comm_create_group", job.world, members, 1)
        for group in (everyone, members):
            self.mpi.call("Group_free", ctypes.byref(group))
        self.mpi.call("Comm_set_errhandler", self.handle, self.mpi.handles["errors_return"])

    def subgroup(self, ranks: Sequence[int], timeout: float) -> "Communicator":
        return Communicator(self.job, ranks, timeout)

    def close(self) -> None:
        if self._worker:
            self._waiting.put(None)
            self._worker.join()
        if not self.job.is_broken:
            self.mpi.call("Comm_free", ctypes.byref(self.handle))

    def start(
        self, what: str, method: str, operands: list[Any], finish: Callable[[], Any], waits: bool
    ) -> Work:
        """Run `method` and then `finish`. `what` must be the same on every rank."""
        # Sharing a tensor's memory runs the queued work on it, which is the caller's to do.
        operands = [Memory(x) if isinstance(x, Tensor) else x for x in operands]
        future: Future[Any] = Future()

        def run() -> Any:
            with self._turn:
                self._agree(what)
                with self.job.inside_mpi():
                    getattr(self, f"_{method}")(*operands)
            operands.clear()
            return finish()

        is_called_back = threading.current_thread() is self._worker
        if waits and (is_called_back or not self._waiting.unfinished_tasks):
            future.set_result(run())
        else:
            self._waiting.put(lambda: future._complete_with(run))
            if not self._worker:
                self._worker = threading.Thread(target=self._work, name="collectives", daemon=True)
                self._worker.start()
        return Work(future)

    def _work(self) -> None:
        while task := self._waiting.get():
            task()
            del task  # It holds tensors.
            self._waiting.task_done()

    def _agree(self, what: str) -> None:
        """Wait for all ranks to arrive, and check that they have come for the same thing."""
        if self._failure:
            raise DistBackendError(f"{what}: the group has failed before ({self._failure!r})")
        mark, handles = zlib.crc32(what.encode()), self.mpi.handles
        # MPI keeps this address even if the wait fails.
        self._extremes = extremes = (ctypes.c_int64 * 2)(mark, -mark)
        arguments = self.mpi.in_place, extremes, 2, handles["int64"], handles["MAX"], self.handle
        try:
            self.job.wait(self.mpi.make("Iallreduce", *arguments), what, self.ranks, self.timeout)
        except BaseException as error:
            self._failure = error
            raise
        if extremes[0] != -extremes[1]:
            raise DistBackendError(
                f"the ranks disagree: rank {self.job.rank} called {what}, and another did not"
            )

    def _barrier(self) -> None:
        """The ranks have met already, to agree."""

    def _all_reduce(self, data: Memory, op: str) -> None:
        kind = self.mpi.handles[data.type], self.mpi.handles[op], self.handle
        for start in range(0, data.bytes, _PIECE):
            count = min(_PIECE, data.bytes - start) // data.width
            self.mpi.call("Allreduce", self.mpi.in_place, data.at(start), count, *kind)

    def _broadcast(self, data: Memory, root: int) -> None:
        for start in range(0, data.bytes, _PIECE):
            count = min(_PIECE, data.bytes - start)
            self.mpi.call("Bcast", data.at(start), count, self._byte, root, self.handle)

    def _all_gather(self, whole: Memory, part: Memory) -> None:
        size = countable(part.bytes), self._byte
        self.mpi.call("Allgather", part.at(), *size, whole.at(), *size, self.handle)

    def _reduce_scatter(self, part: Memory, whole: Memory, op: str) -> None:
        kind = self.mpi.handles[part.type], self.mpi.handles[op], self.handle
        self.mpi.call("Reduce_scatter_block", whole.at(), part.at(), countable(part.count), *kind)

    def _exchange(
        self, target: Memory, source: Memory, received: list[int], sent: list[int]
    ) -> None:
        """Send each rank its own part of `source`. The counts are of bytes."""

        def layout(data: Memory, counts: list[int]) -> tuple[Any, ...]:
            starts = [0, *itertools.accumulate(counts[:-1])]
            return data.at(), _ints(counts), _ints(starts), self._byte

        self.mpi.call("Alltoallv", *layout(source, sent), *layout(target, received), self.handle)
