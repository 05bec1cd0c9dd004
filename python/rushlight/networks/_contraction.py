"""Contracting networks, and reducing one tensor over some of its axes."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

from rushlight._ops import private as _table
from rushlight._tensor import Tensor
from rushlight.networks._labels import Index, Indices, ITensor, plain, plain_indices

MAX_SIZE = 2**31

Reducible = TypeVar("Reducible", Tensor, ITensor)
Axes: TypeAlias = Indices | int | Sequence[int] | None


class ContractionSequence(NamedTuple):
    """The order in which a network is contracted."""

    order: tuple[tuple[int, int], ...]
    """The pair of each step. The `n` inputs are numbered from 0, and the results from `n` on."""
    cost: int
    """The sum, over the steps, of the product of the sizes of their shared and free indices."""
    sizes: tuple[int, ...]
    """The number of elements in each step's result."""


def _unpacked(tensors: tuple[Any, ...]) -> Sequence[Any]:
    """The tensors, whether they were given one by one or as one list."""
    if len(tensors) == 1 and isinstance(tensors[0], list | tuple):
        if not any(isinstance(item, Index) for item in tensors[0]):
            return tensors[0]
    return tensors


def contract(
    *tensors: ITensor | Sequence[ITensor],
    algorithm: str = "auto",
    max_size: float | None = MAX_SIZE,
) -> ITensor:
    """Sum over every index that two of the tensors share, pair by pair in a cheap order.

    The result has the other indices, in the order in which they appear. `algorithm` is `"exact"`
    (at most 30 tensors), `"greedy"`, or `"auto"`: exact for up to 16. No result may have more
    than `max_size` elements.
    """
    network = [plain(x) for x in _unpacked(tensors)]
    return ITensor._of(_table.network_contract(network, algorithm, max_size, False))


def optimal_contraction_sequence(
    *tensors: ITensor | Sequence[Any], algorithm: str = "auto", max_size: float | None = MAX_SIZE
) -> ContractionSequence:
    """The order that `contract` takes. A list of indices may stand for a tensor."""
    lists = [
        x._plain[1] if isinstance(x, ITensor) else plain_indices(x) for x in _unpacked(tensors)
    ]
    order, cost, sizes = _table.network_sequence(lists, algorithm, max_size)
    return ContractionSequence(order, round(cost), tuple(map(round, sizes)))


def kron(a: ITensor, b: ITensor) -> ITensor:
    """The Kronecker product of tensors of one rank. Each pair of axes gets a new index."""
    return ITensor._of(_table.network_kron(plain(a), plain(b)))


def _reduce(how: str, order: float, x: Reducible, dim: Any, keepdim: bool) -> Reducible:
    dim = () if dim is None else dim
    if not isinstance(x, ITensor):
        return _table.network_reduce_dims(x, how, order, dim, keepdim)
    if keepdim:
        raise ValueError(f"{how}: an ITensor cannot keep an axis whose index is gone")
    axes = [dim] if isinstance(dim, int | Index) else dim
    labels = plain_indices(x.inds[axis] if isinstance(axis, int) else axis for axis in axes)
    return ITensor._of(_table.network_reduce(x._plain, how, order, labels))


def max(x: Reducible, dim: Axes = None, keepdim: bool = False) -> Reducible:
    """The greatest element over some axes, by default all. The first of a tie gets the gradient."""
    return _reduce("max", 0, x, dim, keepdim)


def min(x: Reducible, dim: Axes = None, keepdim: bool = False) -> Reducible:
    """The least element over some axes, by default all. The first of a tie gets the gradient."""
    return _reduce("min", 0, x, dim, keepdim)


def norm(x: Reducible, ord: float | str = 2, dim: Axes = None, keepdim: bool = False) -> Reducible:
    """The vector norm over some axes, by default all. For `inf`, ties are as in `max`."""
    return _reduce("norm", 2 if ord == "fro" else float(ord), x, dim, keepdim)
