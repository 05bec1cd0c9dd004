"""Linear algebra on stacks of matrices."""

from typing import Any, NamedTuple

from numpy.linalg import LinAlgError

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy import _indexing, _products
from rushlight.numpy._array import axes_of, common, public, to_floats, to_tensor
from rushlight.numpy._products import matmul, outer, tensordot, vecdot
from rushlight.numpy._shapes import matrix_transpose

__all__ = [
    "LinAlgError", "cholesky", "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals",
    "eigvalsh", "inv", "lstsq", "matmul", "matrix_norm", "matrix_power", "matrix_rank",
    "matrix_transpose", "multi_dot", "norm", "outer", "pinv", "qr", "slogdet", "solve", "svd",
    "svdvals", "tensordot", "tensorinv", "tensorsolve", "trace", "vecdot", "vector_norm",
]  # fmt: skip

_UNSET: Any = object()


class EigResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


class EighResult(NamedTuple):
    eigenvalues: Any
    eigenvectors: Any


class QRResult(NamedTuple):
    Q: Any
    R: Any


class SlogdetResult(NamedTuple):
    sign: Any
    logabsdet: Any


class SVDResult(NamedTuple):
    U: Any
    S: Any
    Vh: Any


def _matrices(a: Any, square: bool = False) -> Tensor:
    tensor = to_floats(a)
    if tensor.ndim < 2:
        raise LinAlgError(
            f"{tensor.ndim}-dimensional array given. Array must be at least two-dimensional"
        )
    if square and tensor.shape[-1] != tensor.shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    return tensor


@public
def cholesky(a: Any, /, *, upper: bool = False) -> Any:
    return rl.linalg.cholesky(_matrices(a, True), upper=upper)


@public
def det(a: Any) -> Any:
    return rl.linalg.det(_matrices(a, True))


@public
def slogdet(a: Any) -> Any:
    return SlogdetResult(*rl.linalg.slogdet(_matrices(a, True)))


@public
def inv(a: Any) -> Any:
    return rl.linalg.inv(_matrices(a, True))


@public
def solve(a: Any, b: Any) -> Any:
    """`b` is a vector only if it has one dimension."""
    matrix, right = common(a, b, inexact=True)
    matrix, columns = _matrices(matrix, True), right[:, None] if right.ndim == 1 else right
    batch = rl.broadcast_shapes(matrix.shape[:-2], columns.shape[:-2])
    # A right side of lower rank might be taken for a stack of vectors.
    solved = rl.linalg.solve(matrix, columns.expand(*batch, *columns.shape[-2:]))
    return solved[..., 0] if right.ndim == 1 else solved


def _real_if_possible(matrix: Tensor, values: Tensor, *others: Tensor) -> list[Tensor]:
    is_real = not matrix.is_complex() and not bool(values.imag.any())
    return [x.real.clone() if is_real else x for x in (values, *others)]


def _finite(a: Any) -> Tensor:
    matrix = _matrices(a, True)
    if not bool(matrix.isfinite().all()):
        raise LinAlgError("Array must not contain infs or NaNs")
    return matrix


@public
def eig(a: Any) -> Any:
    matrix = _finite(a)
    return EigResult(*_real_if_possible(matrix, *rl.linalg.eig(matrix)))


@public
def eigvals(a: Any) -> Any:
    matrix = _finite(a)
    return _real_if_possible(matrix, rl.linalg.eigvals(matrix))[0]


@public
def eigh(a: Any, UPLO: str = "L") -> Any:
    return EighResult(*rl.linalg.eigh(_matrices(a, True), UPLO))


@public
def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return rl.linalg.eigvalsh(_matrices(a, True), UPLO)


@public
def qr(a: Any, mode: str = "reduced") -> Any:
    if mode == "raw":
        packed, scales = rl.geqrf(_matrices(a))
        return packed.mT, scales
    factors = QRResult(*rl.linalg.qr(_matrices(a), mode))
    return factors.R if mode == "r" else factors


