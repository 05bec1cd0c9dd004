"""Takes the calls that the native module intercepts: `__torch_function__`, its modes, the hooks on
saved tensors, and the profiler."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from rushlight import _native
from rushlight._ops.method import TensorMethods

_Function = TypeVar("_Function", bound=Callable[..., Any])
_NEVER, _FOR_OVERRIDES, _ALWAYS, _FOR_PROFILER = range(4)


class _State(threading.local):
    def __init__(self) -> None:
        self.asks_subclasses = self.asks_modes = True
        self.recorder: Any = None
        self.modes: list[Any] = []
        self.saved_tensors_hooks: list[tuple[Callable[..., Any], Callable[..., Any]]] = []


state = _State()
_is_used = False


def refresh() -> None:
    """Tell the native module which calls `state` now needs."""
    global _is_used
    _is_used = True
    if state.recorder:
        _native.set_interception(_FOR_PROFILER)
    elif state.saved_tensors_hooks or (state.modes and state.asks_modes):
        _native.set_interception(_ALWAYS)
    else:
        _native.set_interception(_FOR_OVERRIDES if state.asks_subclasses else _NEVER)


def not_overridden(func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    """The `__torch_function__` of a class whose instances are treated as plain tensors."""
    with DisableTorchFunctionSubclass():
        return func(*args, **(kwargs or {}))


class DisableTorchFunctionSubclass:
    """Inside, no argument's `__torch_function__` is called. Modes still are."""

    _keeps_modes = True

    def __enter__(self) -> None:
        self._outer = state.asks_subclasses, state.asks_modes
        state.asks_subclasses, state.asks_modes = False, state.asks_modes and self._keeps_modes
        refresh()

    def __exit__(self, *exception: object) -> None:
        state.asks_subclasses, state.asks_modes = self._outer
        refresh()


class DisableTorchFunction(DisableTorchFunctionSubclass):
    """Inside, no `__torch_function__` is called."""

    _keeps_modes = False


def unobserved(function: _Function) -> _Function:
    """Hide the operations that `function` is made of from every `__torch_function__`."""

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if not _is_used:
            return function(*args, **kwargs)
        with DisableTorchFunction():
            return function(*args, **kwargs)

    return cast(_Function, call)


def overrides(kind: type) -> bool:
    """Whether calls with an instance of `kind` go to its `__torch_function__`."""
    is_plain = kind.__base__ is TensorMethods
    found = getattr(kind, "__torch_function__", not_overridden)
    return not is_plain and found is not not_overridden


def overriding(arguments: Iterable[Any]) -> list[Any]:
    """One argument of each overriding class: from left to right, but subclasses first."""
    found: list[Any] = []
    for argument in arguments if state.asks_subclasses else ():
        for item in argument if type(argument) in (tuple, list) else (argument,):
            if not overrides(type(item)):
                continue
            if not found:
                found.append(item)
            elif all(type(item) is not type(other) for other in found):
                parents = (i for i, other in enumerate(found) if isinstance(item, type(other)))
                found.insert(next(parents, len(found)), item)
    return found


def has_mode() -> bool:
    return state.asks_modes and bool(state.modes)


def dispatch(func: Any, takers: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Offer a call to the innermost mode, and then to each of `takers`."""
    types = tuple(map(type, takers))
    if has_mode():
        mode = state.modes.pop()
        refresh()
        try:
            result = mode.__torch_function__(func, types, args, kwargs)
        finally:
            state.modes.append(mode)
            refresh()
        if result is not NotImplemented:
            return result
    for taker in takers:
        result = taker.__torch_function__(func, types, args, kwargs)
        if result is not NotImplemented:
            return result
    raise TypeError(
        f"no implementation found for '{getattr(func, '__name__', func)}' on types that implement "
        f"__torch_function__: {list(types)}"
    )


@functools.cache
def _callable(namespace: str, name: str) -> Any:
    if namespace == "property":
        return getattr(TensorMethods, name).__get__
    if name in ("__getitem__", "__setitem__"):
        return getattr(_native.TensorBase, name)
    return _native.function(namespace, name)


def redirect(namespace: str, name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    takers = overriding((*args, *kwargs.values())) if namespace != "native" else []
    if namespace == "operator":
        if not all(map(_is_operand, args)):
            return NotImplemented
        namespace = "method" if isinstance(args[0], _native.TensorBase) else "torch"
    func = _callable(namespace, name)
    if takers or (has_mode() and namespace != "native"):
        return dispatch(func, takers, args, kwargs)
    outer = _native.set_interception(_NEVER)
    try:
        if state.recorder:
            result = state.recorder.observe(namespace, name, func, args, kwargs)
        else:
            result = func(*args, **kwargs)
    finally:
        _native.set_interception(outer)
    pack_saved_tensors()
    return result


def _is_operand(value: Any) -> bool:
    if isinstance(value, (_native.TensorBase, int, float)) or overrides(type(value)):
        return True
    from rushlight._registry import plain_argument

    return isinstance(plain_argument(value), int | float | complex)


def pack(tensor: Any) -> Callable[[], Any]:
    """Give a tensor to the innermost pack hook. The result gets it back."""
    pack_hook, unpack_hook = state.saved_tensors_hooks[-1]
    outer = _native.swap_grad_mode(False)
    try:
        return functools.partial(unpack_hook, pack_hook(tensor))
    finally:
        _native.swap_grad_mode(outer)


def pack_saved_tensors() -> None:
    """Pack what the operations since the last call have saved for backward."""
    for node, slot, tensor in _native.take_saved() if state.saved_tensors_hooks else ():
        _native.pack_saved(node, slot, _native.hold(pack(tensor)))
