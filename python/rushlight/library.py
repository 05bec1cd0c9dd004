"""Operators that a program defines in Python, and `ops`, where it finds them."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import _missing
from rushlight._operator import ANY_DEVICE, Operator
from rushlight._placeholders import for_importer

_Function = Callable[..., Any]
_Devices = str | Sequence[str] | None
_DISPATCH_KEYS = {
    "CPU": "cpu",
    "CUDA": "cuda",
    "MPS": "mps",
    "XPU": "xpu",
    "Meta": "meta",
    "": ANY_DEVICE,
    "CompositeImplicitAutograd": ANY_DEVICE,
    "CompositeExplicitAutograd": ANY_DEVICE,
}
_operators: dict[str, Operator] = {}


def _operator(op: str | Operator) -> Operator:
    """Rules may be registered for an operator that only compiled code would define."""
    if isinstance(op, Operator):
        return op
    name = op.removesuffix(".default")
    namespace, _, rest = name.partition("::")
    if not rest:
        raise ValueError(f"expected an operator's name as 'namespace::name', but got {op!r}")
    if namespace == "aten" or "." in rest:
        raise NotImplementedError(f"{op}: Rushlight lacks overloads, and overrides of aten")
    return _operators.setdefault(name, Operator(name))


def custom_op(
    name: str,
    fn: _Function | None = None,
    /,
    *,
    mutates_args: str | Iterable[str],
    device_types: _Devices = None,
    schema: str | None = None,
    tags: Any = None,
) -> Any:
    """Make an operator of a function, which autograd does not look into. Also a decorator."""
    if fn is None:
        return functools.partial(
            custom_op, name, mutates_args=mutates_args, device_types=device_types
        )
    _operators.pop(name, None)
    operator = _operator(name)
    operator.is_defined, operator.differentiates_kernel = True, False
    operator._signature, operator.__doc__ = inspect.signature(fn), fn.__doc__
    operator.register_kernel(device_types, fn)
    return operator


def define(qualname: str, schema: str, *, lib: Any = None, tags: Any = ()) -> None:
    """Declare an operator. Its kernels, not the schema, give the defaults of its arguments."""
    _operator(qualname).is_defined = True


def register_kernel(
    op: str | Operator, device_types: _Devices, func: _Function | None = None, /, *, lib: Any = None
) -> Any:
    return _operator(op).register_kernel(device_types, func)


def impl(qualname: Any, types: Any, func: Any = None, *, lib: Any = None) -> Any:
    if isinstance(qualname, Library):  # The older form: a library, a name and a dispatch key.
        return lambda function: qualname._implement(types, function, func or "")
    kinds = [types] if isinstance(types, str) else types
    return register_kernel(qualname, [_DISPATCH_KEYS.get(kind, kind) for kind in kinds], func)


def register_fake(op: str | Operator, func: _Function | None = None, /, **options: Any) -> Any:
    return register_kernel(op, "meta", func)


impl_abstract = register_fake


def register_autograd(
    op: str | Operator,
    backward: _Function,
    /,
    *,
    setup_context: _Function | None = None,
    lib: Any = None,
) -> None:
    _operator(op).register_autograd(backward, setup_context=setup_context)


def register_autocast(
    op: str | Operator, device_type: str, cast_inputs: rl.dtype, /, *, lib: Any = None
) -> None:
    _operator(op).register_autocast(device_type, cast_inputs)


def register_vmap(op: str | Operator, func: _Function | None = None, /, *, lib: Any = None) -> Any:
    return _operator(op).register_vmap(func)


class Library:
    """Defines and implements the operators of one namespace."""

    def __init__(self, ns: str, kind: str, dispatch_key: str = "") -> None:
        self.ns, self.kind, self.dispatch_key = ns, kind, dispatch_key

    def _qualified(self, name: Any) -> Any:
        return f"{self.ns}::{name}" if isinstance(name, str) and "::" not in name else name

    def define(self, schema: str, alias_analysis: str = "", *, tags: Any = ()) -> str:
        name = schema.partition("(")[0].strip()
        define(self._qualified(name), schema)
        return name

    def impl(self, op_name: str | Operator, fn: _Function, dispatch_key: str = "") -> None:
        self._implement(op_name, fn, dispatch_key)

    def _implement(self, op_name: str | Operator, fn: _Function, dispatch_key: str) -> Any:
        key = dispatch_key or self.dispatch_key
        if key not in _DISPATCH_KEYS:
            raise NotImplementedError(f"Library.impl: Rushlight lacks the dispatch key {key}")
        return register_kernel(self._qualified(op_name), _DISPATCH_KEYS[key], fn)


class _Namespace:
    def __init__(self, name: str) -> None:
        self.name = name

    def __getattr__(self, name: str) -> Any:
        found = _operators.get(f"{vars(self).get('name')}::{name}")
        if found is None or not found.is_defined:
            owner = f"torch.ops.{vars(self).get('name')}"
            if (stand_in := for_importer(owner, name, sys._getframe(1))) is not None:
                return stand_in
            raise AttributeError(
                f"Rushlight lacks {owner}.{name}: only operators defined in Python are there"
            )
        return found


class _Namespaces:
    def load_library(self, path: str) -> None:
        raise OSError(f"Rushlight cannot load {path}, which is compiled against PyTorch")

    def __getattr__(self, name: str) -> _Namespace:
        if name.startswith("__"):
            raise AttributeError(name)
        return _Namespace(name)


ops = _Namespaces()


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
