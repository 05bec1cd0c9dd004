"""Layers that merge and split dimensions."""

from collections.abc import Sequence

from rushlight import Tensor
from rushlight.nn.modules._settings import Settings

__all__ = ["Flatten", "Unflatten"]


class Flatten(Settings):
    """Merges the dimensions from `start_dim` to `end_dim`."""

    _shown = ("start_dim", "end_dim")

    def __init__(self, start_dim: int = 1, end_dim: int = -1) -> None:
        super().__init__()
        self.start_dim, self.end_dim = start_dim, end_dim

    def forward(self, input: Tensor) -> Tensor:
        return input.flatten(self.start_dim, self.end_dim)


class Unflatten(Settings):
    """Splits `dim` into several."""

    _shown = ("dim", "unflattened_size")

    def __init__(self, dim: int, unflattened_size: Sequence[int]) -> None:
        super().__init__()
        self.dim, self.unflattened_size = dim, unflattened_size

    def forward(self, input: Tensor) -> Tensor:
        return input.unflatten(self.dim, self.unflattened_size)
