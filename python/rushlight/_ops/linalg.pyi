# Generated from the op table by scripts/generate_from_table.py. Do not edit.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="overload-overlap, overload-cannot-match, override, misc"

from builtins import bool as _bool, bytes as _bytes, complex as _complex
from builtins import float as _float, int as _int
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, overload

from rushlight._device import DeviceLike, device as _device
from rushlight._dtype import dtype as _dtype, layout as _layout, memory_format as _memory_format
from rushlight._native import Handle, TensorBase
from rushlight._size import Size
from rushlight._tensor import Tensor
from rushlight.random import Generator

def matmul(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: "The matrix product, with NumPy's rules for vectors and batches."
def matrix_norm(input: Tensor, ord: Any = ..., dim: Sequence[_int] | _int = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The norm of the matrices over `dim`.'
def norm(input: Tensor, ord: Any | None = ..., dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'A vector norm over one dimension, or a matrix norm over two.'
def vector_norm(input: Tensor, ord: _float = ..., dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The norm of the vectors over `dim`, or of all elements.'
