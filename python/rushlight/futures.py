"""Values that another thread will provide."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

_Value = TypeVar("_Value")
_Next = TypeVar("_Next")


class Future(Generic[_Value]):
    """Callbacks run in the thread that completes it, or at once if it is complete."""

    def __init__(self, *, devices: Sequence[Any] | None = None) -> None:
        self._completed, self._lock = threading.Event(), threading.Lock()
        self._callbacks: list[Callable[[Future[_Value]], Any]] = []
        self._value: Any = None
        self._error: BaseException | None = None

    def done(self) -> bool:
        return self._completed.is_set()

    def wait(self) -> _Value:
        self._completed.wait()
        return self.value()

    def value(self) -> _Value:
        if not self.done():
            raise RuntimeError("Future.value: it is not complete yet; call wait()")
        if self._error:
            raise self._error
        value: _Value = self._value
        return value

    def set_result(self, result: _Value) -> None:
        self._complete(result, None)

    def set_exception(self, result: BaseException) -> None:
        self._complete(None, result)

    def _complete(self, value: Any, error: BaseException | None) -> None:
        with self._lock:
            if self.done():
                raise RuntimeError("a Future can be completed only once")
            self._value, self._error = value, error
            self._completed.set()
            callbacks, self._callbacks = self._callbacks, []
        for callback in callbacks:
            callback(self)

    def _complete_with(self, compute: Callable[[], _Value]) -> None:
        try:
            value = compute()
        except Exception as error:
            self.set_exception(error)
        else:
            self.set_result(value)

    def then(self, callback: Callable[["Future[_Value]"], _Next]) -> "Future[_Next]":
        """A future of `callback(self)`."""
        following: Future[_Next] = Future()

        def follow(completed: Future[_Value]) -> None:
            following._complete_with(lambda: callback(completed))

        with self._lock:
            if not self.done():
                self._callbacks.append(follow)
                return following
        follow(self)
        return following

    def add_done_callback(self, callback: Callable[["Future[_Value]"], Any]) -> None:
        self.then(callback)


def collect_all(futures: list[Future[Any]]) -> Future[list[Future[Any]]]:
    """A future of the list itself, which completes when all in it have."""
    collected: Future[list[Future[Any]]] = Future()

    def advance(_: object = None) -> None:
        if waiting := next((future for future in futures if not future.done()), None):
            waiting.add_done_callback(advance)
        else:
            collected.set_result(futures)

    advance()
    return collected


def wait_all(futures: list[Future[Any]]) -> list[Any]:
    return [future.value() for future in collect_all(futures).wait()]
