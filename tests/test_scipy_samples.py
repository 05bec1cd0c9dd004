"""`scipy.spatial.distance` and `scipy.stats` agree with SciPy."""

import warnings

import numpy as np
import pytest
import scipy.spatial.distance
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
import rushlight.numpy as rnp
from rushlight.scipy import stats
from rushlight.scipy.spatial import distance

RANDOM = np.random.default_rng(0)
A, B = RANDOM.normal(size=(7, 5)), RANDOM.normal(size=(4, 5))
SMOOTH = [
    "euclidean",
    "sqeuclidean",
    "cityblock",
    "chebyshev",
    "minkowski",
    "cosine",
    "correlation",
]
METRICS = [*SMOOTH, "hamming", "jaccard"]


def options(metric):
    return {"p": 3} if metric == "minkowski" else {}


def on(device, values):
    return rnp.asarray(np.float32(values), device=device)


@pytest.mark.parametrize("metric", METRICS)
def test_distances(metric, device):
    a, b = (A, B) if metric in SMOOTH else (A.round(), B.round())
    got = distance.cdist(on(device, a), on(device, b), metric, **options(metric))
    assert got.device.type == device
    assert_allclose(got, scipy.spatial.distance.cdist(a, b, metric, **options(metric)), 1e-5, 1e-6)
    got = distance.pdist(on(device, a), metric, **options(metric))
    assert_allclose(got, scipy.spatial.distance.pdist(a, metric, **options(metric)), 1e-5, 1e-6)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "points",
    [A > 0, np.uint8(A * 9 + 99), np.zeros((2, 3)), A[:1], A[:0], [[1, np.nan], [1, 2], [0, 3]]],
    ids=["flags", "bytes", "zeros", "one", "none", "nan"],
)
def test_distances_of_unusual_points(metric, points):
    points = np.asarray(points)
    want = scipy.spatial.distance.pdist(np.float64(points), metric)
    if metric == "chebyshev":  # SciPy passes over a NaN here, and nowhere else.
        want[np.isnan(scipy.spatial.distance.pdist(np.float64(points)))] = np.nan
    assert_allclose(distance.pdist(rnp.asarray(points, device="cpu"), metric), want, 1e-5, 1e-6)


@pytest.mark.parametrize("metric", SMOOTH)
def test_gradients_of_distances(metric):
    def pairs(x):
        return distance.pdist(x, metric, **options(metric))._tensor

    assert rl.autograd.gradcheck(pairs, rl.tensor(A, requires_grad=True))


@pytest.mark.parametrize("count", [0, 1, 3, 45])
def test_squareform(count, device):
    pairs = np.arange(1, count + 1, dtype=np.int32)
    square = distance.squareform(rnp.asarray(pairs, device=device))
    assert_array_equal(np.asarray(square), scipy.spatial.distance.squareform(pairs), strict=True)
    assert_array_equal(distance.squareform(square), pairs)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: distance.cdist(A, B.T), ValueError, "columns"),
        (lambda: distance.pdist(A[0]), ValueError, "2-dimensional"),
        (lambda: distance.pdist(A, "nearness"), ValueError, "nearness"),
        (lambda: distance.pdist(A, "minkowski", p=0), ValueError, "greater than 0"),
        (lambda: distance.pdist(A, p=3), TypeError, "takes no p"),
        (lambda: distance.pdist(A, w=A[0]), NotImplementedError, "weighted"),
        (lambda: distance.squareform(A[0]), ValueError, "pairs"),
        (lambda: distance.squareform(A), ValueError, "square"),
        (lambda: distance.squareform([[0, 1], [2, 0]]), ValueError, "symmetric"),
        (lambda: distance.squareform([[1, 2], [2, 0]]), ValueError, "diagonal"),
        (lambda: distance.squareform([1], "tovector"), ValueError, "force"),
        (lambda: stats.skew([1, np.nan], nan_policy="raise"), ValueError, "nan"),
        (lambda: stats.skew(A, nan_policy="skip"), ValueError, "nan_policy"),
        (lambda: stats.skew(A, 2), np.exceptions.AxisError, "axis"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("name", ["skew", "kurtosis"])
@pytest.mark.parametrize(
    "chosen",
    [{}, {"axis": 1, "bias": False}, {"axis": None, "nan_policy": "omit", "keepdims": True},
     {"axis": (0, 2), "nan_policy": "omit", "bias": False}],
    ids=str,
)  # fmt: skip
def test_moments(name, chosen, device):
    sample = np.float32(np.random.default_rng(1).gamma(2, size=(6, 5, 4)) + 1000)
    sample[1, 2, 3] = np.nan
    want = getattr(scipy.stats, name)(np.float64(sample), **chosen)
    got = getattr(stats, name)(on(device, sample), **chosen)
    assert got.shape == want.shape
    assert_allclose(got, want, 1e-5, 1e-5)


@pytest.mark.parametrize("name", ["skew", "kurtosis"])
@pytest.mark.parametrize("sample", [[], [1], [1, 2], [1, 2, 4], [1, 2, 4, 9], [0.1] * 7], ids=str)
def test_moments_of_short_and_flat_samples(name, sample):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        want = getattr(scipy.stats, name)(np.float64(sample), bias=False)
    got = getattr(stats, name)(rl.tensor(sample, dtype=rl.float64), bias=False)
    assert_allclose(got, want, 1e-12, 1e-12)


def test_gradients_of_moments():
    def both(x):
        return (stats.skew(x, bias=False) + stats.kurtosis(x, fisher=False))._tensor

    assert rl.autograd.gradcheck(both, rl.tensor(A, requires_grad=True))
