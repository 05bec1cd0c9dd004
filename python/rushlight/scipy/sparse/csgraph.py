"""Matchings in the graph of a sparse matrix's entries, stored zeros included."""

from typing import TYPE_CHECKING, Any

from rushlight import _missing
from rushlight._ops import private as _ops
from rushlight.numpy._array import wrap as _wrap
from rushlight.scipy.sparse.linalg import _matrices

__all__ = ["maximum_bipartite_matching", "structural_rank"]


def _parts(graph: Any) -> tuple[Any, Any]:
    if not _matrices.is_sparse(graph):
        raise TypeError("graph must be sparse")
    return _matrices.Matrix(graph).parts


def maximum_bipartite_matching(graph: Any, perm_type: str = "row") -> Any:
    """As many entries as can be chosen with no two in a row or column.

    Gives the `"row"` of each column, or the `"column"` of each row, with -1 for none.
    """
    if perm_type not in ("row", "column"):
        raise ValueError("perm_type must be either 'row' or 'column'.")
    columns, rows = _ops.solver_matching(*_parts(graph))
    return _wrap(rows if perm_type == "row" else columns)


def structural_rank(graph: Any) -> int:
    """The greatest rank that any values at these entries could give."""
    return _ops.solver_structural_rank(*_parts(graph))


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
