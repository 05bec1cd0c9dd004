"""The shape of a sample's distribution."""

import math
from typing import TYPE_CHECKING, Any

from rushlight import Tensor, _missing
from rushlight._ops import private
from rushlight.numpy._array import axes_of, public, to_floats

__all__ = ["kurtosis", "skew"]


def _moment(a: Any, order: int, axis: Any, bias: bool, nan_policy: str, keepdims: bool) -> Tensor:
    if nan_policy not in ("propagate", "omit", "raise"):
        raise ValueError(f"nan_policy must be 'propagate', 'omit' or 'raise', not {nan_policy!r}")
    sample = to_floats(a)
    sample = sample if sample.ndim else sample[None]
    if nan_policy == "raise" and sample.isnan().any():
        raise ValueError("The input contains nan values")
    axes = axes_of(axis, sample.ndim)
    kept = [place for place in range(sample.ndim) if place not in axes]
    count = math.prod(sample.shape[place] for place in axes)
    rows = sample.permute(*kept, *axes).reshape(*(sample.shape[place] for place in kept), count)
    moment = private.standardized_moment(rows, order, bool(bias), nan_policy == "omit")
    shape = [1 if place in axes else size for place, size in enumerate(sample.shape)]
    return moment.reshape(shape) if keepdims else moment


@public
def skew(
    a: Any,
    axis: Any = 0,
    bias: bool = True,
    nan_policy: str = "propagate",
    *,
    keepdims: bool = False,
) -> Any:
    """The third central moment, over the cube of the standard deviation."""
    return _moment(a, 3, axis, bias, nan_policy, keepdims)


@public
def kurtosis(
    a: Any,
    axis: Any = 0,
    fisher: bool = True,
    bias: bool = True,
    nan_policy: str = "propagate",
    *,
    keepdims: bool = False,
) -> Any:
    """The fourth central moment, over the squared variance; with `fisher`, less 3."""
    moment = _moment(a, 4, axis, bias, nan_policy, keepdims)
    return moment - 3 if fisher else moment


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
