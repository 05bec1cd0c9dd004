"""Attention with several heads, and its projections."""

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn import init
from rushlight.nn.modules.linear import NonDynamicallyQuantizableLinear
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter

__all__ = ["MultiheadAttention"]


def _additive(name: str, mask: Tensor, dtype: rl.dtype, *shapes: tuple[int, ...]) -> Tensor:
    """A mask to add to the scores. A boolean one is true where attention is forbidden."""
    if mask.shape not in shapes:
        expected = " or ".join(map(str, shapes))
        raise RuntimeError(
            f"MultiheadAttention: {name} has shape {tuple(mask.shape)}, but should have {expected}"
        )
    if mask.dtype == rl.bool:
        return rl.where(mask, -math.inf, 0.0).to(dtype)
    if not mask.is_floating_point():
        raise AssertionError(f"only bool and floating types of {name} are supported")
    return mask.to(dtype)


class MultiheadAttention(Module):
    """Projects queries, keys and values, attends with each head, and projects the results."""

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        if embed_dim <= 0 or num_heads <= 0:
            raise ValueError(
                f"embed_dim and num_heads must be positive, but got {embed_dim} and {num_heads}"
            )
        if embed_dim % num_heads:
            raise AssertionError("embed_dim must be divisible by num_heads")
        self.embed_dim, self.kdim, self.vdim = embed_dim, kdim or embed_dim, vdim or embed_dim
        self.num_heads, self.head_dim = num_heads, embed_dim // num_heads
        self.dropout, self.batch_first, self.add_zero_attn = dropout, batch_first, add_zero_attn
        self._qkv_same_embed_dim = packed = self.kdim == self.vdim == embed_dim
        for name, wanted, shape in (
            ("in_proj_weight", packed, (3 * embed_dim, embed_dim)),
            ("q_proj_weight", not packed, (embed_dim, embed_dim)),
            ("k_proj_weight", not packed, (embed_dim, self.kdim)),
            ("v_proj_weight", not packed, (embed_dim, self.vdim)),
            ("in_proj_bias", bias, (3 * embed_dim,)),
            ("bias_k", add_bias_kv, (1, 1, embed_dim)),
            ("bias_v", add_bias_kv, (1, 1, embed_dim)),
        ):
            self.register_parameter(
                name, Parameter(rl.empty(shape, device=device, dtype=dtype)) if wanted else None
            )
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        for name, parameter in self.named_parameters():
            if name.endswith("proj_weight"):
                init.xavier_uniform_(parameter)
            elif name.endswith("bias"):
                init.zeros_(parameter)
            elif name.startswith("bias"):
                init.xavier_normal_(parameter)

    def _project(self, query: Tensor, key: Tensor, value: Tensor) -> list[Tensor]:
        weight, bias = self.in_proj_weight, self.in_proj_bias
        if weight is not None and query is key is value:
            return list(F.linear(query, weight, bias).chunk(3, -1))
        weights = (
            (self.q_proj_weight, self.k_proj_weight, self.v_proj_weight)
            if weight is None
            else weight.chunk(3)
        )
        biases = (None,) * 3 if bias is None else bias.chunk(3)
        return [
            F.linear(*operands)
            for operands in zip((query, key, value), weights, biases, strict=True)
        ]

    def _mask(
        self, q: Tensor, k: Tensor, attn_mask: Tensor | None, padding: Tensor | None
    ) -> Tensor | None:
        """Both masks as one, which broadcasts to `[batch, heads, queries, keys]`."""
        (batch, queries, _), keys, mask = q.shape, k.shape[1], None
        if attn_mask is not None:
            mask = _additive(
                "attn_mask",
                attn_mask,
                q.dtype,
                (queries, keys),
                (batch * self.num_heads, queries, keys),
            )
            mask = mask.unflatten(0, (batch, self.num_heads)) if mask.dim() == 3 else mask
        if padding is not None:
            padding = _additive("key_padding_mask", padding, q.dtype, (batch, keys))[:, None, None]
            mask = padding if mask is None else mask + padding
        return mask

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """Return the result and, if needed, the weights. `is_causal` describes `attn_mask`."""
        if query.dim() not in (2, 3) or not query.dim() == key.dim() == value.dim():
            raise AssertionError(
                "query, key and value must all be 2-D or all 3-D, "
                f"but are {query.dim()}-D, {key.dim()}-D and {value.dim()}-D"
            )
        if is_causal and attn_mask is None:
            raise RuntimeError("Need attn_mask if specifying the is_causal hint")
        single = query.dim() == 2
        swaps = not (single or self.batch_first)
        q, k, v = (
            x[None] if single else x.transpose(0, 1) if swaps else x
            for x in self._project(query, key, value)
        )
        if single and key_padding_mask is not None:
            key_padding_mask = key_padding_mask[None]
        is_causal = is_causal and key_padding_mask is None and not need_weights
        mask = None if is_causal else self._mask(q, k, attn_mask, key_padding_mask)

        extras = [] if self.bias_k is None else [(self.bias_k, self.bias_v)]
        if self.add_zero_attn:
            extras.append((k.new_zeros(1, 1, self.embed_dim),) * 2)
        for pair in extras:
            k, v = (
                rl.cat([x, extra.expand(len(x), 1, -1)], 1)
                for x, extra in zip((k, v), pair, strict=True)
            )
            mask = None if mask is None else F.pad(mask, (0, 1))

        q, k, v = (
            x.unflatten(-1, (self.num_heads, self.head_dim)).transpose(1, 2) for x in (q, k, v)
        )
        dropout, weights = self.dropout if self.training else 0.0, None
        if need_weights:
            scores = q * self.head_dim**-0.5 @ k.mT
            weights = F.dropout((scores if mask is None else scores + mask).softmax(-1), dropout)
            mixed = weights @ v
            weights = weights.mean(1) if average_attn_weights else weights
            weights = weights[0] if single else weights
        else:
            mixed = F.scaled_dot_product_attention(q, k, v, mask, dropout, is_causal)
        merged = (mixed.permute(2, 0, 1, 3) if swaps else mixed.transpose(1, 2)).flatten(2)
        output = F.linear(merged, self.out_proj.weight, self.out_proj.bias)
        return output[0] if single else output, weights
