"""Members of a module that are computed from others each time they are read."""

import contextlib
import copy
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.nn.modules.container import ModuleDict, ModuleList
from rushlight.nn.modules.module import Module
from rushlight.nn.parameter import Parameter

__all__ = [
    "ParametrizationList",
    "cached",
    "is_parametrized",
    "register_parametrization",
    "remove_parametrizations",
    "type_before_parametrizations",
]


class _Cache(threading.local):
    values: dict[Module, Tensor] | None = None


_cache = _Cache()


@contextlib.contextmanager
def cached() -> Iterator[None]:
    """Compute each parametrised member at most once within the block."""
    outer = _cache.values
    _cache.values = {} if outer is None else outer
    try:
        yield
    finally:
        _cache.values = outer


def _check_like(got: Tensor, wanted: Tensor) -> None:
    if (got.shape, got.dtype) != (wanted.shape, wanted.dtype):
        raise ValueError(
            f"a parametrization turns {wanted.dtype} of shape {tuple(wanted.shape)} into "
            f"{got.dtype} of shape {tuple(got.shape)}; pass unsafe=True if that is meant"
        )


class ParametrizationList(ModuleList):
    """A chain of parametrisations, and what it starts from: `original`, or `original0` and on."""

    def __init__(self, modules: Sequence[Module], original: Tensor, unsafe: bool = False) -> None:
        super().__init__(modules)
        self.unsafe, wanted = unsafe, original.detach()
        start = self._preimage(original)
        self.is_tensor = isinstance(start, Tensor)
        self.ntensors = 1 if self.is_tensor else len(start)
        if self.is_tensor:
            original.data = start.detach()  # The same object, which an optimizer may hold.
        for name, tensor in zip(
            self._names(), [original] if self.is_tensor else start, strict=True
        ):
            if not isinstance(original, Parameter):
                self.register_buffer(name, tensor)
            elif tensor is original:
                self.register_parameter(name, original)
            else:
                self.register_parameter(name, Parameter(tensor, original.requires_grad))
        if not unsafe:
            _check_like(self(), wanted)

    def _names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{i}" for i in range(self.ntensors)]

    @rl.no_grad()
    def _preimage(self, value: Any, must_invert: bool = False) -> Any:
        for module in reversed(list(self)):
            if hasattr(module, "right_inverse"):
                with contextlib.suppress(*[] if must_invert else [NotImplementedError]):
                    value = module.right_inverse(value)
            elif must_invert:
                raise RuntimeError(f"{type(module).__name__} does not define right_inverse")
        return value

    def right_inverse(self, value: Tensor) -> None:
        """Set the originals so that the chain gives `value`, or what it makes of it."""
        start = self._preimage(value, must_invert=True)
        for name, tensor in zip(self._names(), [start] if self.is_tensor else start, strict=True):
            getattr(self, name).data = tensor.detach()

    def forward(self) -> Tensor:
        values = [getattr(self, name) for name in self._names()]
        for module in self:
            values = [module(*values)]
        result: Tensor = values[0]
        return result


def _computed(name: str) -> property:
    def get(module: Module) -> Tensor:
        chain, values = module.parametrizations[name], _cache.values
        if values is None:
            values = {}
        if chain not in values:
            values[chain] = chain()
        return values[chain]

    return property(get, lambda module, value: module.parametrizations[name].right_inverse(value))


def _refuse_pickling(module: Module) -> None:
    raise RuntimeError("a parametrized module cannot be pickled: save its state_dict()")


def _deep_copy(module: Module, memo: dict[int, Any]) -> Module:
    twin = memo[id(module)] = object.__new__(type(module))
    twin.__dict__.update(copy.deepcopy(module.__dict__, memo))
    _settle_class(twin, type_before_parametrizations(module))
    return twin


def _settle_class(module: Module, plain: type) -> None:
    """Give the module a class of its own with a property for each chain, or its plain one."""
    members: dict[str, Any] = {name: _computed(name) for name in module.parametrizations}
    if not members:
        del module.parametrizations
        module.__class__ = plain
        return
    members.update(__getstate__=_refuse_pickling, __deepcopy__=_deep_copy)
    module.__class__ = type(f"Parametrized{plain.__name__}", (plain,), members)


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    chains = getattr(module, "parametrizations", None)
    return isinstance(chains, ModuleDict) and (
        len(chains) > 0 if tensor_name is None else tensor_name in chains
    )


def type_before_parametrizations(module: Module) -> type:
    return type(module).__bases__[0] if is_parametrized(module) else type(module)


def register_parametrization(
    module: Any, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> Any:
    """Make a parameter or buffer the result of `parametrization`, applied to what it was."""
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        if not unsafe:
            _check_like(parametrization(before := getattr(module, tensor_name)), before)
        module.parametrizations[tensor_name].append(parametrization)
        return module
    original = (module._parameters | module._buffers).get(tensor_name)
    if original is None:
        raise ValueError(f"{type(module).__name__} has no parameter or buffer '{tensor_name}'")
    plain = type_before_parametrizations(module)
    chain = ParametrizationList([parametrization], original, unsafe)
    delattr(module, tensor_name)
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[tensor_name] = chain
    _settle_class(module, plain)
    return module


def remove_parametrizations(module: Any, tensor_name: str, leave_parametrized: bool = True) -> Any:
    """Make the member plain again: with its present value, or else its original one."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"{type(module).__name__} has no parametrization of '{tensor_name}'")
    chain, plain = module.parametrizations[tensor_name], type_before_parametrizations(module)
    if chain.is_tensor:
        original = chain.original
        if leave_parametrized:
            original.data = chain().detach()
    elif leave_parametrized:
        value = chain()
        original = Parameter(value.detach(), value.requires_grad) if chain._parameters else value
    else:
        raise ValueError("a parametrization of several tensors has no one original to go back to")
    del module.parametrizations[tensor_name]
    _settle_class(module, plain)
    register = (
        module.register_parameter if isinstance(original, Parameter) else module.register_buffer
    )
    register(tensor_name, original)
    return module
