"""`Size`, the tuple that holds a shape."""

import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Self, SupportsIndex, overload


class Size(tuple[int, ...]):
    """The size of each dimension of a tensor."""

    __slots__ = ()

    def __new__(cls, sizes: Iterable[SupportsIndex] = ()) -> Self:
        return tuple.__new__(cls, map(operator.index, sizes))

    def numel(self) -> int:
        return math.prod(self)

    @overload
    def __getitem__(self, key: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, key: slice) -> "Size": ...
    def __getitem__(self, key: Any) -> Any:
        item = tuple.__getitem__(self, key)
        return tuple.__new__(Size, item) if type(key) is slice else item

    def __add__(self, other: tuple[Any, ...]) -> "Size":  # type: ignore[override]
        return Size((*self, *other)) if isinstance(other, tuple) else NotImplemented

    def __radd__(self, other: tuple[Any, ...]) -> tuple[Any, ...]:
        if not isinstance(other, tuple):
            return NotImplemented
        joined = (*other, *self)
        return Size(joined) if all(type(item) is int for item in other) else joined

    def __mul__(self, count: SupportsIndex) -> "Size":
        return Size(tuple.__mul__(self, count))

    __rmul__ = __mul__

    def __repr__(self) -> str:
        return f"torch.Size({list(self)})"


def broadcast_shapes(*shapes: int | Sequence[int]) -> Size:
    """The shape to which all of `shapes` broadcast."""
    from rushlight._ops.private import broadcast_two_shapes  # The native module needs `Size` first.

    return functools.reduce(broadcast_two_shapes, shapes, Size())
