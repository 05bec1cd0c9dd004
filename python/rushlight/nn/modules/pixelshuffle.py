"""Layers that trade channels for resolution."""

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.modules._settings import Settings

__all__ = ["PixelShuffle", "PixelUnshuffle"]


class PixelShuffle(Settings):
    """Moves channels into blocks of pixels."""

    _shown = ("upscale_factor",)

    def __init__(self, upscale_factor: int) -> None:
        super().__init__()
        self.upscale_factor = upscale_factor

    def forward(self, input: Tensor) -> Tensor:
        return F.pixel_shuffle(input, self.upscale_factor)


class PixelUnshuffle(Settings):
    """Moves blocks of pixels into channels."""

    _shown = ("downscale_factor",)

    def __init__(self, downscale_factor: int) -> None:
        super().__init__()
        self.downscale_factor = downscale_factor

    def forward(self, input: Tensor) -> Tensor:
        return F.pixel_unshuffle(input, self.downscale_factor)
