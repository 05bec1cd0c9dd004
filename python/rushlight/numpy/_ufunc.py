"""`ufunc`: an elementwise operation whose dtypes NumPy's own ufunc of that name chooses."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy import _reductions
from rushlight.numpy._array import (
    Constant,
    along,
    axis_of,
    kinds_of,
    ndarray,
    operands,
    public,
    result,
    store,
    to_tensor,
    together,
    translated,
    wrap,
)
from rushlight.numpy._dtypes import (
    default_float,
    engine_dtype,
    fitted,
    has_inexact,
    holds,
    narrowed,
    numpy_dtype,
)
from rushlight.numpy._indexing import flat_places, get_item, set_item, value_for, writable

_COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
_REDUCTIONS = {
    "add": _reductions.sum,
    "multiply": _reductions.prod,
    "maximum": _reductions.max,
    "minimum": _reductions.min,
    "fmax": _reductions.nanmax,
    "fmin": _reductions.nanmin,
    "logical_and": _reductions.all,
    "logical_or": _reductions.any,
}
_SCANS: dict[str, Callable[[Tensor, int], Any]] = {
    "add": _reductions.cumsum,
    "multiply": _reductions.cumprod,
    "maximum": lambda x, axis: x.cummax(axis)[0],
    "minimum": lambda x, axis: x.cummin(axis)[0],
    "logaddexp": rl.logcumsumexp,
}
_SCATTERS = {"add": "sum", "multiply": "prod", "maximum": "amax", "minimum": "amin"}


class ufunc:
    """An elementwise function, with NumPy's broadcasting and promotion."""

    def __init__(self, name: str, function: Callable[..., Any], numbers: str = "") -> None:
        """`numbers` has an `n` for each operand that `function` takes as a Python number."""
        self.__name__, self._function, self._model = name, function, getattr(numpy, name)
        self.nin, self.nout, self.identity = self._model.nin, self._model.nout, self._model.identity
        self._takes_number = [kind == "n" for kind in numbers.ljust(self.nin)]
        self._loops: dict[tuple[Any, ...], tuple[Any, ...]] = {}

    def __repr__(self) -> str:
        return f"<ufunc '{self.__name__}'>"

    def _loop(self, default: Any, dtype: Any, casting: Any, *kinds: Any) -> tuple[Any, ...]:
        """The dtype to which each operand is cast."""
        given = [
            x if x in (int, float, complex) else numpy.dtype(x) if x is bool else numpy_dtype(x)
            for x in kinds
        ]
        fixed = (
            {}
            if dtype is None
            else {"signature": (None,) * self.nin + (numpy.dtype(dtype),) * self.nout}
        )
        chosen = self._model.resolve_dtypes((*given, *[None] * self.nout), casting=casting, **fixed)
        loop = tuple(map(engine_dtype, chosen[: self.nin]))
        if dtype is None and not has_inexact(kinds) and self.__name__ != "float_power":
            return tuple(narrowed(own, default) for own in loop)
        return loop

    def _evaluate(
        self, values: Sequence[Any], dtype: Any = None, casting: Any = "same_kind"
    ) -> Any:
        """The result as a tensor, or as a Python number if that is all that the operands are."""
        found = operands(values)
        key = (default_float(), dtype, casting, *kinds_of(found))
        first = found[0] if isinstance(found[0], Tensor) else found[-1]
        if not isinstance(first, Tensor):
            if dtype is None and self.nout == 1:
                return self._model(*found).item()
            return self._evaluate(together(*found, wide=dtype is not None), dtype, casting)
        loop = self._loops.get(key) or self._loops.setdefault(key, self._loop(*key))
        if self.__name__ in _COMPARISONS:
            found, loop = _comparable(found, loop)
        for place, (value, wanted) in enumerate(zip(found, loop, strict=True)):
            if isinstance(value, Tensor):
                found[place] = value if value.dtype is wanted else value.to(wanted)
            elif self._takes_number[place] and wanted is not rl.uint64:
                found[place] = fitted(value, wanted)
            else:
                found[place] = to_tensor(value, wanted, first.device)
        made = self._function(*found)
        return made.clone() if made is first else made

    def _apply(self, *values: Any) -> Any:
        try:
            return _given(self._evaluate(values))
        except RuntimeError as error:
            raise translated(error) from None

    def __call__(
        self,
        *args: Any,
        out: Any = None,
        where: Any = True,
        dtype: Any = None,
        casting: Any = "same_kind",
        order: str = "K",
    ) -> Any:
        if not self.nin <= len(args) <= self.nin + self.nout:
            raise TypeError(f"{self.__name__}() takes {self.nin} operands, not {len(args)}")
        if order != "K":
            raise NotImplementedError(f"{self.__name__}: Rushlight lacks order={order!r}")
        outs = args[self.nin :] or (out if isinstance(out, tuple) else (out,) * self.nout)
        try:
            made = self._evaluate(args[: self.nin], dtype, casting)
            pairs = zip(made if self.nout > 1 else [made], outs, strict=True)
            results = [_delivered(value, target, where, casting) for value, target in pairs]
        except RuntimeError as error:
            raise translated(error) from None
        return tuple(results) if self.nout > 1 else results[0]

    def _require_binary(self, method: str) -> None:
        if (self.nin, self.nout) != (2, 1):
            raise ValueError(f"{method} only supported for binary functions")

    @public
    def outer(self, a: Any, b: Any, **options: Any) -> Any:
        self._require_binary("outer")
        left, right = together(a, b)
        return self(left.reshape(left.shape + (1,) * right.ndim), right, **options)

    @public
    def reduce(self, array: Any, axis: Any = 0, dtype: Any = None, **options: Any) -> Any:
        self._require_binary("reduce")
        if self.__name__ in ("add", "multiply"):
            return _REDUCTIONS[self.__name__](array, axis, dtype, **options)
        tensor = to_tensor(array, dtype)
        if self.__name__ in _REDUCTIONS:
            return _REDUCTIONS[self.__name__](tensor, axis, **options)
        return _reductions.reduced(
            self.__name__, self._fold, tensor, axis, self.identity, **options
        )

    def _fold(self, tensor: Tensor, axes: Sequence[int], keepdim: bool) -> Tensor:
        """With an identity the order is free, and halving takes few steps."""
        for axis in axes:
            if tensor.shape[axis] == 0:
                tensor = tensor.sum(axis, True, dtype=tensor.dtype).fill_(self.identity)
            while (size := tensor.shape[axis]) > 1:
                half = 1 if self.identity is None else size // 2
                a, b, rest = tensor.split((half, half, size - 2 * half), axis)
                joined = self._evaluate((a, b))
                tensor = rl.cat([joined, rest.to(joined.dtype)], axis)
        return (tensor if keepdim else tensor.squeeze(tuple(axes))).clone()

    @public
    def accumulate(self, array: Any, axis: Any = 0, dtype: Any = None) -> Any:
        self._require_binary("accumulate")
        tensor, axis = along(to_tensor(array, dtype), axis)
        if self.__name__ in _SCANS:
            return to_tensor(_SCANS[self.__name__](tensor, axis), dtype)
        steps: list[Tensor] = []
        for part in tensor.unbind(axis):
            steps.append(self._evaluate((steps[-1], part)) if steps else part)
        return rl.stack([x.to(steps[-1].dtype) for x in steps], axis) if steps else tensor.clone()

    @public
    def reduceat(self, array: Any, indices: Any, axis: Any = 0, dtype: Any = None) -> Any:
        tensor, starts = to_tensor(array), to_tensor(indices).tolist()
        axis = axis_of(axis, tensor.ndim)
        ends = [*starts[1:], tensor.shape[axis]]
        parts = (tensor.narrow(axis, a, max(b - a, 1)) for a, b in zip(starts, ends, strict=True))
        return rl.stack([to_tensor(self.reduce(part, axis, dtype)) for part in parts], axis)

    @public
    def at(self, a: ndarray, indices: Any, b: Any = None) -> None:
        """Apply in place at `indices`, once for each time that a place is named."""
        tensor = writable(a)
        places, name = flat_places(tensor, indices), self.__name__
        if name == "subtract":
            name, b = "add", -to_tensor(b, tensor.dtype)
        if name not in _SCATTERS:
            if places.unique().numel() < places.numel():
                raise NotImplementedError(f"Rushlight lacks {name}.at with repeated indices")
            chosen = get_item(wrap(tensor), indices)
            return set_item(wrap(tensor), indices, self(chosen, *[b][: self.nin - 1]))
        values = to_tensor(value_for(tensor, b), tensor.dtype, tensor.device).expand(places.shape)
        flat = tensor.flatten().clone()  # Its gradient may need the old values.
        flat = flat.scatter_reduce(0, places.flatten(), values.flatten(), _SCATTERS[name])
        tensor.copy_(flat.view(tensor.shape))


