# Generated from the op table by scripts/generate_from_table.py. Do not edit.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="overload-overlap, overload-cannot-match, override, misc"

from builtins import bool as _bool, bytes as _bytes, complex as _complex
from builtins import float as _float, int as _int
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, overload

from rushlight._device import DeviceLike, device as _device
from rushlight._dtype import dtype as _dtype, layout as _layout, memory_format as _memory_format
from rushlight._native import Handle, TensorBase
from rushlight._size import Size
from rushlight._tensor import Tensor
from rushlight.random import Generator
