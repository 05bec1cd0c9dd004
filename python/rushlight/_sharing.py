"""CPU tensors in memory that several processes map."""

import mmap
import os
import sys
import tempfile
import weakref
from multiprocessing import reduction
from typing import Any

import rushlight as rl
from rushlight import Tensor, _native

# The mapping of each shared storage, which that storage keeps alive, by the storage's id.
_mappings: weakref.WeakValueDictionary[int, "_Mapping"] = weakref.WeakValueDictionary()


class _Mapping(mmap.mmap):
    descriptor: int


def _map(descriptor: int, size: int) -> Tensor:
    """The bytes of an open file, which is closed when the last tensor on them goes."""
    mapping = _Mapping(descriptor, size)
    mapping.descriptor = descriptor
    weakref.finalize(mapping, os.close, descriptor)
    data = _native.from_buffer(mapping, rl.uint8, True)
    _mappings[_native.storage_id(data)] = mapping
    return data


def _form(tensor: Tensor) -> tuple[Any, ...]:
    return tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()


def is_shared(tensor: Tensor) -> bool:
    return _native.storage_id(tensor) in _mappings


def share(tensor: Tensor) -> None:
    if not tensor.is_cpu:
        raise NotImplementedError(f"share_memory_: Rushlight cannot share {tensor.device} memory")
    if is_shared(tensor) or not tensor.numel():
        return
    movers = [tensor] if tensor._base is None else [tensor, tensor._base]
    if _native.storage_users(tensor) > len(movers):
        raise NotImplementedError(
            "share_memory_: other tensors use this memory, and Rushlight cannot move them too; "
            "share a tensor before making views of it, and not through `.data`"
        )
    old = _native.storage_bytes(tensor)
    with tempfile.TemporaryFile(dir="/dev/shm" if os.path.isdir("/dev/shm") else None) as file:
        file.write(_native.to_bytes(old))
        file.flush()
        new = _map(os.dup(file.fileno()), old.numel())
    for mover in movers:
        moved = _native.on_storage(new, *_form(mover))
        _native.set_data(mover, moved.conj() if mover.is_conj() else moved)


def _attach(cls: type[Tensor], handle: Any, size: int, form: Any, requires_grad: bool) -> Tensor:
    data = _native.on_storage(_map(handle.detach(), size), *form)
    return Tensor._make_subclass(cls, data, requires_grad)


def _reduce(tensor: Tensor) -> tuple[Any, ...]:
    """Send a shared tensor's file to the other process, and any other tensor's values."""
    mapping = _mappings.get(_native.storage_id(tensor))
    if mapping is None or tensor.is_conj():
        return tensor.__reduce_ex__(2)
    if sys.platform == "win32":
        raise NotImplementedError("on Windows, Rushlight cannot send shared memory to a process")
    handle = reduction.DupFd(mapping.descriptor)
    return _attach, (type(tensor), handle, len(mapping), _form(tensor), tensor.requires_grad)


reduction.register(Tensor, _reduce)
reduction.register(rl.nn.Parameter, _reduce)
