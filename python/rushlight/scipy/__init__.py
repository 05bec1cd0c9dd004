"""SciPy's names, for the arrays of `rushlight.numpy`."""

from typing import TYPE_CHECKING

from rushlight import _missing

if TYPE_CHECKING:
    from rushlight.scipy import io as io
    from rushlight.scipy import linalg as linalg
    from rushlight.scipy import sparse as sparse
    from rushlight.scipy import spatial as spatial
    from rushlight.scipy import special as special
    from rushlight.scipy import stats as stats
else:
    __getattr__ = _missing.module_getattr(__name__)
