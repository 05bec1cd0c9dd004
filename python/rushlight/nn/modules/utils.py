"""Spreading one size over several dimensions. PyTorch programs import these from here."""

from collections.abc import Callable, Iterable
from typing import Any

Sizes = int | Iterable[int]


def _ntuple(count: int) -> Callable[[Any], tuple[Any, ...]]:
    def spread(sizes: Any) -> tuple[Any, ...]:
        return tuple(sizes) if isinstance(sizes, Iterable) else (sizes,) * count

    return spread


_single, _pair, _triple, _quadruple = map(_ntuple, (1, 2, 3, 4))
