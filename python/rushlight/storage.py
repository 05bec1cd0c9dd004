"""`UntypedStorage`: the bytes behind a tensor."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from rushlight import _device, _dtype, _native
from rushlight._dtype import uint8
from rushlight._ops import torch as ops

if TYPE_CHECKING:
    from rushlight._tensor import Tensor


class UntypedStorage:
    """A range of bytes on a device, which tensors may share."""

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
        """Map the first `nbytes` of a file. Writes reach the file only if `shared`."""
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
        return cls._on(_native.from_buffer(mapped, uint8, True))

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
        return self._on(self._bytes[key])

    def __setitem__(self, key: int | slice, value: int) -> None:
        self._bytes[key] = value

    def __bytes__(self) -> bytes:
        return _native.to_bytes(self._bytes)

    def __repr__(self) -> str:
        return f"[torch.storage.UntypedStorage(device={self.device}) of size {len(self)}]"
