"""Arrays as samples: differences, integrals, filters, windows, covariances and histograms."""

import math
from typing import Any

import numpy

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private
from rushlight.numpy._array import (
    along,
    axes_of,
    axis_of,
    common,
    placement,
    public,
    to_floats,
    to_tensor,
    together,
    wrap,
)
from rushlight.numpy._creation import linspace
from rushlight.numpy._dtypes import default_float, floating, is_inexact, promoted

__all__ = [
    "bartlett", "blackman", "convolve", "corrcoef", "correlate", "cov", "diff", "ediff1d",
    "gradient", "hamming", "hanning", "histogram", "histogram2d", "histogram_bin_edges",
    "histogramdd", "interp", "kaiser", "trapezoid", "unwrap",
]  # fmt: skip


@public
def diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    tensor, axis = along(a, axis)
    if n and (prepend is not None or append is not None):
        edge = (*tensor.shape[:axis], 1, *tensor.shape[axis + 1 :])
        parts = common(*(x for x in (prepend, tensor, append) if x is not None))
        tensor = rl.cat([x if x.ndim else x.expand(edge) for x in parts], axis)
    return tensor.diff(n, axis)


@public
def ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    steps = to_tensor(ary).reshape(-1).diff()
    parts = (x for x in (to_begin, steps, to_end) if x is not None)
    return rl.cat([to_tensor(x, steps.dtype, steps.device).reshape(-1) for x in parts])


@public
def gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    tensor = to_floats(f)
    axes = axes_of(axis, tensor.ndim)
    if len(varargs) not in (0, 1, len(axes)):
        raise TypeError("invalid number of arguments")
    spacings = varargs if len(varargs) == len(axes) else (varargs or (1.0,)) * len(axes)
    slopes: list[Tensor] = []
    for at, given in zip(axes, spacings, strict=True):
        spacing = to_tensor(given, tensor.dtype.to_real(), tensor.device)
        step: Any = [spacing] if spacing.ndim else float(given)
        slopes += rl.gradient(tensor, spacing=step, dim=at, edge_order=edge_order)
    return slopes[0] if len(slopes) == 1 else tuple(slopes)


@public
def trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    values, spacing = common(y, dx if x is None else x, inexact=True)
    axis = axis_of(axis, values.ndim)
    if x is None:
        return rl.trapezoid(values, dim=axis) * spacing
    return rl.trapezoid(values, spacing, dim=axis)


@public
def unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: float = 2 * math.pi) -> Any:
    tensor = to_tensor(p)
    is_whole = isinstance(period, int) and not is_inexact(tensor.dtype)
    values, axis = along(tensor.to(rl.float64) if is_whole else to_floats(tensor), axis)
    unwrapped = private.unwrap(values, axis, period, period / 2 if discont is None else discont)
    return unwrapped.to(tensor.dtype) if is_whole else unwrapped


@public
def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None
) -> Any:
    given = together(x, xp, fp)
    dtype = floating(promoted(int, *(t.dtype for t in given if is_inexact(t.dtype))))
    at, points = (to_tensor(data, dtype.to_real(), given[0].device) for data in (x, xp))
    values = to_tensor(fp, dtype, at.device)
    if period is not None:
        period, left, right = abs(period), None, None
        at, (points, order) = at % period, (points % period).sort()
        points = rl.cat([points[-1:] - period, points, points[:1] + period])
        values = values[rl.cat([order[-1:], order, order[:1]])]
    ends = (None if end is None else to_tensor(end, dtype, at.device) for end in (left, right))
    return private.interp(at, points, values, *ends)


