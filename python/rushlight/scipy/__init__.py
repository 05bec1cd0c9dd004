"""SciPy's names, for the arrays of `rushlight.numpy`."""

from typing import TYPE_CHECKING

from rushlight import _missing

if TYPE_CHECKING:
    from rushlight.scipy import linalg as linalg
else:
    __getattr__ = _missing.module_getattr(__name__)
