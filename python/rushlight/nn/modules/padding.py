"""Padding layers."""

from rushlight import Tensor
from rushlight.nn import functional as F
from rushlight.nn.modules.module import Module
from rushlight.nn.modules.utils import Sizes, _ntuple

__all__ = [
    "CircularPad1d",
    "CircularPad2d",
    "CircularPad3d",
    "ConstantPad1d",
    "ConstantPad2d",
    "ConstantPad3d",
    "ReflectionPad1d",
    "ReflectionPad2d",
    "ReflectionPad3d",
    "ReplicationPad1d",
    "ReplicationPad2d",
    "ReplicationPad3d",
    "ZeroPad1d",
    "ZeroPad2d",
    "ZeroPad3d",
]


class _PadNd(Module):
    _rank: int
    _mode = "constant"
    value: float | None = None

    def __init__(self, padding: Sizes) -> None:
        super().__init__()
        self.padding = _ntuple(2 * self._rank)(padding)

    def forward(self, input: Tensor) -> Tensor:
        return F.pad(input, self.padding, self._mode, self.value)

    def extra_repr(self) -> str:
        return str(self.padding)


class _ConstantPadNd(_PadNd):
    def __init__(self, padding: Sizes, value: float) -> None:
        super().__init__(padding)
        self.value = value

    def extra_repr(self) -> str:
        return f"padding={self.padding}, value={self.value}"


class ZeroPad1d(_PadNd):
    """Pads sequences with zeros."""

    _rank = 1


class ZeroPad2d(_PadNd):
    """Pads images with zeros."""

    _rank = 2


class ZeroPad3d(_PadNd):
    """Pads volumes with zeros."""

    _rank = 3


class ConstantPad1d(_ConstantPadNd):
    """Pads sequences with `value`."""

    _rank = 1


class ConstantPad2d(_ConstantPadNd):
    """Pads images with `value`."""

    _rank = 2


class ConstantPad3d(_ConstantPadNd):
    """Pads volumes with `value`."""

    _rank = 3


class ReflectionPad1d(_PadNd):
    """Pads sequences with their mirror image."""

    _rank, _mode = 1, "reflect"


class ReflectionPad2d(_PadNd):
    """Pads images with their mirror image."""

    _rank, _mode = 2, "reflect"


class ReflectionPad3d(_PadNd):
    """Pads volumes with their mirror image."""

    _rank, _mode = 3, "reflect"


class ReplicationPad1d(_PadNd):
    """Pads sequences with their edges."""

    _rank, _mode = 1, "replicate"


class ReplicationPad2d(_PadNd):
    """Pads images with their edges."""

    _rank, _mode = 2, "replicate"


class ReplicationPad3d(_PadNd):
    """Pads volumes with their edges."""

    _rank, _mode = 3, "replicate"


class CircularPad1d(_PadNd):
    """Pads sequences with their other end."""

    _rank, _mode = 1, "circular"


class CircularPad2d(_PadNd):
    """Pads images with their other end."""

    _rank, _mode = 2, "circular"


class CircularPad3d(_PadNd):
    """Pads volumes with their other end."""

    _rank, _mode = 3, "circular"
