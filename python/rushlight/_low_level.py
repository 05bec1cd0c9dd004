"""Other spellings of layers and losses, which PyTorch has at its top level for its own modules."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops.private import recurrent_run, recurrent_run_packed
from rushlight.nn import functional as F
from rushlight.nn.modules.rnn import _run_layers
from rushlight.nn.utils import _norms


def _stack_of(mode: str) -> Any:
    def run(input: Tensor, *args: Any) -> tuple[Tensor, ...]:
        """The outputs and the last state of recurrent layers whose weights are in one list."""
        step: Any
        if isinstance(args[2], bool):
            hx, params, has_biases, layers, dropout, train, bidirectional, batch_first = args
            step, extra = recurrent_run, []
        else:
            batch_sizes, hx, params, has_biases, layers, dropout, train, bidirectional = args
            step, extra, batch_first = recurrent_run_packed, [batch_sizes.tolist()], False
        directions = 1 + bidirectional
        width, spare = divmod(len(params), layers * directions)
        if spare or width - 2 * has_biases not in (2, 3):
            raise RuntimeError(f"rnn: {len(params)} weights do not suit {layers} layers")
        groups = [list(params[start : start + width]) for start in range(0, len(params), width)]
        groups = [(g if has_biases else [*g[:2], None, None, *g[2:]]) + [None] for g in groups]
        stack = [[g[:5] for g in groups[k * directions :][:directions]] for k in range(layers)]
        x = input.transpose(0, 1) if batch_first else input
        first = list(hx) if mode == "LSTM" else [hx]
        x, last = _run_layers(step, mode, stack, dropout if train else 0, x, first, *extra)
        return x.transpose(0, 1) if batch_first else x, *last

    return run


lstm, gru, rnn_tanh, rnn_relu = map(_stack_of, ("LSTM", "GRU", "RNN_TANH", "RNN_RELU"))
max_pool1d_with_indices = F.max_pool1d_with_indices


def adaptive_max_pool1d(input: Tensor, output_size: Any) -> Any:
    return F.adaptive_max_pool1d(input, output_size, True)


def feature_dropout(input: Tensor, p: float, train: bool) -> Tensor:
    return F.dropout2d(input.reshape(*input.shape[:2], -1, 1), p, train).view_as(input)


def native_dropout(input: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    factors = F.dropout(rl.ones_like(input), p, train is not False)
    return input * factors, factors != 0


def norm_except_dim(v: Tensor, pow: float = 2, dim: int = 0) -> Tensor:
    return _norms.lengths(v, dim, pow)


def _weight_norm(v: Tensor, g: Tensor, dim: int = 0) -> Tensor:
    return _norms.with_lengths(v, g, dim)


def frobenius_norm(input: Tensor, dim: Any, keepdim: bool = False) -> Tensor:
    return rl.linalg.vector_norm(input, 2, dim, keepdim)


def nuclear_norm(input: Tensor, dim: Any = (-2, -1), keepdim: bool = False) -> Tensor:
    return rl.linalg.matrix_norm(input, "nuc", dim, keepdim)


def get_device(input: Tensor) -> int:
    return input.get_device()


def _reduction(number: int) -> str:
    """Under these names PyTorch's default is 0, although its schemas say 1."""
    if number not in range(3):
        raise ValueError(f"{number!r} is not a reduction: expected 0 (none), 1 (mean) or 2 (sum)")
    return ("none", "mean", "sum")[number]


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    pos_weight: Tensor | None = None,
    reduction: int = 0,
) -> Tensor:
    return F.binary_cross_entropy_with_logits(
        input, target, weight, reduction=_reduction(reduction), pos_weight=pos_weight
    )


def cosine_embedding_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: int = 0
) -> Tensor:
    return F.cosine_embedding_loss(input1, input2, target, margin, reduction=_reduction(reduction))


def hinge_embedding_loss(
    input: Tensor, target: Tensor, margin: float = 1.0, reduction: int = 0
) -> Tensor:
    return F.hinge_embedding_loss(input, target, margin, reduction=_reduction(reduction))


def kl_div(
    input: Tensor, target: Tensor, reduction: int = 0, *, log_target: bool = False
) -> Tensor:
    return F.kl_div(input, target, reduction=_reduction(reduction), log_target=log_target)


def margin_ranking_loss(
    input1: Tensor, input2: Tensor, target: Tensor, margin: float = 0.0, reduction: int = 0
) -> Tensor:
    return F.margin_ranking_loss(input1, input2, target, margin, reduction=_reduction(reduction))


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    reduction: int = 0,
) -> Tensor:
    return F.triplet_margin_loss(
        anchor, positive, negative, margin, p, eps, swap, reduction=_reduction(reduction)
    )
