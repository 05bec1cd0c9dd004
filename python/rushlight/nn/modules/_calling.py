"""Calling a module, and the hooks that run around its forward and backward passes."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.utils.hooks import RemovableHandle

Hook = Callable[..., Any]
Hooks = OrderedDict[int, Hook]
Gradients = tuple[Tensor | None, ...]

_global_forward_pre_hooks: Hooks = OrderedDict()
_global_forward_hooks: Hooks = OrderedDict()
_global_backward_pre_hooks: Hooks = OrderedDict()
_global_backward_hooks: Hooks = OrderedDict()
_global_hooks_with_kwargs: OrderedDict[int, bool] = OrderedDict()
_global_hooks_always_called: OrderedDict[int, bool] = OrderedDict()
# Holds every global hook, so that a call makes one test for all four kinds.
_global_hooks: OrderedDict[int, bool] = OrderedDict()


def add_hook(
    hooks: Hooks, hook: Hook, prepend: bool = False, *flags: tuple[Any, bool]
) -> RemovableHandle:
    """Enter `hook` in `hooks`, and its id in each `(table, wanted)` of `flags` that is wanted."""
    tables = [table for table, wanted in flags if wanted]
    handle = RemovableHandle(hooks, extra_dict=tables)
    hooks[handle.id] = hook
    for table in tables:
        table[handle.id] = True
    if prepend:
        hooks.move_to_end(handle.id, last=False)
    return handle


def register_module_forward_pre_hook(hook: Hook) -> RemovableHandle:
    """Run `hook(module, args)` before every module's forward pass."""
    return add_hook(_global_forward_pre_hooks, hook, False, (_global_hooks, True))


def register_module_forward_hook(
    hook: Hook, *, with_kwargs: bool = False, always_call: bool = False
) -> RemovableHandle:
    """Run `hook(module, args, output)` after every module's forward pass."""
    flags = (_global_hooks_with_kwargs, with_kwargs), (_global_hooks_always_called, always_call)
    return add_hook(_global_forward_hooks, hook, False, (_global_hooks, True), *flags)


def register_module_full_backward_pre_hook(hook: Hook) -> RemovableHandle:
    """Run `hook(module, grad_output)` before every module's backward pass."""
    return add_hook(_global_backward_pre_hooks, hook, False, (_global_hooks, True))


def register_module_full_backward_hook(hook: Hook) -> RemovableHandle:
    """Run `hook(module, grad_input, grad_output)` after every module's backward pass."""
    return add_hook(_global_backward_hooks, hook, False, (_global_hooks, True))


class _Watch(rl.autograd.Function):
    """The identity; shows the gradients of all its tensors at once to `watcher`."""

    @staticmethod
    def forward(ctx: Any, watcher: Callable[[Gradients], Gradients], *tensors: Tensor) -> Any:
        ctx.watcher = watcher
        ctx.set_materialize_grads(False)
        return tuple(tensor.view_as(tensor) for tensor in tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor | None) -> Gradients:
        return None, *ctx.watcher(gradients)


def _watched(values: tuple[Any, ...], watcher: Callable[[Gradients], Gradients]) -> tuple[Any, ...]:
    """Return `values`, such that `watcher` gets and may replace one gradient for each."""
    places = [
        i for i, value in enumerate(values) if isinstance(value, Tensor) and value.requires_grad
    ]
    if not places:
        return values
    count = len(values)

    def spread(gradients: Gradients) -> Gradients:
        by_place = dict(zip(places, gradients, strict=True))
        replaced = watcher(tuple(by_place.get(i) for i in range(count)))
        if len(replaced) != count:
            raise RuntimeError(
                f"a backward hook returned {len(replaced)} gradients, expected {count}"
            )
        return tuple(replaced[i] for i in places)

    twins = dict(zip(places, _Watch.apply(spread, *(values[i] for i in places)), strict=True))
    return tuple(twins.get(i, value) for i, value in enumerate(values))


