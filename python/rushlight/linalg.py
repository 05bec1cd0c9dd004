"""Linear algebra."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight._ops.linalg import *  # noqa: F403
from rushlight._registry import LinAlgError as LinAlgError

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
