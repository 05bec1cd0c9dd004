"""An exchange that has started."""

import threading
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from rushlight.distributed._errors import DistBackendError
from rushlight.futures import Future


class Work:
    """What an operation with `async_op=True` gives. Its tensors are ready after `wait`."""

    def __init__(self, future: Future[Any], settle: Callable[[], Any] | None = None) -> None:
        """Either another thread completes `future`, or `settle` does when it is first wanted."""
        self._future, self._settle, self._lock = future, settle, threading.Lock()
        self._source: int | None = None

    def get_future(self) -> Future[Any]:
        with self._lock:
            settle, self._settle = self._settle, None
        if settle:
            self._future._complete_with(settle)
        return self._future

    def wait(self, timeout: timedelta | None = None) -> bool:
        future = self.get_future()
        if not future._completed.wait(timeout.total_seconds() if timeout else None):
            raise DistBackendError(f"Work.wait: timed out after {timeout}")
        future.value()
        return True

    def is_completed(self) -> bool:
        return self.get_future().done()

    def result(self) -> Any:
        return self.get_future().value()

    def exception(self) -> BaseException | None:
        return self._future._error

    def is_success(self) -> bool:
        return self.is_completed() and not self.exception()

    def source_rank(self) -> int:
        """The sender's rank in the group, once a message has been received."""
        if self._source is None:
            raise RuntimeError("Work.source_rank: no message has been received")
        return self._source

    _source_rank = source_rank
