"""Finds MPI's C library and its launcher. Open MPI and MPICH differ in how they spell handles."""

import ctypes
import functools
import os
import shutil
import sys
from typing import Any

from rushlight.distributed._errors import DistBackendError

_ADVICE = "install Open MPI (on Debian or Ubuntu, `apt install openmpi-bin`) or MPICH"
_OPEN_MPI_FILES = ("libmpi.so.40", "libmpi.40.dylib")
_MPICH_FILES = ("libmpi.so.12", "libmpich.so.12", "libmpi.12.dylib")

# Each constant as Open MPI's symbol, and as MPICH's number.
_HANDLES = {
    "world": ("ompi_mpi_comm_world", 0x44000000),
    "errors_return": ("ompi_mpi_errors_return", 0x54000001),
    "byte": ("ompi_mpi_byte", 0x4C00010D),
    "int32": ("ompi_mpi_int32_t", 0x4C000439),
    "int64": ("ompi_mpi_int64_t", 0x4C00083A),
    "float32": ("ompi_mpi_float", 0x4C00040A),
    "float64": ("ompi_mpi_double", 0x4C00080B),
    "MAX": ("ompi_mpi_op_max", 0x58000001),
    "MIN": ("ompi_mpi_op_min", 0x58000002),
    "SUM": ("ompi_mpi_op_sum", 0x58000003),
    "PRODUCT": ("ompi_mpi_op_prod", 0x58000004),
    "BAND": ("ompi_mpi_op_band", 0x58000006),
    "BOR": ("ompi_mpi_op_bor", 0x58000008),
    "BXOR": ("ompi_mpi_op_bxor", 0x5800000A),
}


class Library:
    """`call("Bcast", ...)` runs `MPI_Bcast` without Python's lock, and raises if it fails."""

    def __init__(self, path: str) -> None:
        # Open MPI's plug-ins look for its symbols in the global scope.
        self._functions = ctypes.CDLL(path, mode=ctypes.RTLD_GLOBAL)
        is_open_mpi = hasattr(self._functions, "ompi_mpi_comm_world")
        self.Handle: Any = ctypes.c_void_p if is_open_mpi else ctypes.c_int
        self.handles = {
            name: self.Handle(self._address(symbol) if is_open_mpi else number)
            for name, (symbol, number) in _HANDLES.items()
        }
        self.in_place = ctypes.c_void_p(1 if is_open_mpi else -1)
        self.any_source = -1 if is_open_mpi else -2
        self.source_in_status = 0 if is_open_mpi else 2

    def _address(self, symbol: str) -> int:
        return ctypes.addressof(ctypes.c_char.in_dll(self._functions, symbol))

    def call(self, name: str, *arguments: Any) -> None:
        if code := getattr(self._functions, f"MPI_{name}")(*arguments):
            text = ctypes.create_string_buffer(1024)
            self._functions.MPI_Error_string(code, text, ctypes.byref(ctypes.c_int()))
            raise DistBackendError(f"MPI_{name}: {text.value.decode(errors='replace')}")

    def make(self, name: str, *arguments: Any) -> Any:
        """Call a function whose last argument receives a handle."""
        made = self.Handle()
        self.call(name, *arguments, ctypes.byref(made))
        return made

    def ask(self, name: str, *arguments: Any) -> int:
        """Call a function whose last argument receives a number."""
        answer = ctypes.c_int()
        self.call(name, *arguments, ctypes.byref(answer))
        return answer.value


def new_status() -> Any:
    return (ctypes.c_int * 8)()


def find_launcher() -> str | None:
    folders = os.environ.get("PATH", os.defpath) + os.pathsep + os.path.dirname(sys.executable)
    return shutil.which("mpirun", path=folders)


def launcher() -> str:
    if found := find_launcher():
        return found
    raise DistBackendError(f"MPI's launcher, mpirun, is not on the PATH: {_ADVICE}")


@functools.cache
def load() -> Library:
    """The library that goes with the launcher whose variables this process has."""
    is_mpich = "PMI_SIZE" in os.environ or "PMI_PORT" in os.environ
    files = _MPICH_FILES if is_mpich else _OPEN_MPI_FILES
    prefix = os.path.dirname(os.path.dirname(os.path.realpath(find_launcher() or sys.executable)))
    chosen = os.environ.get("RUSHLIGHT_MPI_LIBRARY")
    paths = [chosen] if chosen else [*(os.path.join(prefix, "lib", x) for x in files), *files]
    problems = []
    for path in paths:
        try:
            return Library(path)
        except OSError as error:
            problems.append(str(error))
    raise DistBackendError(
        f"MPI's library was not found: {_ADVICE}, or set RUSHLIGHT_MPI_LIBRARY to its path "
        f"({'; '.join(problems)})"
    )
