"""Time, bytes and FLOPs for each operation and fused kernel, and counts of the engine's work."""

from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.autograd.profiler import record_function as record_function
from rushlight.profiler._counters import Counters as Counters
from rushlight.profiler._counters import counters as counters

_NAMES = {
    "_figures": "ConsoleLogger HttpLogger add_logger disable enable flush remove_logger summary",
    "_profile": "ProfilerAction ProfilerActivity profile schedule supported_activities "
    "tensorboard_trace_handler",
    "_events": "DeviceType",
    "_summary": "Summary",
}


def kineto_available() -> bool:
    """Libraries ask this to learn whether `profile` takes a schedule and writes traces."""
    return True


if TYPE_CHECKING:
    from rushlight.profiler._events import DeviceType as DeviceType
    from rushlight.profiler._figures import *  # noqa: F403
    from rushlight.profiler._profile import *  # noqa: F403
    from rushlight.profiler._summary import Summary as Summary
else:
    __all__ = [
        "counters",
        "kineto_available",
        "record_function",
        *" ".join(_NAMES.values()).split(),
    ]
    __getattr__ = _missing.module_getattr(
        __name__,
        {name: f"{__name__}.{part}" for part, names in _NAMES.items() for name in names.split()},
    )
