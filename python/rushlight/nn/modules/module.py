"""`Module`: a tree of parameters, buffers and other modules."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

import rushlight as rl
from rushlight import Tensor
from rushlight.autograd._backward import zero_without_history
from rushlight.nn.modules._calling import (
    Calling,
    Hook,
    Hooks,
    add_hook,
    register_module_forward_hook,
    register_module_forward_pre_hook,
    register_module_full_backward_hook,
    register_module_full_backward_pre_hook,
)
from rushlight.nn.modules._state import _EXTRA_STATE_KEY_SUFFIX, State, _IncompatibleKeys
from rushlight.nn.parameter import Buffer, Parameter
from rushlight.utils.hooks import RemovableHandle

__all__ = [
    "Module",
    "_EXTRA_STATE_KEY_SUFFIX",
    "_IncompatibleKeys",
    "register_module_backward_hook",
    "register_module_buffer_registration_hook",
    "register_module_forward_hook",
    "register_module_forward_pre_hook",
    "register_module_full_backward_hook",
    "register_module_full_backward_pre_hook",
    "register_module_module_registration_hook",
    "register_module_parameter_registration_hook",
]

_REGISTRIES = ("_parameters", "_buffers", "_modules")
_HOOK_TABLES = (
    "_backward_pre_hooks",
    "_backward_hooks",
    "_forward_hooks",
    "_forward_hooks_with_kwargs",
    "_forward_hooks_always_called",
    "_forward_pre_hooks",
    "_forward_pre_hooks_with_kwargs",
    "_state_dict_hooks",
    "_state_dict_pre_hooks",
    "_load_state_dict_pre_hooks",
    "_load_state_dict_pre_hooks_with_module",
    "_load_state_dict_post_hooks",
)
_registration_hooks: dict[str, Hooks] = {registry: OrderedDict() for registry in _REGISTRIES}
register_module_backward_hook = register_module_full_backward_hook


def register_module_parameter_registration_hook(hook: Hook) -> RemovableHandle:
    """Run `hook(module, name, parameter)` as any module gets one; it may return another."""
    return add_hook(_registration_hooks["_parameters"], hook)


def register_module_buffer_registration_hook(hook: Hook) -> RemovableHandle:
    """Run `hook(module, name, buffer)` as any module gets one; it may return another."""
    return add_hook(_registration_hooks["_buffers"], hook)


def register_module_module_registration_hook(hook: Hook) -> RemovableHandle:
    """Run `hook(module, name, child)` as any module gets one; it may return another."""
    return add_hook(_registration_hooks["_modules"], hook)


class _Shortcut:
    """Finds a registered member without the failed lookup that precedes `__getattr__`.

    It holds no value, so code that edits `_parameters` directly is still obeyed.
    """

    __slots__ = ("name", "registry")

    def __init__(self, name: str, registry: str) -> None:
        self.name, self.registry = name, registry

    def __get__(self, module: Any, owner: Any = None) -> Any:
        try:
            return module.__dict__[self.registry][self.name]
        except KeyError:
            raise AttributeError(self.name) from None


class _UnlessMember:
    """A method that PyTorch lacks, whose name its programs are free to give to a member."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, module: Any, owner: Any = None) -> Any:
        if module is None:
            return self.method
        try:
            return Module.__getattr__(module, self.method.__name__)
        except AttributeError:
            return self.method.__get__(module)


def _wrong_member(value: object, kind: str, name: str) -> TypeError:
    return TypeError(
        f"cannot assign '{type(value).__name__}' as {kind} '{name}' ({kind} or None expected)"
    )


