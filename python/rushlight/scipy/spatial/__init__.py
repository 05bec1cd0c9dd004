"""Distances between points."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.scipy.spatial import distance

__all__ = ["distance"]

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
