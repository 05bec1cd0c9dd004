"""Turns a solver's arguments into what the engine takes, and its errors into SciPy's."""

import contextlib
import operator
from collections.abc import Iterator
from typing import Any, Self

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy._array import to_tensor
from rushlight.scipy.sparse._formats import csr_array
from rushlight.scipy.sparse._storage import device_of as device_of
from rushlight.scipy.sparse._storage import is_sparse as is_sparse


class Matrix:
    """Any matrix, as compressed rows."""

    def __init__(self, A: Any, device: Any = None) -> None:
        self.array = csr_array(A, device=device)
        if self.array.ndim != 2:
            raise ValueError(f"expected a matrix, but got shape {self.array.shape}")
        self.parts = self.array._lines()
        self.shape, self.dtype, self.device = self.array.shape, self.array.dtype, self.array.device

    @classmethod
    def of_parts(cls, pattern: Any, values: Tensor) -> Self:
        return cls(csr_array._of_lines((pattern, values)))

    def to_device(self, device: rl.device) -> Self:
        return self if device == self.device else type(self)(self.array, device)

    def __matmul__(self, dense: Any) -> Any:
        return self.array @ dense


def operand(x: Any, device: rl.device) -> Tensor:
    """A dense argument. Python's floats keep their precision."""
    return to_tensor(csr_array(x).toarray() if is_sparse(x) else x, device=device, wide=True)


def whole(name: str, value: Any) -> Any:
    """An integer, which may be written as `1e6`; or `None`."""
    if value is None or isinstance(value, float) and value.is_integer():
        return value if value is None else min(int(value), 2**62)
    try:
        return min(operator.index(value), 2**62)
    except TypeError:
        raise TypeError(f"{name} must be an integer, not {value!r}") from None


class SingularMatrixError(numpy.linalg.LinAlgError, RuntimeError):
    """SciPy raises the first from a triangular solve, and the second from a factorisation."""


@contextlib.contextmanager
def scipy_errors() -> Iterator[None]:
    try:
        yield
    except rl.linalg.LinAlgError as error:
        raise SingularMatrixError(*error.args) from None
