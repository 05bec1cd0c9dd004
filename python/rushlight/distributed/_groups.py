"""Groups of processes: making them, and asking about them."""

import os
import urllib.parse
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.distributed import _host, _job, _meeting, _nccl

default_pg_timeout = timedelta(minutes=30)


class Backend(str):
    """Under every name, CPU tensors go through MPI. CUDA tensors use NCCL if it is named."""

    UNDEFINED, GLOO, NCCL, MPI = "undefined", "gloo", "nccl", "mpi"
    backend_list = [UNDEFINED, GLOO, NCCL, MPI]
    default_device_backend_map = {"cpu": GLOO, "cuda": NCCL}

    def __new__(cls, name: str) -> Any:
        if not isinstance(name, str):
            raise ValueError(f"Backend: expected a string, but got {name!r}")
        if any(part.rpartition(":")[2] not in cls.backend_list for part in name.lower().split(",")):
            raise ValueError(f"there is no backend {name!r}: expected gloo, nccl or mpi")
        return name.lower()


class ProcessGroup:
    """Some of a job's ranks, in an order."""

    def __init__(self, ranks: list[int], own: int, backend: str, host: Any, timeout: float) -> None:
        self._ranks, self._rank, self._backend = ranks, ranks.index(own), backend
        self._host, self._timeout = host, timeout
        self._cards: Any = None
        _living.append(self)

    def rank(self) -> int:
        return self._rank

    def size(self) -> int:
        return len(self._ranks)

    def name(self) -> str:
        return self._backend

    def __deepcopy__(self, memo: object) -> "ProcessGroup":
        return self

    def _transport(self, tensor: Tensor) -> Any:
        """NCCL if every rank can use it, on a card of its own; otherwise MPI, through the CPU."""
        if not (tensor.is_cuda and ("nccl" in self._backend or self._backend == "undefined")):
            return self._host
        if self._cards is None:
            from rushlight.distributed._objects import all_gather_object

            offers: list[Any] = [None] * self.size()
            can = _nccl.can_carry(tensor.device)
            identity = _nccl.unique_id() if can and self._rank == 0 else None
            all_gather_object(offers, (_nccl.card(tensor.device) if can else None, identity), self)
            if len({card for card, _ in offers} - {None}) == self.size():
                self._cards = _nccl.Communicator(
                    offers[0][1], self._rank, self.size(), tensor.device
                )
            else:
                self._cards = self._host
        return self._cards

    def _close(self) -> None:
        _living.remove(self)
        if self._cards not in (None, self._host):
            self._cards.close()
        self._host.close()


# The default group comes first.
_living: list[ProcessGroup] = []


class _HasWorld(type):
    @property
    def WORLD(cls) -> ProcessGroup | None:
        return _living[0] if _living else None


class group(metaclass=_HasWorld):
    """`group.WORLD` is the default group."""


class GroupMember(metaclass=_HasWorld):
    NON_GROUP_MEMBER = -100


def _get_default_group() -> ProcessGroup:
    if not _living:
        raise ValueError(
            "Default process group has not been initialized, please make sure to call "
            "init_process_group."
        )
    return _living[0]


def resolve(given: Any) -> ProcessGroup | None:
    """The group that an argument names, unless this rank is not in it."""
    if given is None:
        return _get_default_group()
    if isinstance(given, int) and given == GroupMember.NON_GROUP_MEMBER:
        return None
    if not isinstance(given, ProcessGroup) or given not in _living:
        raise ValueError(f"{given!r} is not a process group, or has been destroyed")
    return given


def member_of(given: Any) -> ProcessGroup:
    if found := resolve(given):
        return found
    raise ValueError("this rank is not in the given group")


def _seconds(timeout: timedelta | None) -> float:
    if not isinstance(timeout, timedelta | None):
        raise TypeError(f"timeout must be a datetime.timedelta, not {type(timeout).__name__}")
    return (timeout or default_pg_timeout).total_seconds()


