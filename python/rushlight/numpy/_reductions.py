"""Reductions and running totals."""

import builtins
import math
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy._array import along, axes_of, common, public, to_floats, to_tensor
from rushlight.numpy._dtypes import accumulating, engine_dtype, floating, is_inexact

__all__ = [
    "all", "amax", "amin", "any", "argmax", "argmin", "average", "count_nonzero", "cumprod",
    "cumsum", "cumulative_prod", "cumulative_sum", "max", "mean", "median", "min", "nanargmax",
    "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmedian", "nanmin",
    "nanpercentile", "nanprod", "nanquantile", "nanstd", "nansum", "nanvar", "percentile", "prod",
    "ptp", "quantile", "std", "sum", "var",
]  # fmt: skip

Fold = Callable[[Tensor, Any, bool], Tensor]
_NO_IDENTITY = "zero-size array to reduction operation {} which has no identity"


def _over(fold: Fold, tensor: Tensor, axis: Any, keepdims: bool) -> Tensor:
    """An empty list of axes reduces over nothing, where to a tensor it means everything."""
    axes = axes_of(axis, tensor.ndim)
    return fold(tensor, axes, bool(keepdims)) if axes else fold(tensor[..., None], (-1,), False)


def _masked(tensor: Tensor, where: Any, filler: Any) -> Tensor:
    if where is True:
        return tensor
    mask = to_tensor(where, rl.bool, tensor.device).expand(tensor.shape)
    return rl.where(
        mask,
        tensor,
        filler.to(tensor) if isinstance(filler, Tensor) else tensor.new_full((), filler),
    )


