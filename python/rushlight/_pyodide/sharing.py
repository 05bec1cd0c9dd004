"""Memory shared with NumPy and other buffers.

Python and the engine have separate memories, so the engine *mirrors* a buffer: around each
operation it copies the bytes that the operation touches.
"""

import sys
from typing import Any

from rushlight._pyodide import host
from rushlight._pyodide.calls import caller, number_of, service
from rushlight._pyodide.handles import Held

_from_host, _share = service("from_host"), service("share")
_storage_bytes = caller(number_of("native", "storage_bytes"))
_token = caller(number_of("method", "data_ptr"))


def from_buffer(source: Any, dtype: Any, share: bool) -> Any:
    """A CPU tensor with the shape and strides of a buffer. Bytes may be read as any dtype."""
    view, size = memoryview(source), dtype.itemsize
    shape, steps = view.shape or (), view.strides or ()
    if view.itemsize != size:
        if view.itemsize != 1 or not view.c_contiguous or view.nbytes % size:
            raise ValueError(f"a buffer of {view.nbytes} bytes cannot be read as {dtype}")
        shape, steps = (view.nbytes // size,), (size,)
    if any(step % size for step in steps):
        raise ValueError(
            f"the array's strides {list(steps)} are not multiples of its element size, {size}; "
            "copy it first"
        )
    address = _first_address(source, view)
    is_aligned = address % (size // 2 if dtype.is_complex else size) == 0
    is_shared = share and is_aligned and not view.readonly
    strides = [step // size for step in steps]
    return _from_host(Held(view), address, shape, strides, dtype, is_shared)


def _first_address(source: Any, view: memoryview) -> int:
    if hasattr(source, "__array_interface__"):
        address: int = source.__array_interface__["data"][0]
        return address
    return host.address_of(view.cast("B")) if view.nbytes else 0


def _mirror(tensor: Any, for_life: bool) -> tuple[Any, int]:
    shared: tuple[Any, int] | None = _share(tensor, for_life)
    if shared is None:
        size, numpy = _storage_bytes(tensor).numel(), sys.modules.get("numpy")
        # NumPy does not fill what it allocates, and often only a small view is shared.
        room = memoryview(numpy.empty(size, "u1") if numpy else bytearray(size))
        shared = _share(tensor, for_life, Held(room), host.address_of(room))
    return shared


def export(input: Any) -> tuple[Any, int]:
    return _mirror(input, for_life=False)


def data_ptr(self: Any) -> int:
    address: int = _mirror(self, True)[1] if self.is_cpu and self.numel() else _token(self)
    return address


def to_dlpack(tensor: Any, versioned: bool) -> Any:
    """A capsule that shares a CPU tensor's memory. NumPy makes it."""
    return tensor.numpy().__dlpack__(max_version=(1, 0) if versioned else None)


class _Producer:
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def __dlpack__(self, **options: object) -> object:
        return self._capsule


class _Writable:
    """NumPy takes an unversioned capsule for read-only, since it cannot say; PyTorch does not."""

    def __init__(self, array: Any) -> None:
        self._array, interface = array, array.__array_interface__
        self.__array_interface__ = {**interface, "data": (interface["data"][0], False)}


def from_dlpack(capsule: object) -> Any:
    import numpy

    from rushlight._exchange import from_numpy

    name = repr(capsule).split('"')[1:2] if type(capsule).__name__ == "PyCapsule" else []
    if name not in (["dltensor"], ["dltensor_versioned"]):
        raise RuntimeError("from_dlpack: expected a DLPack capsule that has not been consumed")
    array = numpy.from_dlpack(_Producer(capsule))  # type: ignore[arg-type]
    return from_numpy(numpy.asarray(_Writable(array)) if name == ["dltensor"] else array)
