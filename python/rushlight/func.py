"""Derivatives as transforms of functions. They nest, in any order."""

import threading
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, _missing, _native
from rushlight._tree import leaves, leaves_along, shaped_like, tree_map
from rushlight.autograd import forward_ad

__all__ = ["functional_call", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "vjp"]

Function = Callable[..., Any]
Argnums = int | tuple[int, ...]


def _tensors(op: str, role: str, tree: Any) -> list[Tensor]:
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


class _Nesting(threading.local):
    """How many reverse-mode transforms are running, and the anchors of each depth.

    An anchor is a zero that requires grad. Adding it to an input gives that a node of its own, and
    keeps its history and its tangents.
    """

    def __init__(self) -> None:
        self.depth = 0
        self.anchors: dict[tuple[int, rl.dtype, rl.device], Tensor] = {}

    def anchored(self, x: Tensor) -> Tensor:
        key = self.depth, x.dtype, x.device
        with rl.inference_mode(False):
            if key not in self.anchors:
                zero = rl.full((), -0.0, dtype=x.dtype, device=x.device)
                self.anchors[key] = zero.requires_grad_()
            return x + self.anchors[key]

    def is_watched(self, tensors: list[Any]) -> bool:
        """Whether a gradient could flow from `tensors` to the user or to an enclosing transform."""
        tracked = [x for x in tensors if isinstance(x, Tensor) and x.requires_grad]
        if any(tensor.is_leaf for tensor in tracked):
            return True
        inner = {anchor for key, anchor in self.anchors.items() if key[0] >= self.depth}
        waiting, seen = [_native.grad_fn(tensor) for tensor in tracked], set()
        while waiting:
            node = waiting.pop()
            if node is not None and node[0] not in seen:
                seen.add(node[0])
                edges = _native.next_functions(node[3])
                if not edges and _native.node_variable(node[3]) not in inner:
                    return True
                waiting += [following for following, _ in edges]
        return False


_nesting = _Nesting()


def _outside_graph(value: Any) -> Any:
    """Unlike `detach`, this keeps the tangents of an enclosing `jvp`."""
    with rl.no_grad():
        return value.clone() if isinstance(value, Tensor) and value.requires_grad else value


def vjp(func: Function, *primals: Any, has_aux: bool = False) -> tuple[Any, ...]:
    """`func(*primals)`, and a function from its cotangents to those of `primals`."""
    given = _tensors("vjp", "inputs", primals)
    if not rl.is_grad_enabled():
        given = [_outside_graph(primal) for primal in given]
    inputs = [_nesting.anchored(primal) for primal in given]
    _nesting.depth += 1
    try:
        with rl.inference_mode(False):  # This turns recording on too.
            output, aux = _split_aux("vjp", func(*shaped_like(primals, inputs)), has_aux)
    finally:
        _nesting.depth -= 1
    outputs = _tensors("vjp", "outputs", output)
    is_nested = rl.is_grad_enabled() and _nesting.is_watched(outputs + leaves(aux))

    def pull_back(
        cotangents: Any, retain_graph: bool = True, create_graph: bool | None = None
    ) -> Any:
        seeds = leaves_along(output, cotangents)
        if create_graph is None:
            create_graph = rl.is_grad_enabled() and (
                is_nested or any(s.requires_grad for s in seeds)
            )
        used = [place for place, tensor in enumerate(outputs) if tensor.requires_grad]
        ends, seeds = [outputs[place] for place in used], [seeds[place] for place in used]
        retain = retain_graph or create_graph or is_nested
        grads = rl.autograd.grad(ends, inputs, seeds, retain, create_graph, materialize_grads=True)
        return shaped_like(primals, grads)

    visible = (output, aux) if is_nested else tree_map(_outside_graph, (output, aux))
    return (visible[0], pull_back, visible[1]) if has_aux else (visible[0], pull_back)


