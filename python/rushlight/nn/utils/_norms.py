"""The arithmetic that the hook and the parametrisation of each weight norm share."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.functional import normalize


def lengths(weight: Tensor, dim: int | None, p: float = 2) -> Tensor:
    """The norm of each slice along `dim`; for `None` or -1, as in PyTorch, of the whole."""
    if dim is None or dim == -1:
        return weight.norm(p)
    others = [other for other in range(weight.dim()) if other != dim % weight.dim()]
    return weight.norm(p, dim=others, keepdim=True) if others else weight.abs()


def with_lengths(direction: Tensor, magnitude: Tensor, dim: int | None) -> Tensor:
    return direction * (magnitude / lengths(direction, dim))


def output_dim(module: Any, dim: int | None) -> int:
    """`dim`, or else the weight's dimension of outputs."""
    return int(getattr(module, "transposed", False)) if dim is None else dim


def as_matrix(weight: Tensor, dim: int) -> Tensor:
    return weight.movedim(dim, 0).reshape(weight.shape[dim], -1)


def random_directions(matrix: Tensor, eps: float) -> list[Tensor]:
    return [normalize(matrix.new_empty(size).normal_(), dim=0, eps=eps) for size in matrix.shape]


@rl.no_grad()
def power_step(matrix: Tensor, source: Tensor, target: Tensor, eps: float) -> None:
    target.copy_(normalize(matrix @ source, dim=0, eps=eps))


def largest_singular_value(matrix: Tensor, left: Tensor, right: Tensor) -> Tensor:
    # Copies, since the next forward pass may move the vectors before this one's backward.
    return left.clone().vdot(matrix @ right.clone())
