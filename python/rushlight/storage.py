"""The bytes behind a tensor: `UntypedStorage`, and the older storages that have a dtype."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rushlight import _device, _dtype, _native
from rushlight._dtype import uint8
from rushlight._ops import torch as ops

if TYPE_CHECKING:
    from rushlight._tensor import Tensor


class UntypedStorage:
    """A range of bytes on a device, which tensors may share."""

    _is_private_file = False

    def __init__(self, source: Any = 0, *, device: _device.DeviceLike = "cpu") -> None:
        """Hold `source` bytes if it is a number, and otherwise a copy of that sequence of bytes."""
        if isinstance(source, int):
            self._bytes = ops.empty(source, dtype=uint8, device=device)
        else:
            self._bytes = _native.from_nested(list(source), uint8, device)

    @classmethod
    def _on(cls, data: Tensor) -> UntypedStorage:
        storage = cls.__new__(cls)
        storage._bytes = data
        return storage

    @classmethod
    def from_file(
        cls, filename: str | os.PathLike[str], shared: bool = False, nbytes: int = 0
    ) -> UntypedStorage:
        """Map the first `nbytes` of a file. Writes reach the file only if `shared`.

        Otherwise a slice of the storage is a copy.
        """
        import mmap

        if nbytes == 0:
            return cls()
        with open(filename, "a+b" if shared else "rb") as file:
            length = os.fstat(file.fileno()).st_size
            if length < nbytes and not shared:
                raise RuntimeError(f"from_file: {filename} has {length} bytes, fewer than {nbytes}")
            if length < nbytes:
                file.truncate(nbytes)
            mapped = mmap.mmap(
                file.fileno(), nbytes, access=mmap.ACCESS_WRITE if shared else mmap.ACCESS_COPY
            )
        storage = cls._on(_native.from_buffer(mapped, uint8, True))
        storage._is_private_file = not shared
        return storage

    @classmethod
    def from_buffer(
        cls,
        buffer: Any,
        byte_order: str = "native",
        count: int = -1,
        offset: int = 0,
        *,
        dtype: _dtype.dtype,
    ) -> UntypedStorage:
        """A copy of `count` elements of a buffer, in this machine's byte order."""
        if byte_order not in ("native", "little", "big"):
            raise ValueError(f"invalid byte_order '{byte_order}' (expected big, little or native)")
        data, size = memoryview(buffer).cast("B"), dtype.itemsize
        end = len(data) if count < 0 else offset + count * size
        if not 0 <= offset <= end <= len(data) or (end - offset) % size:
            raise ValueError(
                f"from_buffer: bytes {offset} to {end} of {len(data)} are not elements of {dtype}"
            )
        storage = cls._on(_native.from_buffer(data[offset:end], uint8, False))
        if byte_order not in ("native", sys.byteorder):
            storage.byteswap(dtype)
        return storage

    def byteswap(self, dtype: _dtype.dtype) -> None:
        """Reverse the bytes of each real number of `dtype`, in place."""
        words = self._bytes.view(-1, dtype.to_real().itemsize)
        words.copy_(words.flip(1))

    def _as_tensor(
        self,
        dtype: _dtype.dtype,
        storage_offset: int = 0,
        size: Sequence[int] | None = None,
        stride: Sequence[int] = (),
    ) -> Tensor:
        whole = self._bytes[: len(self) - len(self) % dtype.itemsize].view(dtype)
        if size is None:
            return whole[storage_offset:]
        stride = stride or ops.empty(size, device="meta").stride()
        return whole.as_strided(size, stride, whole.storage_offset() + storage_offset)

    @property
    def device(self) -> _device.device:
        return self._bytes.device

    def nbytes(self) -> int:
        return self._bytes.numel()

    size = __len__ = nbytes

    def element_size(self) -> int:
        return 1

    def data_ptr(self) -> int:
        return self._bytes.data_ptr()

    def tolist(self) -> list[int]:
        values: list[int] = self._bytes.tolist()
        return values

    def clone(self) -> UntypedStorage:
        return self._on(self._bytes.clone())

    def cpu(self) -> UntypedStorage:
        return self._on(self._bytes.cpu())

    def cuda(self, device: _device.DeviceLike | None = None) -> UntypedStorage:
        return self._on(self._bytes.cuda(device))

    def to(self, *, device: _device.DeviceLike, non_blocking: bool = False) -> UntypedStorage:
        return self._on(self._bytes.to(device))

    @property
    def is_cuda(self) -> bool:
        return self._bytes.is_cuda

    def untyped(self) -> UntypedStorage:
        return self

    def fill_(self, value: int) -> UntypedStorage:
        self._bytes.fill_(value)
        return self

    def copy_(self, source: UntypedStorage) -> UntypedStorage:
        if len(source) != len(self):
            raise RuntimeError(
                f"copy_: cannot copy {len(source)} bytes into a storage of {len(self)}"
            )
        self._bytes.copy_(source._bytes)
        return self

    def __getitem__(self, key: int | slice) -> Any:
        if not isinstance(key, slice):
            return self._bytes[key].item()
        if key.step not in (None, 1):
            raise RuntimeError(f"a storage can be sliced only with a step of 1, not {key.step}")
        # Weights are read so. A copy is aligned wherever it lay, and its operations can be fused.
        return self._on(self._bytes[key].clone() if self._is_private_file else self._bytes[key])

    def __setitem__(self, key: int | slice, value: int) -> None:
        self._bytes[key] = value

    def __bytes__(self) -> bytes:
        return _native.to_bytes(self._bytes)

    def __repr__(self) -> str:
        return f"[torch.storage.UntypedStorage(device={self.device}) of size {len(self)}]"


