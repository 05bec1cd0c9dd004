"""Zip archives, whose directory is checked against the length of the file before it is believed."""

import io
import struct
import zipfile
from typing import IO

_CHUNK = 1 << 24
_ALIGNMENT = 64
_LOCAL_HEADER, _ZIP64_FIELD = 30, 20


def open_archive(file: IO[bytes]) -> zipfile.ZipFile:
    length = file.seek(0, io.SEEK_END)
    try:
        archive = zipfile.ZipFile(file)
    except (zipfile.BadZipFile, NotImplementedError, OSError) as error:
        raise EOFError(
            f"the directory at the end of the zip archive is unusable ({error})"
        ) from None
    entries = archive.infolist()
    if sum(entry.compress_size for entry in entries) > length:
        raise ValueError(f"the entries of the archive claim more than the file's {length} bytes")
    for entry in entries:
        is_stored = entry.compress_type == zipfile.ZIP_STORED
        if entry.flag_bits & 0x61 or not (is_stored or entry.compress_type == zipfile.ZIP_DEFLATED):
            raise ValueError(f"{entry.filename} is encrypted, or compressed by an unusual method")
        if is_stored and entry.file_size != entry.compress_size:
            raise ValueError(
                f"{entry.filename} has {entry.compress_size} of {entry.file_size} bytes"
            )
        if not 0 <= entry.header_offset < length:
            raise ValueError(f"{entry.filename} lies outside the file")
        if entry.CRC == 0:  # PyTorch can be told to leave the checksums out.
            del entry.CRC
    return archive


def read_entry(archive: zipfile.ZipFile, name: str) -> bytes | bytearray:
    """An entry's content. A compressed one takes memory only as it really expands."""
    entry = archive.getinfo(name)
    with archive.open(entry) as stream:
        if entry.compress_type == zipfile.ZIP_STORED:
            return stream.read(entry.file_size)
        content = bytearray()
        while chunk := stream.read(_CHUNK):
            content += chunk
    if len(content) != entry.file_size:
        raise EOFError(f"{name} has {len(content)} of {entry.file_size} bytes")
    return content


def new_entry(archive: zipfile.ZipFile, name: str, size: int) -> IO[bytes]:
    """Start an entry whose content is aligned, so that a reader can map it into memory."""
    entry = zipfile.ZipInfo(name)  # It has a fixed date, so that equal objects give equal files.
    is_large = size * 1.05 > zipfile.ZIP64_LIMIT
    start = archive.start_dir + _LOCAL_HEADER + len(name.encode()) + 4 + _ZIP64_FIELD * is_large
    padding = -start % _ALIGNMENT
    entry.extra = b"FB" + struct.pack("<H", padding) + bytes(padding)
    return archive.open(entry, "w", force_zip64=is_large)
