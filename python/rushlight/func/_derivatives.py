"""Gradients, and products of a Jacobian with vectors."""

from collections.abc import Callable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, _native
from rushlight._tree import leaves, leaves_along, shaped_like, tree_map
from rushlight.autograd import forward_ad
from rushlight.func._vmap import like

Function = Callable[..., Any]
Argnums = int | tuple[int, ...]

_ANY_TIME = 2**63 - 1


def tensors_of(op: str, role: str, tree: Any) -> list[Tensor]:
    found = leaves(tree)
    if not found or not all(isinstance(leaf, Tensor) for leaf in found):
        raise RuntimeError(
            f"{op}: expected the {role} to be tensors, or tuples, lists and dicts of them"
        )
    return found


def _split_aux(op: str, result: Any, has_aux: bool) -> tuple[Any, Any]:
    if has_aux and not (isinstance(result, tuple) and len(result) == 2):
        raise RuntimeError(
            f"{op}: with has_aux=True, the function must return a pair (output, aux)"
        )
    return result if has_aux else (result, None)


def _only_tensors(values: Sequence[Any]) -> list[Tensor]:
    return [value for value in values if isinstance(value, Tensor)]


class Recording:
    """A call of a function, kept so that cotangents can be pulled back through it."""

    def __init__(self, op: str, func: Function, primals: tuple[Any, ...], has_aux: bool) -> None:
        if not all(isinstance(leaf, Tensor) for leaf in leaves(primals)):
            raise ValueError(f"{op}: only tensors, and nests of them, can be differentiated")
        mark = _native.graph_mark()
        self.inputs = [_native.transform_input(x) for x in tensors_of(op, "inputs", primals)]
        with rl.inference_mode(False):  # This turns recording on too.
            output, aux = _split_aux(op, func(*shaped_like(primals, self.inputs)), has_aux)
        self.outputs = tensors_of(op, "outputs", output)
        watched = self.outputs + _only_tensors(leaves(aux))
        self.is_nested = rl.is_grad_enabled() and _native.is_watched(watched, mark)
        self.output, self.aux = tree_map(self._visible, (output, aux))

    def _visible(self, value: Any) -> Any:
        is_kept = self.is_nested or not isinstance(value, Tensor)
        return value if is_kept else _native.without_history(value)

    def pull(
        self, seeds: Sequence[Any], retain_graph: bool = True, create_graph: bool | None = None
    ) -> list[Any]:
        """A gradient for each input, given one for each output. `None` is zero, in both."""
        if create_graph is None:
            create_graph = rl.is_grad_enabled() and (
                self.is_nested or _native.is_watched(_only_tensors(seeds), _ANY_TIME)
            )
        used = [
            (output, seed)
            for output, seed in zip(self.outputs, seeds, strict=True)
            if seed is not None and output.requires_grad
        ]
        if not used:
            return [None] * len(self.inputs)
        ends, given = zip(*used, strict=True)
        retain = retain_graph or create_graph or self.is_nested
        grads = rl.autograd.grad(ends, self.inputs, given, retain, create_graph, allow_unused=True)
        # A seed may come straight through, with a history that was not asked for.
        return [x if x is None or create_graph else _native.without_history(x) for x in grads]

    def filled(self, grads: Sequence[Any]) -> list[Tensor]:
        pairs = zip(grads, self.inputs, strict=True)
        return [rl.zeros_like(x) if grad is None else grad for grad, x in pairs]


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`func(*primals)`, and a function from its cotangents to those of `primals`."""
    call = Recording("vjp", func, primals, has_aux)
    for output in call.outputs:
        if not (output.is_floating_point() or output.is_complex()):
            raise RuntimeError(
                f"vjp: outputs must be floating point or complex, not {output.dtype}"
            )

    def pull_back(
        cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None
    ) -> Any:
        grads = call.pull(leaves_along(call.output, cotangents), retain_graph, create_graph)
        return shaped_like(primals, call.filled(grads))

    return (call.output, pull_back, call.aux) if has_aux else (call.output, pull_back)


def jvp(
    func: Function, primals: Any, tangents: Any, *, strict: bool = False, has_aux: bool = False
) -> tuple[Any, ...]:
    """`func(*primals)`, and its derivative in the direction of `tangents`."""
    if not isinstance(primals, tuple):
        raise RuntimeError(f"jvp: expected primals to be a tuple, not {type(primals).__name__}")
    directions = tensors_of("jvp", "tangents", leaves_along(primals, tangents))
    pairs = zip(tensors_of("jvp", "inputs", primals), directions, strict=True)
    outer = _native.swap_tangent_ceiling(2**32)
    try:
        with forward_ad.dual_level():
            duals = [forward_ad.make_dual(primal, tangent) for primal, tangent in pairs]
            output, aux = _split_aux("jvp", func(*shaped_like(primals, duals)), has_aux)
            unpacked = [forward_ad.unpack_dual(x) for x in tensors_of("jvp", "outputs", output)]
    finally:
        _native.swap_tangent_ceiling(outer)
    if strict and any(tangent is None for _, tangent in unpacked):
        raise RuntimeError("jvp: with strict=True, every output must depend on the inputs")
    values = shaped_like(output, [value for value, _ in unpacked])
    slopes = shaped_like(
        output, [rl.zeros_like(x) if slope is None else slope for x, slope in unpacked]
    )
    return (values, slopes, aux) if has_aux else (values, slopes)


def linearize(func: Function, *primals: Any) -> tuple[Any, Function]:
    """`func(*primals)`, and a function that gives its JVP there without calling `func` again."""
    output, pull_back = vjp(func, *primals)
    _, push = vjp(pull_back, tree_map(rl.zeros_like, output))
    return output, lambda *tangents: push(tangents)[0]


def of_chosen(
    func: Function, argnums: Argnums, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Function, Any]:
    """`func` as a function of the chosen arguments alone, and their values."""
    places = (argnums,) if isinstance(argnums, int) else argnums
    if not isinstance(places, tuple) or not all(isinstance(place, int) for place in places):
        raise RuntimeError(f"argnums must be an int or a tuple of ints, not {argnums!r}")
    if not places or not all(-len(args) <= place < len(args) for place in places):
        raise RuntimeError(f"got argnums={argnums}, but {len(args)} positional inputs")
    if len({place % len(args) for place in places}) < len(places):
        raise RuntimeError(f"the elements of argnums={argnums} must differ")

    def restricted(chosen: Any) -> Any:
        merged = list(args)
        values = (chosen,) if isinstance(argnums, int) else chosen
        for place, value in zip(places, values, strict=True):
            merged[place] = value
        return func(*merged, **kwargs)

    chosen = tuple(args[place] for place in places)
    return restricted, chosen[0] if isinstance(argnums, int) else chosen


def grad_and_value(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of the scalar function `func`, and what `func` returns."""

    @like(func)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        restricted, chosen = of_chosen(func, argnums, args, kwargs)
        call = Recording("grad", restricted, (chosen,), has_aux)
        value = call.output
        if not isinstance(value, Tensor) or value.ndim or value.is_complex():
            raise RuntimeError(
                "grad: expected the function to return one real scalar Tensor; use vjp or jacrev"
            )
        grads = call.filled(call.pull([rl.ones_like(value)], retain_graph=False))
        return shaped_like(chosen, grads), (value, call.aux) if has_aux else value

    return transformed


def grad(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of the scalar function `func`."""
    both = grad_and_value(func, argnums, has_aux)

    @like(func)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        gradient, value = both(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return transformed
