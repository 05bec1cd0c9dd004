"""Python objects between ranks. As in PyTorch they are pickled, so ranks must trust each other."""

import pickle
from typing import Any

import rushlight as rl
from rushlight import Tensor, _native
from rushlight.distributed._collectives import all_gather, all_to_all, broadcast, for_members
from rushlight.distributed._groups import place_in
from rushlight.distributed._messages import recv, send


def _pack(value: Any) -> Tensor:
    return _native.from_buffer(pickle.dumps(value), rl.uint8, False)


def _unpack(data: Tensor) -> Any:
    return pickle.loads(_native.to_bytes(data))


def _number(value: int = 0) -> Tensor:
    return rl.tensor(value, device="cpu")


def _room(size: Tensor | int) -> Tensor:
    return rl.empty(int(size), dtype=rl.uint8, device="cpu")


def _rooms_for_all(data: Tensor, group: Any) -> list[Tensor]:
    sizes = [_number() for _ in range(group.size())]
    all_gather(sizes, _number(len(data)), group)
    return [_room(size) for size in sizes]


def _fill(name: str, target: list[Any] | None, values: list[Any]) -> None:
    if target is None or len(target) < len(values):
        raise ValueError(f"{name}: expected a list with room for {len(values)} objects")
    target[: len(values)] = values


@for_members
def all_gather_object(object_list: list[Any], obj: Any, group: Any = None) -> None:
    data = _pack(obj)
    rooms = _rooms_for_all(data, group)
    all_gather(rooms, data, group)
    _fill("all_gather_object", object_list, [*map(_unpack, rooms)])


@for_members
def gather_object(
    obj: Any,
    object_gather_list: list[Any] | None = None,
    dst: int | None = None,
    group: Any = None,
    group_dst: int | None = None,
) -> None:
    root, data, nothing = place_in(group, dst, group_dst), _pack(obj), _room(0)
    rooms = [x if root == group.rank() else nothing for x in _rooms_for_all(data, group)]
    all_to_all(rooms, [data if rank == root else nothing for rank in range(group.size())], group)
    if root == group.rank():
        _fill("gather_object", object_gather_list, [*map(_unpack, rooms)])


@for_members
def broadcast_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
) -> None:
    root = place_in(group, src, group_src)
    data = _pack(list(object_list)) if root == group.rank() else _room(0)
    size = _number(len(data))
    broadcast(size, group=group, group_src=root)
    data = data if root == group.rank() else _room(size)
    broadcast(data, group=group, group_src=root)
    if root != group.rank():
        _fill("broadcast_object_list", object_list, _unpack(data))


@for_members
def scatter_object_list(
    scatter_object_output_list: list[Any],
    scatter_object_input_list: list[Any] | None = None,
    src: int | None = None,
    group: Any = None,
    group_src: int | None = None,
) -> None:
    root = place_in(group, src, group_src)
    rooms, parts = [_room(0)] * group.size(), [_room(0)] * group.size()
    if root == group.rank():
        parts = [*map(_pack, scatter_object_input_list or ())]
    sizes: list[Any] = [[*map(len, parts)]]
    broadcast_object_list(sizes, group=group, group_src=root)
    if len(sizes[0]) != group.size():
        raise ValueError(f"scatter_object_list: the source must give {group.size()} objects")
    rooms[root] = _room(sizes[0][group.rank()])
    all_to_all(rooms, parts, group)
    _fill("scatter_object_list", scatter_object_output_list, [_unpack(rooms[root])])


def send_object_list(
    object_list: list[Any],
    dst: int | None = None,
    group: Any = None,
    device: Any = None,
    group_dst: int | None = None,
) -> None:
    data = _pack(list(object_list))
    for message in (_number(len(data)), data):
        send(message, dst, group, group_dst=group_dst)


def recv_object_list(
    object_list: list[Any],
    src: int | None = None,
    group: Any = None,
    device: Any = None,
    group_src: int | None = None,
) -> int:
    size = _number()
    sender = recv(size, src, group, group_src=group_src)
    if sender >= 0:
        recv(data := _room(size), sender, group)
        _fill("recv_object_list", object_list, _unpack(data))
    return sender
