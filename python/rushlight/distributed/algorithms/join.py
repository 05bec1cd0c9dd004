"""Training on unequal amounts of data."""

import contextlib
from typing import Any


class Join(contextlib.ExitStack):
    """`model.join()`, for one `DistributedDataParallel` in a list."""

    def __init__(
        self,
        joinables: list[Any],
        enable: bool = True,
        throw_on_early_termination: bool = False,
        divide_by_initial_world_size: bool = True,
    ) -> None:
        super().__init__()
        if len(joinables) != 1 or not hasattr(joinables[0], "join"):
            raise NotImplementedError("Rushlight lacks Join, but for one DistributedDataParallel")
        options = divide_by_initial_world_size, enable, throw_on_early_termination
        self._context = joinables[0].join(*options)

    def __enter__(self) -> "Join":
        self.enter_context(self._context)
        return self