@public
def svd(
    a: Any, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    if not compute_uv:
        return svdvals(a)
    return SVDResult(*rl.linalg.svd(_matrices(a, hermitian), full_matrices))


@public
def svdvals(x: Any, /) -> Any:
    return rl.linalg.svdvals(_matrices(x))


def _tolerance(value: Any, like: Tensor) -> Any:
    return None if value is None else to_tensor(value, like.dtype.to_real(), like.device)


@public
def pinv(a: Any, rcond: Any = None, hermitian: bool = False, *, rtol: Any = _UNSET) -> Any:
    """The default tolerance is the Array API's: NumPy's 1e-15 is too fine for float32."""
    if rcond is not None and rtol is not _UNSET:
        raise ValueError("`rtol` and `rcond` can't be both set.")
    matrix = _matrices(a)
    relative = _tolerance(rcond if rtol is _UNSET else rtol, matrix)
    return rl.linalg.pinv(matrix, rtol=relative, hermitian=hermitian)


@public
def matrix_rank(A: Any, tol: Any = None, hermitian: bool = False, *, rtol: Any = None) -> Any:
    if tol is not None and rtol is not None:
        raise ValueError("`tol` and `rtol` can't be both set.")
    matrix = to_floats(A)
    if matrix.ndim < 2:
        return matrix.any().to(rl.int64)
    absolute, relative = _tolerance(tol, matrix), _tolerance(rtol, matrix)
    return rl.linalg.matrix_rank(matrix, atol=absolute, rtol=relative, hermitian=hermitian)


@public
def lstsq(a: Any, b: Any, rcond: Any = None) -> Any:
    matrix, right = common(a, b, inexact=True)
    if matrix.ndim != 2 or right.ndim not in (1, 2) or len(matrix) != len(right):
        raise LinAlgError(
            f"Incompatible dimensions: {tuple(matrix.shape)} and {tuple(right.shape)}"
        )
    if rcond is not None and rcond < 0:
        rcond = rl.finfo(matrix.dtype).eps
    columns = right[:, None] if right.ndim == 1 else right
    x, residuals, rank, values = rl.linalg.lstsq(matrix, columns, rcond, driver="gelsd")
    return x[:, 0] if right.ndim == 1 else x, residuals, rank.to(rl.int32), values


@public
def matrix_power(a: Any, n: int) -> Any:
    matrix = _matrices(a, True)
    return rl.linalg.matrix_power(matrix if n < 0 else to_tensor(a), n)


@public
def cond(x: Any, p: Any = None) -> Any:
    return rl.linalg.cond(_matrices(x), p)


@public
def multi_dot(arrays: Any) -> Any:
    return rl.linalg.multi_dot(common(*arrays))


@public
def tensorinv(a: Any, ind: int = 2) -> Any:
    return rl.linalg.tensorinv(to_floats(a), ind)


@public
def tensorsolve(a: Any, b: Any, axes: Any = None) -> Any:
    matrix, right = common(a, b, inexact=True)
    return rl.linalg.tensorsolve(matrix, right, axes)


@public
def vector_norm(x: Any, /, *, axis: Any = None, keepdims: bool = False, ord: Any = 2) -> Any:
    tensor = to_floats(x)
    axes = axes_of(axis, tensor.ndim)
    if not axes:
        return rl.linalg.vector_norm(tensor[..., None], ord, -1)
    return rl.linalg.vector_norm(tensor, ord, axes, keepdims)


@public
def matrix_norm(x: Any, /, *, keepdims: bool = False, ord: Any = "fro") -> Any:
    return rl.linalg.matrix_norm(to_floats(x), ord, keepdim=keepdims)


@public
def norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Any:
    tensor = to_floats(x)
    axes = axes_of(axis, tensor.ndim)
    if ord is None and (axis is None or len(axes) <= 2):
        return vector_norm(tensor, axis=axes, keepdims=keepdims)
    if len(axes) == 1 and not isinstance(ord, str):
        return vector_norm(tensor, axis=axes, keepdims=keepdims, ord=ord)
    if len(axes) != 2:
        raise ValueError(f"norm: the order {ord!r} does not suit {len(axes)} dimensions")
    return rl.linalg.matrix_norm(tensor, ord, axes, keepdims)


def cross(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    if any(x.shape[axis] != 3 for x in common(x1, x2)):
        raise ValueError("Both input arrays must be (arrays of) 3-dimensional vectors")
    return _products.cross(x1, x2, axis=axis)


def diagonal(x: Any, /, *, offset: int = 0) -> Any:
    return _indexing.diagonal(x, offset, -2, -1)


def trace(x: Any, /, *, offset: int = 0, dtype: Any = None) -> Any:
    return _products.trace(x, offset, -2, -1, dtype)
