"""Shows a tensor as PyTorch does."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import rushlight as rl
from rushlight import _native


@dataclass(frozen=True)
class _Options:
    precision: int = 4
    threshold: float = 1000
    edgeitems: int = 3
    linewidth: int = 80
    sci_mode: bool | None = None


_PROFILES = {
    "default": _Options(),
    "short": _Options(precision=2, edgeitems=2),
    "full": _Options(threshold=math.inf),
}
_options = _Options()


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Set how tensors print. A profile is `"default"`, `"short"` or `"full"`."""
    global _options
    if profile is not None and profile not in _PROFILES:
        raise ValueError(f"set_printoptions: no profile {profile!r}; there are {list(_PROFILES)}")
    base = _options if profile is None else _PROFILES[profile]
    given = dict(precision=precision, threshold=threshold, edgeitems=edgeitems, linewidth=linewidth)
    changes: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    _options = replace(base, sci_mode=sci_mode, **changes)


def _column(values: list[Any]) -> tuple[Callable[[Any], str], int]:
    """One notation for all of these numbers, and the width to which they are padded."""
    if not values or not isinstance(values[0], float):
        return str, max((len(str(value)) for value in values), default=1)
    telling = [value for value in values if value != 0 and math.isfinite(value)]
    are_whole = all(value.is_integer() for value in telling)
    least, most = min(map(abs, telling), default=1.0), max(map(abs, telling), default=1.0)
    is_scientific = _options.sci_mode
    if is_scientific is None:
        is_scientific = most / least > 1000 or most > 1e8 or least < 1e-4

    def write(value: float) -> str:
        if is_scientific:
            return f"{value:.{_options.precision}e}"
        if are_whole:
            return f"{value:.0f}" + "." * math.isfinite(value)
        return f"{value:.{_options.precision}f}"

    return write, max((len(write(value)) for value in telling), default=1)


def _notation(values: list[Any]) -> tuple[Callable[[Any], str], int]:
    if not values or not isinstance(values[0], complex):
        write, width = _column(values)
        return lambda value: write(value).rjust(width), width
    real, real_width = _column([value.real for value in values])
    imaginary, imaginary_width = _column([value.imag for value in values])

    def write_complex(value: complex) -> str:
        tail = imaginary(value.imag)
        return f"{real(value.real).rjust(real_width)}{'' if tail[0] == '-' else '+'}{tail}j"

    return write_complex, real_width + imaginary_width + 1


def _flattened(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list):
        for item in nested:
            yield from _flattened(item)
    else:
        yield nested


def _body(tensor: rl.Tensor, indent: int) -> str:
    edge = _options.edgeitems
    is_cut = [tensor.numel() > _options.threshold and size > 2 * edge for size in tensor.shape]
    tensor = tensor.detach()
    for dim, size in enumerate(tensor.shape):
        if is_cut[dim]:
            tensor = rl.cat(
                [tensor.narrow(dim, 0, edge), tensor.narrow(dim, size - edge, edge)], dim
            )
    values = tensor.tolist()
    write, width = _notation(list(_flattened(values)))

    def block(items: Any, dim: int) -> str:
        if dim == len(is_cut):
            return write(items)
        margin, is_row = indent + dim + 1, dim == len(is_cut) - 1
        parts = [block(item, dim + 1) for item in items]
        if is_cut[dim]:
            parts.insert(edge, " ..." if is_row and edge else "...")
        if is_row:
            fit = max(1, (_options.linewidth - margin + 1) // (width + 2))
            parts = [", ".join(parts[start : start + fit]) for start in range(0, len(parts), fit)]
        breaks = "\n" * max(1, len(is_cut) - dim - 1)
        return "[" + f",{breaks}{' ' * margin}".join(parts) + "]"

    return block(values, 0)


def _remarks(tensor: rl.Tensor, values: rl.Tensor) -> Iterator[str]:
    """What the numbers alone do not tell."""
    if tensor.device.type != rl.get_default_device().type or tensor.device.type != "cpu":
        yield f"device='{tensor.device}'"
    default = rl.get_default_dtype()
    implied, is_sparse = [default], values is not tensor
    if is_sparse:
        yield f"size={tuple(tensor.shape)}"
    if is_sparse or (tensor.numel() and tensor.device.type != "meta"):
        implied += [rl.int64, rl.bool, rl.complex128 if default == rl.float64 else rl.complex64]
    elif tensor.device.type == "meta" or tensor.dim() != 1:
        yield f"size={tuple(tensor.shape)}"
    if is_sparse:
        yield f"nnz={len(values)}"
    if tensor.dtype not in implied:
        yield f"dtype={tensor.dtype}"
    if is_sparse:
        yield f"layout={tensor.layout}"
    if tensor.grad_fn is not None:
        yield f"grad_fn=<{tensor.grad_fn.name().rpartition('::')[2]}>"
    elif tensor.requires_grad:
        yield "requires_grad=True"


def format_tensor(tensor: rl.Tensor) -> str:
    if levels := _native.batch_levels(tensor):
        whole = format_tensor(_native.unbatch(tensor.detach(), 0, *levels[-1]))
        shown = whole.replace("\n", "\n    ")
        return f"BatchedTensor(lvl={len(levels)}, bdim=0, value=\n    {shown}\n)"
    is_plain = type(tensor) is rl.Tensor or isinstance(tensor, rl.nn.Parameter)
    text = "tensor(" if is_plain else f"{type(tensor).__name__}("
    indent = len(text)
    if tensor.device.type == "meta":
        text += "..."
    else:
        text += _body(tensor, indent) if tensor.numel() else "[]"
    return _closed(text, indent, _remarks(tensor, tensor))


def format_sparse(tensor: rl.Tensor, arrays: dict[str, rl.Tensor]) -> str:
    """`arrays` are its indices and its `values`."""
    indent, lines = len("tensor("), []
    for name, array in arrays.items():
        start, nothing = f"{name}=tensor(", f"[], size={tuple(array.shape)}"
        lines.append(
            start + (_body(array, indent + len(start)) if array.numel() else nothing) + ")"
        )
    text = "tensor(" + f",\n{' ' * indent}".join(lines)
    return _closed(text, indent, _remarks(tensor, arrays["values"]), tensor.is_sparse)


def _closed(text: str, indent: int, remarks: Iterator[str], on_new_line: bool = False) -> str:
    # PyTorch counts the last line of numbers as two columns wider than it is.
    used = _options.linewidth if on_new_line else len(text.rpartition("\n")[2]) + 2
    for remark in remarks:
        if used + len(remark) + 2 > _options.linewidth:
            text, used = f"{text},\n{' ' * indent}{remark}", indent + len(remark)
        else:
            text, used = f"{text}, {remark}", used + len(remark) + 2
    return text + ")"
