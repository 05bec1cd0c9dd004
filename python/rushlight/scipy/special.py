"""Special functions of real arguments. `docs/science.md` states their domains."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from rushlight import _missing
from rushlight._ops import scipy_special as _own
from rushlight._ops import special as _torch
from rushlight.numpy._array import common, public

__all__ = [
    "airy", "beta", "betainc", "betaincinv", "betaln", "digamma", "ellipe", "ellipk", "entr", "erf",
    "erfc", "erfcx", "erfinv", "expit", "fresnel", "gamma", "gammainc", "gammaincc", "gammaincinv",
    "gammaln", "hyp1f1", "hyp2f1", "i0", "i0e", "i1", "i1e", "j0", "j1", "k0", "k0e", "k1", "k1e",
    "log_ndtr", "logit", "lpmv", "ndtr", "ndtri", "psi", "sph_harm_y", "xlog1py", "xlogy", "y0",
    "y1",
]  # fmt: skip


def _on_arrays(name: str, operation: Callable[..., Any], count: int = 1) -> Callable[..., Any]:
    def function(*values: Any) -> Any:
        if len(values) != count:
            raise TypeError(f"{name}() takes {count} operands, not {len(values)}")
        return operation(*common(*values, inexact=True))

    function.__name__ = function.__qualname__ = name
    function.__doc__ = operation.__doc__
    return public(function)


airy = _on_arrays("airy", _own.airy)
beta = _on_arrays("beta", _own.beta, 2)
betainc = _on_arrays("betainc", _own.betainc, 3)
betaincinv = _on_arrays("betaincinv", _own.betaincinv, 3)
betaln = _on_arrays("betaln", _own.betaln, 2)
ellipe = _on_arrays("ellipe", _own.ellipe)
ellipk = _on_arrays("ellipk", _own.ellipk)
fresnel = _on_arrays("fresnel", _own.fresnel)
gamma = _on_arrays("gamma", _own.gamma)
gammaincinv = _on_arrays("gammaincinv", _own.gammaincinv, 2)
hyp1f1 = _on_arrays("hyp1f1", _own.hyp1f1, 3)
hyp2f1 = _on_arrays("hyp2f1", _own.hyp2f1, 4)
lpmv = _on_arrays("lpmv", _own.lpmv, 3)
sph_harm_y = _on_arrays("sph_harm_y", _own.sph_harm_y, 4)

digamma = psi = _on_arrays("digamma", _torch.digamma)
entr = _on_arrays("entr", _torch.entr)
erf = _on_arrays("erf", _torch.erf)
erfc = _on_arrays("erfc", _torch.erfc)
erfcx = _on_arrays("erfcx", _torch.erfcx)
erfinv = _on_arrays("erfinv", _torch.erfinv)
expit = _on_arrays("expit", _torch.expit)
gammainc = _on_arrays("gammainc", _torch.gammainc, 2)
gammaincc = _on_arrays("gammaincc", _torch.gammaincc, 2)
gammaln = _on_arrays("gammaln", _torch.gammaln)
i0 = _on_arrays("i0", _torch.i0)
i0e = _on_arrays("i0e", _torch.i0e)
i1 = _on_arrays("i1", _torch.i1)
i1e = _on_arrays("i1e", _torch.i1e)
j0 = _on_arrays("j0", _torch.bessel_j0)
j1 = _on_arrays("j1", _torch.bessel_j1)
k0 = _on_arrays("k0", _torch.modified_bessel_k0)
k0e = _on_arrays("k0e", _torch.scaled_modified_bessel_k0)
k1 = _on_arrays("k1", _torch.modified_bessel_k1)
k1e = _on_arrays("k1e", _torch.scaled_modified_bessel_k1)
log_ndtr = _on_arrays("log_ndtr", _torch.log_ndtr)
logit = _on_arrays("logit", _torch.logit)
ndtr = _on_arrays("ndtr", _torch.ndtr)
ndtri = _on_arrays("ndtri", _torch.ndtri)
xlog1py = _on_arrays("xlog1py", _torch.xlog1py, 2)
xlogy = _on_arrays("xlogy", _torch.xlogy, 2)
y0 = _on_arrays("y0", _torch.bessel_y0)
y1 = _on_arrays("y1", _torch.bessel_y1)

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
