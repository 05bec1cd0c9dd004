"""Attention with several heads, as a function of its weights."""

import math
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import functional as F


def _in_projection(
    q: Tensor, k: Tensor, v: Tensor, w_q: Tensor, w_k: Tensor, w_v: Tensor, *biases: Tensor | None
) -> tuple[Tensor, ...]:
    """This and the next three are for libraries' copies of PyTorch's attention."""
    return tuple(map(F.linear, (q, k, v), (w_q, w_k, w_v), (*biases, None, None, None)))


def _in_projection_packed(
    q: Tensor, k: Tensor, v: Tensor, w: Tensor, b: Tensor | None = None
) -> tuple[Tensor, ...]:
    return _in_projection(q, k, v, *w.chunk(3), *(() if b is None else b.chunk(3)))


def _none_or_dtype(input: Tensor | None) -> rl.dtype | None:
    return None if input is None else input.dtype


def _canonical_mask(
    mask: Tensor | None,
    mask_name: str,
    other_type: rl.dtype | None,
    other_name: str,
    target_type: rl.dtype,
    check_other: bool = True,
) -> Tensor | None:
    if mask is None or mask.is_floating_point():
        return mask
    return _additive(mask_name, mask, target_type, mask.shape)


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


def _joint_mask(
    q: Tensor, keys: int, attn_mask: Tensor | None, padding: Tensor | None
) -> Tensor | None:
    """Both masks as one, which broadcasts to `[batch, heads, queries, keys]`."""
    (batch, heads, queries, _), mask = q.shape, None
    if attn_mask is not None:
        mask = _additive(
            "attn_mask", attn_mask, q.dtype, (queries, keys), (batch * heads, queries, keys)
        )
        mask = mask.unflatten(0, (batch, heads)) if mask.dim() == 3 else mask
    if padding is not None:
        padding = _additive("key_padding_mask", padding, q.dtype, (batch, keys))[:, None, None]
        mask = padding if mask is None else mask + padding
    return mask


def multi_head_attention_forward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    embed_dim_to_check: int,
    num_heads: int,
    in_proj_weight: Any,
    in_proj_bias: Tensor | None,
    bias_k: Tensor | None,
    bias_v: Tensor | None,
    add_zero_attn: bool,
    dropout_p: float,
    out_proj_weight: Tensor,
    out_proj_bias: Tensor | None,
    training: bool = True,
    key_padding_mask: Tensor | None = None,
    need_weights: bool = True,
    attn_mask: Tensor | None = None,
    use_separate_proj_weight: bool = False,
    q_proj_weight: Tensor | None = None,
    k_proj_weight: Tensor | None = None,
    v_proj_weight: Tensor | None = None,
    static_k: Tensor | None = None,
    static_v: Tensor | None = None,
    average_attn_weights: bool = True,
    is_causal: bool = False,
) -> tuple[Tensor, Tensor | None]:
    """Attend over `[length, batch, features]`; give the result and, if needed, the weights."""
    if query.dim() not in (2, 3) or not query.dim() == key.dim() == value.dim():
        raise AssertionError(
            "query, key and value must all be 2-D or all 3-D, "
            f"but are {query.dim()}-D, {key.dim()}-D and {value.dim()}-D"
        )
    if query.shape[-1] != embed_dim_to_check:
        raise AssertionError(f"expected {embed_dim_to_check} features, but got {query.shape[-1]}")
    if is_causal and attn_mask is None:
        raise RuntimeError("Need attn_mask if specifying the is_causal hint")
    single = query.dim() == 2
    # A batch-first tensor arrives transposed, and is projected in the order of its memory.
    batch_leads = not single and query.stride(1) > query.stride(0)

    def project(x: Tensor, weight: Any, bias: Tensor | None) -> Tensor:
        if batch_leads:
            return F.linear(x.transpose(0, 1), weight, bias)
        return (
            F.linear(x, weight, bias)[None] if single else F.linear(x, weight, bias).transpose(0, 1)
        )

    def heads(x: Tensor) -> Tensor:
        return x.unflatten(-1, (num_heads, embed_dim_to_check // num_heads)).transpose(1, 2)

    if query is key is value and not use_separate_proj_weight:
        q, k, v = map(heads, project(query, in_proj_weight, in_proj_bias).chunk(3, -1))
    else:
        separate = q_proj_weight, k_proj_weight, v_proj_weight
        matrices = separate if use_separate_proj_weight else in_proj_weight.chunk(3)
        biases = (None,) * 3 if in_proj_bias is None else in_proj_bias.chunk(3)
        q, k, v = map(heads, map(project, (query, key, value), matrices, biases))
    k = k if static_k is None else static_k.unflatten(0, q.shape[:2])
    v = v if static_v is None else static_v.unflatten(0, q.shape[:2])
    if single and key_padding_mask is not None:
        key_padding_mask = key_padding_mask[None]
    is_causal = is_causal and key_padding_mask is None and not need_weights
    mask = None if is_causal else _joint_mask(q, k.shape[2], attn_mask, key_padding_mask)

    extras = [] if bias_k is None or bias_v is None else [(bias_k, bias_v)]
    if add_zero_attn:
        extras.append((k.new_zeros(1, 1, embed_dim_to_check),) * 2)
    for pair in extras:
        k, v = (
            rl.cat([x, heads(extra.reshape(1, 1, -1)).expand(len(x), -1, -1, -1)], 2)
            for x, extra in zip((k, v), pair, strict=True)
        )
        mask = None if mask is None else F.pad(mask, (0, 1))

    dropout, weights = dropout_p if training else 0.0, None
    if need_weights:
        scores = q * q.shape[-1] ** -0.5 @ k.mT
        weights = F.dropout((scores if mask is None else scores + mask).softmax(-1), dropout)
        mixed = weights @ v
        weights = weights.mean(1) if average_attn_weights else weights
        weights = weights[0] if single else weights
    else:
        mixed = F.scaled_dot_product_attention(q, k, v, mask, dropout, is_causal)
    merged = mixed.transpose(1, 2) if batch_leads else mixed.permute(2, 0, 1, 3)
    output = F.linear(merged.flatten(2), out_proj_weight, out_proj_bias)
    return output[:, 0] if single else output.transpose(0, 1) if batch_leads else output, weights
