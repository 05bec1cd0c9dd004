"""Layers between images and the columns of their patches."""

from typing import Any

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.modules._settings import Settings

__all__ = ["Fold", "Unfold"]


class Unfold(Settings):
    """Each sliding patch of images, as a column."""

    _shown = ("kernel_size", "dilation", "padding", "stride")

    def __init__(
        self, kernel_size: Any, dilation: Any = 1, padding: Any = 0, stride: Any = 1
    ) -> None:
        super().__init__()
        self.kernel_size, self.dilation = kernel_size, dilation
        self.padding, self.stride = padding, stride

    def forward(self, input: Tensor) -> Tensor:
        return F.unfold(input, self.kernel_size, self.dilation, self.padding, self.stride)


class Fold(Settings):
    """Adds columns of patches into images."""

    _shown = ("output_size", *Unfold._shown)

    def __init__(
        self,
        output_size: Any,
        kernel_size: Any,
        dilation: Any = 1,
        padding: Any = 0,
        stride: Any = 1,
    ) -> None:
        super().__init__()
        self.output_size, self.kernel_size, self.dilation = output_size, kernel_size, dilation
        self.padding, self.stride = padding, stride

    def forward(self, input: Tensor) -> Tensor:
        return F.fold(input, *(getattr(self, name) for name in self._shown))
