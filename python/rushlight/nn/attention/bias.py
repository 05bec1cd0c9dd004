"""Causal masks for `scaled_dot_product_attention`, where queries and keys differ in number."""

import enum
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn import functional as F

__all__ = ["CausalBias", "CausalVariant", "causal_lower_right", "causal_upper_left"]

CausalVariant = enum.IntEnum("CausalVariant", "UPPER_LEFT LOWER_RIGHT")


class CausalBias(Tensor):
    """Stands for a triangular mask, which is made on the device of the queries."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        return super().__new__(cls)

    def __init__(self, variant: CausalVariant, seq_len_q: int, seq_len_kv: int) -> None:
        self.variant, self.seq_len_q, self.seq_len_kv = variant, seq_len_q, seq_len_kv

    def _materialize(self, device: Any = None) -> Tensor:
        shift = (self.seq_len_kv - self.seq_len_q) * (self.variant == CausalVariant.LOWER_RIGHT)
        return rl.ones(self.seq_len_q, self.seq_len_kv, dtype=rl.bool, device=device).tril(shift)

    def __repr__(self) -> str:
        return repr(self._materialize())

    @classmethod
    def __torch_function__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is not F.scaled_dot_product_attention:
            return super().__torch_function__(func, types, args, kwargs)
        names = "query", "key", "value", "attn_mask", "dropout_p", "is_causal"
        given = dict(zip(names, args, strict=False)) | (kwargs or {})
        if given.get("is_causal"):
            raise ValueError("CausalBias should not be used with is_causal=True")
        return func(**given | {"attn_mask": given["attn_mask"]._materialize(given["query"].device)})


def causal_upper_left(*size: int) -> CausalBias:
    """Query `i` sees the keys up to `i`."""
    return CausalBias(CausalVariant.UPPER_LEFT, *size)


def causal_lower_right(*size: int) -> CausalBias:
    """The last query sees every key, as when the earlier keys come from a cache."""
    return CausalBias(CausalVariant.LOWER_RIGHT, *size)
