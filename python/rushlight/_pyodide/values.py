"""Values that cross between Python and the page. `js/src/python/values.ts` has the format."""

import array
import importlib.util
import math
import sys
from collections.abc import Callable, Mapping
from typing import Any

import rushlight as rl
from rushlight import _dtype
from rushlight._pyodide import calls

_MAX_DEPTH = 100
_SAFE_INTEGER = 2**53 - 1
_TYPE_CODES = {
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
    "float64": "d",
}
_NARROW_FLOATS = (rl.float16, *_dtype.UNCOMMON_FLOATS)


def decode(item: Any, buffer: Callable[[int], bytes]) -> Any:
    match item:
        case ["int", digits]:
            return int(digits)
        case ["float", digits]:
            return float(digits)
        case ["list", parts]:
            return [decode(part, buffer) for part in parts]
        case ["dict", pairs]:
            return {decode(key, buffer): decode(part, buffer) for key, part in pairs}
        case ["bytes", place]:
            return buffer(place)
        case ["array", name, place]:
            if importlib.util.find_spec("numpy"):
                return importlib.import_module("numpy").frombuffer(buffer(place), name).copy()
            return array.array(_TYPE_CODES[name], buffer(place))
        case ["tensor", name, shape, place]:
            dtype, content = getattr(rl, name), bytearray(buffer(place))
            if not content:
                return rl.empty(shape, dtype=dtype, device="cpu")
            sent = rl.frombuffer(content, dtype=rl.float32 if dtype in _NARROW_FLOATS else dtype)
            return sent.to(dtype, copy=True).view(shape)
    return item


def encode(item: Any, keep: Callable[[memoryview], int], depth: int = 0) -> Any:
    """`keep` copies bytes for the page, and gives their place."""
    if depth > _MAX_DEPTH:
        raise ValueError(f"a value is nested more than {_MAX_DEPTH} deep")

    def inner(part: Any) -> Any:
        return encode(part, keep, depth + 1)

    if item is None or isinstance(item, str | bool):
        return item
    if isinstance(item, int):
        return int(item) if abs(item) <= _SAFE_INTEGER else ["int", str(int(item))]
    if isinstance(item, float):
        digits = "NaN" if math.isnan(item) else repr(float(item))
        return ["float", digits.replace("inf", "Infinity")]
    if isinstance(item, rl.Tensor):
        return ["tensor", _name(item.dtype), list(item.shape), keep(_elements(item))]
    if isinstance(item, bytes | bytearray | memoryview):
        return ["bytes", keep(memoryview(bytes(item)))]
    if isinstance(item, Mapping):
        return ["dict", [[inner(key), inner(part)] for key, part in item.items()]]
    if isinstance(item, list | tuple | set | frozenset | range):
        return ["list", [inner(part) for part in item]]
    if isinstance(item, array.array):
        kind = "float" if item.typecode in "fd" else "int" if item.typecode.islower() else "uint"
        return ["array", f"{kind}{8 * item.itemsize}", keep(memoryview(item.tobytes()))]
    if hasattr(item, "__array__") and (numpy := sys.modules.get("numpy")):
        return _encode_array(numpy.asarray(item), keep, inner)
    raise TypeError(f"a {type(item).__name__} cannot be sent to JavaScript")


def _encode_array(item: Any, keep: Callable[[memoryview], int], inner: Callable[[Any], Any]) -> Any:
    if item.ndim == 0 or item.dtype.kind not in "biufc":
        return inner(item.tolist())
    name = item.dtype.name
    content = item.astype("float32" if name == "float16" else name, copy=False).tobytes()
    if item.ndim == 1 and name in _TYPE_CODES:
        return ["array", name, keep(memoryview(content))]
    return ["tensor", name, list(item.shape), keep(memoryview(content))]


def _name(dtype: rl.dtype) -> str:
    return str(dtype).rpartition(".")[2]


def _elements(tensor: rl.Tensor) -> memoryview:
    plain = tensor.detach().float() if tensor.dtype in _NARROW_FLOATS else tensor.detach()
    return memoryview(calls.service("read_bytes")(plain))