def jvp(
    func: Function, primals: Any, tangents: Any, *, strict: bool = False, has_aux: bool = False
) -> tuple[Any, ...]:
    """`func(*primals)`, and its derivative in the direction of `tangents`."""
    if not isinstance(primals, tuple):
        raise RuntimeError(f"jvp: expected primals to be a tuple, not {type(primals).__name__}")
    pairs = zip(_tensors("jvp", "inputs", primals), leaves_along(primals, tangents), strict=True)
    outer = _native.swap_forward_mode(True)
    try:
        with forward_ad.dual_level():
            duals = [forward_ad.make_dual(primal, tangent) for primal, tangent in pairs]
            output, aux = _split_aux("jvp", func(*shaped_like(primals, duals)), has_aux)
            unpacked = [forward_ad.unpack_dual(dual) for dual in _tensors("jvp", "outputs", output)]
    finally:
        _native.swap_forward_mode(outer)
    if strict and any(tangent is None for _, tangent in unpacked):
        raise RuntimeError("jvp: with strict=True, every output must depend on the inputs")
    values = shaped_like(output, [value for value, _ in unpacked])
    slopes = shaped_like(
        output, [rl.zeros_like(x) if slope is None else slope for x, slope in unpacked]
    )
    return (values, slopes, aux) if has_aux else (values, slopes)


def _of_chosen(
    func: Function, argnums: Argnums, args: Sequence[Any], kwargs: dict[str, Any]
) -> tuple[Function, Any]:
    """`func` as a function of the chosen arguments alone, and their values."""
    places = (argnums,) if isinstance(argnums, int) else argnums
    if not places or not all(-len(args) <= place < len(args) for place in places):
        raise RuntimeError(f"got argnums={argnums}, but {len(args)} positional inputs")
    if len({place % len(args) for place in places}) < len(places):
        raise RuntimeError(f"the elements of argnums={argnums} must differ")

    def restricted(chosen: Any) -> Any:
        merged = list(args)
        for place, value in zip(
            places, (chosen,) if isinstance(argnums, int) else chosen, strict=True
        ):
            merged[place] = value
        return func(*merged, **kwargs)

    return restricted, args[argnums] if isinstance(argnums, int) else tuple(
        args[place] for place in places
    )


