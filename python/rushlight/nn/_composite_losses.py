"""Losses that call a layer or the user's function before a loss of the op table."""

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import functional as F


def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_loss` under any distance."""
    if margin <= 0:
        raise ValueError(f"margin must be greater than 0, but is {margin}")
    if not anchor.dim() == positive.dim() == negative.dim():
        raise RuntimeError(
            "anchor, positive and negative must have one rank, "
            f"but have {anchor.dim()}, {positive.dim()} and {negative.dim()}"
        )
    distance = distance_function or F.pairwise_distance
    near, far = distance(anchor, positive), distance(anchor, negative)
    if swap:
        far = rl.minimum(far, distance(positive, negative))
    near, far = rl.broadcast_tensors(near, far)
    return F.margin_ranking_loss(far, near, rl.ones_like(near), margin, reduction=reduction)


def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: Any = None,
) -> Tensor:
    """The cross-entropy of a linear layer's results. Classes are the weight's first dimension."""
    if options is not None:
        raise NotImplementedError("linear_cross_entropy: Rushlight lacks the chunking options")
    if linear_weight.dim() < 2:
        raise RuntimeError(f"linear_cross_entropy: the weight {linear_weight.shape} is no matrix")
    if input.dim() not in (1, 2) or (linear_weight.dim() > 2 and input.dim() == 1):
        raise RuntimeError(
            f"linear_cross_entropy: the input {input.shape} does not suit {linear_weight.shape}"
        )
    bias = None if linear_bias is None else linear_bias.flatten()
    logits = F.linear(input, linear_weight.flatten(0, -2), bias)
    return F.cross_entropy(
        logits.unflatten(-1, linear_weight.shape[:-1]),
        target,
        weight,
        ignore_index=-100 if ignore_index is None else ignore_index,
        reduction=reduction,
        label_smoothing=label_smoothing,
    )
