"""Jacobians, Hessians and their products with vectors, for functions of one tensor or several.

Results are part of the graph only with `create_graph=True`. `vectorize` changes no result.
"""

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight import func as transforms
from rushlight._tree import leaves

__all__ = ["hessian", "hvp", "jacobian", "jvp", "vhp", "vjp"]

Function = Callable[..., Any]


def _prepared(func: Function, inputs: Any, strict: bool) -> Function:
    """`func` as a function of `inputs` as a whole."""
    if strict:
        raise NotImplementedError("Rushlight lacks strict=True in torch.autograd.functional")
    return (lambda packed: func(*packed)) if isinstance(inputs, tuple) else func


def _or_one(vector: Any, like: Any) -> Any:
    if vector is not None:
        return vector
    only, *others = leaves(like)
    if others or only.numel() != 1:
        raise RuntimeError("The vector v can only be None if it stands for a single element.")
    return rl.ones_like(only) if isinstance(like, Tensor) else (rl.ones_like(only),)


def _gradient_and_value(func: Function) -> Function:
    def scalar(inputs: Any) -> Tensor:
        value = func(inputs)
        if not isinstance(value, Tensor) or value.numel() != 1:
            raise RuntimeError("the function must return a Tensor with a single element")
        return value

    def both(inputs: Any) -> Any:
        value, pull_back = transforms.vjp(scalar, inputs)
        return pull_back(rl.ones_like(value))[0], value

    return both


def vjp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """`func(inputs)`, and the product of `v` with its Jacobian."""
    with rl.set_grad_enabled(create_graph):
        value, pull_back = transforms.vjp(_prepared(func, inputs, strict), inputs)
        return value, pull_back(_or_one(v, value))[0]


def jvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """`func(inputs)`, and the product of its Jacobian with `v`. It uses reverse mode alone."""
    with rl.set_grad_enabled(create_graph):
        value, pull_back = transforms.vjp(_prepared(func, inputs, strict), inputs)
        zeros = (
            rl.zeros_like(value) if isinstance(value, Tensor) else tuple(map(rl.zeros_like, value))
        )
        return value, transforms.vjp(pull_back, zeros)[1]((_or_one(v, inputs),))[0]


def jacobian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    strategy: str = "reverse-mode",
) -> Any:
    """The Jacobian of `func` at `inputs`."""
    if strategy not in ("reverse-mode", "forward-mode"):
        raise ValueError(
            f"expected strategy to be 'forward-mode' or 'reverse-mode', not {strategy!r}"
        )
    transform: Function = transforms.jacrev if strategy == "reverse-mode" else transforms.jacfwd
    with rl.set_grad_enabled(create_graph):
        return transform(_prepared(func, inputs, strict))(inputs)


def hessian(
    func: Function,
    inputs: Any,
    create_graph: bool = False,
    strict: bool = False,
    vectorize: bool = False,
    outer_jacobian_strategy: str = "reverse-mode",
) -> Any:
    """The Hessian of the scalar function `func` at `inputs`."""
    both = _gradient_and_value(_prepared(func, inputs, strict))

    def gradient(*parts: Tensor) -> Any:
        return both(parts if isinstance(inputs, tuple) else parts[0])[0]

    return jacobian(gradient, inputs, create_graph, strategy=outer_jacobian_strategy)


def vhp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """`func(inputs)`, and the product of `v` with its Hessian."""
    with rl.set_grad_enabled(create_graph):
        both = _gradient_and_value(_prepared(func, inputs, strict))
        _, pull_back, value = transforms.vjp(both, inputs, has_aux=True)
        return value, pull_back(_or_one(v, inputs))[0]


def hvp(
    func: Function, inputs: Any, v: Any = None, create_graph: bool = False, strict: bool = False
) -> Any:
    """`func(inputs)`, and the product of its Hessian with `v`."""
    with rl.set_grad_enabled(create_graph):
        both = _gradient_and_value(_prepared(func, inputs, strict))
        gradient, pull_back, value = transforms.vjp(both, inputs, has_aux=True)
        zeros = (
            rl.zeros_like(gradient)
            if isinstance(gradient, Tensor)
            else tuple(map(rl.zeros_like, gradient))
        )
        return value, transforms.vjp(pull_back, zeros)[1]((_or_one(v, inputs),))[0]