def grad_and_value(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of the scalar function `func`, and what `func` returns."""

    def transformed(*args: Any, **kwargs: Any) -> Any:
        value, pull_back, *aux = vjp(*_of_chosen(func, argnums, args, kwargs), has_aux=has_aux)
        if not isinstance(value, Tensor) or value.ndim:
            raise RuntimeError(
                "grad: expected the function to return one scalar Tensor; use vjp or jacrev"
            )
        (gradient,) = pull_back(rl.ones_like(value), retain_graph=False)
        return gradient, (value, *aux) if has_aux else value

    return transformed


def grad(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the gradient of the scalar function `func`."""

    def transformed(*args: Any, **kwargs: Any) -> Any:
        gradient, value = grad_and_value(func, argnums, has_aux)(*args, **kwargs)
        return (gradient, value[1]) if has_aux else gradient

    return transformed


def _basis(op: str, tensors: list[Tensor], place: int) -> list[list[Tensor]]:
    """Values for `tensors` with a single 1, for each element of the one at `place`."""
    if any(tensor.is_complex() for tensor in tensors):
        raise RuntimeError(f"{op}: expected real tensors, but got a complex one")
    chosen, zeros = tensors[place], [rl.zeros_like(tensor) for tensor in tensors]
    units = rl.eye(chosen.numel(), dtype=chosen.dtype, device=chosen.device)
    return [[*zeros[:place], unit.view(chosen.shape), *zeros[place + 1 :]] for unit in units]


def _block(slices: list[Tensor], dim: int, output: Tensor, primal: Tensor) -> Tensor:
    shape = (*output.shape, *primal.shape)
    return rl.stack(slices, dim).reshape(shape) if slices else primal.new_zeros(shape)


def jacrev(
    func: Function, argnums: Argnums = 0, *, has_aux: bool = False, chunk_size: int | None = None
) -> Function:
    """A function that gives the Jacobian of `func`, with a backward pass for each row."""

    def transformed(*args: Any, **kwargs: Any) -> Any:
        restricted, chosen = _of_chosen(func, argnums, args, kwargs)
        output, pull_back, *aux = vjp(restricted, chosen, has_aux=has_aux)
        outputs, blocks = leaves(output), []
        for place, value in enumerate(outputs):
            rows = [
                leaves(pull_back(shaped_like(output, seed)))
                for seed in _basis("jacrev", outputs, place)
            ]
            parts = (
                _block([row[i] for row in rows], 0, value, x) for i, x in enumerate(leaves(chosen))
            )
            blocks.append(shaped_like(chosen, parts))
        jacobian = shaped_like(output, blocks)
        return (jacobian, *aux) if has_aux else jacobian

    return transformed


def jacfwd(func: Function, argnums: Argnums = 0, has_aux: bool = False) -> Function:
    """A function that gives the Jacobian of `func`, with a forward pass for each column."""

    def transformed(*args: Any, **kwargs: Any) -> Any:
        restricted, chosen = _of_chosen(func, argnums, args, kwargs)
        inputs = _tensors("jacfwd", "inputs", chosen)
        output, aux = _split_aux("jacfwd", restricted(chosen), has_aux)

        def column(direction: list[Tensor]) -> list[Tensor]:
            return leaves(
                jvp(restricted, (chosen,), (shaped_like(chosen, direction),), has_aux=has_aux)[1]
            )

        columns = [
            [column(unit) for unit in _basis("jacfwd", inputs, place)]
            for place in range(len(inputs))
        ]
        blocks = []
        for i, value in enumerate(leaves(output)):
            parts = (
                _block([c[i] for c in own], -1, value, x)
                for own, x in zip(columns, inputs, strict=True)
            )
            blocks.append(shaped_like(chosen, parts))
        jacobian = shaped_like(output, blocks)
        return (jacobian, aux) if has_aux else jacobian

    return transformed


def hessian(func: Function, argnums: Argnums = 0) -> Function:
    """A function that gives the Hessian of `func`."""
    return jacfwd(jacrev(func, argnums), argnums)


def functional_call(
    module: Any,
    parameter_and_buffer_dicts: dict[str, Tensor] | Sequence[dict[str, Tensor]],
    args: Any = (),
    kwargs: dict[str, Any] | None = None,
    *,
    tie_weights: bool = True,
    strict: bool = False,
) -> Any:
    """Call a module with other tensors in place of its named parameters and buffers."""
    tables = (
        [parameter_and_buffer_dicts]
        if isinstance(parameter_and_buffer_dicts, dict)
        else parameter_and_buffer_dicts
    )
    given = {name: tensor for table in tables for name, tensor in table.items()}
    own = dict(
        [
            *module.named_parameters(remove_duplicate=False),
            *module.named_buffers(remove_duplicate=False),
        ]
    )
    if tie_weights:
        stand_ins = {own[name]: tensor for name, tensor in given.items() if name in own}
        given = {
            name: stand_ins[tensor] for name, tensor in own.items() if tensor in stand_ins
        } | given
    if strict and given.keys() != own.keys():
        raise RuntimeError(
            f"functional_call: missing or unexpected keys: {sorted(given.keys() ^ own.keys())}"
        )
    replaced = []
    try:
        for name in given.keys() & own.keys():
            path, _, key = name.rpartition(".")
            owner = module.get_submodule(path)
            table = owner._parameters if key in owner._parameters else owner._buffers
            replaced.append((table, key, table[key]))
            table[key] = given[name]
        return module(*(args if isinstance(args, tuple) else (args,)), **(kwargs or {}))
    finally:
        for table, key, original in reversed(replaced):
            table[key] = original


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
