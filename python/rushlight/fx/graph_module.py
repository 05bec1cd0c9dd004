"""A traced module, which Rushlight lacks."""

from typing import TYPE_CHECKING

from rushlight import _missing

_USER_PRESERVED_ATTRIBUTES_KEY = "_user_preserved_attributes"

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