def init_process_group(
    backend: str | None = None,
    init_method: str | None = None,
    timeout: timedelta | None = None,
    world_size: int = -1,
    rank: int = -1,
    store: Any = None,
    group_name: str = "",
    pg_options: Any = None,
    device_id: Any = None,
) -> None:
    """Wait for all ranks, and make them the default group."""
    if _living:
        raise ValueError("trying to initialize the default process group twice!")
    if store is not None:
        raise NotImplementedError("init_process_group: Rushlight lacks stores; give init_method")
    backend, seconds = Backend(backend or "undefined"), _seconds(timeout)
    init_method = init_method or "env://"
    query = dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(init_method).query))
    from_mpirun = _job.place_from_mpirun() or ((0, 1) if backend == "mpi" else None)

    def setting(name: str, given: int, place: int) -> int:
        if given >= 0 or name in query:
            return given if given >= 0 else int(query[name])
        if from_mpirun and name.upper() not in os.environ:
            return from_mpirun[place]
        return int(_meeting.required_variable(name.upper()))

    rank, size = setting("rank", rank, 0), setting("world_size", world_size, 1)
    if not 0 <= rank < size:
        raise ValueError(f"init_process_group: there is no rank {rank} in a world of {size}")
    if device_id is not None and (isinstance(device_id, int) or rl.device(device_id).type != "cpu"):
        rl.cuda.set_device(device_id)
    ranks = list(range(size))
    if size == 1:
        host: Any = _host.Alone()
    else:
        host = _host.Communicator(_job.join(init_method, rank, size, seconds), ranks, seconds)
    ProcessGroup(ranks, rank, backend, host, seconds)


def destroy_process_group(group: Any = None) -> None:
    """End a group after its unfinished work. Ending the default one ends them all."""
    ending = resolve(group)
    for each in _living[::-1]:
        if ending in (each, _living[0]):
            each._close()


def new_group(
    ranks: Sequence[int] | None = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
    pg_options: Any = None,
    use_local_synchronization: bool = False,
    group_desc: str | None = None,
    device_id: Any = None,
    sort_ranks: bool = True,
) -> Any:
    """A group of these ranks. All ranks call this, or with local synchronization only they."""
    world = _get_default_group()
    members = [*map(int, world._ranks if ranks is None else ranks)]
    members = sorted(members) if sort_ranks else members
    if len(set(members)) < len(members) or not set(members) <= set(world._ranks):
        raise ValueError(f"new_group: {members} are not distinct ranks below {world.size()}")
    backend, seconds = Backend(backend or world._backend), _seconds(timeout)
    if not use_local_synchronization:
        world._host.start(f"new_group({members})", "barrier", [], list, True).wait()
    if world.rank() not in members:
        return GroupMember.NON_GROUP_MEMBER
    host = world._host.subgroup(members, seconds)
    return ProcessGroup(members, world.rank(), backend, host, seconds)


def new_subgroups(
    group_size: int | None = None,
    group: Any = None,
    timeout: timedelta | None = None,
    backend: str | None = None,
) -> tuple[Any, list[Any]]:
    """Cut a group into runs, by default one to a machine. Gives this rank's, and all of them."""
    ranks = member_of(group)._ranks
    size = group_size or int(os.environ.get("LOCAL_WORLD_SIZE", len(ranks)))
    if size < 1 or len(ranks) % size:
        raise ValueError(f"new_subgroups: {len(ranks)} ranks do not divide into groups of {size}")
    made = [new_group(ranks[at : at + size], timeout, backend) for at in range(0, len(ranks), size)]
    return next(each for each in made if isinstance(each, ProcessGroup)), made


def get_rank(group: Any = None) -> int:
    found = resolve(group)
    return found.rank() if found else -1


def get_world_size(group: Any = None) -> int:
    found = resolve(group)
    return found.size() if found else -1


def get_backend(group: Any = None) -> str:
    return member_of(group)._backend


def get_process_group_ranks(group: Any = None) -> list[int]:
    return list(member_of(group)._ranks)


def get_group_rank(group: Any, global_rank: int) -> int:
    ranks = member_of(group)._ranks
    if global_rank not in ranks:
        raise ValueError(f"Global rank {global_rank} is not part of the group {ranks}")
    return ranks.index(global_rank)


def get_global_rank(group: Any, group_rank: int) -> int:
    ranks = member_of(group)._ranks
    if group_rank not in range(len(ranks)):
        raise ValueError(f"Group rank {group_rank} is not part of a group of {len(ranks)}")
    return ranks[group_rank]


def place_in(group: ProcessGroup, global_rank: int | None, group_rank: int | None) -> int:
    """The place that either kind of rank names. Without one, that of global rank 0."""
    if group_rank is None:
        return get_group_rank(group, global_rank or 0)
    if global_rank is not None:
        raise ValueError("give a global rank or a rank in the group, but not both")
    return get_group_rank(group, get_global_rank(group, group_rank))
