"""`Function`: an operation whose derivative the user writes."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from rushlight import _layouts, _native, _redirect
from rushlight._ops import torch as ops
from rushlight.autograd._batching import run_vmap_rule
from rushlight.autograd.grad_mode import no_grad

if TYPE_CHECKING:
    from rushlight._tensor import Tensor


def _tensors(values: tuple[Any, ...]) -> list[Any]:
    """The values, with `None` for each that is not a tensor."""
    return [value if isinstance(value, _native.TensorBase) else None for value in values]


def _as_tuple(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


class _SparseParts:
    """The structures of a call's sparse tensors, of which the graph keeps only the values."""

    def __init__(self, *groups: Iterable[Any]) -> None:
        self.inputs, self.outputs, self.saved = (
            tuple(map(_layouts.structure_of, group)) for group in groups
        )

    @staticmethod
    def whole(structures: Iterable[Any], values: Iterable[Any]) -> tuple[Any, ...]:
        pairs = zip(structures, values, strict=True)
        return tuple(x if own is None or x is None else own.holding(x) for own, x in pairs)


class FunctionCtx:
    """What `forward` leaves for `backward` and `jvp`. It takes any other attribute too."""

    _to_save: tuple[Tensor | None, ...] = ()
    _for_forward: tuple[Tensor | None, ...] | None = None
    _dirty: tuple[Tensor, ...] = ()
    _non_differentiable: tuple[Tensor, ...] = ()
    _materialize_grads = True
    _saved: tuple[Tensor | None, ...] | None = None
    _sparse: _SparseParts | None = None

    def __init__(self, function: type[Function], needs_input_grad: tuple[bool, ...]) -> None:
        self._function, self.needs_input_grad = function, needs_input_grad

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        for place, tensor in enumerate(tensors):
            if tensor is not None and not isinstance(tensor, _native.TensorBase):
                raise TypeError(
                    f"save_for_backward can only save tensors, but argument {place} is of type "
                    f"{type(tensor).__name__}"
                )
        self._to_save = tensors

    def save_for_forward(self, *tensors: Tensor | None) -> None:
        self._for_forward = tensors

    def mark_dirty(self, *tensors: Tensor) -> None:
        self._dirty = tensors

    def mark_non_differentiable(self, *tensors: Tensor) -> None:
        self._non_differentiable = tensors

    def set_materialize_grads(self, value: bool) -> None:
        self._materialize_grads = value

    @property
    def saved_tensors(self) -> tuple[Any, ...]:
        if self._saved is None:
            raise RuntimeError(
                "saved_tensors can be read only in backward and jvp, or from a grad_fn"
            )
        return self._saved

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"'{self._function.__name__}Backward' object has no attribute '{name}'"
        )

    if TYPE_CHECKING:

        def __setattr__(self, name: str, value: Any) -> None: ...

    def _run_backward(
        self, grads: tuple[Any, ...], saved: tuple[Any, ...], needs: tuple[bool, ...]
    ) -> tuple[Any, ...]:
        function, count = self._function, len(needs)
        rule = function.backward if function.vjp is Function.vjp else function.vjp
        if sparse := self._sparse:
            grads = tuple(map(_layouts.as_shown, sparse.outputs, grads))
            saved = sparse.whole(sparse.saved, saved)
        outer, self._saved, self._wanted_by_pass = self._saved, saved, needs
        try:
            result = rule(self, *grads)
        finally:
            self._saved = outer
        results = _as_tuple(result)
        if len(results) < count or any(extra is not None for extra in results[count:]):
            raise RuntimeError(
                f"function {function.__name__}Backward returned an incorrect number of gradients "
                f"(expected {count}, got {len(results)})"
            )
        for given in results:
            if given is not None and not isinstance(given, _native.TensorBase):
                raise TypeError(
                    f"{function.__name__}.backward must return tensors or None, not "
                    f"{type(given).__name__}"
                )
        structures = sparse.inputs if sparse else (None,) * count
        return tuple(map(_layouts.as_stored, structures, results))

    def _run_jvp(
        self, inputs: list[Any], raw: tuple[Any, ...], outputs: tuple[Any, ...], level: int
    ) -> None:
        tangents = [None if x is None else _native.tangent(x, level) for x in inputs]
        if all(tangent is None for tangent in tangents):
            return
        if self._materialize_grads:
            tangents = [
                ops.zeros_like(x) if tangent is None and x is not None else tangent
                for x, tangent in zip(inputs, tangents, strict=True)
            ]
        # A saved output needs the history and outer tangents that only its recorded twin has.
        twins = {id(x): twin for x, twin in zip(raw, outputs, strict=True)}
        twins |= {id(x): x for x in inputs}
        self._saved = tuple(twins.get(id(x), x) for x in self._for_forward or ())
        outer = _native.swap_tangent_ceiling(level)
        try:
            results = _as_tuple(self._function.jvp(self, *tangents))
        finally:
            self._saved = None
            _native.swap_tangent_ceiling(outer)
        if len(results) != len(outputs):
            raise RuntimeError(
                f"{self._function.__name__}.jvp returned {len(results)} tangents for "
                f"{len(outputs)} outputs"
            )
        for output, tangent in zip(outputs, results, strict=True):
            if output is not None and tangent is not None:
                _native.set_tangent(output, tangent, level)


