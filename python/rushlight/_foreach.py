"""`_foreach_add` and its kin: one operation over lists of tensors. The queue fuses the loop."""

from collections.abc import Callable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor

_UNARY = (
    "abs acos asin atan ceil cos cosh erf erfc exp expm1 floor frac lgamma log log10 log1p log2 "
    "neg reciprocal round rsqrt sigmoid sign sin sinh sqrt tan tanh trunc"
)
_OTHERS = "add sub mul div pow lerp clamp_min clamp_max"


def _with_value(method: str) -> Callable[..., Tensor]:
    return lambda x, a, b, value=1: getattr(x, method)(a, b, value=value)


def _power(base: Any, exponent: Any) -> Tensor:
    return rl.pow(base, exponent)


def _norm(x: Tensor, ord: float = 2, dtype: rl.dtype | None = None) -> Tensor:
    return rl.linalg.vector_norm(x, ord, dtype=dtype)


_PLAIN = [stem + suffix for stem in f"{_UNARY} {_OTHERS}".split() for suffix in ("", "_")]
_METHODS: dict[str, Callable[..., Tensor] | str] = {
    **{name: name for name in (*_PLAIN, "zero_", "copy_", "max", "clone")},
    **{name: _with_value(name) for name in ("addcmul", "addcmul_", "addcdiv", "addcdiv_")},
    "maximum": "clamp_min",
    "maximum_": "clamp_min_",
    "minimum": "clamp_max",
    "minimum_": "clamp_max_",
    "pow": _power,
    "norm": _norm,
}


def _foreach(name: str, method: Callable[..., Tensor] | str) -> Callable[..., Any]:
    def each(*args: Any, **kwargs: Any) -> Sequence[Tensor] | None:
        if name.startswith("addc") and isinstance(args[-1], Tensor):  # A factor for each tensor.
            args = (*args[:-1], args[-1].tolist())
        lengths = {len(x) for x in (*args, *kwargs.values()) if isinstance(x, list | tuple)}
        if len(lengths) != 1 or 0 in lengths:
            raise RuntimeError(
                f"_foreach_{name}: expected lists of one length, not empty, but got {lengths}"
            )

        def item(value: Any, place: int) -> Any:
            return value[place] if isinstance(value, list | tuple) else value

        call = getattr(Tensor, method) if isinstance(method, str) else method
        results = tuple(
            call(*(item(x, i) for x in args), **{key: item(x, i) for key, x in kwargs.items()})
            for i in range(lengths.pop())
        )
        return args[0] if name.endswith("_") else results

    each.__name__ = each.__qualname__ = f"_foreach_{name}"
    return each


FUNCTIONS = {f"_foreach_{name}": _foreach(name, method) for name, method in _METHODS.items()}
