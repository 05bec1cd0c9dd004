"""TorchScript's entry points. Rushlight always fuses, so they hand back the Python that they are
given. There is no archive to save or load."""

import builtins
import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Final, NamedTuple

from rushlight import _missing, nn
from rushlight.compiler import _unchanged

__all__ = ["Final"]

script_if_tracing = _script_if_tracing = script_method = export = unused = interface = _overload = (
    _overload_method
) = lambda target: target


class Error(Exception):
    """What PyTorch raises from scripted code. Here such code raises its own errors."""


class TracerWarning(Warning):
    """Programs filter this. It is never given."""


class ScriptModule(nn.Module):
    """The base of a module written for TorchScript. It runs as any other."""


class Attribute(NamedTuple):
    value: Any
    type: Any


def script(obj: Any, *args: Any, **kwargs: Any) -> Any:
    """`obj` itself."""
    return obj


def trace(func: Any, example_inputs: Any = None, *args: Any, **kwargs: Any) -> Any:
    """`func` itself, whose branches go on depending on its arguments."""
    return _unchanged(func)


trace_module = trace


def freeze(mod: nn.Module, *args: Any, **kwargs: Any) -> nn.Module:
    """`mod` itself, which must be in evaluation mode."""
    if mod.training:
        raise RuntimeError("freeze: the module is in training mode; call .eval() on it first")
    return mod


def optimize_for_inference(mod: nn.Module, other_methods: Any = None) -> nn.Module:
    return freeze(mod)


def ignore(drop: Any = False, **kwargs: Any) -> Any:
    """A decorator, with or without arguments, that gives back the function."""
    return drop if callable(drop) else unused


def annotate(the_type: Any, the_value: Any) -> Any:
    return the_value


def is_scripting() -> bool:
    return False


is_tracing = is_scripting


def isinstance(obj: Any, target_type: Any) -> bool:
    """As Python's, but also for annotations such as `List[Tensor]` and `Optional[int]`."""
    import types
    import typing

    origin, parts = typing.get_origin(target_type), typing.get_args(target_type)
    if type(target_type) is tuple or origin in (typing.Union, types.UnionType):
        return any(isinstance(obj, option) for option in parts or target_type)
    if target_type is Any or not builtins.isinstance(obj, origin or target_type):
        return target_type is Any
    if origin is dict:
        return all(isinstance(k, parts[0]) and isinstance(v, parts[1]) for k, v in obj.items())
    if origin is tuple and ... not in parts:
        return len(obj) == len(parts) and all(map(isinstance, obj, parts))
    return not parts or all(isinstance(item, parts[0]) for item in obj)


class _Done(NamedTuple):
    result: Any

    def wait(self) -> Any:
        return self.result


def fork(func: Callable[..., Any], *args: Any, **kwargs: Any) -> _Done:
    """Call `func` at once, as PyTorch does outside TorchScript."""
    return _Done(func(*args, **kwargs))


def wait(future: _Done) -> Any:
    return future.wait()


@contextlib.contextmanager
def optimized_execution(should_optimize: bool) -> Iterator[None]:
    """Permit or forbid optimisations, none of which changes a result."""
    yield


def set_fusion_strategy(strategy: Any) -> None:
    """Return at once: Rushlight has one fuser, and it needs no shapes fixed."""


enable_onednn_fusion = set_fusion_strategy

if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
