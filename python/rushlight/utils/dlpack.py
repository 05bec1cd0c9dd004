"""Sharing memory through DLPack."""

from rushlight._exchange import from_dlpack as from_dlpack
from rushlight._exchange import to_dlpack as to_dlpack
