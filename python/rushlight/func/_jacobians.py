"""Whole Jacobians: one pass, batched over a basis."""

import itertools
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._tree import leaves, shaped_like, tree_map
from rushlight.autograd._batching import Level, map_rows
from rushlight.func._derivatives import Argnums, Function, Recording, jvp, of_chosen, tensors_of
from rushlight.func._vmap import like


def _check_real(op: str, tensors: list[Tensor]) -> None:
    if any(tensor.is_complex() for tensor in tensors):
        raise RuntimeError(f"{op}: expected real tensors, but got a complex one")


def _units(like: Tensor, first: int, count: int) -> Tensor:
    """`count` tensors like this one, each with a 1 at the next flat place from `first` on."""
    places = rl.arange(like.numel(), dtype=rl.int32, device=like.device)
    rows = rl.arange(first, first + count, dtype=rl.int32, device=like.device)
    return (rows.unsqueeze(1) == places).to(like.dtype).view(count, *like.shape)


def reverse_blocks(call: Recording, place: int, chunk_size: int | None) -> list[Any]:
    """The Jacobian of one output with respect to each input; `None` where it depends on none.

    A `chunk_size` of 1 batches nothing, so it also serves rules that read values.
    """
    output = call.outputs[place]
    count = output.numel()

    def pull(seed: list[Any]) -> list[Any]:
        return call.pull([seed[0] if x == place else None for x in range(len(call.outputs))])

    chunks: list[Any] = []
    for first in range(0, count, chunk_size or max(count, 1)):
        units = _units(output, first, min(chunk_size or count, count - first))
        if chunk_size == 1:
            chunks.append([x if x is None else x.unsqueeze(0) for x in pull([units[0]])])
        else:
            chunks.append(map_rows(pull, [units]))
    blocks: list[Any] = []
    for primal, *parts in zip(call.inputs, *chunks, strict=True):
        shape = (*output.shape, *primal.shape)
        if not parts:
            blocks.append(primal.new_zeros(shape))
        elif parts[0] is None:
            blocks.append(None)
        else:
            blocks.append((rl.cat(parts) if len(parts) > 1 else parts[0].contiguous()).view(shape))
    return blocks


def reverse_jacobian(call: Recording, chosen: Any, chunk_size: int | None) -> Any:
    """A nest like the output, of nests like `chosen`."""

    def row(place: int, output: Tensor) -> Any:
        pairs = zip(reverse_blocks(call, place, chunk_size), call.inputs, strict=True)
        blocks = (
            x.new_zeros((*output.shape, *x.shape)) if block is None else block for block, x in pairs
        )
        return shaped_like(chosen, blocks)

    return shaped_like(call.output, itertools.starmap(row, enumerate(call.outputs)))


def jacrev(
    func: Function, argnums: Argnums = 0, *, has_aux: bool = False, chunk_size: int | None = None
) -> Function:
    """A function that gives the Jacobian of `func` by reverse mode, `chunk_size` rows at a time."""
    if chunk_size is not None and chunk_size <= 0:
        raise ValueError(f"jacrev: chunk_size should be None or greater than 0, not {chunk_size}")

    @like(func)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        restricted, chosen = of_chosen(func, argnums, args, kwargs)
        call = Recording("jacrev", restricted, (chosen,), has_aux)
        _check_real("jacrev", call.inputs + call.outputs)
        jacobian = reverse_jacobian(call, chosen, chunk_size)
        return (jacobian, call.aux) if has_aux else jacobian

    return transformed


def jacfwd(
    func: Function, argnums: Argnums = 0, has_aux: bool = False, *, randomness: str = "error"
) -> Function:
    """A function that gives the Jacobian of `func` by forward mode."""

    @like(func)
    def transformed(*args: Any, **kwargs: Any) -> Any:
        restricted, chosen = of_chosen(func, argnums, args, kwargs)
        inputs = tensors_of("jacfwd", "inputs", chosen)
        _check_real("jacfwd", inputs)
        *starts, total = itertools.accumulate((x.numel() for x in inputs), initial=0)
        with Level(total, randomness) as level:
            units = [
                level.batch(_units(x, -at, total)) for x, at in zip(inputs, starts, strict=True)
            ]
            directions = (shaped_like(chosen, units),)
            _, slopes, *aux = jvp(restricted, (chosen,), directions, has_aux=has_aux)
        _check_real("jacfwd", leaves(slopes))

        def row(slope: Tensor) -> Any:
            columns = level.unbatch(slope, -1)
            blocks = (
                columns.narrow(-1, at, x.numel()).reshape((*slope.shape, *x.shape))
                for x, at in zip(inputs, starts, strict=True)
            )
            return shaped_like(chosen, blocks)

        def first(value: Any) -> Any:
            is_batched = isinstance(value, Tensor) and level.holds(value)
            return level.unbatch(value)[0] if is_batched else value

        jacobian = tree_map(row, slopes)
        return (jacobian, tree_map(first, aux[0])) if has_aux else jacobian

    return transformed


def hessian(func: Function, argnums: Argnums = 0) -> Function:
    """A function that gives the Hessian of `func`, by forward mode over reverse mode."""
    return jacfwd(jacrev(func, argnums), argnums)
