"""`save` and `load`: PyTorch's checkpoints, safetensors, and NumPy's files."""

from __future__ import annotations

import contextlib
import functools
import io
import os
import pickle
import pickletools
import zipfile
from collections.abc import Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any

import rushlight as rl
from rushlight import _missing, _native
from rushlight._files import checkpoint, names, unpickling
from rushlight._files.archive import open_archive, read_entry
from rushlight._files.replacing import replacing
from rushlight.storage import UntypedStorage

DEFAULT_PROTOCOL = 2

_File = str | os.PathLike[str] | IO[bytes]
_get_layout = unpickling.get_layout
_HEAD = 512
# What is often found in place of a model's weights.
_IMPOSTORS = {
    b"version https://git-lfs": "a Git LFS pointer, not the file itself; run `git lfs pull`",
    b"/annex/objects/": "a git-annex pointer, not the file itself; run `git annex get`",
    b"<": "a web page or XML; its download may have failed",
    b"\x1f\x8b": "compressed with gzip; unpack it first",
    b"GGUF": "in the GGUF format, which Rushlight does not read",
    b"\x89HDF": "in the HDF5 format, which Rushlight does not read",
}


def save(
    obj: Any,
    f: _File,
    pickle_module: Any = pickle,
    pickle_protocol: int = DEFAULT_PROTOCOL,
    _use_new_zipfile_serialization: bool = True,
) -> None:
    """Write `obj` as a checkpoint, unless the name ends in `.safetensors`, `.npy` or `.npz`.

    A file that exists is replaced only once the new one is complete.
    """
    is_path = isinstance(f, str | os.PathLike)
    if not (is_path or hasattr(f, "write")):
        raise AttributeError(f"save: expected a path or a file, not {type(f).__name__}")
    extension = os.path.splitext(str(f if is_path else getattr(f, "name", "")))[1]
    with replacing(f) if isinstance(f, str | os.PathLike) else contextlib.nullcontext(f) as file:
        if extension == ".safetensors":
            file.write(_native.encode_safetensors(_named_tensors(obj, extension), None))
        elif extension == ".npz":
            _arrays().write_npz(_named_tensors(obj, extension), file)
        elif extension == ".npy" and isinstance(obj, rl.Tensor):
            _arrays().write_npy(obj, file)
        elif _use_new_zipfile_serialization:
            checkpoint.write_zip(obj, file, pickle_module, pickle_protocol)
        else:
            checkpoint.write_legacy(obj, file, pickle_module, pickle_protocol)


def load(
    f: _File,
    map_location: Any = None,
    pickle_module: Any = None,
    *,
    weights_only: bool | None = None,
    mmap: bool | None = None,
    **pickle_load_args: Any,
) -> Any:
    """Read a PyTorch checkpoint, or a safetensors or NumPy file, known by its content.

    Only tensors, plain data and classes given to `add_safe_globals` are rebuilt, unless
    `weights_only=False`, which runs whatever code the file names. The file is read whole, with or
    without `mmap`.
    """
    is_trusted = _is_trusted(weights_only, pickle_module)
    unpickle = unpickling.unpickler(is_trusted, pickle_module, pickle_load_args)
    place = functools.partial(_place, map_location)

    def placed(tensor: rl.Tensor) -> rl.Tensor:
        data = place(tensor.untyped_storage(), "cpu")._bytes
        form = tensor.dtype, tensor.shape, tensor.stride(), tensor.storage_offset()
        return _native.on_storage(data, *form)

    with _opened(f) as (file, head), _naming_damage(f, is_trusted):
        if checkpoint.is_legacy(head):
            return checkpoint.read_legacy(file, unpickle, place)
        if head.startswith(b"\x93NUMPY"):
            return placed(_arrays().read_npy(file))
        if head[8:9] == b"{" and head[4:8] == bytes(4):
            tensors, _ = _native.decode_safetensors(file.read(), rl.device("cpu"))
        elif head.startswith(b"PK"):
            archive = open_archive(file)
            if name := checkpoint.pickle_name(archive):
                return checkpoint.read_zip(archive, name, unpickle, place)
            if not all(entry.endswith(".npy") for entry in archive.namelist()):
                raise _Refusal("load: this zip archive is neither a checkpoint nor a .npz file")
            tensors = _arrays().read_npz(archive)
        else:
            raise _unknown_format(head)
        return {name: placed(tensor) for name, tensor in tensors.items()}


def _arrays() -> Any:
    from rushlight._files import arrays  # It imports NumPy, which is slow.

    return arrays


class _Refusal(RuntimeError):
    """A file is sound, but cannot be loaded as asked."""


def _is_trusted(weights_only: bool | None, pickle_module: Any) -> bool:
    forces_safety, forces_trust = (
        os.environ.get(f"TORCH_FORCE_{name}_LOAD", "").lower() in ("1", "y", "yes", "true")
        for name in ("WEIGHTS_ONLY", "NO_WEIGHTS_ONLY")
    )
    if forces_safety and forces_trust:
        raise RuntimeError(
            "load: only one of TORCH_FORCE_WEIGHTS_ONLY_LOAD and TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD "
            "can be set"
        )
    if weights_only is None:
        weights_only = pickle_module is None and not forces_trust
    if (weights_only or forces_safety) and pickle_module is not None:
        raise RuntimeError("load: a pickle_module cannot be held to weights_only=True")
    return not (weights_only or forces_safety)


