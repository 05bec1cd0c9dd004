"""FlexAttention, which Rushlight lacks."""

from typing import TYPE_CHECKING

from rushlight import _missing

_DEFAULT_SPARSE_BLOCK_SIZE = 128

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