class Function:
    """Subclass with static `forward` and `backward`, and perhaps `jvp`; call it through `apply`.

    `forward` takes `ctx` first, unless the class has a `setup_context(ctx, inputs, output)`.
    """

    generate_vmap_rule = False

    @staticmethod
    def forward(*args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(
            "You must implement the forward function for custom autograd.Function."
        )

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Any) -> Any:
        raise NotImplementedError("setup_context is not implemented.")

    @staticmethod
    def backward(ctx: Any, *grad_outputs: Any) -> Any:
        raise NotImplementedError(
            "You must implement backward or vjp to use an autograd.Function in reverse mode."
        )

    vjp = backward

    @staticmethod
    def jvp(ctx: Any, *grad_inputs: Any) -> Any:
        raise NotImplementedError(
            "You must implement jvp to use an autograd.Function in forward mode."
        )

    @staticmethod
    def vmap(info: Any, in_dims: tuple[int | None, ...], *args: Any) -> Any:
        """Give `(output, out_dims)` for whole batches. Needed only if `forward` reads values."""
        raise NotImplementedError("vmap is not implemented.")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise RuntimeError(f"call {type(self).__name__}.apply(...), not an instance of the class")

    @classmethod
    def apply(cls, *args: Any, **kwargs: Any) -> Any:
        separate_setup = cls.setup_context is not Function.setup_context
        if separate_setup or kwargs:
            args, kwargs = _by_position(cls.forward, args, kwargs, takes_context=not separate_setup)
        inputs = _tensors(args)
        grad_mode, ceiling = _native.swap_grad_mode(False), _native.swap_tangent_ceiling(0)
        try:
            context = FunctionCtx(cls, tuple(x is not None and x.requires_grad for x in inputs))
            if separate_setup:
                has_rule = cls.vmap is not Function.vmap
                result = run_vmap_rule(cls.vmap, args) if has_rule else NotImplemented
                if result is NotImplemented:
                    result = cls.forward(*args, **kwargs)
                cls.setup_context(context, args, result)
            else:
                result = cls.forward(context, *args, **kwargs)
        finally:
            _native.swap_grad_mode(grad_mode)
            _native.swap_tangent_ceiling(ceiling)

        results = _as_tuple(result)
        if any(map(_layouts.structure_of, (*inputs, *results, *context._to_save))):
            context._sparse = _SparseParts(inputs, results, context._to_save)
        try:
            outputs, _ = _native.record_function(
                f"{cls.__name__}Backward",
                _native.hold(context),
                inputs,
                _tensors(results),
                context._to_save,
                context._dirty,
                context._non_differentiable,
                context._materialize_grads,
            )
            _redirect.pack_saved_tensors()
            for level in _native.dual_levels():
                if level < ceiling:
                    context._run_jvp(inputs, results, outputs, level)
        finally:
            # The graph holds the context. Were that to hold an output, neither could ever be freed.
            context._to_save = context._dirty = context._non_differentiable = ()
            context._for_forward = None
        if context._sparse:
            outputs = context._sparse.whole(context._sparse.outputs, outputs)
        merged = [
            plain if output is None else output
            for plain, output in zip(results, outputs, strict=True)
        ]
        return tuple(merged) if isinstance(result, tuple) else merged[0]


def _by_position(
    forward: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], takes_context: bool
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments in the order of `forward`'s parameters, with defaults for `setup_context`."""
    import inspect

    bound = inspect.signature(forward).bind(*[None] * takes_context, *args, **kwargs)
    if not takes_context:
        bound.apply_defaults()
    if any(isinstance(value, _native.TensorBase) for value in bound.kwargs.values()):
        raise TypeError("apply: pass tensors to an autograd.Function by position")
    return bound.args[takes_context:], bound.kwargs


class _Undifferentiable(Function):
    """Passes on its first `count` arguments, and raises if a gradient comes back."""

    @staticmethod
    def forward(ctx: Any, count: int, *values: Any) -> Any:
        return values[:count]

    @staticmethod
    def backward(ctx: Any, *grads: Any) -> Any:
        raise RuntimeError(
            "trying to differentiate twice a function that was marked with @once_differentiable"
        )


def once_differentiable(backward: Callable[..., Any]) -> Callable[..., Any]:
    """Mark a `backward` that cannot itself be differentiated, so that trying to raises."""

    @functools.wraps(backward)
    def wrapper(ctx: Any, *grads: Any) -> Any:
        with no_grad():
            results = _as_tuple(backward(ctx, *grads))
        if not ops.is_grad_enabled():
            return results
        return _Undifferentiable.apply(len(results), *results, *grads, *ctx.saved_tensors)

    return wrapper
