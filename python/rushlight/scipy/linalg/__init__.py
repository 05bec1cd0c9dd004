"""Decompositions, solvers and matrix functions, on stacks of matrices.

The `overwrite_*` and `lwork` arguments only permit savings, so they change nothing here.
"""

from typing import TYPE_CHECKING

from numpy.linalg import LinAlgError

from rushlight import _missing
from rushlight.scipy.linalg._arguments import LinAlgWarning
from rushlight.scipy.linalg._decompositions import (
    cho_factor,
    cholesky,
    eig,
    eigh,
    eigvals,
    eigvalsh,
    lu,
    lu_factor,
    polar,
    qr,
    qz,
    rsf2csf,
    schur,
    svd,
    svdvals,
)
from rushlight.scipy.linalg._functions import (
    expm,
    fractional_matrix_power,
    funm,
    khatri_rao,
    logm,
    signm,
    sqrtm,
)
from rushlight.scipy.linalg._solvers import (
    cho_solve,
    det,
    inv,
    lu_solve,
    pinv,
    solve,
    solve_banded,
    solve_triangular,
)

__all__ = [
    "LinAlgError", "LinAlgWarning", "cho_factor", "cho_solve", "cholesky", "det", "eig", "eigh",
    "eigvals", "eigvalsh", "expm", "fractional_matrix_power", "funm", "inv", "khatri_rao", "logm",
    "lu", "lu_factor", "lu_solve", "pinv", "polar", "qr", "qz", "rsf2csf", "schur", "signm",
    "solve", "solve_banded", "solve_triangular", "sqrtm", "svd", "svdvals",
]  # fmt: skip

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
