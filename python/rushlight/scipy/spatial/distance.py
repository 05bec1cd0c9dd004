"""Distances between the rows of matrices."""

from typing import TYPE_CHECKING, Any

from rushlight import _missing
from rushlight._ops import private
from rushlight.numpy._array import common, public, to_tensor
from rushlight.numpy._dtypes import floating

__all__ = ["cdist", "pdist", "squareform"]

_SPELLINGS = {
    "chebyshev": "chebychev cheby cheb ch",
    "cityblock": "cblock cb c",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "euclid eu e",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "minkowski": "mi m pnorm",
    "sqeuclidean": "sqe sqeuclid",
}
_METRICS = {short: name for name, others in _SPELLINGS.items() for short in others.split()}


def _measure(metric: Any, p: float | None, w: Any) -> tuple[str, float]:
    if w is not None or not isinstance(metric, str):
        raise NotImplementedError("Rushlight lacks weighted distances, and functions as metrics")
    name = _METRICS.get(metric.lower(), metric.lower())
    if p is not None and name != "minkowski":
        raise TypeError(f"the metric {metric!r} takes no p")
    return name, 2.0 if p is None else p


@public
def cdist(
    XA: Any, XB: Any, metric: Any = "euclidean", *, p: float | None = None, w: Any = None
) -> Any:
    """The distance from each row of `XA` to each row of `XB`."""
    a, b = common(XA, XB)
    return private.distances(a, b, *_measure(metric, p, w), floating(a.dtype))


@public
def pdist(X: Any, metric: Any = "euclidean", *, p: float | None = None, w: Any = None) -> Any:
    """The distance of each pair of rows, in the order of a matrix's upper triangle."""
    points = to_tensor(X)
    return private.pair_distances(points, *_measure(metric, p, w), floating(points.dtype))


@public
def squareform(X: Any, force: str = "no", checks: bool = True) -> Any:
    """The square matrix of `pdist`'s distances, or the reverse."""
    given = to_tensor(X)
    if {"tomatrix": 1, "tovector": 2}.get(force.lower(), given.ndim) != given.ndim:
        raise ValueError(f"squareform: cannot force {force!r} on shape {tuple(given.shape)}")
    converted = private.squareform(given)
    if checks and given.ndim == 2:
        if not given.equal(given.T):
            raise ValueError("Distance matrix 'X' must be symmetric.")
        if given.diagonal().any():
            raise ValueError("Distance matrix 'X' diagonal must be zero.")
    return converted


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
