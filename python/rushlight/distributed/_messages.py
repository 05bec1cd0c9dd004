"""Tensors from one rank to another. They always go through MPI, and so through the CPU."""

import threading
from collections.abc import Callable
from typing import Any

from rushlight import Tensor
from rushlight.distributed._collectives import Route, for_members, spread
from rushlight.distributed._errors import DistBackendError
from rushlight.distributed._groups import place_in, resolve
from rushlight.distributed._host import Memory, countable
from rushlight.distributed._work import Work
from rushlight.futures import Future


def _post(name: str, tensor: Tensor, peer: int | None, group: Any, tag: int, waits: bool) -> Work:
    """Start to send or receive. Only a receiver may leave its peer open."""
    if peer == group.rank() or group.size() == 1:
        raise ValueError(f"{name}: a rank cannot exchange a message with itself")
    host, route = group._host, Route(name, group, [tensor], on_host=True)
    mpi, byte = host.mpi, host.mpi.handles["byte"]
    vector = route.joined([tensor])
    lent = [Memory(vector)]
    message = lent[0].at(), countable(vector.nbytes), byte
    place = mpi.any_source if peer is None else peer
    request = mpi.make(f"I{name}", *message, place, tag, host.handle)
    # Should the wait fail, MPI could still use the memory.
    host.job.unfinished[id(lent)] = lent
    others = [rank for rank in host.ranks if rank != host.job.rank]
    peers = others if peer is None else [host.ranks[peer]]
    work = Work(Future())

    def complete() -> list[Tensor]:
        status = host.job.wait(request, name, peers, host.timeout, needs_all=False)
        host.job.unfinished.pop(id(lent)).clear()
        if name == "send":
            return [tensor]
        if (count := mpi.ask("Get_count", status, byte)) != vector.nbytes:
            raise DistBackendError(f"recv: got {count} bytes for a tensor of {vector.nbytes}")
        work._source = status[mpi.source_in_status]
        return spread(vector, [tensor])

    if waits:
        work._future.set_result(complete())
    else:  # MPI moves a message only while a thread asks about it.
        threading.Thread(target=work._future._complete_with, args=(complete,), daemon=True).start()
    return work


def _destination(group: Any, dst: int | None, group_dst: int | None) -> int:
    if dst is None and group_dst is None:
        raise ValueError("send: give dst or group_dst")
    return place_in(group, dst, group_dst)


def _source(group: Any, src: int | None, group_src: int | None) -> int | None:
    return None if src is None and group_src is None else place_in(group, src, group_src)


@for_members
def isend(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> Work:
    return _post("send", tensor, _destination(group, dst, group_dst), group, tag, waits=False)


@for_members
def send(
    tensor: Tensor,
    dst: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_dst: int | None = None,
) -> None:
    _post("send", tensor, _destination(group, dst, group_dst), group, tag, waits=True)


@for_members
def irecv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> Work:
    return _post("recv", tensor, _source(group, src, group_src), group, tag, waits=False)


def recv(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    tag: int = 0,
    group_src: int | None = None,
) -> int:
    """Fill `tensor` from `src`, or else from any rank. Gives the sender's global rank."""
    if not (members := resolve(group)):
        return -1
    work = _post("recv", tensor, _source(members, src, group_src), members, tag, waits=True)
    return members._ranks[work.source_rank()]


class P2POp:
    """A call of `isend` or `irecv`, for `batch_isend_irecv`."""

    def __init__(
        self,
        op: Callable[..., Work],
        tensor: Tensor,
        peer: int | None = None,
        group: Any = None,
        tag: int = 0,
        group_peer: int | None = None,
    ) -> None:
        if op not in (isend, irecv):
            raise ValueError("P2POp: op must be isend or irecv")
        self.op, self.tensor, self.peer = op, tensor, peer
        self.group, self.tag, self.group_peer = group, tag, group_peer


def batch_isend_irecv(p2p_op_list: list[P2POp]) -> list[Work]:
    return [x.op(x.tensor, x.peer, x.group, x.tag, x.group_peer) for x in p2p_op_list]
