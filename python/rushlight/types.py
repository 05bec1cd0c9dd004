"""Aliases for annotations."""

import os
from builtins import bool as _bool
from builtins import float as _float
from builtins import int as _int
from collections.abc import Sequence
from typing import IO, TypeAlias

from rushlight import Size, Tensor
from rushlight import device as _device
from rushlight import dtype as _dtype
from rushlight import layout as _layout
from rushlight.storage import UntypedStorage as Storage

__all__ = ["Storage", "_bool", "_device", "_dtype", "_float", "_int", "_layout"]

Number: TypeAlias = int | float | bool
Device: TypeAlias = _device | str | int | None
FileLike: TypeAlias = str | os.PathLike[str] | IO[bytes]
_size: TypeAlias = Size | list[int] | tuple[int, ...]
_TensorOrTensors: TypeAlias = Tensor | Sequence[Tensor]
