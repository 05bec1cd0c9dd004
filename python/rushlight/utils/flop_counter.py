"""Counts the multiplications and additions of products, convolutions and attention."""

import collections
import contextlib
import math
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Self

from rushlight import Tensor, _missing, _redirect
from rushlight.nn.modules import module as modules
from rushlight.overrides import TorchFunctionMode

_GLOBAL = "Global"


def _product(result: Tensor, left: Tensor, *_: Any) -> int:
    return 2 * result.numel() * left.size(-1)


def _attention(result: Tensor, query: Tensor, key: Tensor, value: Tensor) -> int:
    return 2 * math.prod(result.shape[:-1]) * key.size(-2) * (query.size(-1) + value.size(-1))


def _convolution(result: Tensor, input: Tensor, weight: Tensor, *_: Any) -> int:
    return 2 * result.numel() * math.prod(weight.shape[1:])


# For each operation, the names of its arguments up to the last factor, and the count from those.
_FORMULAS: dict[str, tuple[str, Callable[..., int]]] = {
    **dict.fromkeys(("mm", "bmm"), ("input mat2", _product)),
    "matmul": ("input other", _product),
    "linear": ("input weight", _product),
    "addmm": ("_ mat1 mat2", _product),
    "baddbmm": ("_ batch1 batch2", _product),
    "scaled_dot_product_attention": ("query key value", _attention),
    **{f"conv{n}d": ("input weight", _convolution) for n in (1, 2, 3)},
    **{
        f"conv_transpose{n}d": ("input weight", lambda y, x, weight: _convolution(x, y, weight))
        for n in (1, 2, 3)
    },
}
_UNCOUNTED = ("einsum", "tensordot", "bilinear", "addbmm", "recurrent_", "multi_head_attention")


class FlopCounterMode(TorchFunctionMode):
    """Counts a block, and the backward passes in it, by operation and by module."""

    def __init__(self, mods: Any = None, depth: int = 2, display: bool = True) -> None:
        self.depth, self.display = depth, display
        self.flop_counts: dict[str, collections.Counter[str]] = {}
        self._names: dict[modules.Module, str] = {}
        self._running = [_GLOBAL]

    def __enter__(self) -> Self:
        self.flop_counts, self._names, self._hooks = {}, {}, contextlib.ExitStack()
        self._hooks.push(modules.register_module_forward_pre_hook(self._enter_module))
        self._hooks.push(modules.register_module_forward_hook(self._leave_module, always_call=True))
        return super().__enter__()

    def __exit__(self, *exception: object) -> None:
        super().__exit__(*exception)
        self._hooks.close()
        if self.display:
            print(self.get_table())

    def _enter_module(self, module: modules.Module, args: Any) -> None:
        if module not in self._names:
            for name, part in module.named_modules(prefix=type(module).__name__):
                self._names.setdefault(part, name)
        self._running.append(self._names[module])

    def _leave_module(self, *call: Any) -> None:
        self._running.pop()

    def _add(self, owners: Sequence[str], operation: str, count: int) -> None:
        for owner in dict.fromkeys(owners):
            self.flop_counts.setdefault(owner, collections.Counter())[operation] += count

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result, name = func(*args, **(kwargs or {})), getattr(func, "__name__", "")
        if name.startswith(_UNCOUNTED):
            warnings.warn(f"FlopCounterMode leaves out the products inside {name}", stacklevel=1)
        if name in _FORMULAS:
            keys, formula = _FORMULAS[name]
            given = dict(zip(keys.split(), args, strict=False)) | (kwargs or {})
            self._count(name, result, [given[key] for key in keys.split() if key != "_"], formula)
        return result

    @_redirect.unobserved
    def _count(self, name: str, result: Tensor, factors: list[Tensor], formula: Any) -> None:
        count, owners = formula(result, *factors), tuple(self._running)
        self._add(owners, name, count)
        if result.grad_fn is not None:
            # A product for each gradient; attention's backward has five for its forward's two.
            ratio = 2.5 if formula is _attention else sum(x.requires_grad for x in factors)
            self._hooks.push(
                result.grad_fn.register_prehook(
                    lambda _: self._add(owners, name, int(count * ratio))
                )
            )

    def get_total_flops(self) -> int:
        return sum(self.flop_counts.get(_GLOBAL, {}).values())

    def get_flop_counts(self) -> dict[str, dict[str, int]]:
        """For `"Global"` and each module's dotted name, the count of each operation by name."""
        return {owner: dict(counts) for owner, counts in self.flop_counts.items()}

    def get_table(self, depth: int | None = None) -> str:
        shown = (name for name in self.flop_counts if name.count(".") < (depth or self.depth))
        return "\n".join(f"{name:40}{self.flop_counts[name].total():>20,}" for name in shown)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
