"""An operator that a program defines in Python, with what it registers for it."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import rushlight as rl
from rushlight import Tensor, _redirect, _tree
from rushlight.amp.autocast_mode import cast_floats

_Function = Callable[..., Any]
ANY_DEVICE = "default"


class Operator:
    """Runs the kernel for its arguments' device. It is its own default overload."""

    def __init__(self, name: str) -> None:
        self._qualname, self.__name__ = name, name.partition("::")[2]
        self.is_defined = False
        self.kernels: dict[str, _Function] = {}
        self.differentiates_kernel = True
        self._derivative: tuple[_Function, _Function | None] | None = None
        self._autocasts: dict[str, rl.dtype] = {}
        self._signature: Any = None

    @property
    def default(self) -> Self:
        return self

    def name(self) -> str:
        return self._qualname

    def __repr__(self) -> str:
        return f"<operator {self._qualname}>"

    def register_kernel(
        self, device_types: str | Sequence[str] | None, fn: _Function | None = None, /
    ) -> Any:
        """Give the implementation for these devices, or else for all. Also a decorator."""
        if fn is None:
            return lambda function: self.register_kernel(device_types, function)
        kinds = [device_types] if isinstance(device_types, str) else device_types or [ANY_DEVICE]
        self.kernels.update(dict.fromkeys(kinds, fn))
        return fn

    def register_fake(self, fn: _Function, /) -> Any:
        """Give the implementation for the `meta` device."""
        return self.register_kernel("meta", fn)

    def register_autograd(
        self, backward: _Function, /, *, setup_context: _Function | None = None
    ) -> None:
        self._derivative = backward, setup_context

    def register_autocast(self, device_type: str, cast_inputs: rl.dtype) -> None:
        self._autocasts[device_type] = cast_inputs

    def register_vmap(self, func: _Function | None = None) -> Any:
        """Give back the rule. `vmap` passes through the operations of the kernel instead."""
        return (lambda rule: rule) if func is None else func

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if takers := _redirect.overriding((*args, *kwargs.values())):
            return _redirect.dispatch(self, takers, args, kwargs)
        if self._signature is not None:
            bound = self._signature.bind(*args, **kwargs)
            bound.apply_defaults()
            args, kwargs = bound.args, bound.kwargs
        tensors = [x for x in _tree.leaves((args, kwargs)) if isinstance(x, Tensor)]
        kinds = (x.device.type for x in tensors if not x.is_cpu)
        kind = next(kinds, "cpu")
        if kind in self._autocasts and rl.is_autocast_enabled(kind):
            with rl.autocast(kind, enabled=False):
                return self(*cast_floats(args, kind, self._autocasts[kind]), **kwargs)
        kernel = self.kernels.get(kind, self.kernels.get(ANY_DEVICE))
        if kernel is None:
            raise NotImplementedError(f"{self._qualname} has no kernel in Python for {kind}")
        is_recorded = rl.is_grad_enabled() and any(x.requires_grad for x in tensors)
        if not is_recorded or self._derivative is None and self.differentiates_kernel:
            return kernel(*args, **kwargs)
        return self._record(kernel, args, kwargs)

    def _record(self, kernel: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Run the kernel as one node. Lists of tensors cross it as separate values."""
        backward, setup_context = self._derivative or (self._refuse_backward, None)
        shapes: dict[str, Any] = {"inputs": _tree.tree_map(lambda _: None, args)}

        def forward(ctx: Any, *leaves: Any) -> Any:
            inputs = _tree.shaped_like(shapes["inputs"], leaves)
            output = kernel(*inputs, **kwargs)
            if setup_context is not None:
                extra = {"keyword_only_inputs": kwargs} if kwargs else {}
                ctx.needs_input_grad = _tree.shaped_like(shapes["inputs"], ctx.needs_input_grad)
                setup_context(ctx=ctx, inputs=inputs, output=output, **extra)
            shapes["output"] = _tree.tree_map(lambda _: None, output)
            return tuple(_tree.leaves(output))

        def pull_back(ctx: Any, *leaves: Any) -> Any:
            grads = _tree.shaped_like(shapes["output"], leaves)
            results = backward(ctx, *(grads if isinstance(grads, tuple) else (grads,)))
            results = results if isinstance(results, tuple) else (results,)
            pairs = zip(shapes["inputs"], results, strict=False)
            return tuple(_tree.leaves([blank if grad is None else grad for blank, grad in pairs]))

        members = {"forward": staticmethod(forward), "backward": staticmethod(pull_back)}
        function: Any = type(self.__name__, (rl.autograd.Function,), members)
        outputs = function.apply(*_tree.leaves(args))
        return _tree.shaped_like(shapes["output"], outputs)

    def _refuse_backward(self, *args: Any) -> Any:
        raise RuntimeError(
            f"Trying to backward through {self._qualname}, but no autograd formula was registered; "
            "use register_autograd"
        )