def _convolved(a: Tensor, v: Tensor, mode: str, leans_late: bool) -> Tensor:
    short, long = sorted((a.numel(), v.numel()))
    spans = {
        "full": (0, long + short - 1),
        "same": ((short - 1 + leans_late) // 2, long),
        "valid": (short - 1, long - short + 1),
    }
    if mode not in spans:
        raise ValueError(f"mode must be one of 'valid', 'same', or 'full', not {mode!r}")
    return private.convolve(rl.atleast_1d(a), rl.atleast_1d(v), *spans[mode])


@public
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    signal, kernel = common(a, v)
    return _convolved(signal, kernel, mode, False)


@public
def correlate(a: Any, v: Any, mode: str = "valid") -> Any:
    signal, kernel = common(a, v)
    return _convolved(signal, kernel.conj().flip(0), mode, kernel.numel() > signal.numel())


def _window(name: str, length: int, *parameters: float) -> Tensor:
    window: Tensor = getattr(rl, f"{name}_window")(
        max(length, 0), False, *parameters, dtype=default_float(), device=placement()
    )
    return window


@public
def hanning(M: int) -> Any:
    return _window("hann", M)


@public
def hamming(M: int) -> Any:
    return _window("hamming", M)


@public
def blackman(M: int) -> Any:
    return _window("blackman", M)


@public
def bartlett(M: int) -> Any:
    return _window("bartlett", M)


@public
def kaiser(M: int, beta: float) -> Any:
    return _window("kaiser", M, beta)


def _variables(m: Any, y: Any, rowvar: bool, dtype: Any) -> Tensor:
    """A row for each variable."""
    parts = common(*([m] if y is None else [m, y]), inexact=True, dtype=dtype)
    if any(part.ndim > 2 for part in parts):
        raise ValueError("the observations have more than 2 dimensions")
    return rl.cat([rl.atleast_2d(x) if rowvar or x.ndim < 2 else x.mT for x in parts])


@public
def cov(
    m: Any,
    y: Any = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: Any = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: Any = None,
) -> Any:
    rows = _variables(m, y, rowvar, dtype)
    counts = None if fweights is None else to_tensor(fweights, rl.int64, rows.device)
    weights = None if aweights is None else to_tensor(aweights, rows.dtype.to_real(), rows.device)
    correction = int(not bias) if ddof is None else ddof
    return rl.cov(rows, correction=correction, fweights=counts, aweights=weights)


@public
def corrcoef(x: Any, y: Any = None, rowvar: bool = True, *, dtype: Any = None) -> Any:
    return rl.corrcoef(_variables(x, y, rowvar, dtype))


@public
def histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    values = to_floats(a)
    if isinstance(bins, str):
        # The named estimators are NumPy's own, on the host.
        bins = len(numpy.histogram_bin_edges(wrap(to_tensor(a)).to_numpy(), bins, range)) - 1
    if to_tensor(bins).ndim:
        edges = together(values, bins)[1]
        if edges.ndim > 1 or bool((edges[1:] < edges[:-1]).any()):
            raise ValueError("`bins` must be a vector that increases monotonically")
        return edges
    if bins < 1:
        raise ValueError("`bins` must be positive, when an integer")
    if range is None:
        range = values.aminmax() if values.numel() else (0, 1)
    low, high = map(float, range)
    if not (math.isfinite(high - low) and low <= high):
        raise ValueError(f"the range [{low}, {high}] is not finite and increasing")
    margin = 0.5 * (low == high)
    return linspace(low - margin, high + margin, bins + 1, dtype=values.dtype, device=values.device)


def _binned(
    columns: list[Tensor], bins: Any, ranges: Any, density: Any, weights: Any
) -> tuple[Tensor, list[Tensor]]:
    triples = zip(columns, bins, ranges or [None] * len(columns), strict=True)
    edges = [to_tensor(histogram_bin_edges(*triple)) for triple in triples]
    values, bounds = zip(*(common(*pair) for pair in zip(columns, edges, strict=True)), strict=True)
    amounts = None if weights is None else together(columns[0], weights)[1].reshape(-1)
    return private.count_in_bins(values, bounds, amounts, bool(density)), edges


@public
def histogram(
    a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    totals, (edges,) = _binned([to_tensor(a).reshape(-1)], [bins], [range], density, weights)
    return totals, edges


@public
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    if isinstance(sample, list | tuple) and sample and to_tensor(sample[0]).ndim:
        columns = together(*sample)
    else:
        points = to_tensor(sample)
        columns = list(points.unbind(1)) if points.ndim == 2 else [points]
    counts = bins if isinstance(bins, list | tuple) else [bins] * len(columns)
    totals, edges = _binned(columns, counts, range, density, weights)
    return to_floats(totals), edges


def histogram2d(
    x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None
) -> Any:
    is_pair = hasattr(bins, "__len__") and len(bins) == 2
    totals, edges = histogramdd(
        [x, y], list(bins) if is_pair else [bins] * 2, range, density, weights
    )
    return totals, *edges