class TypedStorage:
    """A storage seen as elements of one dtype. Checkpoints are made of these."""

    dtype: _dtype.dtype

    def __init__(
        self,
        source: Any = 0,
        *,
        wrap_storage: UntypedStorage | None = None,
        dtype: _dtype.dtype | None = None,
        device: _device.DeviceLike = "cpu",
    ) -> None:
        """Hold `source` elements if it is a number, and otherwise a copy of that sequence."""
        self.dtype = dtype or getattr(self, "dtype", None) or ops.get_default_dtype()
        if wrap_storage is not None:
            self._untyped_storage = wrap_storage
        elif isinstance(source, int):
            self._untyped_storage = UntypedStorage(source * self.dtype.itemsize, device=device)
        else:
            elements = _native.from_nested(list(source), self.dtype, device)
            self._untyped_storage = elements.untyped_storage()

    @classmethod
    def from_buffer(cls, buffer: Any, *args: Any, **kwargs: Any) -> TypedStorage:
        dtype = kwargs.pop("dtype", None) or cls().dtype
        untyped = UntypedStorage.from_buffer(buffer, *args, **kwargs, dtype=dtype)
        return cls(wrap_storage=untyped, dtype=dtype)

    _from_buffer = from_buffer

    @classmethod
    def from_file(cls, filename: str, shared: bool = False, size: int = 0) -> TypedStorage:
        nbytes = size * cls().element_size()
        return cls(wrap_storage=UntypedStorage.from_file(filename, shared, nbytes))

    def untyped(self) -> UntypedStorage:
        return self._untyped_storage

    def _elements(self) -> Tensor:
        return self._untyped_storage._as_tensor(self.dtype)

    def element_size(self) -> int:
        return self.dtype.itemsize

    def __len__(self) -> int:
        return len(self._untyped_storage) // self.dtype.itemsize

    size = __len__

    def tolist(self) -> Any:
        return self._elements().tolist()

    def fill_(self, value: Any) -> TypedStorage:
        self._elements().fill_(value)
        return self

    def __getitem__(self, index: int) -> Any:
        return self._elements()[index].item()

    def __setitem__(self, key: int | slice, value: Any) -> None:
        self._elements()[key] = value

    def __getattr__(self, name: str) -> Any:
        if name in ("data_ptr", "device", "is_cuda", "nbytes"):
            return getattr(self._untyped_storage, name)
        if name in ("clone", "cpu", "cuda", "to"):
            make = getattr(self._untyped_storage, name)
            return lambda *a, **k: TypedStorage(wrap_storage=make(*a, **k), dtype=self.dtype)
        raise AttributeError(f"Rushlight lacks TypedStorage.{name}")

    def __repr__(self) -> str:
        about = f"dtype={self.dtype}, device={self.device}"
        return f"[torch.storage.TypedStorage({about}) of size {len(self)}]"


def _storage_class(stem: str, dtype: _dtype.dtype) -> type[TypedStorage]:
    return type(f"{stem}Storage", (TypedStorage,), {"dtype": dtype, "__module__": "torch"})


# `FloatStorage` and its kin, by dtype. The wider unsigned integers and the 8-bit floats have none.
CLASSES = {
    dtype: _storage_class(stem, dtype)
    for dtype, stem in _dtype.STEMS.items()
    if not stem.startswith(("UInt", "Float8"))
}
globals().update({kind.__name__: kind for kind in CLASSES.values()})
Storage = CLASSES[_dtype.float32]


def is_storage(obj: object) -> bool:
    return isinstance(obj, TypedStorage | UntypedStorage)


def _load_from_bytes(data: bytes) -> Any:
    """PyTorch's own pickles of a tensor call this for its storage."""
    import io

    from rushlight.serialization import load

    return load(io.BytesIO(data), weights_only=True)
