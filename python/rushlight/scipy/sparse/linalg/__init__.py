"""Solvers of sparse systems and eigenproblems, on the device of their arguments."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.scipy.sparse._formats import matrix_power
from rushlight.scipy.sparse._scaling import equilibrate, norm
from rushlight.scipy.sparse.linalg._direct import (
    MatrixRankWarning,
    SparseQR,
    SuperLU,
    colamd,
    factorized,
    inv,
    splu,
    spqr,
    spsolve,
    spsolve_triangular,
)
from rushlight.scipy.sparse.linalg._eigen import ArpackError, ArpackNoConvergence, eigs, eigsh, svds
from rushlight.scipy.sparse.linalg._iterative import (
    adaptive_gmres,
    bicg,
    bicgstab,
    cg,
    cgs,
    gmres,
    jacobi,
    lgmres,
    minres,
    qmr,
    sor,
)
from rushlight.scipy.sparse.linalg._operators import LinearOperator, aslinearoperator
from rushlight.scipy.sparse.linalg._preconditioners import amg, ichol, spilu

__all__ = [
    "ArpackError",
    "ArpackNoConvergence",
    "LinearOperator",
    "MatrixRankWarning",
    "SparseQR",
    "SuperLU",
    "adaptive_gmres",
    "amg",
    "aslinearoperator",
    "bicg",
    "bicgstab",
    "cg",
    "cgs",
    "colamd",
    "eigs",
    "eigsh",
    "equilibrate",
    "factorized",
    "gmres",
    "ichol",
    "inv",
    "jacobi",
    "lgmres",
    "matrix_power",
    "minres",
    "norm",
    "qmr",
    "sor",
    "spilu",
    "splu",
    "spqr",
    "spsolve",
    "spsolve_triangular",
    "svds",
]

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
