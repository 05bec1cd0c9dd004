"""The sizes of a sparse matrix, of its rows and of its columns."""

import math
from typing import Any

from rushlight._ops import private as ops
from rushlight.numpy._array import axes_of, result, wrap
from rushlight.scipy.sparse._formats import own
from rushlight.scipy.sparse._storage import Lines, is_sparse


def norm(x: Any, ord: Any = None, axis: Any = None) -> Any:
    """A norm of the matrix, or with one `axis`, of its columns or rows."""
    if not is_sparse(x):
        raise TypeError("input is not sparse. use numpy.linalg.norm")
    x = own(x)
    lines: Lines = x._lines()
    axes = axes_of(axis, x.ndim)
    if len(axes) == 1:
        if isinstance(ord, str):
            raise ValueError("Invalid norm order for vectors.")
        norms = ops.sparse_norms(*lines, axes[0] + 2 - x.ndim, 2 if ord is None else ord)
        return result(norms[0] if x.ndim == 1 else norms)
    if ord in (None, "f", "fro"):
        return result(ops.sparse_norm(*lines))
    if ord == 2:
        from rushlight.scipy.sparse.linalg import svds

        if min(x.shape) == 1:
            return norm(x)
        return svds(x, 1, return_singular_vectors=False)[0]
    if ord == -2:
        raise NotImplementedError("the norm -2 of a sparse matrix; use svds(which='SM')")
    if ord not in (1, -1, math.inf, -math.inf):
        raise ValueError("Invalid norm order for matrices.")
    sums = ops.sparse_norms(*lines, axes[0] if abs(ord) == 1 else axes[1], 1.0)
    return result(sums.max() if ord > 0 else sums.min())


def equilibrate(A: Any) -> tuple[Any, Any, Any]:
    """`diag(r) @ A @ diag(c)`, `r` and `c`, so that each row's and column's largest size is 1."""
    A = own(A)
    lines, rows, columns = ops.sparse_equilibrate(*A._lines())
    return type(A)._of_lines(lines), wrap(rows), wrap(columns)
