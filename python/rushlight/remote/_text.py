"""Tensors as lines of text: `[[1, 2], [3, 4]]:int32`, or a row of numbers."""

import io
import math
import re
from collections.abc import Iterator
from typing import IO, Any

import rushlight as rl
from rushlight import Tensor

_LONGEST_LINE = 64 << 20
_DEEPEST = 64
_NUMBER = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|nan|inf|infinity)", re.I | re.A)
_TOKEN = re.compile(r"\([^()]*\)|->|[][,;|]|:\s*\w+|(?:(?!->)[^][,;|:\s])+|\S")
# A spreadsheet's `#DIV/0!` is no comment, and its `"1,200"` is not two numbers.
_COMMENT = re.compile(r"(?:^|(?<=[\s\ufeff]))#{1,2}(?:\s.*|$)")
_QUOTED = re.compile(r'"(\s*\[[^"]*|[^",;\s]*)"')
_BETWEEN_PAIR = ("|", "->")


class Unreadable(ValueError):
    pass


def lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Each line that has content, with its number. `# ` starts a comment."""
    text = io.TextIOWrapper(stream, "utf-8-sig", errors="replace")  # type: ignore[type-var]
    for number, line in enumerate(iter(lambda: text.readline(_LONGEST_LINE), ""), 1):
        if len(line) == _LONGEST_LINE:
            raise Unreadable(f"line {number}: it is longer than {_LONGEST_LINE} characters")
        # Joined files have marks in the middle, and DOS ends a file with Ctrl-Z.
        content = _COMMENT.sub("", line).strip().strip("\ufeff\x1a")
        if "\0" in content or "\N{REPLACEMENT CHARACTER}" in content:
            raise Unreadable(f"line {number}: it is not UTF-8 text; save the file as UTF-8")
        content = _QUOTED.sub(r"\1", content).replace("\N{MINUS SIGN}", "-")
        if content.strip(",; \t"):
            yield number, content


def _number(word: str) -> Any:
    if word.lower() in ("true", "false"):
        return word.lower() == "true"
    if (
        word[0] == "("
        and len(parts := word[1:-1].split()) == 2
        and all(map(_NUMBER.fullmatch, parts))
    ):
        return complex(*map(float, parts))
    if not _NUMBER.fullmatch(word):
        raise Unreadable(f"{word[:40]!r} is not a number")
    is_whole = len(word) < 22 and word.lstrip("+-").isdigit()
    return (is_whole and int(word)) or float(word)  # Only a float keeps the sign of 0.


def _items(tokens: Iterator[str], depth: int = 0) -> list[tuple[Any, str | None]]:
    """The values up to a closing bracket, or at depth 0 the end, each with the dtype after it."""
    if depth > _DEEPEST:
        raise Unreadable(f"the brackets are nested more than {_DEEPEST} deep")
    items: list[tuple[Any, str | None]] = []
    separators, last = set(), None
    for token in tokens:
        if token == "]" and depth:
            break
        if token in (",", ";"):
            if last or not items:
                raise Unreadable(f"a value is missing before {token!r}")
            last = token
        elif token[0] == ":" and items and not (depth or last or items[-1][1]):
            items[-1] = items[-1][0], token[1:].strip()
        else:
            if items:
                separators.add(last)
            value = [x for x, _ in _items(tokens, depth + 1)] if token == "[" else _number(token)
            items.append((value, None))
            last = None
    else:
        if depth:
            raise Unreadable("a bracket is not closed")
    if len(separators) > 1:
        raise Unreadable("the values are separated in several ways; write decimals with a point")
    return items


def _leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item)
    else:
        yield value


def _tensor(value: Any, name: str | None, default: rl.dtype) -> Tensor:
    dtype = getattr(rl, name, None) if name else default
    if not isinstance(dtype, rl.dtype):
        raise Unreadable(f"{name!r} is not a dtype")
    if not (dtype.is_floating_point or dtype.is_complex):
        for number in _leaves(value):
            if isinstance(number, float) and not number.is_integer():
                raise Unreadable(f"{number} is not a whole number, as {dtype} needs")
    try:
        return rl.tensor(value, dtype=dtype, device="cpu")
    except (OverflowError, RuntimeError, TypeError, ValueError) as error:
        raise Unreadable(str(error)) from None


def _one(tokens: list[str], default: rl.dtype) -> Tensor:
    if not (items := _items(iter(tokens))):
        raise Unreadable("a tensor is missing")
    if len(items) == 1:
        return _tensor(*items[0], default)
    if any(isinstance(value, list) for value, _ in items) or any(name for _, name in items[:-1]):
        raise Unreadable(f"expected one tensor, but found {len(items)}")
    return _tensor([value for value, _ in items], items[-1][1], default)


def read_tensor(line: str, default: rl.dtype) -> Tensor:
    return _one(_TOKEN.findall(line), default)


def read_pair(line: str, default: rl.dtype) -> tuple[Tensor, Tensor]:
    """An example and its target. Between two rows of bare numbers there must be a `|`."""
    tokens = _TOKEN.findall(line)
    cuts = [place for place, token in enumerate(tokens) if token in _BETWEEN_PAIR]
    if len(cuts) == 1:
        return _one(tokens[: cuts[0]], default), _one(tokens[cuts[0] + 1 :], default)
    if cuts or len(items := _items(iter(tokens))) != 2:
        raise Unreadable("expected an example and a target, as in `[1, 2] [3]` or `1 2 | 3`")
    return _tensor(*items[0], default), _tensor(*items[1], default)


def _written(value: Any, is_single: bool) -> str:
    if isinstance(value, list):
        return f"[{', '.join(_written(item, is_single) for item in value)}]"
    if isinstance(value, complex):
        return f"({_written(value.real, is_single)} {_written(value.imag, is_single)})"
    if isinstance(value, int):
        return str(value).lower()
    if not math.isfinite(value):
        return str(value).replace("nan", "NaN").replace("inf", "Infinity")
    import numpy

    return str(numpy.float32(value) if is_single else value).removesuffix(".0")


def write_tensor(tensor: Tensor) -> str:
    """The shortest text that reads back as the same values."""
    text = _written(tensor.tolist(), tensor.dtype not in (rl.float64, rl.complex128))
    return text if tensor.dtype == rl.float32 else f"{text}:{tensor.dtype._name}"
