"""The modes that decide whether a thread records operations, as context managers and decorators."""

import functools
from collections.abc import Callable, Generator
from typing import Any, Self, TypeVar, cast

from rushlight._native import swap_grad_mode, swap_inference_mode, swap_tangent_ceiling

__all__ = ["enable_grad", "inference_mode", "no_grad", "set_grad_enabled"]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_GENERATOR_FLAG = 0x20  # `inspect.CO_GENERATOR`, without the cost of importing `inspect`.


class _Mode:
    """A context manager that can also wrap a function, or each step of a generator."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if args and callable(args[0]):  # `@no_grad`, without parentheses.
            return cls()(args[0])
        return object.__new__(cls)

    def __enter__(self) -> None:
        raise NotImplementedError

    def __exit__(self, *exception: object) -> None:
        raise NotImplementedError

    def clone(self) -> Self:
        return type(self)()

    def __call__(self, function: _Function) -> _Function:
        def call(*args: Any, **kwargs: Any) -> Any:
            with self.clone():
                return function(*args, **kwargs)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            steps = function(*args, **kwargs)
            resume, given = steps.send, None
            while True:
                try:
                    with self.clone():
                        item = resume(given)
                except StopIteration as stop:
                    return stop.value
                try:
                    resume, given = steps.send, (yield item)
                except BaseException as error:  # Passed on, `GeneratorExit` included.
                    resume, given = steps.throw, error

        code = getattr(function, "__code__", None)
        is_generator = code is not None and code.co_flags & _GENERATOR_FLAG
        return cast(_Function, functools.wraps(function)(generate if is_generator else call))


class no_grad(_Mode):
    """Operations inside are not recorded, and their results do not require gradients."""

    def __enter__(self) -> None:
        self.prev = swap_grad_mode(False)

    def __exit__(self, *exception: object) -> None:
        swap_grad_mode(self.prev)


class enable_grad(_Mode):
    """Operations inside are recorded, even within `no_grad`."""

    def __enter__(self) -> None:
        self.prev = swap_grad_mode(True)

    def __exit__(self, *exception: object) -> None:
        swap_grad_mode(self.prev)


class set_grad_enabled(_Mode):
    """Turns recording on or off at once; as a context manager or decorator, only inside."""

    def __init__(self, mode: bool) -> None:
        self.mode, self.prev = mode, swap_grad_mode(mode)

    def __enter__(self) -> None:
        swap_grad_mode(self.mode)

    def __exit__(self, *exception: object) -> None:
        swap_grad_mode(self.prev)

    def clone(self) -> Self:
        return type(self)(self.mode)

    def __call__(self, function: _Function) -> _Function:
        swap_grad_mode(self.prev)
        return super().__call__(function)


class inference_mode(_Mode):
    """Like `no_grad`, but tensors made inside can never be saved for a backward pass."""

    def __init__(self, mode: bool = True) -> None:
        self.mode = mode

    def __enter__(self) -> None:
        self._outer = (
            swap_inference_mode(self.mode),
            swap_grad_mode(not self.mode),
            swap_tangent_ceiling(0 if self.mode else 2**32),
        )

    def __exit__(self, *exception: object) -> None:
        inference, grad, forward = self._outer
        swap_inference_mode(inference)
        swap_grad_mode(grad)
        swap_tangent_ceiling(forward)

    def clone(self) -> Self:
        return type(self)(self.mode)
