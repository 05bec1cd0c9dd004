"""Functions and products of matrices."""

import warnings
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight._ops import scipy_linalg as ops
from rushlight.numpy._array import common, public, to_tensor, wrap
from rushlight.scipy.linalg._arguments import LinAlgWarning, matrices


@public
def expm(A: Any) -> Any:
    """The matrix exponential."""
    return ops.expm(matrices(A, check_finite=False)[0])


@public
def logm(A: Any) -> Any:
    """The principal matrix logarithm."""
    return ops.logm(matrices(A)[0])


@public
def sqrtm(A: Any) -> Any:
    """The principal matrix square root."""
    root = ops.sqrtm(matrices(A)[0])
    if not root.isfinite().all():
        warnings.warn("sqrtm: the matrix is singular, and has no root", LinAlgWarning, stacklevel=3)
    return root


@public
def signm(A: Any) -> Any:
    """The matrix sign function."""
    return ops.signm(matrices(A)[0])


@public
def fractional_matrix_power(A: Any, t: float) -> Any:
    """The principal power, for any real `t`."""
    return ops.fractional_matrix_power(matrices(A)[0], float(t))


@public
def funm(A: Any, func: Callable[[Any], Any], disp: bool = True) -> Any:
    """The matrix function that `func` gives at the eigenvalues; without `disp`, also its error."""
    (matrix,) = matrices(A)
    triangle, vectors = ops.funm_basis(matrix)
    values = to_tensor(func(wrap(rl.linalg.diagonal(triangle).clone())), device=matrix.device)
    result, error = ops.funm(matrix, triangle, vectors, values)
    if not disp:
        return result, error
    if (error > rl.finfo(error.dtype).eps ** 0.5).any():
        message = f"funm: eigenvalues are close, so the error may be {error.max().item():.1e}"
        warnings.warn(message, LinAlgWarning, stacklevel=3)
    return result


@public
def khatri_rao(a: Any, b: Any) -> Any:
    """The Kronecker products of the columns, pair by pair."""
    first, second = common(a, b)
    return ops.khatri_rao(first, second)
