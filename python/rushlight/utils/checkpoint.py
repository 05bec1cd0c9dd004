"""Activation checkpointing: backward computes a part of the forward pass again, to save memory."""

import contextlib
import functools
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, _missing, _redirect, _tree
from rushlight.autograd.graph import saved_tensors_hooks

_Contexts = tuple[AbstractContextManager[Any], AbstractContextManager[Any]]
_stops_early = True


class CheckpointError(RuntimeError):
    """The second run of a function did not save what the first did."""


class _Finished(BaseException):
    """Ends the second run at its last saved tensor. No `except Exception` may catch it."""


class _Activation:
    """Stands in the graph for a tensor, which it has only between the second run and its use."""

    def __init__(self, tensor: Tensor) -> None:
        self.form = tensor.shape, tensor.dtype, tensor.device
        self.fetch: Callable[[], Tensor] | None = None


def _unchanged(tensor: Tensor, version: int) -> Tensor:
    if tensor._version != version:
        raise RuntimeError(
            "checkpoint: one of the variables needed for gradient computation has been modified "
            f"by an inplace operation: a tensor of shape {tuple(tensor.shape)}"
        )
    return tensor


def _keep(tensor: Tensor) -> Callable[[], Tensor]:
    return functools.partial(_unchanged, tensor, tensor._version)


def _keep_argument(value: Any) -> Callable[[], Any]:
    """Arguments are saved tensors too, which enclosing hooks may pack."""
    if not isinstance(value, Tensor) or value.is_inference():
        return lambda: value
    if not _redirect.state.saved_tensors_hooks or _redirect.overrides(type(value)):
        return _keep(value)
    unpack, requires_grad = _redirect.pack(value), value.requires_grad
    return lambda: unpack().detach().requires_grad_(requires_grad)


class _Region:
    """One checkpointed call, with all that is needed to repeat it."""

    def __init__(
        self,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        keeps_random_state: bool,
        context: AbstractContextManager[Any],
        stops_early: bool,
    ) -> None:
        self.function, self.kwargs, self.context = function, kwargs, context
        self.args, self.stops_early = list(map(_keep_argument, args)), stops_early
        self.random_state = rl.get_rng_state() if keeps_random_state else None
        tensors = (x for x in _tree.leaves((args, kwargs)) if isinstance(x, Tensor))
        self.autocasts = [
            (kind, rl.get_autocast_dtype(kind), rl.is_autocast_enabled(kind))
            for kind in {"cpu", *(tensor.device.type for tensor in tensors)}
        ]
        self.activations: list[weakref.ref[_Activation]] = []

    def pack(self, tensor: Tensor) -> _Activation:
        activation = _Activation(tensor)
        self.activations.append(weakref.ref(activation))
        return activation

    def unpack(self, activation: _Activation) -> Tensor:
        if activation.fetch is None:
            self.repeat()
        fetch, activation.fetch = activation.fetch, None
        if fetch is None:
            raise CheckpointError("checkpoint: the function saved fewer tensors on its second run")
        return fetch()

    def repeat(self) -> None:
        waiting = self.activations[::-1]

        def collect(tensor: Tensor) -> Tensor:
            if not waiting:
                raise CheckpointError(
                    "checkpoint: the function saved more tensors on its second run"
                )
            activation, form = waiting.pop()(), _Activation(tensor).form
            if activation is not None:
                if activation.form != form:
                    raise CheckpointError(
                        f"checkpoint: the function first saved {activation.form}, then {form}"
                    )
                activation.fetch = _keep(tensor.detach())
            if self.stops_early and not waiting:
                raise _Finished
            return tensor.detach()

        args = [fetch() for fetch in self.args]
        with contextlib.ExitStack() as stack:
            if self.random_state is not None:
                stack.enter_context(rl.random.fork_rng())
                rl.set_rng_state(self.random_state)
            for autocast in self.autocasts:
                stack.enter_context(rl.autocast(*autocast))
            hooks = saved_tensors_hooks(collect, lambda tensor: tensor)
            with contextlib.suppress(_Finished), rl.enable_grad(), hooks, self.context:
                self.function(*args, **self.kwargs)


def noop_context_fn() -> _Contexts:
    return contextlib.nullcontext(), contextlib.nullcontext()


def checkpoint(
    function: Callable[..., Any],
    *args: Any,
    use_reentrant: bool | None = None,
    preserve_rng_state: bool = True,
    context_fn: Callable[[], _Contexts] = noop_context_fn,
    determinism_check: str = "default",
    debug: bool = False,
    early_stop: bool = True,
    **kwargs: Any,
) -> Any:
    """`function(*args, **kwargs)`, keeping only its arguments for backward, which runs it again.

    Both values of `use_reentrant` give PyTorch's non-reentrant form, except that the reentrant one
    always runs to the end.
    """
    if not rl.is_grad_enabled():
        return function(*args, **kwargs)
    first, second = context_fn()
    stops_early = early_stop and _stops_early and use_reentrant is False
    region = _Region(function, args, kwargs, preserve_rng_state, second, stops_early)
    with saved_tensors_hooks(region.pack, region.unpack), first:
        return function(*args, **kwargs)


def checkpoint_sequential(
    functions: Iterable[Callable[[Any], Any]],
    segments: int,
    input: Any,
    use_reentrant: bool | None = None,
    *,
    preserve_rng_state: bool = True,
) -> Any:
    """Run `functions` in turn, in `segments` equal parts, each checkpointed but the last."""
    steps = list(functions)
    if not 0 < segments <= len(steps):
        raise ValueError(f"checkpoint_sequential: cannot cut {len(steps)} steps in {segments}")
    size = len(steps) // segments

    def run(value: Any, start: int, stop: int | None) -> Any:
        for step in steps[start:stop]:
            value = step(value)
        return value

    last = size * (segments - 1)
    options: Any = {"use_reentrant": use_reentrant, "preserve_rng_state": preserve_rng_state}
    for start in range(0, last, size):
        input = checkpoint(run, input, start, start + size, **options)
    return run(input, last, None)


@contextlib.contextmanager
def set_checkpoint_early_stop(enable: bool) -> Iterator[None]:
    """Say whether the second run of calls made inside may end at its last saved tensor."""
    global _stops_early
    outer, _stops_early = _stops_early, enable
    try:
        yield
    finally:
        _stops_early = outer


def get_device_states(*args: Any) -> tuple[list[int], list[Tensor]]:
    """The GPUs that the tensors are on, and the state of each one's generator."""
    on_gpu = any(isinstance(x, Tensor) and x.get_device() == 0 for x in _tree.leaves(args))
    return ([0], [rl.get_rng_state()]) if on_gpu else ([], [])


def set_device_states(
    devices: list[int], states: list[Tensor], *, device_type: str | None = None
) -> None:
    for state in states:
        rl.set_rng_state(state)


def detach_variable(inputs: tuple[Any, ...]) -> tuple[Any, ...]:
    """The inputs, with each tensor as a new leaf."""
    return tuple(
        x.detach().requires_grad_(x.requires_grad) if isinstance(x, Tensor) else x for x in inputs
    )


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
