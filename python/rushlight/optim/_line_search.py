"""A step length that meets the strong Wolfe conditions (Nocedal and Wright, 3.5 and 3.6)."""

import math
from collections.abc import Callable
from typing import NamedTuple

from rushlight import Tensor

_DECREASE, _CURVATURE = 1e-4, 0.9


class Trial(NamedTuple):
    length: float
    loss: float
    slope: float
    grad: Tensor


def _cubic_minimum(a: Trial, b: Trial, low: float, high: float) -> float:
    """The lowest point within bounds of the cubic through two trials, or else their middle."""
    a, b = (a, b) if a.length <= b.length else (b, a)
    width = b.length - a.length
    try:
        bend = a.slope + b.slope - 3 * (b.loss - a.loss) / width
        root = math.sqrt(bend * bend - a.slope * b.slope)
        lowest = b.length - width * (b.slope + root - bend) / (b.slope - a.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        return (low + high) / 2
    return min(max(lowest, low), high) if math.isfinite(lowest) else (low + high) / 2


def strong_wolfe(
    attempt: Callable[[float], Trial], start: Trial, length: float, least_width: float, budget: int
) -> Trial:
    """Try `length`, and then at most `budget` more; stop at a bracket of `least_width`."""

    def too_high(trial: Trial) -> bool:
        return not trial.loss <= start.loss + _DECREASE * trial.length * start.slope

    def is_flat(trial: Trial) -> bool:
        return abs(trial.slope) <= -_CURVATURE * start.slope

    # Lengthen the step until it has passed a minimum.
    best, other, used = start, attempt(length), 0
    while used < budget and not (too_high(other) or (used > 1 and other.loss >= best.loss)):
        if is_flat(other):
            return other
        if other.slope >= 0:
            break
        least = other.length + 0.01 * (other.length - best.length)
        best, other = other, attempt(_cubic_minimum(best, other, least, 10 * other.length))
        used += 1
    if used >= budget:
        best = start

    # Narrow the bracket between the best trial and another.
    was_near_an_end = False
    while True:
        if other.loss < best.loss:
            best, other = other, best
        low, high = sorted((best.length, other.length))
        if used >= budget or high - low < least_width:
            return best
        length, margin = _cubic_minimum(best, other, low, high), (high - low) / 10
        is_near_an_end = min(high - length, length - low) < margin
        if is_near_an_end and (was_near_an_end or length in (low, high)):
            length = high - margin if high - length < length - low else low + margin
            is_near_an_end = False
        was_near_an_end, trial, used = is_near_an_end, attempt(length), used + 1
        if too_high(trial) or trial.loss >= best.loss:
            other = trial
        elif is_flat(trial):
            return trial
        else:
            best, other = trial, best if trial.slope * (other.length - best.length) >= 0 else other
