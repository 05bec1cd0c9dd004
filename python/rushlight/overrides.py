"""`__torch_function__` for functions written in Python, and its modes."""

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, Self

from rushlight import Tensor, _missing, _redirect

_Function = Callable[..., Any]


def has_torch_function(relevant_args: Iterable[Any]) -> bool:
    """Whether a mode is active, or one of these arguments overrides operations."""
    return _redirect.has_mode() or bool(_redirect.overriding(relevant_args))


def has_torch_function_variadic(*relevant_args: Any) -> bool:
    return has_torch_function(relevant_args)


has_torch_function_unary = has_torch_function_variadic


def handle_torch_function(
    public_api: _Function, relevant_args: Iterable[Any], *args: Any, **kwargs: Any
) -> Any:
    """Hand a call of `public_api` to the active mode, or to the arguments that override it."""
    return _redirect.dispatch(public_api, _redirect.overriding(relevant_args), args, kwargs)


def wrap_torch_function(dispatcher: _Function) -> Callable[[_Function], _Function]:
    """Make a function overridable by those of its arguments that `dispatcher` returns."""

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def overridable(*args: Any, **kwargs: Any) -> Any:
            relevant = tuple(dispatcher(*args, **kwargs))
            if has_torch_function(relevant):
                return handle_torch_function(overridable, relevant, *args, **kwargs)
            return function(*args, **kwargs)

        return overridable

    return decorate


def is_tensor_like(inp: object) -> bool:
    return hasattr(inp, "__torch_function__")


def is_tensor_method_or_property(func: _Function) -> bool:
    name = getattr(func, "__name__", "")
    return name == "__get__" or getattr(Tensor, name, None) is func


def get_default_nowrap_functions() -> set[_Function]:
    """The getters whose results keep their own class."""
    return {getattr(Tensor, name).__get__ for name in ("_base", "grad")}


class TorchFunctionMode:
    """Inside a `with` block, this object's `__torch_function__` gets the thread's operations."""

    def __torch_function__(
        self, func: _Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __torch_function__")

    def __enter__(self) -> Self:
        _redirect.state.modes.append(self)
        _redirect.refresh()
        return self

    def __exit__(self, *exception: object) -> None:
        _redirect.state.modes.pop()
        _redirect.refresh()


class BaseTorchFunctionMode(TorchFunctionMode):
    """A mode that lets every call through."""

    def __torch_function__(
        self, func: _Function, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        return func(*args, **(kwargs or {}))


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
