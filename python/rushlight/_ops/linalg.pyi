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

class _linalg_cholesky_ex_result(NamedTuple):
    L: Tensor
    info: Tensor

class _linalg_eig_result(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor

class _linalg_eigh_result(NamedTuple):
    eigenvalues: Tensor
    eigenvectors: Tensor

class _linalg_inv_ex_result(NamedTuple):
    inverse: Tensor
    info: Tensor

class _linalg_ldl_factor_result(NamedTuple):
    LD: Tensor
    pivots: Tensor

class _linalg_ldl_factor_ex_result(NamedTuple):
    LD: Tensor
    pivots: Tensor
    info: Tensor

class _linalg_lstsq_result(NamedTuple):
    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor

class _linalg_lu_result(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor

class _linalg_lu_factor_result(NamedTuple):
    LU: Tensor
    pivots: Tensor

class _linalg_lu_factor_ex_result(NamedTuple):
    LU: Tensor
    pivots: Tensor
    info: Tensor

class _linalg_polar_result(NamedTuple):
    U: Tensor
    H: Tensor

class _linalg_qr_result(NamedTuple):
    Q: Tensor
    R: Tensor

class _slogdet_result(NamedTuple):
    sign: Tensor
    logabsdet: Tensor

class _linalg_solve_ex_result(NamedTuple):
    result: Tensor
    info: Tensor

class _linalg_svd_result(NamedTuple):
    U: Tensor
    S: Tensor
    Vh: Tensor

def cholesky(input: Tensor, *, upper: _bool = ..., out: Tensor | None = ...) -> Tensor: 'The lower triangular `L` with `input = L @ L.mH`, or its adjoint.'
def cholesky_ex(input: Tensor, *, upper: _bool = ..., check_errors: _bool = ..., out: Sequence[Tensor] | None = ...) -> _linalg_cholesky_ex_result: '`cholesky`, with the order of each first minor that is not positive instead of an error.'
def cond(input: Tensor, p: Any | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The condition number in the norm `p`.'
def cross(input: Tensor, other: Tensor, *, dim: _int = ..., out: Tensor | None = ...) -> Tensor: 'The cross product along `dim`.'
def det(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The determinant.'
def diagonal(input: Tensor, *, offset: _int = ..., dim1: _int = ..., dim2: _int = ...) -> Tensor: 'A view of a diagonal of each matrix.'
def eig(input: Tensor, *, out: Sequence[Tensor] | None = ...) -> _linalg_eig_result: 'The complex eigenvalues and right eigenvectors of a square matrix.'
def eigh(input: Tensor, UPLO: str = ..., *, out: Sequence[Tensor] | None = ...) -> _linalg_eigh_result: 'The rising eigenvalues and the eigenvectors of a symmetric or Hermitian matrix.'
def eigvals(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The complex eigenvalues of a square matrix.'
def eigvalsh(input: Tensor, UPLO: str = ..., *, out: Tensor | None = ...) -> Tensor: 'The rising eigenvalues of a symmetric or Hermitian matrix.'
def householder_product(input: Tensor, tau: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The product of packed Householder reflectors.'
def inv(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse of a square matrix.'
def inv_ex(input: Tensor, *, check_errors: _bool = ..., out: Sequence[Tensor] | None = ...) -> _linalg_inv_ex_result: '`inv`, with the number of each first zero pivot instead of an error.'
def ldl_factor(input: Tensor, *, hermitian: _bool = ..., out: Sequence[Tensor] | None = ...) -> _linalg_ldl_factor_result: 'The packed `L D Lᵀ` factors of a symmetric or Hermitian matrix, and the pivots.'
def ldl_factor_ex(input: Tensor, *, hermitian: _bool = ..., check_errors: _bool = ..., out: Sequence[Tensor] | None = ...) -> _linalg_ldl_factor_ex_result: '`ldl_factor`, with the number of each first zero pivot instead of an error.'
def ldl_solve(LD: Tensor, pivots: Tensor, B: Tensor, *, hermitian: _bool = ..., out: Tensor | None = ...) -> Tensor: 'Solves a square system, given the packed `L D Lᵀ` factors of its matrix.'
def lstsq(input: Tensor, b: Tensor, rcond: _float | None = ..., *, driver: str | None = ..., out: Sequence[Tensor] | None = ...) -> _linalg_lstsq_result: 'The shortest `X` that makes `input @ X - b` shortest.'
def lu(input: Tensor, *, pivot: _bool = ..., out: Sequence[Tensor] | None = ...) -> _linalg_lu_result: '`P`, `L` and `U` with `input = P @ L @ U`.'
def lu_factor(input: Tensor, *, pivot: _bool = ..., out: Sequence[Tensor] | None = ...) -> _linalg_lu_factor_result: 'The packed LU factors, and the pivots.'
def lu_factor_ex(input: Tensor, *, pivot: _bool = ..., check_errors: _bool = ..., out: Sequence[Tensor] | None = ...) -> _linalg_lu_factor_ex_result: '`lu_factor`, with the number of each first zero pivot instead of an error.'
def lu_solve(LU: Tensor, pivots: Tensor, B: Tensor, *, left: _bool = ..., adjoint: _bool = ..., out: Tensor | None = ...) -> Tensor: 'Solves a square system, given the packed LU factors of its matrix.'
def matmul(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: "The matrix product, with NumPy's rules for vectors and batches."
def matrix_exp(input: Tensor) -> Tensor: 'The matrix exponential.'
def matrix_norm(input: Tensor, ord: Any = ..., dim: Sequence[_int] | _int = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The norm of the matrices over `dim`.'
def matrix_power(input: Tensor, n: _int, *, out: Tensor | None = ...) -> Tensor: 'A square matrix to an integer power.'
@overload
def matrix_rank(input: Tensor, *, atol: Tensor | _complex | None = ..., rtol: Tensor | _complex | None = ..., hermitian: _bool = ..., out: Tensor | None = ...) -> Tensor: 'The number of singular values above a tolerance.'
@overload
def matrix_rank(input: Tensor, tol: Tensor | _complex, hermitian: _bool = ..., *, out: Tensor | None = ...) -> Tensor: ...
def matrix_sqrth(input: Tensor) -> Tensor: 'The positive square root of a positive-definite matrix.'
def multi_dot(tensors: Sequence[Tensor], *, out: Tensor | None = ...) -> Tensor: 'The product of two or more matrices, in the cheapest order.'
def norm(input: Tensor, ord: Any | None = ..., dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'A vector norm over one dimension, or a matrix norm over two.'
@overload
def pinv(input: Tensor, *, atol: Tensor | _complex | None = ..., rtol: Tensor | _complex | None = ..., hermitian: _bool = ..., out: Tensor | None = ...) -> Tensor: 'The Moore-Penrose pseudoinverse.'
@overload
def pinv(input: Tensor, rcond: Tensor | _complex, hermitian: _bool = ..., *, out: Tensor | None = ...) -> Tensor: ...
def polar(input: Tensor, *, out: Sequence[Tensor] | None = ...) -> _linalg_polar_result: '`U` with orthonormal columns and a positive `H`, with `input = U @ H`.'
def qr(input: Tensor, mode: str = ..., *, out: Sequence[Tensor] | None = ...) -> _linalg_qr_result: '`Q` with orthonormal columns and an upper triangular `R`, with `input = Q @ R`.'
def slogdet(input: Tensor, *, out: Sequence[Tensor] | None = ...) -> _slogdet_result: 'The sign of the determinant, and the logarithm of its absolute value.'
def solve(A: Tensor, B: Tensor, *, left: _bool = ..., out: Tensor | None = ...) -> Tensor: 'Solves `A @ X = B`, or `X @ A = B`.'
def solve_ex(A: Tensor, B: Tensor, *, left: _bool = ..., check_errors: _bool = ..., out: Sequence[Tensor] | None = ...) -> _linalg_solve_ex_result: '`solve`, with the number of each first zero pivot instead of an error.'
def solve_triangular(input: Tensor, B: Tensor, *, upper: _bool, left: _bool = ..., unitriangular: _bool = ..., out: Tensor | None = ...) -> Tensor: 'Solves a system with one triangle of a matrix.'
def svd(input: Tensor, full_matrices: _bool = ..., *, driver: str | None = ..., out: Sequence[Tensor] | None = ...) -> _linalg_svd_result: 'The singular value decomposition, `input = U @ diag(S) @ Vh`.'
def svdvals(input: Tensor, *, driver: str | None = ..., out: Tensor | None = ...) -> Tensor: 'The singular values, falling.'
def tensorinv(input: Tensor, ind: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'The inverse under `tensordot` over `ind` dimensions.'
def tensorsolve(input: Tensor, other: Tensor, dims: Sequence[_int] | _int | None = ..., *, out: Tensor | None = ...) -> Tensor: 'Solves `tensordot(input, X, X.ndim) = other`.'
def vander(x: Tensor, *, N: _int | None = ...) -> Tensor: 'The rising powers of each element, along a new last dimension.'
def vecdot(x: Tensor, y: Tensor, *, dim: _int = ..., out: Tensor | None = ...) -> Tensor: 'The sums of `x.conj() * y` along `dim`.'
def vector_norm(input: Tensor, ord: _float = ..., dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The norm of the vectors over `dim`, or of all elements.'
