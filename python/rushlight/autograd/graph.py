"""The nodes of the recorded graph, the handles of hooks, and hooks on saved tensors."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from rushlight import _missing, _native, _redirect
from rushlight.autograd._backward import after_pass

if TYPE_CHECKING:
    from rushlight._tensor import Tensor


class HookHandle:
    """Removes a hook, on request or at the end of a `with` block."""

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle

    def remove(self) -> None:
        _native.remove_hook(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.remove()


class Node:
    """One step of the backward pass. A custom function's shows the attributes of its `ctx`."""

    def __init__(self, handle: _native.Handle, context: object) -> None:
        self._handle, self._context = handle, context

    def name(self) -> str:
        return type(self).__name__

    @property
    def next_functions(self) -> tuple[tuple[Node | None, int], ...]:
        return tuple(
            (_node(about), output) for about, output in _native.next_functions(self._handle)
        )

    def register_prehook(self, hook: Callable[..., Any]) -> HookHandle:
        """Call `hook(grad_outputs)` before this node runs. What it returns replaces them."""
        return HookHandle(_native.add_node_hook(self._handle, _native.hold(hook), True))

    def register_hook(self, hook: Callable[..., Any]) -> HookHandle:
        """Call `hook(grad_inputs, grad_outputs)` after this node; it may replace the first."""
        return HookHandle(_native.add_node_hook(self._handle, _native.hold(hook), False))

    def __getattr__(self, name: str) -> Any:
        leaf: Tensor | None = _native.node_variable(self._handle) if name == "variable" else None
        if leaf is not None:
            return leaf
        if self._context is None:
            raise AttributeError(f"'{self.name()}' object has no attribute '{name}'")
        return (
            _native.saved_tensors(self._handle)
            if name == "saved_tensors"
            else getattr(self._context, name)
        )

    def __repr__(self) -> str:
        return f"<{self.name()} object at {id(self):#x}>"


_classes: dict[str, type[Node]] = {}
_living: weakref.WeakValueDictionary[int, Node] = weakref.WeakValueDictionary()


def _node(about: tuple[int, str, object, _native.Handle] | None) -> Node | None:
    """The one Python object of a node, of a class that is named after it."""
    if about is None:
        return None
    identity, name, context, handle = about
    node = _living.get(identity)
    if node is None:
        if name not in _classes:
            _classes[name] = type(name, (Node,), {})
        node = _living[identity] = _classes[name](handle, context)
    return node


class _Hooks(HookHandle):
    def __init__(self, handles: list[HookHandle]) -> None:
        self._handles = handles

    def remove(self) -> None:
        for handle in self._handles:
            handle.remove()


class _Gathering:
    """The gradients that one backward pass has given some tensors. Calling it hands them over."""

    def __init__(self, count: int, hook: Callable[..., Any] | None) -> None:
        self.grads: list[Tensor | None] = [None] * count
        self.hook = hook

    def __call__(self) -> None:
        hook, self.hook = self.hook, None
        if hook:
            hook(self.grads)


def register_multi_grad_hook(
    tensors: Sequence[Tensor], fn: Callable[..., Any], *, mode: str = "all"
) -> HookHandle:
    """Call `fn` once in a backward pass: with the first gradient of any of `tensors`, or with all.

    If a pass reaches only some of them, the call comes at its end, with `None` for the others.
    """
    if mode not in ("all", "any"):
        raise ValueError(f"mode must be 'all' or 'any', not {mode!r}")
    watched = [place for place, tensor in enumerate(tensors) if tensor.requires_grad]
    count, owner = len(tensors), object()

    def receive(place: int, grad: Tensor) -> None:
        seen = after_pass(owner, _Gathering(count, fn if mode == "all" else None))
        seen.grads[place] = grad
        received = sum(grad is not None for grad in seen.grads)
        if mode == "any" and received == 1:
            fn(grad)
        elif received == len(watched):
            seen()

    return _Hooks([tensors[k].register_hook(functools.partial(receive, k)) for k in watched])


class saved_tensors_hooks:
    """Inside, the graph keeps `pack_hook(tensor)` for each tensor that backward will need, and
    backward calls `unpack_hook` on that."""

    def __init__(
        self, pack_hook: Callable[[Tensor], Any], unpack_hook: Callable[[Any], Tensor]
    ) -> None:
        self.pack_hook, self.unpack_hook = pack_hook, unpack_hook

    def __enter__(self) -> None:
        _redirect.pack_saved_tensors()
        _redirect.state.saved_tensors_hooks.append((self.pack_hook, self.unpack_hook))
        _native.watch_saved(True)
        _redirect.refresh()

    def __exit__(self, *exception: object) -> None:
        _redirect.state.saved_tensors_hooks.pop()
        _native.watch_saved(bool(_redirect.state.saved_tensors_hooks))
        _redirect.refresh()


class save_on_cpu(saved_tensors_hooks):
    """Inside, what backward will need waits in the CPU's memory, which need not be pinned."""

    def __init__(self, pin_memory: bool = False, device_type: str = "cuda") -> None:
        super().__init__(lambda x: (x.cpu(), x.device), lambda packed: packed[0].to(packed[1]))


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
