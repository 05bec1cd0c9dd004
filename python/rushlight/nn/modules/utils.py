"""Spreading one size over several dimensions. PyTorch programs import these from here."""

from collections.abc import Callable, Iterable
from typing import Any

Sizes = int | Iterable[int]


def _ntuple(count: int) -> Callable[[Any], tuple[Any, ...]]:
    def spread(sizes: Any) -> tuple[Any, ...]:
        return tuple(sizes) if isinstance(sizes, Iterable) else (sizes,) * count

    return spread


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4))


def _reverse_repeat_tuple(t: Iterable[Any], n: int) -> tuple[Any, ...]:
    """A convolution's padding, in the order that `pad` takes."""
    return tuple(size for size in reversed(list(t)) for _ in range(n))


def consume_prefix_in_state_dict_if_present(state_dict: Any, prefix: str) -> None:
    """Strip a prefix such as `module.` from the keys that have it, in place."""
    for key in [key for key in state_dict if key.startswith(prefix)]:
        state_dict[key.removeprefix(prefix)] = state_dict.pop(key)
    metadata = getattr(state_dict, "_metadata", {})
    for key in [key for key in metadata if key and f"{key}.".startswith(prefix)]:
        metadata[key[len(prefix) :]] = metadata.pop(key)