def reduced(
    name: str,
    fold: Fold,
    tensor: Tensor,
    axis: Any,
    identity: Any,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Tensor:
    """A reduction with NumPy's `initial` and `where`."""
    axes = axes_of(axis, tensor.ndim)
    first = None if initial is None else to_tensor(initial, tensor.dtype, tensor.device)
    if identity is None and first is None:
        if where is not True:
            raise ValueError(f"{name} has no identity, so a where mask needs `initial`")
        if builtins.any(tensor.shape[at] == 0 for at in axes):
            raise ValueError(_NO_IDENTITY.format(name))
    tensor = _masked(tensor, where, first if identity is None else identity)
    if first is None:
        return _over(fold, tensor, axes, keepdims)
    rows = _rows(tensor, axes)
    total = fold(rl.cat([first.expand(*rows.shape[:-1], 1), rows], -1), (-1,), False)
    return total.reshape(_kept_shape(tensor, axes)) if keepdims else total


def _rows(tensor: Tensor, axes: tuple[int, ...]) -> Tensor:
    """The reduced axes as one last axis."""
    kept = [at for at in range(tensor.ndim) if at not in axes]
    length = math.prod(tensor.shape[at] for at in axes)
    return tensor.permute((*kept, *axes)).reshape(*(tensor.shape[at] for at in kept), length)


def _kept_shape(tensor: Tensor, axes: tuple[int, ...]) -> list[int]:
    return [1 if at in axes else size for at, size in enumerate(tensor.shape)]


def _to_accumulate(a: Any, dtype: Any) -> Tensor:
    tensor = to_tensor(a, dtype)
    return tensor.to(accumulating(tensor.dtype)) if dtype is None else tensor


def _sum(tensor: Tensor, axes: Any, keepdim: bool) -> Tensor:
    return tensor.sum(axes, keepdim, dtype=tensor.dtype)


def _prod(tensor: Tensor, axes: Any, keepdim: bool) -> Tensor:
    axes = axes_of(axes, tensor.ndim)
    product = _rows(tensor, axes).prod(-1, dtype=tensor.dtype)
    return product.reshape(_kept_shape(tensor, axes)) if keepdim else product


def _without_nan(a: Any, filler: Any) -> Tensor:
    tensor = to_tensor(a)
    return tensor.masked_fill(tensor.isnan(), filler) if is_inexact(tensor.dtype) else tensor


@public
def sum(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return reduced("add", _sum, _to_accumulate(a, dtype), axis, 0, **options)


@public
def prod(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return reduced("multiply", _prod, _to_accumulate(a, dtype), axis, 1, **options)


@public
def max(a: Any, axis: Any = None, **options: Any) -> Any:
    return reduced("maximum", rl.amax, to_tensor(a), axis, None, **options)


@public
def min(a: Any, axis: Any = None, **options: Any) -> Any:
    return reduced("minimum", rl.amin, to_tensor(a), axis, None, **options)


amax, amin = max, min


@public
def all(a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    return reduced("all", rl.all, to_tensor(a, rl.bool), axis, True, keepdims, None, where)


@public
def any(a: Any, axis: Any = None, *, keepdims: bool = False, where: Any = True) -> Any:
    return reduced("any", rl.any, to_tensor(a, rl.bool), axis, False, keepdims, None, where)


def count_nonzero(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return sum(to_tensor(a, rl.bool), axis, keepdims=keepdims)


def ptp(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return max(a, axis, keepdims=keepdims) - min(a, axis, keepdims=keepdims)


def nansum(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return sum(_without_nan(a, 0), axis, dtype, **options)


def nanprod(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return prod(_without_nan(a, 1), axis, dtype, **options)


def _nan_extreme(extreme: Any, filler: float, a: Any, axis: Any, options: dict[str, Any]) -> Any:
    tensor = to_tensor(a)
    found = to_tensor(extreme(_without_nan(tensor, filler), axis, **options))
    if not is_inexact(tensor.dtype) or options.get("initial") is not None:
        return found
    return found.masked_fill(to_tensor(all(tensor.isnan(), axis, **options)), math.nan)


@public
def nanmax(a: Any, axis: Any = None, **options: Any) -> Any:
    return _nan_extreme(max, -math.inf, a, axis, options)


@public
def nanmin(a: Any, axis: Any = None, **options: Any) -> Any:
    return _nan_extreme(min, math.inf, a, axis, options)


def _place_of(find: Any, a: Any, axis: Any, keepdims: bool) -> Tensor:
    whole = to_tensor(a)
    tensor, at = along(whole.to(rl.uint8) if whole.dtype is rl.bool else whole, axis)
    if tensor.shape[at] == 0:
        raise ValueError(f"attempt to get {find.__name__} of an empty sequence")
    place: Tensor = find(tensor, at, keepdims)
    return place.reshape([1] * whole.ndim) if keepdims and axis is None else place


@public
def argmax(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _place_of(rl.argmax, a, axis, keepdims)


@public
def argmin(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    return _place_of(rl.argmin, a, axis, keepdims)


def _some_numbers(a: Any, axis: Any, filler: float) -> Tensor:
    if any(all(to_tensor(a).isnan(), axis)):
        raise ValueError("All-NaN slice encountered")
    return _without_nan(a, filler)


def nanargmax(a: Any, axis: Any = None, **options: Any) -> Any:
    return argmax(_some_numbers(a, axis, -math.inf), axis, **options)


def nanargmin(a: Any, axis: Any = None, **options: Any) -> Any:
    return argmin(_some_numbers(a, axis, math.inf), axis, **options)


def _moment_input(a: Any, dtype: Any) -> Tensor:
    tensor = to_tensor(a)
    return tensor.to(floating(engine_dtype(dtype) or tensor.dtype))


def _mean_where(tensor: Tensor, axis: Any, keepdims: bool, where: Any, ddof: float = 0) -> Tensor:
    mask = to_tensor(where, rl.bool, tensor.device).expand(tensor.shape)
    count = _over(rl.sum, mask, axis, keepdims).to(tensor.dtype.to_real())
    return _over(_sum, _masked(tensor, mask, 0), axis, keepdims) / (count - ddof).clamp_min(0)


@public
def mean(
    a: Any, axis: Any = None, dtype: Any = None, *, keepdims: bool = False, where: Any = True
) -> Any:
    tensor = _moment_input(a, dtype)
    if where is True:
        return to_tensor(_over(rl.mean, tensor, axis, keepdims), dtype)
    return to_tensor(_mean_where(tensor, axis, keepdims, where), dtype)


@public
def var(
    a: Any,
    axis: Any = None,
    dtype: Any = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
    where: Any = True,
    mean: Any = None,
    correction: float | None = None,
) -> Any:
    if correction is not None and ddof:
        raise ValueError("ddof and correction can't be provided simultaneously")
    tensor, lost = _moment_input(a, dtype), correction or ddof
    if where is True and mean is None:
        return _over(
            lambda x, axes, keep: x.var(axes, correction=lost, keepdim=keep), tensor, axis, keepdims
        )
    centre = _mean_where(tensor, axis, True, where) if mean is None else common(tensor, mean)[1]
    return _mean_where((tensor - centre).abs().square(), axis, keepdims, where, lost)


@public
def std(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return to_tensor(var(a, axis, dtype, **options)).sqrt()


def _skipping_nan(function: Any) -> Any:
    def skipping(
        a: Any, axis: Any = None, dtype: Any = None, *, where: Any = True, **options: Any
    ) -> Any:
        tensor = to_tensor(a)
        mask = ~tensor.isnan() & to_tensor(where, rl.bool, tensor.device)
        return function(_without_nan(tensor, 0), axis, dtype, where=mask, **options)

    skipping.__name__ = f"nan{function.__name__}"
    return skipping


nanmean, nanvar, nanstd = _skipping_nan(mean), _skipping_nan(var), _skipping_nan(std)


@public
def average(
    a: Any, axis: Any = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    tensor, weights = common(a, 1 if weights is None else weights, inexact=True)
    if weights.ndim and weights.shape != tensor.shape:
        if axis is None:
            raise TypeError("Axis must be specified when shapes of a and weights differ.")
        axes = axes_of(axis, tensor.ndim)
        if weights.shape != tuple(tensor.shape[at] for at in axes):
            raise ValueError("Shape of weights must be consistent with shape of a along the axis.")
        weights = weights[(..., *[None] * (tensor.ndim - len(axes)))].movedim(
            tuple(range(len(axes))), axes
        )
    total = _over(_sum, weights.expand(tensor.shape), axis, keepdims)
    if weights.ndim and bool((total == 0).any()):
        raise ZeroDivisionError("Weights sum to zero, can't be normalized")
    value = _over(_sum, tensor * weights, axis, keepdims) / total
    return (value, total) if returned else value


def _quantile(find: Any, a: Any, q: Any, axis: Any, method: str, keepdims: bool) -> Tensor:
    if method not in ("linear", "lower", "higher", "midpoint", "nearest"):
        raise NotImplementedError(f"Rushlight lacks quantiles by the method {method!r}")
    given = to_tensor(a)
    picks = method in ("lower", "higher", "nearest")
    working = rl.float64 if picks and not is_inexact(given.dtype) else floating(given.dtype)
    tensor = given.to(rl.promote_types(working, rl.float32))
    fractions, axes = to_tensor(q, tensor.dtype, tensor.device), axes_of(axis, tensor.ndim)
    rows = _rows(tensor, axes)
    shape = (*fractions.shape, *(_kept_shape(tensor, axes) if keepdims else rows.shape[:-1]))
    if rows.numel() == 0:
        return rows.new_full(shape, math.nan)
    found: Tensor = find(rows, fractions.reshape(-1), -1, interpolation=method)
    return found.reshape(shape).to(given.dtype if picks else working)


@public
def quantile(
    a: Any, q: Any, axis: Any = None, *, method: str = "linear", keepdims: bool = False
) -> Any:
    return _quantile(rl.quantile, a, q, axis, method, keepdims)


@public
def nanquantile(
    a: Any, q: Any, axis: Any = None, *, method: str = "linear", keepdims: bool = False
) -> Any:
    return _quantile(rl.nanquantile, a, q, axis, method, keepdims)


def percentile(a: Any, q: Any, axis: Any = None, **options: Any) -> Any:
    return quantile(a, to_tensor(q, rl.float64, "cpu") / 100, axis, **options)


def nanpercentile(a: Any, q: Any, axis: Any = None, **options: Any) -> Any:
    return nanquantile(a, to_tensor(q, rl.float64, "cpu") / 100, axis, **options)


@public
def median(a: Any, axis: Any = None, *, keepdims: bool = False) -> Any:
    """A mean of the middle, since interpolating between infinities would give NaN."""
    tensor = to_floats(a)
    axes = axes_of(axis, tensor.ndim)
    rows = _rows(tensor, axes).sort()[0]
    size = rows.shape[-1]
    middle = rows[..., (size - 1) // 2 : size // 2 + 1].mean(-1)
    middle = middle.masked_fill(rows[..., -1:].isnan().any(-1), math.nan)
    return middle.reshape(_kept_shape(tensor, axes)) if keepdims else middle


def nanmedian(a: Any, axis: Any = None, **options: Any) -> Any:
    return nanquantile(to_floats(a), 0.5, axis, **options)


def _running(scan: Any, a: Any, axis: Any, dtype: Any, first: int | None = None) -> Tensor:
    tensor, at = along(rl.atleast_1d(_to_accumulate(a, dtype)), axis)
    if first is not None:
        tensor = rl.constant_pad_nd(tensor, [0, 0] * (tensor.ndim - 1 - at) + [1, 0], first)
    totals: Tensor = scan(tensor, at, dtype=tensor.dtype)
    return totals


@public
def cumsum(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return _running(rl.cumsum, a, axis, dtype)


@public
def cumprod(a: Any, axis: Any = None, dtype: Any = None) -> Any:
    return _running(rl.cumprod, a, axis, dtype)


def _named_axis(x: Any, axis: Any) -> Any:
    if axis is None and to_tensor(x).ndim > 1:
        raise ValueError("For arrays which have more than one dimension `axis` is required")
    return axis


@public
def cumulative_sum(
    x: Any, /, *, axis: Any = None, dtype: Any = None, include_initial: bool = False
) -> Any:
    return _running(rl.cumsum, x, _named_axis(x, axis), dtype, 0 if include_initial else None)


@public
def cumulative_prod(
    x: Any, /, *, axis: Any = None, dtype: Any = None, include_initial: bool = False
) -> Any:
    return _running(rl.cumprod, x, _named_axis(x, axis), dtype, 1 if include_initial else None)


def nancumsum(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return cumsum(_without_nan(a, 0), axis, dtype, **options)


def nancumprod(a: Any, axis: Any = None, dtype: Any = None, **options: Any) -> Any:
    return cumprod(_without_nan(a, 1), axis, dtype, **options)
