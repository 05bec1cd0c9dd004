"""Lines and points on a pair of axes."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rushlight.display._picture import COLOURS, INK, LETTER_WIDTH, Picture, drawing, text

_WIDTH, _HEIGHT, _LEFT, _RIGHT = 520, 200, 58, 20
_MAX_POINTS = 2000
_LARGEST = 1e300
Point = tuple[float, float]


def plot(
    y: Any,
    x: Any = None,
    *,
    title: str = "",
    xlabel: str = "",
    log: bool = False,
    points: bool | list[str] = False,
) -> Picture:
    """Draw a sequence, or a dictionary of named ones, each of which may be a pair `(x, y)`.

    `log` makes the vertical axis logarithmic. `points` draws dots for all, or for those named.
    Values that cannot be placed, such as NaN, leave a gap.
    """
    named = y if isinstance(y, Mapping) else {"": y}
    series = {name: _thinned(_points(values, x, log)) for name, values in named.items()}
    dotted = series if points is True else points or ()
    if unknown := [name for name in dotted if name not in series]:
        raise ValueError(f"plot: there is no series named {unknown[0]!r}")
    placed = [point for line in series.values() for point in line if point]

    parts, top = _heading(title, list(series))
    bottom = top + _HEIGHT
    x_ticks, across = _axis([p[0] for p in placed], _LEFT, _WIDTH - _RIGHT, False)
    y_ticks, up = _axis([p[1] for p in placed], bottom, top, log)
    for value, label in y_ticks:
        line = f"M{_LEFT} {up(value):.1f}H{_WIDTH - _RIGHT}"
        parts += [f'<path d="{line}" stroke="{INK}" stroke-opacity=".25"/>']
        parts += [text(_LEFT - 7, up(value) + 4, label, "end")]
    for value, label in x_ticks:
        parts += [f'<path d="M{across(value):.1f} {bottom}v5" stroke="{INK}"/>']
        parts += [text(across(value), bottom + 18, label, "middle")]
    parts += [f'<path d="M{_LEFT} {bottom}H{_WIDTH - _RIGHT}" stroke="{INK}"/>']
    parts += [text((_LEFT + _WIDTH - _RIGHT) / 2, bottom + 35, xlabel, "middle")]
    for place, (name, values) in enumerate(series.items()):
        pixels = [point and (across(point[0]), up(point[1])) for point in values]
        parts += [_path(pixels, COLOURS[place % len(COLOURS)], name in dotted or len(values) == 1)]
    about = title or ", ".join(map(str, series))
    height = bottom + (42 if xlabel else 26)
    return drawing(_WIDTH, height, parts, f"<plot of {about}>" if about else "<plot>")


def _numbers(values: Any) -> list[float]:
    try:
        return [float(one) for one in (values.tolist() if hasattr(values, "tolist") else values)]
    except TypeError:
        shape = getattr(values, "shape", None)
        found = f"the shape {tuple(shape)}" if shape is not None else f"a {type(values).__name__}"
        raise TypeError(f"plot: expected a flat sequence of real numbers, not {found}") from None


def _is_sequence(value: Any) -> bool:
    return bool(getattr(value, "ndim", hasattr(value, "__len__")))


def _points(values: Any, x: Any, log: bool) -> list[Point | None]:
    if isinstance(values, tuple) and len(values) == 2 and all(map(_is_sequence, values)):
        x, values = values
    ys = _numbers(values)
    xs = _numbers(range(len(ys)) if x is None else x)
    if len(xs) != len(ys):
        raise ValueError(f"plot: x has {len(xs)} values, but y has {len(ys)}")
    if log:
        ys = [math.log10(value) if value > 0 else math.nan for value in ys]
    pairs = zip(xs, ys, strict=True)
    return [(a, b) if abs(a) < _LARGEST and abs(b) < _LARGEST else None for a, b in pairs]


def _thinned(line: list[Point | None]) -> list[Point | None]:
    """Keep the ends, and the lowest and the highest of each stretch, so that no spike is lost."""
    if len(line) <= _MAX_POINTS:
        return line
    step, kept = math.ceil(2 * len(line) / _MAX_POINTS), {0, len(line) - 1}
    for start in range(0, len(line), step):
        stretch = [(p[1], at) for at, p in enumerate(line[start : start + step], start) if p]
        kept.update((min(stretch)[1], max(stretch)[1]) if stretch else (start,))
    return [line[at] for at in sorted(kept)]


def _heading(title: str, names: list[Any]) -> tuple[list[str], float]:
    """The title and the legend, and where they end."""
    parts, x, y = [text(_LEFT, 15, title, bold=True)], float(_LEFT), 33 if title else 14
    if names in ([], [""]):
        return parts, y - 4
    for place, name in enumerate(names):
        width = 30 + LETTER_WIDTH * len(str(name))
        if x + width > _WIDTH and x > _LEFT:
            x, y = _LEFT, y + 17
        colour = COLOURS[place % len(COLOURS)]
        parts += [f'<circle cx="{x + 5:.1f}" cy="{y - 4}" r="4" fill="{colour}"/>']
        parts += [text(x + 14, y, name)]
        x += width
    return parts, y + 14


def _axis(
    values: list[float], start: float, end: float, log: bool
) -> tuple[list[tuple[float, str]], Callable[[float], float]]:
    """Labelled ticks, and the map from a value to its pixel."""
    low, high = (min(values), max(values)) if values else (0.0, 1.0)
    if high - low <= max(1e-12 * abs(high), 1 / _LARGEST):
        margin = 0.5 if log or abs(high) < 1 / _LARGEST else abs(high) / 10
        low, high = low - margin, high + margin
    if log and high - low >= 2:
        decades = range(math.ceil(low), math.floor(high) + 1, math.ceil((high - low) / 6))
        ticks = [(float(power), f"{10.0**power:g}") for power in decades]
    elif log and high - low >= 0.8:
        marks = (m * 10.0**e for e in range(math.floor(low), math.ceil(high)) for m in (1, 2, 5))
        ticks = [(math.log10(m), f"{m:g}") for m in marks if low <= math.log10(m) <= high]
    elif log:
        ticks = [(math.log10(value), label) for value, label in _round_ticks(10**low, 10**high)]
    else:
        ticks = list(_round_ticks(low, high))
    return ticks, lambda value: start + (value - low) / (high - low) * (end - start)


def _round_ticks(low: float, high: float) -> Iterator[tuple[float, str]]:
    rough = (high - low) / 6
    if rough < 1 / _LARGEST:
        return
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor >= rough)
    digits = max(6, math.ceil(math.log10(max(abs(low), abs(high)) / step)) + 2)
    for count in range(math.ceil(low / step), math.floor(high / step) + 1):
        yield count * step, f"{count * step:.{digits}g}"


def _path(pixels: list[Point | None], colour: str, is_dotted: bool) -> str:
    moves, is_joined = [], False
    for pixel in pixels:
        if pixel:
            place = f"{pixel[0]:.1f} {pixel[1]:.1f}"
            moves.append(f"L{place}" if is_joined else f"M{place}h0")
        is_joined = bool(pixel) and not is_dotted
    return (
        f'<path d="{"".join(moves)}" fill="none" stroke="{colour}" stroke-linecap="round" '
        f'stroke-linejoin="round" stroke-width="{5.5 if is_dotted else 1.8}"/>'
    )
