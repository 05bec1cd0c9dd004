"""SciPy's `.npz` files of one sparse array."""

from typing import Any

import numpy

from rushlight.scipy.sparse._formats import own
from rushlight.scipy.sparse._storage import CLASSES

_ARRAYS = {"csr": "indices indptr", "csc": "indices indptr", "coo": "row col", "dia": "offsets"}


def save_npz(file: Any, matrix: Any, compressed: bool = True) -> None:
    """Write a matrix. Formats other than COO and CSC are written as CSR."""
    matrix = own(matrix)
    matrix = matrix if matrix.format in ("coo", "csc") else matrix.tocsr()
    names = ["data", *_ARRAYS[matrix.format].split()]
    arrays = {name: getattr(matrix, name).to_numpy() for name in names}
    if matrix.format == "coo" and matrix.ndim == 1:
        arrays["coords"], _ = arrays.pop("col")[None], arrays.pop("row")
    arrays |= {"format": matrix.format.encode("ascii"), "shape": matrix.shape}
    arrays |= {} if matrix._is_matrix else {"_is_array": True}
    (numpy.savez_compressed if compressed else numpy.savez)(file, **arrays)


def load_npz(file: Any, *, device: Any = None) -> Any:
    """Read a matrix in the COO, CSR, CSC or DIA format."""
    with numpy.load(file, allow_pickle=False) as saved:
        if "format" not in saved:
            raise ValueError(f"The file {file} does not contain a sparse array or matrix.")
        format = saved["format"].item()
        format = format.decode("ascii") if isinstance(format, bytes) else format
        if format not in _ARRAYS:
            raise NotImplementedError(f"load_npz: Rushlight lacks the format {format!r}")
        if "coords" in saved:
            indices = [tuple(saved["coords"])]
        else:
            indices = [saved[name] for name in _ARRAYS[format].split()]
            indices = [tuple(indices)] if format == "coo" else indices
        kind = CLASSES[format, not saved.get("_is_array", False)]
        return kind((saved["data"], *indices), tuple(saved["shape"]), device=device)
