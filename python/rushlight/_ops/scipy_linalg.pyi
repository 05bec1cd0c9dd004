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

class _generalized_eig_result(NamedTuple):
    alpha: Tensor
    beta: Tensor
    left: Tensor
    right: Tensor

def expm(a: Tensor) -> Tensor: 'The matrix exponential.'
def fractional_matrix_power(a: Tensor, t: _float) -> Tensor: 'A matrix to a real power.'
def funm(a: Tensor, t: Tensor, z: Tensor, values: Tensor) -> tuple[Tensor, Tensor]: 'A function of a matrix from its values on the diagonal of `t`, and an estimate of its error.'
def funm_basis(a: Tensor) -> tuple[Tensor, Tensor]: "The complex Schur form on whose diagonal `funm` needs a function's values."
def generalized_eig(a: Tensor, b: Tensor) -> _generalized_eig_result: 'The eigenvalues `alpha / beta` of a pair, and its left and right eigenvectors.'
def khatri_rao(a: Tensor, b: Tensor) -> Tensor: "The Kronecker products of two matrices' columns."
def logm(a: Tensor) -> Tensor: 'The principal matrix logarithm.'
def pivot_columns(a: Tensor) -> tuple[Tensor, Tensor]: 'A matrix with its columns in the order of a QR factorisation with pivoting, and that order.'
def polar(a: Tensor, side: str = ...) -> tuple[Tensor, Tensor]: 'A (partial) isometry `u` and a positive `p`, with `a = u @ p` or `a = p @ u`.'
def qz(a: Tensor, b: Tensor, output: str = ...) -> tuple[Tensor, Tensor, Tensor, Tensor]: 'The Schur form `(S, T, Q, Z)` of a pair, with `a = Q @ S @ Z.mH` and `b = Q @ T @ Z.mH`.'
def reorder_schur(t: Tensor, z: Tensor, chosen: Tensor) -> tuple[Tensor, Tensor, Tensor]: 'A Schur form with the eigenvalues at the `chosen` places of the diagonal first, and their number.'
def rsf2csf(t: Tensor, z: Tensor) -> tuple[Tensor, Tensor]: 'The complex Schur form from the real one.'
def schur(a: Tensor, output: str = ...) -> tuple[Tensor, Tensor]: 'An upper (quasi-)triangular `T` and a unitary `Z`, with `a = Z @ T @ Z.mH`.'
def signm(a: Tensor) -> Tensor: 'The matrix sign function.'
def solve_banded(below: _int, above: _int, ab: Tensor, b: Tensor) -> Tensor: 'Solves a system whose matrix is given by its diagonals.'
def sqrtm(a: Tensor) -> Tensor: 'The principal matrix square root.'
