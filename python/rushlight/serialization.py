"""`save` and `load`: safetensors files, and PyTorch's own checkpoints."""

from __future__ import annotations

import io
import os
import pickle
import shutil
import uuid
from collections.abc import Callable, Mapping
from typing import IO, Any

import rushlight as rl
from rushlight import _checkpoint, _native

__all__ = ["add_safe_globals", "load", "save"]

_File = str | os.PathLike[str] | IO[bytes]


def save(obj: Any, f: _File, pickle_module: Any = pickle, pickle_protocol: int = 2) -> None:
    """Write `obj` as a PyTorch checkpoint, or as safetensors if the name ends in `.safetensors`.

    A file that exists is replaced only once the new one is complete.
    """
    _require_pickle("save", pickle_module)
    name = f if isinstance(f, str | os.PathLike) else getattr(f, "name", "")

    def write(file: IO[bytes]) -> None:
        if str(name).endswith(".safetensors"):
            file.write(_native.encode_safetensors(_named_tensors(obj), None))
        else:
            _checkpoint.write(obj, file, pickle_protocol)

    if isinstance(f, str | os.PathLike):
        _replace_file(os.path.realpath(f), write)
    else:
        write(f)


def load(
    f: _File,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
) -> Any:
    """Read a PyTorch checkpoint or a safetensors file, known by its content.

    Only tensors, plain data and classes given to `add_safe_globals` are rebuilt, unless
    `weights_only=False`, which runs whatever code the file names. The file is read whole, with or
    without `mmap`.
    """
    _require_pickle("load", pickle_module)
    if isinstance(f, str | os.PathLike):
        with open(f, "rb") as file:
            return load(file, map_location, pickle_module, weights_only=weights_only)
    start = f.tell()
    head = f.read(9)
    f.seek(start, io.SEEK_SET)
    place = _placement(map_location)
    if head.startswith(b"PK\x03\x04") and head[8:] != b"{":
        is_trusted = pickle_module is not None if weights_only is None else not weights_only
        return _checkpoint.read(f, place, is_trusted)
    if head[8:] == b"{":
        tensors, _ = _native.decode_safetensors(f.read(), rl.device("cpu"))
        return {name: place(tensor, "cpu") for name, tensor in tensors.items()}
    if not head:
        raise EOFError("load: the file is empty")
    if head.startswith(b"\x80"):
        raise NotImplementedError(
            "load: this is a bare pickle or a checkpoint from before PyTorch 1.6, which Rushlight "
            "cannot read; save it again with a current PyTorch"
        )
    raise pickle.UnpicklingError(
        f"load: neither a PyTorch checkpoint nor a safetensors file; it starts with {head!r}"
    )


def add_safe_globals(safe_globals: list[Any]) -> None:
    """Let `load` call these classes and functions, each given alone or as `(it, "module.name")`."""
    for entry in safe_globals:
        value, name = entry if isinstance(entry, tuple) else (entry, None)
        _checkpoint.allow(value, name)


def _require_pickle(operation: str, module: Any) -> None:
    if module not in (None, pickle):
        raise NotImplementedError(f"{operation}: Rushlight takes no pickle_module but pickle")


def _named_tensors(obj: Any) -> dict[str, rl.Tensor]:
    advice = "a .safetensors file holds a dict of tensors by name; use a .pt name for anything else"
    if not isinstance(obj, Mapping):
        raise ValueError(f"save: got {type(obj).__name__}, but {advice}")
    for name, value in obj.items():
        if not isinstance(name, str) or not isinstance(value, rl.Tensor):
            raise ValueError(f"save: {name!r} holds {type(value).__name__}, but {advice}")
    return dict(obj)


def _replace_file(path: str, write: Callable[[IO[bytes]], None]) -> None:
    folder = os.path.dirname(path)
    if not os.path.isdir(folder):
        raise RuntimeError(f"save: the folder {folder} does not exist")
    if os.path.exists(path) and not os.path.isfile(path):  # A device or a pipe cannot be replaced.
        with open(path, "wb") as file:
            return write(file)
    draft = os.path.join(folder, f".{uuid.uuid4().hex}.part")
    try:
        with open(draft, "xb") as file:
            write(file)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(path):
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        if os.path.exists(draft):
            os.remove(draft)


def _placement(map_location: Any) -> Callable[[rl.Tensor, str], rl.Tensor]:
    """A function that moves CPU data, saved from the named device, to where it should be."""

    def place(data: rl.Tensor, saved_from: str) -> rl.Tensor:
        if callable(map_location):
            moved = map_location(data, saved_from)
            return data.to(saved_from) if moved is None else moved
        if isinstance(map_location, Mapping):
            return data.to(map_location.get(saved_from, saved_from))
        return data.to(saved_from if map_location is None else map_location)

    return place