@contextlib.contextmanager
def _opened(f: _File) -> Iterator[tuple[IO[bytes], bytes]]:
    """The file, and its first bytes."""
    with open(f, "rb") if isinstance(f, str | os.PathLike) else contextlib.nullcontext(f) as file:
        if not hasattr(file, "seek"):
            raise AttributeError(
                f"load: expected a path or a file that can seek, not {type(file).__name__}; "
                "put bytes in an io.BytesIO"
            )
        start, head = file.tell(), file.read(_HEAD)
        file.seek(start)
        if not head:
            raise EOFError("load: the file is empty")
        yield file, head


@contextlib.contextmanager
def _naming_damage(f: _File, is_trusted: bool) -> Iterator[None]:
    """A damaged file can trip a parser in any way. Say that it is the file."""
    try:
        yield
    except _Refusal as refusal:
        raise RuntimeError(*refusal.args) from None
    except (NotImplementedError, rl.OutOfMemoryError, pickle.UnpicklingError):
        raise
    except Exception as error:
        is_users = isinstance(error, AttributeError | ImportError) and is_trusted
        if is_users or isinstance(error, OSError) and error.errno:
            raise
        what = repr(os.fspath(f)) if isinstance(f, str | os.PathLike) else "the file"
        cause = f"{type(error).__name__}: {error}"[:500]
        raise RuntimeError(f"load: {what} is damaged or incomplete ({cause})") from error


def _unknown_format(head: bytes) -> Exception:
    for start, what in _IMPOSTORS.items():
        if head.lstrip().startswith(start):
            return pickle.UnpicklingError(f"load: this is {what}")
    if head[257:262] == b"ustar":
        return NotImplementedError(
            "load: this is a tar archive, as PyTorch wrote before version 0.2; save it again with "
            "a current PyTorch"
        )
    if head.startswith(b"\x80"):
        return _Refusal("load: Invalid magic number: a bare pickle (use pickle.load), or damaged")
    return pickle.UnpicklingError(
        f"load: not a checkpoint, safetensors, .npy or .npz file; it starts with {head[:16]!r}"
    )


def _named_tensors(obj: Any, extension: str) -> dict[str, rl.Tensor]:
    advice = f"a {extension} file holds a dict of tensors by name; use a .pt name for anything else"
    if not isinstance(obj, Mapping):
        raise ValueError(f"save: got {type(obj).__name__}, but {advice}")
    for name, value in obj.items():
        if not isinstance(name, str) or not isinstance(value, rl.Tensor):
            raise ValueError(f"save: {name!r} holds {type(value).__name__}, but {advice}")
        if value._structure is not None:
            raise ValueError(
                f"save: {name!r} is sparse, but a {extension} file holds dense tensors"
            )
    return dict(obj)


def default_restore_location(storage: UntypedStorage, location: str) -> UntypedStorage:
    """Move a storage to the device that `location` names."""
    try:
        device = _native.resolve_device(location)
    except (RuntimeError, ValueError) as error:
        raise _Refusal(
            f"Attempting to deserialize object on the device {location!r}, which cannot be used "
            f"({error}). To load it on the CPU, pass map_location='cpu'"
        ) from None
    return storage.to(device=device)


def _place(map_location: Any, storage: UntypedStorage, saved_from: str) -> UntypedStorage:
    if callable(map_location):
        moved = map_location(storage, saved_from)
        return default_restore_location(storage, saved_from) if moved is None else moved.untyped()
    if isinstance(map_location, Mapping):
        map_location = map_location.get(saved_from)
    return default_restore_location(storage, saved_from if map_location is None else map_location)


def _by_name(entries: list[Any]) -> dict[str, Any]:
    def named(value: Any) -> tuple[Any, str]:
        own = names.name_in_pytorch(value)
        return value, str(own) if own else f"{value.__module__}.{value.__qualname__}"

    pairs = (entry if isinstance(entry, tuple) else named(entry) for entry in entries)
    return {name: value for value, name in pairs}


def add_safe_globals(safe_globals: list[Any]) -> None:
    """Let `load` call these classes and functions, each given alone or as `(it, "module.name")`."""
    unpickling.user_allowed.update(_by_name(safe_globals))


def get_safe_globals() -> list[Any]:
    """What `add_safe_globals` has been given."""
    allowed = unpickling.user_allowed.items()
    return [value if name in _by_name([value]) else (value, name) for name, value in allowed]


def clear_safe_globals() -> None:
    unpickling.user_allowed.clear()


@contextlib.contextmanager
def safe_globals(safe_globals: list[Any]) -> Iterator[None]:
    """As `add_safe_globals`, until the end of the block."""
    added = _by_name(safe_globals).keys() - unpickling.user_allowed.keys()
    add_safe_globals(safe_globals)
    try:
        yield
    finally:
        for name in added:
            unpickling.user_allowed.pop(name, None)


def get_unsafe_globals_in_checkpoint(f: _File) -> list[str]:
    """The classes and functions that a zip checkpoint names and `load` would refuse."""
    with _opened(f) as (file, _):
        archive = open_archive(file) if zipfile.is_zipfile(file) else None
        name = archive and checkpoint.pickle_name(archive)
        if not (archive and name):
            raise ValueError("Expected input to be a checkpoint returned by torch.save")
        found = set()
        for code, argument, _ in pickletools.genops(io.BytesIO(read_entry(archive, name))):
            if code.name in ("STACK_GLOBAL", "EXT1", "EXT2", "EXT4"):
                raise pickle.UnpicklingError("only pickles of protocol 2 or 3 can be listed")
            if code.name in ("GLOBAL", "INST"):
                found.add(".".join(unpickling.modern_name(*str(argument).split(" ", 1))))
    return sorted(name for name in found if not unpickling.is_allowed(name))


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
