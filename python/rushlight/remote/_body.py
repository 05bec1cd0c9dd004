"""A body: a safetensors file of at most one tensor, streamed to and from that tensor's memory."""

import ctypes
import json
import math
from collections.abc import Callable, Iterator
from typing import Any

import rushlight as rl
from rushlight import Tensor, _native

TYPE = "application/octet-stream"
PIECE = 1 << 20
Metadata = dict[str, str]

_LONGEST_HEADER = 4 << 20
_MOST_DIMENSIONS = 64
# Smaller tensors are copied, which is quicker than sharing their memory.
_WORTH_SHARING = 1 << 16
_DTYPES = {
    "BOOL": rl.bool,
    "BF16": rl.bfloat16,
    "F8_E4M3": rl.float8_e4m3fn,
    "F8_E5M2": rl.float8_e5m2,
    "C64": rl.complex64,
    **{f"F{bits}": getattr(rl, f"float{bits}") for bits in (16, 32, 64)},
    **{f"I{bits}": getattr(rl, f"int{bits}") for bits in (8, 16, 32, 64)},
    **{f"U{bits}": getattr(rl, f"uint{bits}") for bits in (8, 16, 32, 64)},
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}


class Malformed(ValueError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"the body is not a safetensors file of one tensor: {problem}")


def _memory(tensor: Tensor) -> memoryview:
    """The bytes of a contiguous CPU tensor, shared for as long as the view lives."""
    export, address = _native.export(tensor)
    array: Any = (ctypes.c_char * tensor.nbytes).from_address(address)
    array.export = export
    return memoryview(array).cast("B")


class Body:
    """Bytes to send, any number of times."""

    def __init__(self, head: bytes, type: str = TYPE, tail: Tensor | None = None) -> None:
        self.head, self.type, self._tail = head, type, tail
        self.size = len(head) + (0 if tail is None else tail.nbytes)

    def rest(self) -> Iterator[memoryview]:
        data = memoryview(b"") if self._tail is None else _memory(self._tail)
        return (data[start : start + PIECE] for start in range(0, len(data), PIECE))


def encode(tensor: Tensor | None, metadata: Metadata, copy: bool = False) -> Body:
    """Without `copy`, the tensor must not change until the body has been sent."""
    header: dict[str, Any] = {"__metadata__": metadata}
    if tensor is not None:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"remote: expected a tensor, but got {type(tensor).__name__}")
        if tensor.dtype not in _CODES:
            raise TypeError(f"remote: safetensors has no {tensor.dtype}; send view_as_real of it")
        span = [0, tensor.nbytes]
        header["tensor"] = {
            "dtype": _CODES[tensor.dtype],
            "shape": tensor.shape,
            "data_offsets": span,
        }
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    head = len(text).to_bytes(8, "little") + text
    if tensor is None:
        return Body(head)
    if tensor.nbytes < _WORTH_SHARING:
        return Body(head + _native.to_bytes(tensor))
    tail = tensor.detach().resolve_conj().contiguous().to("cpu", copy=copy)
    _native.export(tail)  # Whatever goes wrong in computing it, goes wrong now.
    return Body(head, tail=tail)


def _fill(target: memoryview, read_into: Callable[[memoryview], int]) -> None:
    while target:
        if not (count := read_into(target[:PIECE])):
            raise Malformed("it ends too soon")
        target = target[count:]


def _take(count: int, read_into: Callable[[memoryview], int]) -> bytearray:
    _fill(memoryview(data := bytearray(count)), read_into)
    return data


def _parse(text: bytearray) -> tuple[tuple[rl.dtype, list[int]] | None, int, Metadata]:
    """The tensor's form if there is one, its size in bytes, and the metadata."""
    try:
        header = json.loads(text.decode())
        metadata = header.pop("__metadata__", None) or {}
        if not all(isinstance(value, str) for value in metadata.values()):
            raise Malformed("its metadata are not all strings")
        if not header:
            return None, 0, metadata
        if list(header) != ["tensor"]:
            raise Malformed(f'expected the name "tensor", but found {str(list(header))[:100]}')
        code, shape, span = (header["tensor"][key] for key in ("dtype", "shape", "data_offsets"))
        if code not in _DTYPES:
            raise Malformed(f"there is no dtype {str(code)[:20]}")
    except Malformed:
        raise
    except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
        raise Malformed("its header is not valid") from None
    is_shape = isinstance(shape, list) and len(shape) <= _MOST_DIMENSIONS
    is_shape = is_shape and all(type(size) is int and 0 <= size < 2**48 for size in shape)
    if not is_shape or math.prod(filter(None, shape)) >= 2**48:
        raise Malformed("its shape is not valid")
    size = math.prod(shape) * _DTYPES[code].itemsize
    if span != [0, size]:
        raise Malformed(f"a {code} tensor of shape {shape} has {size} bytes, unlike its offsets")
    return (_DTYPES[code], shape), size, metadata


def decode(
    read_into: Callable[[memoryview], int], length: int | None
) -> tuple[Tensor | None, Metadata]:
    """Read a body to its end. Its `length` is checked before any room is made for it."""
    header_size = int.from_bytes(_take(8, read_into), "little")
    if header_size > min(_LONGEST_HEADER, length or _LONGEST_HEADER):
        raise Malformed(f"it claims a header of {header_size} bytes")
    form, size, metadata = _parse(_take(header_size, read_into))
    if length not in (None, 8 + header_size + size):
        raise Malformed(f"it has {length} bytes, but its header describes {8 + header_size + size}")
    tensor = None
    if form:
        dtype = rl.uint8 if form[0] is rl.bool else form[0]
        tensor = rl.empty(form[1], dtype=dtype, device="cpu")
        if size >= _WORTH_SHARING:
            _fill(_memory(tensor), read_into)
        elif size:
            data = _native.from_buffer(_take(size, read_into), dtype, False)
            tensor = _native.on_storage(data, dtype, form[1], tensor.stride(), 0)
        tensor = tensor != 0 if form[0] is rl.bool else tensor
    if length is None and read_into(memoryview(bytearray(1))):
        raise Malformed("it goes on after its tensor")
    return tensor, metadata
