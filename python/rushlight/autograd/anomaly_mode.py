"""A mode in which backward stops at the first node that gives a NaN."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rushlight._tensor import Tensor

_is_enabled, _checks_nan = False, True


def is_anomaly_enabled() -> bool:
    return _is_enabled


def is_anomaly_check_nan_enabled() -> bool:
    return _checks_nan


def checks_nan() -> bool:
    return _is_enabled and _checks_nan


def set_anomaly_enabled(enabled: bool, check_nan: bool = True) -> None:
    global _is_enabled, _checks_nan
    _is_enabled, _checks_nan = enabled, check_nan


class detect_anomaly:
    """Inside, backward reads every gradient that it computes, and raises at a NaN."""

    def __init__(self, check_nan: bool = True) -> None:
        self._inner, self._outer = (True, check_nan), (_is_enabled, _checks_nan)

    def __enter__(self) -> None:
        set_anomaly_enabled(*self._inner)

    def __exit__(self, *exception: object) -> None:
        set_anomaly_enabled(*self._outer)


class set_detect_anomaly(detect_anomaly):
    """Turns the mode on or off at once; as a context manager, only inside."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        super().__init__()
        self._inner = mode, check_nan
        self.__enter__()


def _refuse_nan(name: str, grads: tuple[Tensor | None, ...], _: Any) -> None:
    for place, grad in enumerate(grads if checks_nan() else ()):
        if grad is not None and not grad.is_meta and grad.isnan().any():
            raise RuntimeError(f"Function '{name}' returned nan values in its {place}th output.")


def watch_graph(outputs: Iterable[Tensor]) -> None:
    """Add the check to each node behind `outputs`."""
    waiting, seen = [output.grad_fn for output in outputs], set()
    while waiting:
        node = waiting.pop()
        if node is not None and node not in seen and (edges := node.next_functions):
            seen.add(node)
            node.register_hook(functools.partial(_refuse_nan, node.name()))
            waiting.extend(following for following, _ in edges)
