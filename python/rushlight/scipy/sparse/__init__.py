"""Sparse arrays on any device, with gradients in their values. See `docs/sparse.md`."""

from typing import TYPE_CHECKING, Any

from rushlight import _missing
from rushlight.scipy.sparse._arithmetic import SparseEfficiencyWarning, SparseWarning
from rushlight.scipy.sparse._construction import (
    block_array,
    block_diag,
    bmat,
    diags,
    diags_array,
    eye,
    eye_array,
    find,
    hstack,
    identity,
    kron,
    kronsum,
    rand,
    random,
    random_array,
    spdiags,
    tril,
    triu,
    vstack,
)
from rushlight.scipy.sparse._files import load_npz, save_npz
from rushlight.scipy.sparse._formats import (
    coo_array,
    coo_matrix,
    csc_array,
    csc_matrix,
    csr_array,
    csr_matrix,
    dia_array,
    dia_matrix,
    dok_array,
    dok_matrix,
    lil_array,
    lil_matrix,
    sparray,
    spmatrix,
)
from rushlight.scipy.sparse._storage import is_scipys as _is_scipys

__all__ = [
    "SparseEfficiencyWarning", "SparseWarning", "block_array", "block_diag", "bmat", "coo_array",
    "coo_matrix", "csc_array", "csc_matrix", "csr_array", "csr_matrix", "dia_array", "dia_matrix",
    "diags", "diags_array", "dok_array", "dok_matrix", "eye", "eye_array", "find", "hstack",
    "identity", "issparse", "isspmatrix", "isspmatrix_coo", "isspmatrix_csc", "isspmatrix_csr",
    "kron", "kronsum", "lil_array", "lil_matrix", "load_npz", "rand", "random", "random_array",
    "save_npz", "sparray", "spdiags", "spmatrix", "tril", "triu", "vstack",
]  # fmt: skip


def issparse(x: Any) -> bool:
    """Whether `x` is a sparse array or matrix, of these classes or of SciPy's."""
    return isinstance(x, sparray | spmatrix) or _is_scipys(x)


def isspmatrix(x: Any) -> bool:
    """Whether `x` is of one of the matrix classes."""
    return isinstance(x, spmatrix)


def isspmatrix_coo(x: Any) -> bool:
    """Whether `x` is a `coo_matrix`."""
    return isinstance(x, coo_matrix)


def isspmatrix_csc(x: Any) -> bool:
    """Whether `x` is a `csc_matrix`."""
    return isinstance(x, csc_matrix)


def isspmatrix_csr(x: Any) -> bool:
    """Whether `x` is a `csr_matrix`."""
    return isinstance(x, csr_matrix)


if TYPE_CHECKING:
    from rushlight.scipy.sparse import csgraph as csgraph
    from rushlight.scipy.sparse import linalg as linalg
else:
    __getattr__ = _missing.module_getattr(__name__)
