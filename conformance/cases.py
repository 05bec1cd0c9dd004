"""What a record holds, and how one case runs. Needs numpy and the standard library alone."""

import builtins
import cmath
import operator
import pickle
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any
from zipfile import ZipFile

import numpy as np

GROUPS = ("ops", "nn.functional", "linalg", "fft", "special", "modules", "optimizers")
DERIVATIVES = ("grad", "grad2", "jvp")
CHECKS = ("forward", "in-place", *DERIVATIVES, "errors")
DTYPES = ("float32", "float64", "int64", "bool", "complex64", "bfloat16")
INDEX, ARCHIVE = "index.json", "cases.zip"

_NUMPY_STAND_INS = {"bfloat16": "float32", "complex32": "complex64"}
_GLOBALS = {
    "operator": operator,
    "inf": cmath.inf,
    "infj": cmath.infj,
    "nan": cmath.nan,
    "nanj": cmath.nanj,
}
_open_archive = cache(ZipFile)


@dataclass(frozen=True)
class Array:
    """A tensor as plain data. With a `view` (shape, strides, offset), it is the view's storage."""

    dtype: str
    shape: tuple[int, ...]
    data: bytes
    view: tuple[tuple[int, ...], tuple[int, ...], int] | None = None
    slack: float = 0.0  # of an expected value: absolute tolerance added for PyTorch's own rounding

    @classmethod
    def of(cls, tensor: Any) -> "Array":
        dtype = str(tensor.dtype).rpartition(".")[2]
        values = np.array(
            tensor.clone().tolist(), _NUMPY_STAND_INS.get(dtype, dtype)
        )  # clone fills in lazy zeros
        return cls(dtype, tuple(tensor.shape), values.tobytes())

    def numpy(self) -> np.ndarray:
        return np.frombuffer(self.data, _NUMPY_STAND_INS.get(self.dtype, self.dtype)).reshape(
            self.shape
        )

    def build(self, torch: ModuleType, device: str) -> Any:
        make, first = (
            (torch.tensor, self.numpy().tolist()) if self.data else (torch.zeros, self.shape)
        )
        tensor = make(first, dtype=getattr(torch, self.dtype), device=device)
        return tensor.as_strided(*self.view) if self.view else tensor

    def source(self) -> str:
        """What `build` does, as text."""
        start = f"tensor({self.numpy().tolist()}" if self.data else f"zeros({self.shape}"
        view = f".as_strided{self.view}" if self.view else ""
        return f"torch.{start}, dtype=torch.{self.dtype}, device=device){view}"


@dataclass(frozen=True)
class Case:
    """A few lines of Python that read `torch`, `device` and the named tensors, and assign `out`."""

    check: str
    dtype: str
    precision: str  # the dtype whose tolerance applies at the least, or "exact"
    tensors: dict[str, Array]
    code: str
    expected: Any = None
    kept: tuple[str, ...] = ()  # tensors that the code must leave as they were

    def scope(self, torch: ModuleType, device: str) -> dict[str, Any]:
        tensors = {name: array.build(torch, device) for name, array in self.tensors.items()}
        return {**_GLOBALS, "torch": torch, "device": device, **tensors}

    def run(self, torch: ModuleType, device: str) -> Any:
        """Returns `out` as plain data or, for the errors check, the built-in class raised."""
        scope = self.scope(torch, device)
        try:
            exec(self.code, scope)  # noqa: S102
        except Exception as error:
            if self.check != "errors":
                raise
            return next(
                c.__name__ for c in type(error).__mro__ if vars(builtins).get(c.__name__) is c
            )
        out = "no exception" if self.check == "errors" else _freeze(scope["out"], torch)
        for name in self.kept:
            if Array.of(scope[name]) != Array.of(self.tensors[name].build(torch, device)):
                raise AssertionError(f"the call changed its argument {name}")
        return out

    def script(self, module: str, device: str) -> str:
        """The case as a program that stands alone."""
        imports = f"import operator, {module} as torch; from cmath import inf, infj, nan, nanj"
        tensors = [f"{name} = {array.source()}" for name, array in self.tensors.items()]
        return "\n".join([imports, f"device = {device!r}", *tensors, self.code, "print(out)"])


def _freeze(value: Any, torch: ModuleType) -> Any:
    if isinstance(value, torch.Tensor):
        return Array.of(value)
    if isinstance(value, list | tuple):
        return [_freeze(item, torch) for item in value]
    return value


def save(archive: ZipFile, entry: str, check: str, cases: list[Case]) -> None:
    archive.writestr(f"{entry}/{check}", pickle.dumps(cases, protocol=4))


def load(record: Path, entry: str, check: str) -> list[Case]:
    return pickle.loads(_open_archive(record / ARCHIVE).read(f"{entry}/{check}"))
