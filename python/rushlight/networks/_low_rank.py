"""Low-rank decompositions of plain tensors. Modes are numbered and unfolded as in TensorLy."""

from collections.abc import Sequence
from typing import NamedTuple

from rushlight._ops import private as _table
from rushlight._tensor import Tensor

Ranks = int | Sequence[int] | None


class Tucker(NamedTuple):
    core: Tensor
    factors: list[Tensor]
    """One `(size, rank)` matrix with orthonormal columns for each mode."""


class CP(NamedTuple):
    weights: Tensor
    factors: list[Tensor]
    """One `(size, rank)` matrix with columns of length 1 for each mode."""


def unfold(tensor: Tensor, mode: int) -> Tensor:
    """The matrix with a row for each place along `mode`, and the other modes in row-major order."""
    return _table.network_unfold(tensor, mode)


def fold(matrix: Tensor, mode: int, shape: Sequence[int]) -> Tensor:
    """Undo `unfold` for a tensor of this shape."""
    return _table.network_fold(matrix, mode, shape)


def mode_dot(tensor: Tensor, factor: Tensor, mode: int, transpose: bool = False) -> Tensor:
    """Multiply along `mode` by a matrix or its adjoint, or by a vector, which removes that mode."""
    if transpose and factor.ndim == 2:
        factor = factor.adjoint()
    return _table.network_mode_dot(tensor, factor, mode)


def hosvd(tensor: Tensor, rank: Ranks = None) -> Tucker:
    """The higher-order SVD, cut to one rank for all modes or one for each."""
    return tucker(tensor, rank, n_iter_max=0)


def tucker(tensor: Tensor, rank: Ranks, *, n_iter_max: int = 100, tol: float = 1e-6) -> Tucker:
    """Improve on `hosvd` until a sweep changes the relative error by less than `tol`."""
    core, factors = _table.network_tucker(tensor, rank, n_iter_max, tol)
    return Tucker(core, list(factors))


def parafac(
    tensor: Tensor, rank: int, *, n_iter_max: int = 100, tol: float = 1e-6, seed: int | None = None
) -> CP:
    """Fit `rank` outer products by alternating least squares, from a random start."""
    weights, factors = _table.network_parafac(tensor, rank, n_iter_max, tol, seed)
    return CP(weights, list(factors))


def tensor_train(tensor: Tensor, rank: Ranks = None, *, tol: float = 0.0) -> list[Tensor]:
    """The cores `(rank, size, next rank)`, with an error of at most `tol` times the norm.

    `rank` comes first: it caps all links, or is a list `[1, ..., 1]` with one cap for each.
    """
    return list(_table.network_tensor_train(tensor, rank, tol))


def tucker_to_tensor(decomposition: tuple[Tensor, Sequence[Tensor]]) -> Tensor:
    """The whole tensor of a core and its factors."""
    core, factors = decomposition
    return _table.network_tucker_to_tensor(core, factors)


def cp_to_tensor(decomposition: tuple[Tensor, Sequence[Tensor]]) -> Tensor:
    """The whole tensor of weights and their factors."""
    weights, factors = decomposition
    return _table.network_cp_to_tensor(weights, factors)


def tt_to_tensor(cores: Sequence[Tensor]) -> Tensor:
    """The whole tensor of a train."""
    return _table.network_tt_to_tensor(cores)
