"""When a result is close enough to PyTorch's."""

from dataclasses import replace
from typing import Any

import numpy as np
from cases import DERIVATIVES, Array, Case

# An element passes if |actual - expected| <= rtol * |expected| + atol * scale + slack, where the
# scale is a quantile of |expected|, and at least 1. Integers and booleans must be equal.
_TOLERANCES = {  # dtype: (rtol, atol, quantile)
    **dict.fromkeys(["float64", "complex128"], (1e-7, 1e-7, 0.5)),
    **dict.fromkeys(["float32", "complex64"], (1e-4, 5e-5, 0.5)),
    **dict.fromkeys(["float16", "complex32"], (2e-3, 2e-3, 0.9)),
    "bfloat16": (2e-2, 2e-2, 0.9),
}


class Unfair(Exception):
    """A sample makes no fair case; the message says why."""


def difference(case: Case, expected: Any, actual: Any, path: str = "out") -> str | None:
    """Describes the first way in which `actual` departs from `expected`."""
    if (
        case.check in DERIVATIVES
        and _is_zero(expected)
        and _is_zero(actual)
        and None in (expected, actual)
    ):
        return None
    if _outline(expected) != _outline(actual):
        return f"{path}: expected {_outline(expected)}, got {_outline(actual)}"
    if isinstance(expected, list):
        found = (difference(case, e, actual[i], f"{path}[{i}]") for i, e in enumerate(expected))
        return next(filter(None, found), None)
    if isinstance(expected, float | complex):
        expected, actual = (
            Array("complex128", (), np.complex128(x).tobytes()) for x in (expected, actual)
        )
    if expected == actual:
        return None
    if not isinstance(expected, Array):
        return f"{path}: expected {expected}, got {actual}"
    wrong = ~_close(case, expected, actual)
    if not wrong.any():
        return None
    at = tuple(np.argwhere(wrong)[0].tolist())
    first = f"at {list(at)} expected {expected.numpy()[at]}, got {actual.numpy()[at]}"
    return f"{path}: {wrong.sum()} of {wrong.size} values differ; {first}"


def _outline(value: Any) -> str:
    if isinstance(value, Array):
        return f"{value.dtype}{list(value.shape)}"
    return f"{len(value)} results" if isinstance(value, list) else type(value).__name__


def _is_zero(value: Any) -> bool:
    return value is None or (isinstance(value, Array) and not value.numpy().any())


def _tolerance(case: Case, array: Array) -> tuple[float, float, float]:
    if (
        case.precision == "exact" and case.check not in DERIVATIVES
    ) or array.dtype not in _TOLERANCES:
        return 0, 0, 0
    return max(_TOLERANCES[array.dtype], _TOLERANCES.get(case.precision, (0, 0, 0)))


def _close(case: Case, expected: Array, actual: Array) -> np.ndarray:
    if expected.dtype not in _TOLERANCES:
        return expected.numpy() == actual.numpy()
    e, a = expected.numpy().astype(complex), actual.numpy().astype(complex)
    rtol, atol, quantile = _tolerance(case, expected)
    finite = np.isfinite(e)
    scale = max(1.0, np.quantile(abs(e[finite]), quantile)) if finite.any() else 1.0
    near = abs(a - e) <= rtol * abs(e) + atol * scale + expected.slack
    if (
        case.check in DERIVATIVES
    ):  # at a singularity, the formula chosen decides between nan, inf and 0
        return near | ~finite
    if "complex" in expected.dtype:  # libraries disagree on the parts of a complex infinity
        return np.where(finite, near, ~np.isfinite(a))
    return np.where(finite, near, (a == e) | (np.isnan(a) & np.isnan(e)))


def with_slack(case: Case, expected: Any, precise: Any) -> Any:
    """Allows a result eight times PyTorch's own error, judged by its float64 answer `precise`."""
    if isinstance(expected, list) and len(expected) == len(precise):
        return [with_slack(case, e, p) for e, p in zip(expected, precise, strict=True)]
    if not (isinstance(expected, Array) and isinstance(precise, Array)):
        return expected
    if expected.shape != precise.shape:
        raise Unfair("rounding decides the result")
    e, p = expected.numpy().astype(complex), precise.numpy().astype(complex)
    both = np.isfinite(e) & np.isfinite(p)
    rtol = _tolerance(case, expected)[0]
    error = float(np.max(abs(e[both] - p[both]) - rtol / 4 * abs(e[both]), initial=0))
    if error > min(0.02, 10 * rtol) * np.max(abs(e[both]), initial=1):
        raise Unfair("rounding decides the result")
    return replace(expected, slack=8 * error)
