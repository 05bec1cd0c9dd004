"""Jacobians, Hessians and their products with vectors, for functions of one tensor or several.

Results are part of the graph only with `create_graph=True`. With `strict=True`, a result that is
zero because nothing connects an output to an input is an error.
"""

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._tree import leaves, shaped_like
from rushlight.func import jacfwd
from rushlight.func._derivatives import Recording
from rushlight.func._jacobians import reverse_jacobian

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

Function = Callable[..., Any]


def _flat(role: str, values: Any) -> tuple[Tensor, ...]:
    flat = values if isinstance(values, tuple) else (values,)
    for value in flat:
        if not isinstance(value, Tensor):
            raise TypeError(
                f"The {role} must be a Tensor or a tuple of Tensors, not {type(value).__name__}"
            )
    return flat


def _checked(func: Function) -> Function:
    def call(*inputs: Tensor) -> Any:
        output = func(*inputs)
        _flat("outputs of the function", output)
        return output

    return call


def _record(op: str, func: Function, inputs: Any, strict: bool, has_aux: bool = False) -> Recording:
    call = Recording(op, func if has_aux else _checked(func), _flat("inputs", inputs), has_aux)
    if strict:
        _check_connected(op, call)
    return call


def _check_connected(op: str, call: Recording) -> None:
    """A Jacobian needs each output to depend on each input; a product, on some input."""
    ones = [rl.ones_like(output) for output in call.outputs]
    alone = [[x if x is one else None for x in ones] for one in ones]
    reached = [[x is not None for x in call.pull(seeds, create_graph=False)] for seeds in alone]
    columns = list(zip(*reached, strict=True))
    needed = all if op in ("jacobian", "hessian") else any
    if not all(map(needed, [*reached, *columns])):
        raise RuntimeError(
            f"{op}: an output (or gradient) of the function is independent of an input, which is "
            "not allowed in strict mode"
        )


def _vectors(v: Any, like: Any) -> tuple[Tensor, ...]:
    expected = leaves(like)
    if v is None:
        if len(expected) != 1 or expected[0].numel() != 1:
            raise RuntimeError("The vector v can only be None if it stands for a single element.")
        return (rl.ones_like(expected[0]),)
    vectors = _flat("v", v)
    shapes, wanted = [x.shape for x in vectors], [x.shape for x in expected]
    if shapes != wanted:
        raise RuntimeError(f"v has invalid size: should be {wanted} but got {shapes}")
    return vectors


def _pull(call: Recording, v: Any, inputs: Any) -> Any:
    return shaped_like(inputs, call.filled(call.pull(_vectors(v, call.output))))


def _push(call: Recording, v: Any, inputs: Any) -> Any:
    """The product of the Jacobian with `v`: the transpose of pulling back, which is linear."""
    zeros = tuple(map(rl.zeros_like, call.outputs))
    back = Recording("jvp", lambda *seeds: call.filled(call.pull(seeds)), zeros, False)
    return shaped_like(call.output, back.filled(back.pull(_vectors(v, inputs))))


def _gradient_and_value(op: str, func: Function, inputs: Any, strict: bool) -> Function:
    def both(*parts: Tensor) -> Any:
        call = _record(op, func, parts, strict)
        if not isinstance(call.output, Tensor) or call.output.numel() != 1:
            raise RuntimeError(f"{op}: the function must return a Tensor with a single element")
        return _pull(call, None, inputs), call.output

    return both


def vjp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """`func(inputs)`, and the product of `v` with its Jacobian."""
    with rl.set_grad_enabled(create_graph):
        call = _record("vjp", func, inputs, strict)
        return call.output, _pull(call, v, inputs)


def jvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """`func(inputs)`, and the product of its Jacobian with `v`. It uses reverse mode alone."""
    with rl.set_grad_enabled(create_graph):
        call = _record("jvp", func, inputs, strict)
        return call.output, _push(call, v, inputs)


def _jacobian(
    op: str, func: Function, inputs: Any, strict: bool, vectorize: bool, strategy: str
) -> Any:
    if strategy not in ("reverse-mode", "forward-mode"):
        raise ValueError(
            f"{op}: the strategy is 'forward-mode' or 'reverse-mode', not {strategy!r}"
        )
    if strict and vectorize:
        raise RuntimeError(f"{op}: `strict=True` and `vectorize=True` are not supported together")
    if strategy == "reverse-mode":
        return reverse_jacobian(_record(op, func, inputs, strict), inputs, None if vectorize else 1)
    if not vectorize:
        raise NotImplementedError(f"{op}: the forward-mode strategy needs vectorize=True")
    checked = _checked(func)
    return jacfwd(lambda packed: checked(*_flat("inputs", packed)))(inputs)


def jacobian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """The Jacobian of `func` at `inputs`: a backward pass for each row, or one if `vectorize`."""
    with rl.set_grad_enabled(create_graph):
        return _jacobian("jacobian", func, inputs, strict, vectorize, strategy)


def hessian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """The Hessian of the scalar function `func` at `inputs`."""
    both = _gradient_and_value("hessian", func, inputs, strict)
    with rl.set_grad_enabled(create_graph):
        options = strict, vectorize, outer_jacobian_strategy
        return _jacobian("hessian", lambda *parts: both(*parts)[0], inputs, *options)


def vhp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """`func(inputs)`, and the product of `v` with its Hessian."""
    with rl.set_grad_enabled(create_graph):
        call = _record(
            "vhp", _gradient_and_value("vhp", func, inputs, strict), inputs, strict, True
        )
        return call.aux, _pull(call, v, inputs)


def hvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """`func(inputs)`, and the product of its Hessian with `v`."""
    with rl.set_grad_enabled(create_graph):
        call = _record(
            "hvp", _gradient_and_value("hvp", func, inputs, strict), inputs, strict, True
        )
        return call.aux, _push(call, v, inputs)
