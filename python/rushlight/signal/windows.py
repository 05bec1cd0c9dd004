"""Window functions. Each also takes `dtype`, `layout`, `device` and `requires_grad`.

A window that is not `sym` is periodic: the start of a symmetric one that is a sample longer.
"""

from collections.abc import Sequence
from typing import Any

from rushlight import Tensor, float32, float64, strided
from rushlight._ops.private import signal_window

__all__ = [
    "bartlett",
    "blackman",
    "cosine",
    "exponential",
    "gaussian",
    "general_cosine",
    "general_hamming",
    "hamming",
    "hann",
    "kaiser",
    "nuttall",
]


def _window(name: str, M: int, sym: bool, numbers: Sequence[float], options: Any) -> Tensor:
    if M < 0:
        raise ValueError(f"{name}: the length must not be negative, but is {M}")
    if options.get("dtype") not in (None, float32, float64):
        raise ValueError(f"{name}: needs float32 or float64, not {options['dtype']}")
    if options.get("layout", strided) is not strided:
        raise ValueError(f"{name}: needs the strided layout, not {options['layout']}")
    return signal_window(name, M, sym, list(numbers), **options)


def bartlett(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    return _window("bartlett", M, sym, (), options)


def cosine(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    return _window("cosine", M, sym, (), options)


def general_cosine(M: int, *, a: Sequence[float], sym: bool = True, **options: Any) -> Tensor:
    """A sum of cosines with the weights `a`, of alternating sign."""
    if M > 1 and not list(a):
        raise ValueError("general_cosine: needs at least one weight")
    return _window("cosines", M, sym, a, options)


def general_hamming(M: int, *, alpha: float = 0.54, sym: bool = True, **options: Any) -> Tensor:
    return general_cosine(M, a=(alpha, 1 - alpha), sym=sym, **options)


def hamming(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    return general_hamming(M, sym=sym, **options)


def hann(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    return general_hamming(M, alpha=0.5, sym=sym, **options)


def blackman(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    return general_cosine(M, a=(0.42, 0.5, 0.08), sym=sym, **options)


def nuttall(M: int, *, sym: bool = True, **options: Any) -> Tensor:
    return general_cosine(M, a=(0.3635819, 0.4891775, 0.1365995, 0.0106411), sym=sym, **options)


def exponential(
    M: int, *, center: float | None = None, tau: float = 1.0, sym: bool = True, **options: Any
) -> Tensor:
    """A decay over `tau` samples to both sides of `center`, by default the middle."""
    if tau <= 0:
        raise ValueError(f"exponential: tau must be positive, but is {tau}")
    if sym and center is not None:
        raise ValueError("exponential: a symmetric window takes no center")
    return _window("exponential", M, sym, (tau,) if center is None else (tau, center), options)


def gaussian(M: int, *, std: float = 1.0, sym: bool = True, **options: Any) -> Tensor:
    if std <= 0:
        raise ValueError(f"gaussian: std must be positive, but is {std}")
    return _window("gaussian", M, sym, (std,), options)


def kaiser(M: int, *, beta: float = 12.0, sym: bool = True, **options: Any) -> Tensor:
    if beta < 0:
        raise ValueError(f"kaiser: beta must not be negative, but is {beta}")
    return _window("kaiser", M, sym, (beta,), options)