def _comparable(found: list[Any], loop: tuple[Any, ...]) -> tuple[list[Any], tuple[Any, ...]]:
    """Comparisons are exact even where no dtype holds both sides."""
    for place, value in enumerate(found):
        if not holds(loop[place], value):  # Every element is then on one side of it.
            found[place], found[1 - place] = 1 if value > 0 else -1, rl.zeros_like(found[1 - place])
            return found, (rl.int8, rl.int8)
    if loop[0] is not loop[1]:
        signed = loop.index(rl.int64)
        is_negative = found[signed] < 0
        found[signed] = found[signed].clamp_min(0)
        found[1 - signed] = rl.where(is_negative, 1, found[1 - signed])
        return found, (rl.uint64, rl.uint64)
    return found, loop


def _given(value: Any) -> Any:
    return result(value) if isinstance(value, Tensor) else Constant(value)


def _delivered(value: Any, out: Any, where: Any, casting: Any) -> Any:
    if out is None and where is True:
        return _given(value)
    value = to_tensor(value)
    if where is not True:
        old = rl.zeros_like(value) if out is None else to_tensor(out, device=value.device)
        store(wrap(value.new_empty(0, dtype=old.dtype)), value.new_empty(0), casting)
        value = rl.where(to_tensor(where, rl.bool, value.device), value.to(old.dtype), old)
    return result(value) if out is None else store(out, value, casting)
