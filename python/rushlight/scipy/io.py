"""Matrix Market files."""

import bz2
import gzip
import os
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, _missing
from rushlight._files.replacing import replacing as _replacing
from rushlight._ops import private as _ops
from rushlight.numpy._array import placement as _placement
from rushlight.numpy._array import to_tensor as _to_tensor
from rushlight.numpy._array import wrap as _wrap
from rushlight.scipy import sparse as _sparse
from rushlight.scipy.sparse._storage import is_sparse as _is_sparse

__all__ = ["mminfo", "mmread", "mmwrite"]


def _contents(source: Any) -> Tensor:
    if hasattr(source, "read"):
        data = source.read()
        data = data.encode() if isinstance(data, str) else data
    else:
        spellings = (Path(os.fsdecode(source) + x) for x in ("", ".mtx", ".mtx.gz", ".mtx.bz2"))
        data = next(filter(Path.is_file, spellings), Path(os.fsdecode(source))).read_bytes()
    unpack = {b"\x1f\x8b": gzip.decompress, b"BZ": bz2.decompress}.get(bytes(data[:2]))
    try:
        data = unpack(data) if unpack else data
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"the compressed Matrix Market file is damaged: {error}") from None
    return rl.frombuffer(bytearray(data or b"\n"), dtype=rl.uint8)


def mminfo(source: Any) -> tuple[Any, ...]:
    """The rows, columns, entries, format, field and symmetry that a file declares."""
    sizes, words = _ops.matrix_market_header(_contents(source))
    return *sizes, *words


def mmread(source: Any, *, spmatrix: bool = True, device: Any = None) -> Any:
    """A COO matrix, or a dense array, from a path or an open file. It may be compressed."""
    shape, coordinates, values = _ops.read_matrix_market(_contents(source))
    values = values.to(_placement(device))
    if not coordinates:
        return _wrap(values)
    kind = _sparse.coo_matrix if spmatrix else _sparse.coo_array
    return kind((values, tuple(coordinates)), shape)


def mmwrite(
    target: Any,
    a: Any,
    comment: str | None = None,
    field: str | None = None,
    precision: int | None = None,
    symmetry: str | None = "AUTO",
) -> None:
    """Write a sparse or dense matrix, by default with every digit.

    `symmetry="AUTO"` looks for one in matrices of under 100 rows, and `None` in any.
    """
    coordinates = []
    if _is_sparse(a):
        entries = _sparse.coo_matrix(a)
        shape, coordinates, values = entries.shape, entries._coordinates(), entries._values
    else:
        values = _to_tensor(a, device="cpu", wide=True)
        shape = tuple(values.shape)
    if symmetry == "AUTO":
        symmetry = None if max(shape, default=0) < 100 else "general"
    settings = comment or "", field, precision, symmetry
    data = _ops.write_matrix_market(shape, coordinates, values.detach(), *settings)
    if hasattr(target, "write"):
        target.write(data.decode() if hasattr(target, "encoding") else data)
        return
    path = os.fsdecode(target)
    pack: Any = {".gz": gzip.compress, ".bz2": bz2.compress}.get(Path(path).suffix)
    with _replacing(path if pack or path.endswith(".mtx") else f"{path}.mtx") as file:
        file.write(pack(data) if pack else data)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
