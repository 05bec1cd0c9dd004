"""One call of `vmap`, for the transforms that are built on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from rushlight import _native

if TYPE_CHECKING:
    from rushlight._tensor import Tensor

_RANDOMNESS: dict[int, str] = {}


class Level:
    """A block within which tensors can stand for each of `size` samples.

    Results are unbatched after the block has ended.
    """

    def __init__(self, size: int, randomness: str = "error") -> None:
        self.size, self.randomness = size, randomness
        self._inputs: list[tuple[Tensor, Tensor, int, int]] = []

    def __enter__(self) -> Self:
        self.number = _native.enter_batch_level(self.size, self.randomness)
        _RANDOMNESS[self.number] = self.randomness
        return self

    def __exit__(self, failure: object, *details: object) -> None:
        _native.exit_batch_level(self.number)
        del _RANDOMNESS[self.number]
        inputs, self._inputs = self._inputs, []
        for tensor, samples, dim, version in inputs if failure is None else ():
            if tensor._version != version:
                _native.follow_samples(tensor, samples, dim, self.number, self.size)

    def batch(self, tensor: Tensor, dim: int = 0) -> Tensor:
        samples = _native.batch(tensor, dim, self.number, self.size)
        self._inputs.append((tensor, samples, dim, tensor._version))
        return samples

    def unbatch(self, tensor: Tensor, dim: int = 0) -> Tensor:
        return _native.unbatch(tensor, dim, self.number, self.size)

    def holds(self, tensor: Tensor) -> bool:
        return (self.number, self.size) in _native.batch_levels(tensor)


def map_rows(
    function: Callable[[list[Any]], Sequence[Any]], tensors: Sequence[Any]
) -> tuple[Any, ...]:
    """Map a function over the first dimension of a flat list of tensors. `None` passes through."""
    sizes = [tensor.size(0) for tensor in tensors if tensor is not None]
    if not sizes:
        raise RuntimeError("expected at least one batched tensor")
    with Level(sizes[0]) as level:
        results = function([None if x is None else level.batch(x) for x in tensors])
    return tuple(None if result is None else level.unbatch(result) for result in results)


class VmapInfo(NamedTuple):
    """What the `vmap` method of a custom function is told."""

    batch_size: int
    randomness: str


def run_vmap_rule(rule: Callable[..., Any], args: tuple[Any, ...]) -> Any:
    """The outputs of a custom function, by its own rule for the innermost level of `args`.

    `NotImplemented` if no argument is batched.
    """
    tensors: list[Any] = [x if isinstance(x, _native.TensorBase) else None for x in args]
    levels = [() if x is None else _native.batch_levels(x) for x in tensors]
    if not any(levels):
        return NotImplemented
    level = max(own[-1] for own in levels if own)
    dims = tuple(0 if level in own else None for own in levels)
    whole = [
        x if d is None else _native.unbatch(x, 0, *level) for x, d in zip(args, dims, strict=True)
    ]
    reply = rule(VmapInfo(level[1], _RANDOMNESS.get(level[0], "error")), dims, *whole)
    if not (isinstance(reply, tuple) and len(reply) == 2):
        raise RuntimeError("the vmap method of a Function must return a pair (output, out_dims)")
    output, out_dims = reply
    outputs = output if isinstance(output, tuple) else (output,)
    out_dims = out_dims if isinstance(out_dims, tuple) else (out_dims,) * len(outputs)
    if len(out_dims) != len(outputs):
        raise RuntimeError(f"a vmap method returned {len(outputs)} outputs and out_dims {out_dims}")
    samples = tuple(
        x if dim is None else _native.batch(x, dim, *level)
        for x, dim in zip(outputs, out_dims, strict=True)
    )
    return samples if isinstance(output, tuple) else samples[0]
