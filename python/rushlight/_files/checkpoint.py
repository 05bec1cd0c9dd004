"""PyTorch's two containers for a pickle and its storages: a zip archive, and before version 1.6 a
run of pickles followed by raw bytes."""

import io
import pickle
import struct
import sys
import zipfile
from collections.abc import Callable
from typing import IO, Any

import rushlight as rl
from rushlight import _native
from rushlight._files import pickling
from rushlight._files.archive import new_entry, read_entry
from rushlight._files.unpickling import Fetch, Source, skip_storages
from rushlight.storage import TypedStorage, UntypedStorage

_MAGIC, _LEGACY_VERSION = 0x1950A86A20F9469CFC6C, 1001

Place = Callable[[UntypedStorage, str], UntypedStorage]
Unpickle = Callable[[Source, Fetch], Any]


def write_zip(obj: Any, file: IO[bytes], module: Any, protocol: int) -> None:
    description = io.BytesIO()
    records = pickling.dump(obj, description, module, protocol)
    with zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> None:
            with new_entry(archive, f"archive/{name}", len(content)) as entry:
                entry.write(content)

        add("data.pkl", description.getvalue())
        add("byteorder", sys.byteorder.encode())
        for record in records:
            with new_entry(archive, f"archive/data/{record.key}", record.data.numel()) as entry:
                record.write(entry)
        add("version", b"3\n")


def write_legacy(obj: Any, file: IO[bytes], module: Any, protocol: int) -> None:
    sizes = {"short": 2, "int": 4, "long": 4}
    machine = {"protocol_version": _LEGACY_VERSION, "little_endian": True, "type_sizes": sizes}
    for header in (_MAGIC, _LEGACY_VERSION, machine):
        pickle.dump(header, file, protocol)
    records = pickling.dump(obj, file, module, protocol, is_legacy=True)
    pickle.dump([record.key for record in records], file, protocol)
    for record in records:
        file.write(struct.pack("<q", record.count))
        record.write(file)


def _describe(reference: Any) -> tuple[rl.dtype | None, str, str, int]:
    """The dtype, key, device and bytes of the storage that a pickle refers to."""
    tag, kind, key, saved_from, count = reference[:5]
    if (
        tag != "storage"
        or not (isinstance(kind, type) and issubclass(kind, TypedStorage | UntypedStorage))
        or not (isinstance(key, str | int) and isinstance(saved_from, str))
        or not (isinstance(count, int) and count >= 0)
    ):
        raise ValueError("a reference to a storage is malformed")
    dtype = getattr(kind, "dtype", None)
    return dtype, str(key), saved_from, count * (dtype or rl.uint8).itemsize


def _typed(data: UntypedStorage, dtype: rl.dtype | None) -> TypedStorage:
    return TypedStorage(wrap_storage=data, dtype=dtype or rl.uint8)


def _from_bytes(content: bytes | bytearray) -> UntypedStorage:
    return UntypedStorage._on(_native.from_buffer(content, rl.uint8, False))


def pickle_name(archive: zipfile.ZipFile) -> str | None:
    """The entry that holds the pickle, if the archive is a checkpoint."""
    found = (name for name in archive.namelist() if name.partition("/")[2] == "data.pkl")
    return next(found, None)


def read_zip(archive: zipfile.ZipFile, name: str, unpickle: Unpickle, place: Place) -> Any:
    folder, names = name.removesuffix("data.pkl"), set(archive.namelist())
    if f"{folder}constants.pkl" in names:
        raise NotImplementedError(
            "load: this is a TorchScript archive, which Rushlight cannot run; save the model's "
            "state_dict() instead"
        )
    has_order = f"{folder}byteorder" in names
    order = read_entry(archive, f"{folder}byteorder") if has_order else b"little"
    if order not in (b"little", b"big"):
        raise ValueError("its byte order is neither little nor big")
    storages: dict[str, UntypedStorage] = {}

    def fetch(reference: Any) -> TypedStorage:
        dtype, key, saved_from, size = _describe(reference)
        if key not in storages:
            entry = f"{folder}data/{key}"
            held = archive.getinfo(entry).file_size if entry in names else None
            if held != size:
                raise ValueError(f"storage {key} should have {size} bytes, but has {held}")
            data = _from_bytes(read_entry(archive, entry))
            if order != sys.byteorder.encode():
                if dtype is None:
                    raise NotImplementedError(
                        "load: cannot reorder the bytes of an untyped storage"
                    )
                data.byteswap(dtype)
            storages[key] = place(data, saved_from)
        return _typed(storages[key], dtype)

    return unpickle(Source(io.BytesIO(read_entry(archive, name))), fetch)


def is_legacy(head: bytes) -> bool:
    return _MAGIC.to_bytes(10, "little") in head[:24]


def read_legacy(file: IO[bytes], unpickle: Unpickle, place: Place) -> Any:
    source = Source(file)
    _, version, _ = (unpickle(source, skip_storages) for _ in range(3))
    if version != _LEGACY_VERSION:
        raise ValueError(f"its version is not {_LEGACY_VERSION}")
    # The bytes follow the pickle, so storages are made empty and filled at the end.
    storages: dict[str, TypedStorage] = {}
    claimed = 0

    def fetch(reference: Any) -> Any:
        nonlocal claimed
        if reference[0] == "module":  # A model's class, with a copy of its source.
            return reference[1]
        dtype, key, saved_from, size = _describe(reference)
        if key not in storages:
            claimed += size
            if claimed > source.remaining:
                raise EOFError(f"its storages need {claimed} bytes; {source.remaining} are left")
            storages[key] = _typed(place(UntypedStorage(size), saved_from), dtype)
        whole = storages[key]
        if reference[5] is None:
            return whole
        _, offset, count = reference[5]
        step = whole.element_size()
        return _typed(whole.untyped()[offset * step : (offset + count) * step], dtype)

    loaded = unpickle(source, fetch)
    keys = unpickle(source, skip_storages)
    if not isinstance(keys, list) or sorted(keys) != sorted(storages):
        raise ValueError("its list of storages differs from those that its tensors use")
    for key in keys:
        (count,) = struct.unpack("<q", source.read(8))
        if count != len(storages[key]):
            raise ValueError(f"storage {key} has {count} elements, not {len(storages[key])}")
        storages[key].untyped().copy_(_from_bytes(source.read(storages[key].nbytes())))
    return loaded
