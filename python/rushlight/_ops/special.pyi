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

def airy_ai(input: Tensor, *, out: Tensor | None = ...) -> Tensor: "Airy's function Ai."
def bessel_j0(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The Bessel function of the first kind and order 0.'
def bessel_j1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The Bessel function of the first kind and order 1.'
def bessel_y0(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The Bessel function of the second kind and order 0.'
def bessel_y1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The Bessel function of the second kind and order 1.'
def chebyshev_polynomial_t(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Chebyshev's polynomial of the first kind."
def chebyshev_polynomial_u(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Chebyshev's polynomial of the second kind."
def chebyshev_polynomial_v(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Chebyshev's polynomial of the third kind."
def chebyshev_polynomial_w(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Chebyshev's polynomial of the fourth kind."
def digamma(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The derivative of `lgamma`.'
def entr(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`-input * log(input)`: 0 at 0, and minus infinity below.'
def erf(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The error function.'
def erfc(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 - erf(input)`, accurate for large values.'
def erfcx(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`exp(input²) erfc(input)`, without overflow.'
def erfinv(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse of `erf`.'
def exp2(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '2 to the power of `input`.'
def expit(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 / (1 + exp(-input))`.'
def expm1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`exp(input) - 1`, accurate near 0.'
def gammainc(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The regularised lower incomplete gamma function.'
def gammaincc(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The regularised upper incomplete gamma function.'
def gammaln(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The logarithm of the magnitude of the gamma function.'
def hermite_polynomial_h(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "The physicists' Hermite polynomial."
def hermite_polynomial_he(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "The probabilists' Hermite polynomial."
def i0(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The modified Bessel function of the first kind and order 0.'
def i0e(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`i0`, times `exp(-abs(input))`.'
def i1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The modified Bessel function of the first kind and order 1.'
def i1e(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`i1`, times `exp(-abs(input))`.'
def laguerre_polynomial_l(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Laguerre's polynomial."
def legendre_polynomial_p(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Legendre's polynomial."
def log1p(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`log(1 + input)`, accurate near 0.'
def log_ndtr(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The logarithm of `ndtr`, accurate in both tails.'
def log_softmax(input: Tensor, dim: _int, dtype: _dtype | None = ..., *, out: Tensor | None = ...) -> Tensor: '`log(softmax(x))`, without underflow.'
def logit(input: Tensor, eps: _float | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The inverse of `sigmoid`; with `eps`, of `input` clamped to `[eps, 1 - eps]`.'
def logsumexp(input: Tensor, dim: Sequence[_int] | _int, keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: '`log(sum(exp(input)))`, without overflow.'
def modified_bessel_i0(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The modified Bessel function of the first kind and order 0.'
def modified_bessel_i1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The modified Bessel function of the first kind and order 1.'
def modified_bessel_k0(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The modified Bessel function of the second kind and order 0.'
def modified_bessel_k1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The modified Bessel function of the second kind and order 1.'
def multigammaln(input: Tensor, p: _int, *, out: Tensor | None = ...) -> Tensor: 'The logarithm of the multivariate gamma function of dimension `p`.'
def ndtr(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The distribution function of the standard normal.'
def ndtri(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse of `ndtr`.'
def polygamma(n: _int, input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The `n`-th derivative of `digamma`.'
def psi(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The derivative of `lgamma`.'
def round(input: Tensor, *, decimals: _int = ..., out: Tensor | None = ...) -> Tensor: 'Rounds to `decimals` places; halves go to the even neighbour.'
def scaled_modified_bessel_k0(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`modified_bessel_k0`, times `exp(input)`.'
def scaled_modified_bessel_k1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`modified_bessel_k1`, times `exp(input)`.'
def shifted_chebyshev_polynomial_t(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Chebyshev's polynomial of the first kind, on [0, 1]."
def shifted_chebyshev_polynomial_u(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Chebyshev's polynomial of the second kind, on [0, 1]."
def shifted_chebyshev_polynomial_v(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Chebyshev's polynomial of the third kind, on [0, 1]."
def shifted_chebyshev_polynomial_w(x: Tensor | _complex, n: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Chebyshev's polynomial of the fourth kind, on [0, 1]."
def sinc(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`sin(π input) / (π input)`, and 1 at 0.'
def softmax(input: Tensor, dim: _int, dtype: _dtype | None = ..., *, out: Tensor | None = ...) -> Tensor: 'Exponentials that sum to 1 along `dim`.'
def spherical_bessel_j0(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`sin(input) / input`.'
def xlog1py(input: Tensor | _complex, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input * log1p(other)`, and 0 where `input` is 0.'
@overload
def xlogy(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input * log(other)`, and 0 where `input` is 0.'
@overload
def xlogy(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def zeta(input: Tensor | _complex, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "Hurwitz's zeta function."