class Module(Calling, State):
    """The base of every layer and model. Subclasses assign members and define `forward`."""

    training: bool
    call_super_init = dump_patches = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if (args or kwargs) and not self.call_super_init:
            raise TypeError(f"{type(self).__name__}.__init__() takes no arguments")
        self.__dict__.update(Module._blank_state())
        if self.call_super_init:
            super().__init__(*args, **kwargs)

    @staticmethod
    def _blank_state() -> dict[str, Any]:
        return {
            "training": True,
            "_non_persistent_buffers_set": set(),
            **{name: {} for name in _REGISTRIES},
            **{name: OrderedDict() for name in _HOOK_TABLES},
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(Module._blank_state() | state)

    def _register(self, registry: str, kind: str, name: str, value: Any) -> None:
        if registry not in self.__dict__:
            raise AttributeError(f"cannot assign {kind} before Module.__init__() call")
        if not isinstance(name, str):
            raise TypeError(f"{kind} name should be a string. Got {type(name).__name__}")
        if not name or "." in name:
            raise KeyError(f'{kind} name can\'t be empty or contain ".", got: {name!r}')
        members = self.__dict__[registry]
        is_free = isinstance(vars(Module).get(name), _UnlessMember)
        if name not in members and not is_free and hasattr(self, name):
            raise KeyError(f"attribute '{name}' already exists")
        self._store(registry, name, value)

    def _store(self, registry: str, name: str, value: Any) -> None:
        if value is not None or registry != "_parameters":
            for hook in _registration_hooks[registry].values():
                if (replaced := hook(self, name, value)) is not None:
                    value = replaced
        self.__dict__[registry][name] = value
        cls = type(self)
        usual_lookup = cls is not Module and cls.__getattr__ is Module.__getattr__
        if usual_lookup and name.isidentifier() and not any(name in vars(c) for c in cls.__mro__):
            setattr(cls, name, _Shortcut(name, registry))

    def register_parameter(self, name: str, param: Parameter | None) -> None:
        """Add a parameter; `None` only reserves the name."""
        if param is not None and not isinstance(param, Parameter):
            raise _wrong_member(param, "parameter", name)
        if param is not None and not param.is_leaf:
            raise ValueError(f"Cannot assign non-leaf Tensor to parameter '{name}'")
        self._register("_parameters", "parameter", name, param)

    def register_buffer(self, name: str, tensor: Tensor | None, persistent: bool = True) -> None:
        """Add a tensor that moves with the module but is not trained."""
        if tensor is not None and not isinstance(tensor, Tensor):
            raise _wrong_member(tensor, "buffer", name)
        self._register("_buffers", "buffer", name, tensor)
        if persistent:
            self._non_persistent_buffers_set.discard(name)
        else:
            self._non_persistent_buffers_set.add(name)

    def add_module(self, name: str, module: "Module | None") -> None:
        """Add a child."""
        if module is not None and not isinstance(module, Module):
            raise TypeError(f"{type(module).__name__} is not a Module subclass")
        self._register("_modules", "module", name, module)

    register_module = add_module

    def __getattr__(self, name: str) -> Any:
        for registry in _REGISTRIES:
            if name in (members := self.__dict__.get(registry, ())):
                return members[name]
        raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")

    def _forget(self, name: str, keep: str = "") -> None:
        state = self.__dict__
        state.pop(name, None)
        for registry in _REGISTRIES:
            if registry != keep and registry in state:
                state[registry].pop(name, None)
        state.get("_non_persistent_buffers_set", set()).discard(name)

    def __setattr__(self, name: str, value: Any) -> None:
        state = self.__dict__
        if isinstance(value, Parameter):
            self._forget(name, keep="_parameters")
            self.register_parameter(name, value)
        elif name in state.get("_parameters", ()):
            self.register_parameter(name, value)
        elif isinstance(value, Module):
            if "_modules" not in state:
                raise AttributeError("cannot assign module before Module.__init__() call")
            self._forget(name, keep="_modules")
            self._store("_modules", name, value)
        elif name in state.get("_modules", ()):
            if value is not None:
                raise _wrong_member(value, "child module", name)
            state["_modules"][name] = None
        elif isinstance(value, Buffer):
            self._forget(name, keep="_buffers")
            marked: Any = value
            self.register_buffer(name, marked, marked.persistent)
        elif name in state.get("_buffers", ()):
            self.register_buffer(name, value, name not in self._non_persistent_buffers_set)
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        if any(name in self.__dict__[registry] for registry in _REGISTRIES):
            self._forget(name)
        else:
            super().__delattr__(name)

    def __dir__(self) -> list[str]:
        classes = type(self).__mro__
        names = {n for c in classes for n, v in vars(c).items() if not isinstance(v, _Shortcut)}
        names.update(self.__dict__, self._parameters, self._buffers, self._modules)
        return sorted(name for name in names if not name[0].isdigit())

    def get_submodule(self, target: str) -> "Module":
        """Find a descendant by its dotted name."""
        module = self
        for name in target.split(".") if target else ():
            module = getattr(module, name)
            if not isinstance(module, Module):
                raise AttributeError(f"`{name}` is not an nn.Module")
        return module

    def set_submodule(self, target: str, module: "Module", strict: bool = False) -> None:
        """Replace, or unless `strict` add, the descendant with a dotted name."""
        if not target or not isinstance(module, Module):
            raise ValueError(
                f"set_submodule: needs a name and a module, got {target!r} and {type(module)}"
            )
        path, _, name = target.rpartition(".")
        parent = self.get_submodule(path)
        if strict or hasattr(parent, name):
            parent.get_submodule(name)
        setattr(parent, name, module)

    def get_parameter(self, target: str) -> Parameter:
        """Find a parameter by its dotted name."""
        path, _, name = target.rpartition(".")
        if not isinstance(found := getattr(self.get_submodule(path), name), Parameter):
            raise AttributeError(f"`{name}` is not an nn.Parameter")
        return found

    def get_buffer(self, target: str) -> Tensor:
        """Find a buffer by its dotted name."""
        path, _, name = target.rpartition(".")
        found: Tensor | None = self.get_submodule(path)._buffers.get(name)
        if found is None:
            raise AttributeError(f"`{name}` is not a buffer")
        return found

    def named_modules(
        self, memo: "set[Module] | None" = None, prefix: str = "", remove_duplicate: bool = True
    ) -> "Iterator[tuple[str, Module]]":
        """This module and its descendants, parents first, with their dotted names."""
        memo = set() if memo is None else memo
        if self in memo:
            return
        if remove_duplicate:
            memo.add(self)
        yield prefix, self
        for name, child in self._modules.items():
            if child is not None:
                yield from child.named_modules(
                    memo, f"{prefix}.{name}" if prefix else name, remove_duplicate
                )

    def modules(self, remove_duplicate: bool = True) -> "Iterator[Module]":
        return (module for _, module in self.named_modules(remove_duplicate=remove_duplicate))

    def named_children(self) -> "Iterator[tuple[str, Module]]":
        seen = set()
        for name, child in self._modules.items():
            if child is not None and child not in seen:
                seen.add(child)
                yield name, child

    def children(self) -> "Iterator[Module]":
        return (child for _, child in self.named_children())

    def _named_members(
        self,
        get_members_fn: "Callable[[Module], Iterable[tuple[str, Any]]]",
        prefix: str = "",
        recurse: bool = True,
        remove_duplicate: bool = True,
    ) -> Iterator[tuple[str, Any]]:
        seen = {}  # Holding the members keeps their ids unique.
        owners = (
            self.named_modules(prefix=prefix, remove_duplicate=remove_duplicate)
            if recurse
            else [(prefix, self)]
        )
        for path, owner in owners:
            for name, member in get_members_fn(owner):
                if member is not None and id(member) not in seen:
                    if remove_duplicate:
                        seen[id(member)] = member
                    yield f"{path}.{name}" if path else name, member

    def named_parameters(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Parameter]]:
        return self._named_members(
            lambda m: m._parameters.items(), prefix, recurse, remove_duplicate
        )

    def parameters(self, recurse: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.named_parameters(recurse=recurse))

    def named_buffers(
        self, prefix: str = "", recurse: bool = True, remove_duplicate: bool = True
    ) -> Iterator[tuple[str, Tensor]]:
        return self._named_members(lambda m: m._buffers.items(), prefix, recurse, remove_duplicate)

    def buffers(self, recurse: bool = True) -> Iterator[Tensor]:
        return (buffer for _, buffer in self.named_buffers(recurse=recurse))

    def apply(self, fn: "Callable[[Module], object]") -> Self:
        """Call `fn` on every descendant, children first, and then on this module."""
        for child in self.children():
            child.apply(fn)
        fn(self)
        return self

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Convert every tensor. Parameters keep their identity, so optimizers stay valid."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        with rl.no_grad():
            for parameter in self._parameters.values():
                if parameter is not None and (converted := fn(parameter)) is not parameter:
                    grad, parameter.grad = parameter.grad, None
                    parameter.data = converted
                    parameter.grad = None if grad is None else fn(grad)
        for name, buffer in self._buffers.items():
            if buffer is not None:
                self._buffers[name] = fn(buffer)
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Move every tensor, and cast the floating-point and complex ones, as `Tensor.to` would."""
        given = (*args, *kwargs.values())
        dtypes = (a.dtype if isinstance(a, Tensor) else a for a in given)
        dtype = next((a for a in dtypes if isinstance(a, rl.dtype)), None)
        if dtype is not None and not (dtype.is_floating_point or dtype.is_complex):
            raise TypeError(
                f"nn.Module.to only accepts floating point or complex dtypes, but got {dtype}"
            )
        memory_format = kwargs.pop("memory_format", None)

        def convert(tensor: Tensor) -> Tensor:
            if dtype is None or tensor.is_floating_point() or tensor.is_complex():
                tensor = tensor.to(*args, **kwargs)
            else:
                tensor = tensor.to(tensor.new_empty(0).to(*args, **kwargs).device)
            if memory_format is not None and tensor.dim() in (4, 5):
                tensor = tensor.to(memory_format=memory_format)
            return tensor

        return self._apply(convert)

    def to_empty(self, *, device: Any, recurse: bool = True) -> Self:
        """Move to `device` without copying values."""
        return self._apply(lambda tensor: rl.empty_like(tensor, device=device), recurse)

    def cuda(self, device: Any = None) -> Self:
        return self._apply(lambda tensor: tensor.cuda(device))

    def cpu(self) -> Self:
        return self._apply(lambda tensor: tensor.cpu())

    def share_memory(self) -> Self:
        """Move every tensor to memory that child processes can read and write too."""
        return self._apply(lambda tensor: tensor.share_memory_())

    def _cast_floats(self, dtype: rl.dtype) -> Self:
        return self._apply(lambda t: t.to(dtype) if t.is_floating_point() else t)

    def float(self) -> Self:
        return self._cast_floats(rl.float32)

    def double(self) -> Self:
        return self._cast_floats(rl.float64)

    def half(self) -> Self:
        return self._cast_floats(rl.float16)

    def bfloat16(self) -> Self:
        return self._cast_floats(rl.bfloat16)

    def type(self, dst_type: Any) -> Self:
        """Cast every tensor, integers included."""
        return self._apply(lambda tensor: tensor.type(dst_type))

    def train(self, mode: bool = True) -> Self:
        """Switch dropout, batch norm and their kin between training and evaluation."""
        if not isinstance(mode, bool):
            raise ValueError("training mode is expected to be boolean")
        self.training = mode
        for child in self.children():
            child.train(mode)
        return self

    def eval(self) -> Self:
        return self.train(False)

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        for parameter in self.parameters():
            parameter.requires_grad_(requires_grad)
        return self

    def zero_grad(self, set_to_none: bool = True) -> None:
        for parameter in self.parameters():
            if set_to_none:
                parameter.grad = None
            elif parameter.grad is not None:
                zero_without_history(parameter.grad)

    def compile(self, *args: Any, **kwargs: Any) -> None:
        """Do nothing: every call is fused already."""

    @_UnlessMember
    def checkpoint(self, path: Any, when: Callable[[int], bool] | None = None) -> Self:
        """Load or create the file, and rewrite it after each step for which `when(steps)` holds."""
        from rushlight._files.autosave import follow

        follow(self, path, when)
        return self

    def _get_name(self) -> str:
        return type(self).__name__

    def extra_repr(self) -> str:
        """The settings that `repr` shows."""
        return ""

    def _child_lines(self) -> list[str]:
        return [f"({name}): {child!r}" for name, child in self._modules.items()]

    def __repr__(self) -> str:
        settings, children = self.extra_repr().splitlines(), self._child_lines()
        if len(settings) <= 1 and not children:
            return f"{self._get_name()}({''.join(settings)})"
        body = "\n".join(settings + children).replace("\n", "\n  ")
        return f"{self._get_name()}(\n  {body}\n)"
