"""Labels for the profiler, and its older interface."""

import contextlib
from typing import TYPE_CHECKING, Any, Self

from rushlight import _missing, _redirect


class record_function(contextlib.ContextDecorator):
    """Names a block. As in PyTorch, that has no effect while no profiler runs."""

    def __init__(self, name: str, args: str | None = None) -> None:
        self.name, self.args = name, args
        self._open: list[tuple[Any, Any]] = []

    def _recreate_cm(self) -> "record_function":
        """A decorated function may run on several threads at once."""
        return record_function(self.name, self.args)

    def __enter__(self) -> Self:
        recorder = _redirect.state.recorder
        self._open.append((recorder, recorder and recorder.enter(self.name, "block")))
        return self

    def __exit__(self, *exception: object) -> None:
        recorder, event = self._open.pop()
        if recorder and recorder is _redirect.state.recorder:
            recorder.leave(event)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(
        __name__,
        dict.fromkeys(["DeviceType", "EventList", "FunctionEvent"], "rushlight.profiler._events")
        | {"profile": "rushlight.profiler._legacy"},
    )
