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

def airy(x: Tensor) -> tuple[Tensor, ...]: "Airy's functions and their derivatives: Ai, Ai', Bi and Bi'."
def beta(a: Tensor, b: Tensor) -> Tensor: 'The beta function.'
def betainc(a: Tensor, b: Tensor, x: Tensor) -> Tensor: 'The regularised incomplete beta function.'
def betaincinv(a: Tensor, b: Tensor, y: Tensor) -> Tensor: 'The inverse of `betainc` in its last argument.'
def betaln(a: Tensor, b: Tensor) -> Tensor: "The logarithm of the beta function's magnitude."
def ellipe(m: Tensor) -> Tensor: 'The complete elliptic integral of the second kind, of the squared modulus.'
def ellipk(m: Tensor) -> Tensor: 'The complete elliptic integral of the first kind, of the squared modulus.'
def fresnel(x: Tensor) -> tuple[Tensor, Tensor]: "Fresnel's integrals S and C."
def gamma(x: Tensor) -> Tensor: 'The gamma function.'
def gammaincinv(a: Tensor, y: Tensor) -> Tensor: 'The inverse of `gammainc` in its second argument.'
def hyp1f1(a: Tensor, b: Tensor, x: Tensor) -> Tensor: "Kummer's confluent hypergeometric function."
def hyp2f1(a: Tensor, b: Tensor, c: Tensor, x: Tensor) -> Tensor: "Gauss's hypergeometric function."
def lpmv(m: Tensor, v: Tensor, x: Tensor) -> Tensor: 'The associated Legendre function of order `m` and degree `v`.'
def sph_harm_y(n: Tensor, m: Tensor, theta: Tensor, phi: Tensor) -> Tensor: 'The spherical harmonic of degree `n` and order `m`, at a polar angle and an azimuth.'
