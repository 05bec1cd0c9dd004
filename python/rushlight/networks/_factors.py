"""Factorisations of a labelled tensor, as a matrix between `rows` and its other indices."""

from typing import NamedTuple

from rushlight._ops import private as _table
from rushlight.networks._labels import Indices, ITensor, plain, plain_indices


class SVD(NamedTuple):
    """`contract(u, s, v)` is the nearest tensor of rank `kept`."""

    u: ITensor
    """The rows, then a new index."""
    s: ITensor
    """A diagonal matrix between the two new indices, from the largest value."""
    v: ITensor
    """A new index, then the columns."""
    kept: int
    truncation_error: float
    """The sum of the squares of the values that were dropped."""


class Eigen(NamedTuple):
    values: ITensor
    """Over a new index: real and rising if the matrix is Hermitian, and otherwise complex."""
    vectors: ITensor
    """The right eigenvectors, of length 1: the rows, then that index."""


class QR(NamedTuple):
    q: ITensor
    r: ITensor


class LU(NamedTuple):
    p: ITensor
    l: ITensor  # noqa: E741
    u: ITensor


def svd(
    x: ITensor,
    rows: Indices,
    *,
    maxdim: int | None = None,
    cutoff: float = 0.0,
    cutoff_mode: str = "abs",
    degeneracy_tol: float = 1e-10,
) -> SVD:
    """Keep the singular values at or above `cutoff`, at most `maxdim` of them and at least one.

    With `cutoff_mode="rel"`, drop the smallest while their squares are at most `cutoff` times the
    sum of all squares. Gradients stay finite: they leave out each term that divides by a value, or
    by a sum or difference of two, of at most `degeneracy_tol` times the largest.
    """
    options = (maxdim, cutoff, cutoff_mode, degeneracy_tol)
    u, s, v, error = _table.network_svd(plain(x), plain_indices(rows), *options)
    return SVD(ITensor._of(u), ITensor._of(s), ITensor._of(v), len(s[0]), error)


def eigen(
    x: ITensor, rows: Indices, *, ishermitian: bool = False, degeneracy_tol: float = 1e-10
) -> Eigen:
    """The eigendecomposition. A defective matrix raises `LinAlgError`.

    Gradients leave out the pairs of values whose gap is at most `degeneracy_tol` times the largest
    modulus.
    """
    parts = _table.network_eigen(plain(x), plain_indices(rows), ishermitian, degeneracy_tol)
    return Eigen(*map(ITensor._of, parts))


def qr(x: ITensor, rows: Indices) -> QR:
    """An isometry from `rows` to a new index, and an upper triangle from there to the columns."""
    return QR(*map(ITensor._of, _table.network_qr(plain(x), plain_indices(rows))))


def lu(x: ITensor, rows: Indices) -> LU:
    """A permutation, a unit lower triangle and an upper triangle, which contract to `x`."""
    return LU(*map(ITensor._of, _table.network_lu(plain(x), plain_indices(rows))))


def cholesky(x: ITensor, rows: Indices) -> ITensor:
    """The lower triangle, from `rows` to a new index, whose product with its adjoint is `x`."""
    return ITensor._of(_table.network_cholesky(plain(x), plain_indices(rows)))


def pinv(x: ITensor, rows: Indices, *, rcond: float = 1e-10) -> ITensor:
    """The pseudoinverse, with the columns first. Values up to `rcond` times the largest are 0."""
    return ITensor._of(_table.network_pinv(plain(x), plain_indices(rows), rcond))


def solve(a: ITensor, b: ITensor, rows: Indices | None = None) -> ITensor:
    """The `x` for which `contract(a, x)` is `b`. `rows` are by default what `a` and `b` share."""
    return ITensor._of(_table.network_solve(plain(a), plain(b), plain_indices(rows)))
