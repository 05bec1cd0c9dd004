"""`device`, and the default device of a thread."""

import operator
import os
import sys
import threading
from typing import Any, Self, TypeAlias

from rushlight import _native

# PyTorch's other types can be named, as scripts do when they choose a device. Using one raises.
_TYPES = ("cpu", "cuda", "webgpu", "meta", "mps", "xpu", "xla", "hip", "hpu", "mtia", "vulkan")

# Mesa's layer for choosing a GPU asks Wayland, which prints an error outside a desktop login.
_USES_OF_THAT_LAYER = {"XDG_RUNTIME_DIR", "DRI_PRIME", "MESA_VK_DEVICE_SELECT"}
if sys.platform == "linux" and _USES_OF_THAT_LAYER.isdisjoint(os.environ):
    os.environ.setdefault("NODEVICE_SELECT", "1")


class _Outer(threading.local):
    """The default devices that the enclosing `with` blocks will restore."""

    def __init__(self) -> None:
        self.devices: list[device] = []


class device:
    """Where a tensor lives. `"auto"` is a real GPU if there is one, and otherwise the CPU."""

    __slots__ = ("_index", "_name", "_type")
    _type: str
    _index: int | None
    _name: str

    def __new__(cls, type: "DeviceLike", index: int | None = None) -> "device":
        if isinstance(type, device) and index is None:
            return type
        if isinstance(type, int) and index is None:
            return device("cuda", type)
        if not isinstance(type, str):
            raise TypeError(f"device() takes a string, an index or a device, not {type!r}")
        kind, colon, digits = type.partition(":")
        if colon and (index is not None or not digits.isdecimal()):
            raise RuntimeError(f"Invalid device string: '{type}'")
        index = int(digits) if colon else index if index is None else operator.index(index)
        if index is not None and index < 0:
            raise RuntimeError(f"Device index must not be negative, but is {index}")
        if kind in ("auto", "webgpu") and not index:
            return _native.resolve_device(kind)
        if kind not in _TYPES:
            raise RuntimeError(
                f"Expected one of {', '.join(_TYPES)} or auto at the start of '{type}'"
            )
        return _make(kind, index)

    @property
    def type(self) -> str:
        return self._type

    @property
    def index(self) -> int | None:
        return self._index

    def __eq__(self, other: object) -> bool:
        return self._name == other._name if isinstance(other, device) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._name)

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        index = "" if self._index is None else f", index={self._index}"
        return f"device(type='{self._type}'{index})"

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self._name,)

    def __enter__(self) -> Self:
        outer = get_default_device()
        set_default_device(self)
        _outer.devices.append(outer)
        return self

    def __exit__(self, *exception: object) -> None:
        set_default_device(_outer.devices.pop())


DeviceLike: TypeAlias = device | str | int


def _make(kind: str, index: int | None) -> device:
    made = object.__new__(device)
    made._type, made._index = kind, index
    made._name = kind if index is None else f"{kind}:{index}"
    return made


_outer = _Outer()

# The devices that tensors report, in the order that the native module expects.
DEVICES = (
    *(_make(kind, None) for kind in ("cpu", "meta", "webgpu")),
    *(_make("cuda", card) for card in range(16)),
)
CPU = DEVICES[0]


def add_library_folders() -> None:
    """Tell the engine where `pip` may have put NVIDIA's libraries."""
    for folder in sys.path:
        if isinstance(folder, str) and folder.isprintable():
            _native.add_library_folder(folder)


def get_default_device() -> device:
    """The device that factories use in this thread when they are given none."""
    return _native.resolve_device(None)


def set_default_device(device: DeviceLike | None) -> None:
    """Set the device that factories use in this thread; `None` restores the CPU."""
    _native.set_default_device(CPU if device is None else device)