class _BackwardHooks:
    """The backward hooks of one call of a module."""

    def __init__(self, module: "Calling", before: list[Hook], after: list[Hook]) -> None:
        self.module, self.before, self.after = module, before, after
        self.grad_output: Gradients | None = None
        self.input_count, self.inputs_are_watched = 0, False

    def watch_inputs(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        watched = _watched(args, self._leave)
        self.input_count, self.inputs_are_watched = len(args), watched is not args
        return watched

    def watch_output(self, output: Any) -> Any:
        if not isinstance(output, tuple):
            return _watched((output,), self._enter)[0]
        watched = _watched(output, self._enter)
        return watched if type(output) is tuple else type(output)(*watched)

    def _enter(self, grad_output: Gradients) -> Gradients:
        for hook in self.before:
            if (replaced := hook(self.module, grad_output)) is not None:
                grad_output = replaced
        self.grad_output = grad_output
        if not self.inputs_are_watched:
            self._leave((None,) * self.input_count)
        return grad_output

    def _leave(self, grad_input: Gradients) -> Gradients:
        grad_output, self.grad_output = self.grad_output, None
        if grad_output is not None:
            for hook in self.after:
                if (replaced := hook(self.module, grad_input, grad_output)) is not None:
                    grad_input = replaced
        return grad_input


def _missing_forward(self: Any, *args: Any, **kwargs: Any) -> Any:
    raise NotImplementedError(
        f'Module [{type(self).__name__}] is missing the required "forward" function'
    )


class Calling:
    """The part of `Module` that runs `forward` and its hooks."""

    forward: Callable[..., Any] = _missing_forward
    _forward_pre_hooks: Hooks
    _forward_hooks: Hooks
    _backward_pre_hooks: Hooks
    _backward_hooks: Hooks
    _forward_pre_hooks_with_kwargs: dict[int, bool]
    _forward_hooks_with_kwargs: dict[int, bool]
    _forward_hooks_always_called: dict[int, bool]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        state = self.__dict__
        if (
            state["_forward_hooks"]
            or state["_forward_pre_hooks"]
            or state["_backward_hooks"]
            or state["_backward_pre_hooks"]
            or _global_hooks
        ):
            return self._call_with_hooks(args, kwargs)
        return self.forward(*args, **kwargs)

    _call_impl = __call__

    def _call_with_hooks(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        output, called = None, set()

        def after_forward(key: int, hook: Hook) -> Any:
            called.add(key)
            with_kwargs = key in self._forward_hooks_with_kwargs or key in _global_hooks_with_kwargs
            replaced = hook(self, args, kwargs, output) if with_kwargs else hook(self, args, output)
            return output if replaced is None else replaced

        try:
            for key, hook in (*_global_forward_pre_hooks.items(), *self._forward_pre_hooks.items()):
                if key in self._forward_pre_hooks_with_kwargs:
                    if (replaced := hook(self, args, kwargs)) is not None:
                        if not (isinstance(replaced, tuple) and len(replaced) == 2):
                            raise RuntimeError(
                                "a forward pre-hook must return None or (args, kwargs), "
                                f"got {replaced}"
                            )
                        args, kwargs = replaced
                elif (replaced := hook(self, args)) is not None:
                    args = replaced if isinstance(replaced, tuple) else (replaced,)
            before = [*_global_backward_pre_hooks.values(), *self._backward_pre_hooks.values()]
            after = [*_global_backward_hooks.values(), *self._backward_hooks.values()]
            backward = None
            if (before or after) and rl.is_grad_enabled():
                backward = _BackwardHooks(self, before, after)
                args = backward.watch_inputs(args)
            output = self.forward(*args, **kwargs)
            for key, hook in (*_global_forward_hooks.items(), *self._forward_hooks.items()):
                output = after_forward(key, hook)
        except Exception:
            always = {*_global_hooks_always_called, *self._forward_hooks_always_called}
            for key, hook in (*_global_forward_hooks.items(), *self._forward_hooks.items()):
                if key in always and key not in called:
                    output = after_forward(key, hook)
            raise
        return backward.watch_output(output) if backward else output

    def register_forward_pre_hook(
        self, hook: Hook, *, prepend: bool = False, with_kwargs: bool = False
    ) -> RemovableHandle:
        """Run `hook(module, args)` before `forward`; what it returns replaces the arguments."""
        flag = self._forward_pre_hooks_with_kwargs, with_kwargs
        return add_hook(self._forward_pre_hooks, hook, prepend, flag)

    def register_forward_hook(
        self,
        hook: Hook,
        *,
        prepend: bool = False,
        with_kwargs: bool = False,
        always_call: bool = False,
    ) -> RemovableHandle:
        """Run `hook(module, args, output)` after `forward`; its result replaces the output."""
        flags = (
            (self._forward_hooks_with_kwargs, with_kwargs),
            (self._forward_hooks_always_called, always_call),
        )
        return add_hook(self._forward_hooks, hook, prepend, *flags)

    def register_full_backward_pre_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Run `hook(module, grad_output)` once the gradients of the outputs are known."""
        return add_hook(self._backward_pre_hooks, hook, prepend)

    def register_full_backward_hook(self, hook: Hook, prepend: bool = False) -> RemovableHandle:
        """Run `hook(module, grad_input, grad_output)` once those of the inputs are known."""
        return add_hook(self._backward_hooks, hook, prepend)

    def register_backward_hook(self, hook: Hook) -> RemovableHandle:
        """The deprecated name of `register_full_backward_hook`, and the same here."""
        return self.register_full_backward_hook(hook)
