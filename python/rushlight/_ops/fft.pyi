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

def fft(input: Tensor, n: _int | None = ..., dim: _int = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The Fourier transform along one dimension.'
def fft2(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`fft` along two dimensions.'
def fftfreq(n: _int, d: _float = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'The frequencies of `fft`, for `n` samples that are `d` apart.'
def fftn(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`fft` along any dimensions; by default all.'
def fftshift(input: Tensor, dim: Sequence[_int] | _int | None = ...) -> Tensor: 'Moves frequency 0 to the middle.'
def hfft(input: Tensor, n: _int | None = ..., dim: _int = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The real Fourier transform of half a Hermitian signal along one dimension.'
def hfft2(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`hfft` along two dimensions.'
def hfftn(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`hfft` along any dimensions; by default all.'
def ifft(input: Tensor, n: _int | None = ..., dim: _int = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The inverse Fourier transform along one dimension.'
def ifft2(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`ifft` along two dimensions.'
def ifftn(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`ifft` along any dimensions; by default all.'
def ifftshift(input: Tensor, dim: Sequence[_int] | _int | None = ...) -> Tensor: 'Moves frequency 0 from the middle to the start.'
def ihfft(input: Tensor, n: _int | None = ..., dim: _int = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The half of a Hermitian signal that has this real spectrum, along one dimension.'
def ihfft2(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`ihfft` along two dimensions.'
def ihfftn(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`ihfft` along any dimensions; by default all.'
def irfft(input: Tensor, n: _int | None = ..., dim: _int = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The real signal that has this half spectrum, along one dimension.'
def irfft2(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`irfft` along two dimensions.'
def irfftn(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`irfft` along any dimensions; by default all.'
def rfft(input: Tensor, n: _int | None = ..., dim: _int = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: 'Half of the Fourier transform of a real signal along one dimension.'
def rfft2(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`rfft` along two dimensions.'
def rfftfreq(n: _int, d: _float = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'The frequencies of `rfft`, for `n` samples that are `d` apart.'
def rfftn(input: Tensor, s: Sequence[_int] | _int | None = ..., dim: Sequence[_int] | _int | None = ..., norm: str | None = ..., *, out: Tensor | None = ...) -> Tensor: '`rfft` along any dimensions; by default all.'
