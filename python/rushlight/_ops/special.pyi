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

def erf(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The error function.'
def erfc(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 - erf(input)`, accurate for large values.'
def erfinv(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse of `erf`.'
def exp2(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '2 to the power of `input`.'
def expit(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 / (1 + exp(-input))`.'
def expm1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`exp(input) - 1`, accurate near 0.'
def log1p(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`log(1 + input)`, accurate near 0.'
def log_softmax(input: Tensor, dim: _int, dtype: _dtype | None = ..., *, out: Tensor | None = ...) -> Tensor: '`log(softmax(x))`, without underflow.'
def logit(input: Tensor, eps: _float | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The inverse of `sigmoid`; with `eps`, of `input` clamped to `[eps, 1 - eps]`.'
def logsumexp(input: Tensor, dim: Sequence[_int] | _int, keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: '`log(sum(exp(input)))`, without overflow.'
def round(input: Tensor, *, decimals: _int = ..., out: Tensor | None = ...) -> Tensor: 'Rounds to `decimals` places; halves go to the even neighbour.'
def sinc(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`sin(π input) / (π input)`, and 1 at 0.'
def softmax(input: Tensor, dim: _int, dtype: _dtype | None = ..., *, out: Tensor | None = ...) -> Tensor: 'Exponentials that sum to 1 along `dim`.'
@overload
def xlogy(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input * log(other)`, and 0 where `input` is 0.'
@overload
def xlogy(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
