"""`torch.autograd.profiler.profile`, the older interface."""

from typing import Any

from rushlight.profiler import _profile
from rushlight.profiler._events import FunctionEvent
from rushlight.profiler._profile import ProfilerAction


class profile(_profile.profile):
    def __init__(
        self,
        enabled: bool = True,
        *,
        use_cuda: bool = False,
        use_device: str | None = None,
        use_kineto: bool = False,
        use_cpu: bool = True,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.enabled = enabled

    def _action(self) -> ProfilerAction:
        return ProfilerAction.RECORD if self.enabled else ProfilerAction.NONE

    function_events = property(_profile.profile.events)

    @property
    def self_cpu_time_total(self) -> float:
        return self.events().self_cpu_time_total

    def total_average(self) -> FunctionEvent:
        return self.events().total_average()

    def table(self, *args: Any, **kwargs: Any) -> str:
        return self.events().table(*args, **kwargs)

    def __str__(self) -> str:
        return self.table()
