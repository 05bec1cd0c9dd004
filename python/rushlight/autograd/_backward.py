"""Drives a backward pass. The engine hands hooks and custom functions back here to be called."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from rushlight import _layouts, _native
from rushlight._ops import torch as ops
from rushlight.autograd import anomaly_mode
from rushlight.autograd._batching import map_rows

if TYPE_CHECKING:
    from rushlight._tensor import Tensor

    Tensors = Tensor | Sequence[Tensor]
    Gradients = Tensor | Sequence[Tensor | None] | None


def _as_tuple(tensors: Any) -> tuple[Any, ...]:
    if isinstance(tensors, _native.TensorBase):
        return (tensors,)
    return (
        () if tensors is None else tuple(tensors.values() if isinstance(tensors, dict) else tensors)
    )


def _checked(hook: object, reply: Any, count: int) -> tuple[Any, ...]:
    """A hook's replacement gradients; none if it returned `None`."""
    if reply is None:
        return ()
    grads = tuple(reply) if isinstance(reply, tuple | list) else (reply,)
    name = getattr(hook, "__name__", type(hook).__name__)
    if len(grads) != count:
        raise RuntimeError(
            f"hook '{name}' has returned {len(grads)} values, but {count} were expected"
        )
    for grad in grads:
        if grad is not None and not isinstance(grad, _native.TensorBase):
            raise TypeError(f"hook '{name}' must return tensors or None, not {type(grad).__name__}")
    return grads


def _after_accumulation(hook: Callable[[Tensor], Any], leaf: Tensor) -> tuple[()]:
    if hook(leaf) is not None:
        raise RuntimeError("Tensor post accumulate grad hooks should return None.")
    return ()


_ANSWERS: dict[str, Callable[..., tuple[Any, ...]]] = {
    # Coming back to Python now and then lets it see Ctrl-C.
    "pause": lambda _: (),
    "tensor_hook": lambda hook, grad: _checked(hook, hook(grad), 1),
    "accumulated": _after_accumulation,
    "pre_hook": lambda hook, outputs: _checked(hook, hook(outputs), len(outputs)),
    "post_hook": lambda hook, inputs, outputs: _checked(hook, hook(inputs, outputs), len(inputs)),
    "unpack": lambda packed: tuple(unpack() for unpack in packed),
    "function": lambda context, grads, saved, needs: context._run_backward(grads, saved, needs),
}


class _Ending(threading.local):
    actions: dict[object, Any] | None = None


_ending = _Ending()


def after_pass(owner: object, action: Callable[[], None]) -> Any:
    """Have `action` called when this thread's outermost backward pass has succeeded, unless `owner`
    has an action already. Gives the one that will be called."""
    assert _ending.actions is not None, "no backward pass is running"
    return _ending.actions.setdefault(owner, action)


def _run(
    outputs: tuple[Tensor, ...],
    grads: tuple[Tensor | None, ...],
    inputs: tuple[Tensor, ...],
    accumulate: bool,
    retain_graph: bool | None,
    create_graph: bool,
    allow_unused: bool,
) -> tuple[Any, ...]:
    if anomaly_mode.checks_nan():
        anomaly_mode.watch_graph(outputs)
    retain = bool(create_graph if retain_graph is None else retain_graph)
    if grads and len(grads) == len(outputs):
        grads = tuple(map(_layouts.as_stored, map(_layouts.structure_of, outputs), grads))
    state = _native.start_backward(
        outputs, grads, inputs, accumulate, retain, bool(create_graph), allow_unused
    )
    reply: tuple[Any, ...] = ()
    outer = _native.swap_grad_mode(bool(create_graph))
    actions: dict[object, Any] = {}
    if _ending.actions is None:
        _ending.actions = actions
    try:
        while True:
            kind, *particulars = _native.advance_backward(state, reply)
            if kind == "done":
                results: tuple[Any, ...] = particulars[0]
                for action in list(actions.values()):
                    action()
                return tuple(map(_layouts.as_shown, map(_layouts.structure_of, inputs), results))
            reply = _ANSWERS[kind](*particulars)
            del particulars  # The engine can reuse a gradient that nothing else holds.
    finally:
        _native.swap_grad_mode(outer)
        if _ending.actions is actions:
            _ending.actions = None


def zero_without_history(grad: Tensor) -> None:
    """Clear a gradient in place. It may be a view, which cannot be detached in place."""
    (grad.requires_grad_(False) if grad.is_leaf else grad.detach_()).zero_()


def backward(
    tensors: Tensors,
    grad_tensors: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    *,
    inputs: Tensors | None = None,
) -> None:
    """Add the gradient of `tensors` to the `grad` of `inputs`, or else of every leaf."""
    targets = _as_tuple(inputs)
    if inputs is not None and not targets:
        raise RuntimeError("`inputs` argument to `backward()` cannot be empty.")
    _run(
        _as_tuple(tensors), _as_tuple(grad_tensors), targets, True, retain_graph, create_graph, True
    )


def grad(
    outputs: Tensors,
    inputs: Tensors | dict[str, Tensor],
    grad_outputs: Gradients = None,
    retain_graph: bool | None = None,
    create_graph: bool = False,
    only_inputs: bool = True,
    allow_unused: bool | None = None,
    is_grads_batched: bool = False,
    materialize_grads: bool = False,
) -> Any:
    """The gradient of `outputs` with respect to each of `inputs`. No `grad` attribute changes."""
    if materialize_grads and allow_unused is False:
        raise ValueError(
            "Expected allow_unused to be True or not passed when materialize_grads=True"
        )
    ends, starts, seeds = _as_tuple(outputs), _as_tuple(inputs), _as_tuple(grad_outputs)
    if not starts:
        raise RuntimeError("`inputs` argument to `grad()` cannot be empty.")
    allow_unused = bool(allow_unused or materialize_grads)

    def run(cotangents: Sequence[Any]) -> tuple[Any, ...]:
        return _run(
            ends, tuple(cotangents), starts, False, retain_graph, create_graph, allow_unused
        )

    if is_grads_batched:
        grads = map_rows(run, seeds)
    else:
        grads = run(seeds)
    if materialize_grads:
        grads = tuple(
            ops.zeros_like(start, requires_grad=create_graph) if found is None else found
            for found, start in zip(grads, starts, strict=True)
        )
    return dict(zip(inputs, grads, strict=True)) if isinstance(inputs, dict) else grads
