"""`vmap`: nests of arguments in and out. The batching itself is the engine's."""

import functools
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._tree import leaves, shaped_like
from rushlight.autograd._batching import Level


def name_of(func: Callable[..., Any]) -> str:
    return getattr(func, "__name__", type(func).__name__)


def like(func: Callable[..., Any]) -> Callable[[Any], Any]:
    """Lends a function's name and docstring. A module's attributes stay with the module."""
    return functools.wraps(func, updated=())


def _dim_of_each_leaf(dims: Any, tree: Any) -> list[Any] | None:
    """Spread `dims` over the leaves of `tree`, if the structure of `dims` is the top of it."""
    if not isinstance(dims, tuple | list | dict):
        return [dims] * len(leaves(tree))
    if isinstance(dims, dict) and isinstance(tree, dict) and dims.keys() == tree.keys():
        parts = [_dim_of_each_leaf(dims[key], branch) for key, branch in tree.items()]
    elif (
        isinstance(dims, tuple | list) and isinstance(tree, tuple | list) and len(dims) == len(tree)
    ):
        parts = [_dim_of_each_leaf(*pair) for pair in zip(dims, tree, strict=True)]
    else:
        return None
    return None if None in parts else [dim for part in parts for dim in part or ()]


def _input_dims(op: str, in_dims: Any, args: tuple[Any, ...]) -> tuple[list[Any], int]:
    """The mapped dimension of each leaf of the arguments, and the number of samples."""
    if not isinstance(in_dims, int | tuple):
        raise ValueError(f"{op}: in_dims must be an int or a tuple, not {type(in_dims).__name__}")
    dims = _dim_of_each_leaf(in_dims, args)
    if dims is None:
        raise ValueError(f"{op}: in_dims={in_dims} is not compatible with the structure of inputs")
    sizes = []
    for leaf, dim in zip(leaves(args), dims, strict=True):
        if dim is None:
            continue
        if not isinstance(dim, int):
            raise ValueError(f"{op}: each of in_dims must be an int or None, not {dim!r}")
        if not isinstance(leaf, Tensor):
            raise ValueError(
                f"{op}: got in_dim={dim} for an input of type {type(leaf).__name__}; only tensors "
                "can be mapped over, so use in_dim=None for it"
            )
        if not -leaf.ndim <= dim < leaf.ndim:
            raise ValueError(f"{op}: got in_dim={dim} for an input of {leaf.ndim} dimensions")
        sizes.append(leaf.shape[dim])
    if not sizes:
        raise ValueError(f"{op}: expected at least one Tensor to vmap over")
    if len(set(sizes)) > 1:
        raise ValueError(
            f"{op}: Expected all tensors to have the same size in the mapped dimension, got sizes "
            f"{sizes}"
        )
    return dims, sizes[0]


def _output_dims(op: str, out_dims: Any, output: Any) -> list[Any]:
    if isinstance(output, Tensor) and isinstance(out_dims, tuple) and len(out_dims) == 1:
        out_dims = out_dims[0]
    dims = _dim_of_each_leaf(out_dims, output)
    if dims is None:
        raise ValueError(
            f"{op}: out_dims={out_dims} is not compatible with the structure of outputs"
        )
    return dims


def _unbatched(op: str, level: Level, leaf: Any, dim: int | None) -> Any:
    if dim is None:
        if isinstance(leaf, Tensor) and level.holds(leaf):
            raise ValueError(
                f"{op}: an output differs between samples, so its out_dim cannot be None"
            )
        return leaf
    if not isinstance(leaf, Tensor):
        raise ValueError(
            f"{op}: the function must only return Tensors, got type {type(leaf).__name__}; use "
            "out_dim=None for anything else"
        )
    return level.unbatch(leaf, dim)


def vmap(
    func: Callable[..., Any],
    in_dims: Any = 0,
    out_dims: Any = 0,
    randomness: str = "error",
    *,
    chunk_size: int | None = None,
) -> Callable[..., Any]:
    """A function that applies `func` to every sample along `in_dims` of its inputs at once.

    `func` runs once, or once for each `chunk_size` samples. Keyword arguments are not mapped.
    """
    op = f"vmap({name_of(func)})"
    if randomness not in ("error", "same", "different"):
        raise RuntimeError(
            f"{op}: randomness is 'error', 'same' or 'different', not {randomness!r}"
        )
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"{op}: chunk_size should be None or greater than 0, not {chunk_size}")

    @like(func)
    def mapped(*args: Any, **kwargs: Any) -> Any:
        if not all(dim is None or isinstance(dim, int) for dim in leaves(out_dims)):
            raise ValueError(f"{op}: out_dims must be an int, None or a nest of them: {out_dims}")
        dims, size = _input_dims(op, in_dims, args)
        inputs = list(zip(leaves(args), dims, strict=True))
        step = chunk_size or max(size, 1)
        state = rl.get_rng_state() if randomness == "same" and step < size else None
        chunks = []
        for start in range(0, max(size, 1), step):
            if state is not None:
                rl.set_rng_state(state)
            with Level(min(step, size - start), randomness) as level:
                samples = [
                    x if dim is None
                    else level.batch(x if step >= size else x.narrow(dim, start, level.size), dim)
                    for x, dim in inputs
                ]  # fmt: skip
                output = func(*shaped_like(args, samples), **kwargs)
            places = _output_dims(op, out_dims, output)
            pairs = zip(leaves(output), places, strict=True)
            chunks.append([_unbatched(op, level, *pair) for pair in pairs])
        joined = (
            parts[0] if dim is None or len(parts) == 1 else rl.cat(parts, dim)
            for dim, *parts in zip(places, *chunks, strict=True)
        )
        return shaped_like(output, joined)

    return mapped
