"""NumPy's `.npy` and `.npz` files. NumPy parses each header; its claims are checked here."""

import io
import math
import warnings
import zipfile
from collections.abc import Mapping
from typing import IO

import numpy as np
from numpy.lib import format as npy

import rushlight as rl
from rushlight._files.archive import read_entry
from rushlight._files.unpickling import Source

_MAX_HEADER = 10_000  # NumPy's own limit.


def read_npy(file: IO[bytes]) -> rl.Tensor:
    source = Source(file)
    major, _ = npy.read_magic(source)
    if major not in (1, 2, 3):
        raise ValueError(f"there is no version {major} of the .npy format")
    read_header = npy.read_array_header_1_0 if major == 1 else npy.read_array_header_2_0
    with warnings.catch_warnings(action="ignore"):
        shape, is_fortran, dtype = read_header(source, max_header_size=_MAX_HEADER)
    if dtype.kind not in "biufc":
        raise NotImplementedError(f"load: the array holds {dtype}, but a tensor only numbers")
    if any(size < 0 for size in shape):
        raise ValueError(f"the array's shape is {shape}")
    array = np.frombuffer(source.read(math.prod(shape) * dtype.itemsize), dtype)
    native = array.astype(dtype.newbyteorder("="), copy=False)
    return rl.tensor(native.reshape(shape, order="F" if is_fortran else "C"), device="cpu")


def read_npz(archive: zipfile.ZipFile) -> dict[str, rl.Tensor]:
    return {
        name.removesuffix(".npy"): read_npy(io.BytesIO(read_entry(archive, name)))
        for name in archive.namelist()
    }


def write_npy(tensor: rl.Tensor, file: IO[bytes]) -> None:
    npy.write_array(file, tensor.numpy(force=True), allow_pickle=False)


def write_npz(tensors: Mapping[str, rl.Tensor], file: IO[bytes]) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, tensor in tensors.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                write_npy(tensor, entry)
