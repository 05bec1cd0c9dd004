"""Collectives between NVIDIA cards. They run on a stream of their own, beside the engine's."""

import ctypes
import functools
import glob
import itertools
import os
import sys
from collections.abc import Callable
from ctypes import byref, c_size_t, c_void_p
from typing import Any

import rushlight as rl
from rushlight import Tensor, _native
from rushlight.distributed._errors import DistBackendError
from rushlight.distributed._work import Work
from rushlight.futures import Future

# From nccl.h.
OPS = {"SUM": 0, "PRODUCT": 1, "MAX": 2, "MIN": 3}
TYPES = {rl.uint8: 1, rl.int32: 2, rl.int64: 4, rl.float16: 6, rl.float32: 7, rl.float64: 8}
TYPES[rl.bfloat16] = 9
_BYTE = TYPES[rl.uint8]
# From cuda.h.
_STREAM_NON_BLOCKING, _EVENT_DISABLE_TIMING = 1, 2


class _UniqueId(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_ubyte * 128)]


@functools.cache
def library() -> ctypes.CDLL | None:
    """NCCL from NVIDIA's pip package, or else the system's."""
    patterns = (
        os.path.join(glob.escape(x), "nvidia", "*", "lib", "libnccl.so.2") for x in sys.path
    )
    for path in (*itertools.chain.from_iterable(map(glob.glob, patterns)), "libnccl.so.2"):
        try:
            nccl = ctypes.CDLL(path)
        except OSError:
            continue
        nccl.ncclGetErrorString.restype = ctypes.c_char_p
        return nccl
    return None


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _cuda(name: str, *arguments: Any) -> None:
    if code := getattr(_driver(), name)(*arguments):
        raise DistBackendError(f"{name} failed with CUDA error {code}")


def _nccl(name: str, *arguments: Any) -> None:
    nccl: Any = library()
    if code := getattr(nccl, f"nccl{name}")(*arguments):
        problem = nccl.ncclGetErrorString(code).decode()
        raise DistBackendError(f"nccl{name}: {problem}; NCCL_DEBUG=WARN shows more")


def _new(name: str, flags: int) -> c_void_p:
    handle = c_void_p()
    _cuda(name, byref(handle), flags)
    return handle


def can_carry(device: rl.device) -> bool:
    """Whether a device is a CUDA card, and not another GPU that goes by that name."""
    try:
        _native.raw_stream(device)
    except (RuntimeError, TypeError, ValueError):
        return False
    return library() is not None


def _engine_stream(device: rl.device) -> c_void_p:
    """The engine's stream on a card, whose context this thread uses from now on."""
    stream, context = c_void_p(_native.raw_stream(device)), c_void_p()
    _cuda("cuStreamGetCtx", stream, byref(context))
    _cuda("cuCtxSetCurrent", context)
    return stream


def card(device: rl.device) -> bytes:
    """A card's UUID."""
    _engine_stream(device)
    number, uuid = ctypes.c_int(), ctypes.create_string_buffer(16)
    _cuda("cuCtxGetDevice", byref(number))
    _cuda("cuDeviceGetUuid_v2", uuid, number)
    return uuid.raw


def unique_id() -> bytes:
    made = _UniqueId()
    _nccl("GetUniqueId", byref(made))
    return bytes(made)


def _order(first: c_void_p, then: c_void_p) -> None:
    """Make later work on one stream wait for what another has been given so far."""
    event = _new("cuEventCreate", _EVENT_DISABLE_TIMING)
    _cuda("cuEventRecord", event, first)
    _cuda("cuStreamWaitEvent", then, event, 0)
    _cuda("cuEventDestroy_v2", event)


def _at(tensor: Tensor, offset: int = 0) -> c_void_p:
    return c_void_p(tensor.data_ptr() + offset)


class Communicator:
    """The transport of a group whose ranks each have a card of their own."""

    def __init__(self, identity: bytes, rank: int, size: int, device: rl.device) -> None:
        self.device = device
        _engine_stream(device)
        self._handle, self._stream = c_void_p(), _new("cuStreamCreate", _STREAM_NON_BLOCKING)
        _nccl("CommInitRank", byref(self._handle), size, _UniqueId.from_buffer_copy(identity), rank)
        self._where = self._handle, self._stream
        self._unsettled: list[Work] = []

    def close(self) -> None:
        for work in self._unsettled:
            work.get_future()
        _engine_stream(self.device)
        _cuda("cuStreamSynchronize", self._stream)
        _nccl("CommDestroy", self._handle)
        _cuda("cuStreamDestroy_v2", self._stream)

    def start(
        self, what: str, method: str, operands: list[Any], finish: Callable[[], Any], waits: bool
    ) -> Work:
        for operand in operands:
            if isinstance(operand, Tensor):
                operand.data_ptr()  # This launches the queued work on it.
        _order(_engine_stream(self.device), self._stream)
        getattr(self, f"_{method}")(*operands)

        def settle() -> Any:
            _order(self._stream, _engine_stream(self.device))
            operands.clear()
            return finish()

        # The engine must not reuse the operands' memory too early, even if nobody waits.
        work = Work(Future(), settle)
        self._unsettled = [*(x for x in self._unsettled if not x._future.done()), work]
        if len(self._unsettled) > 1024:
            self._unsettled[0].get_future()
        return work

    def _all_reduce(self, data: Tensor, op: str) -> None:
        kind = c_size_t(data.numel()), TYPES[data.dtype], OPS[op]
        _nccl("AllReduce", _at(data), _at(data), *kind, *self._where)

    def _broadcast(self, data: Tensor, root: int) -> None:
        _nccl("Broadcast", _at(data), _at(data), c_size_t(data.nbytes), _BYTE, root, *self._where)

    def _all_gather(self, whole: Tensor, part: Tensor) -> None:
        _nccl("AllGather", _at(part), _at(whole), c_size_t(part.nbytes), _BYTE, *self._where)

    def _reduce_scatter(self, part: Tensor, whole: Tensor, op: str) -> None:
        kind = c_size_t(part.numel()), TYPES[part.dtype], OPS[op]
        _nccl("ReduceScatter", _at(whole), _at(part), *kind, *self._where)

    def _exchange(
        self, target: Tensor, source: Tensor, received: list[int], sent: list[int]
    ) -> None:
        _nccl("GroupStart")
        try:
            for name, data, counts in (("Send", source, sent), ("Recv", target, received)):
                for peer, end in enumerate(itertools.accumulate(counts)):
                    if count := counts[peer]:
                        part = _at(data, end - count), c_size_t(count), _BYTE
                        _nccl(name, *part, peer, *self._where)
        finally:
            _nccl("GroupEnd")
