"""Where `rushlight.numpy` goes beyond NumPy: defaults, devices, tensors, protocols and fusion."""

import copy
import pickle
import subprocess
import sys

import numpy
import pytest
import scipy.special
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
import rushlight.numpy as np


@pytest.fixture
def default_device(device):
    np.set_default_device(device)
    yield device
    np.set_default_device(None)


def test_importing_rushlight_imports_no_numpy():
    check = "import sys, rushlight; assert not {'numpy', 'rushlight.numpy'} & sys.modules.keys()"
    subprocess.run([sys.executable, "-c", check], check=True)


def test_the_default_float_is_single_and_given_dtypes_are_kept(default_device):
    whole = np.arange(3)
    made = [np.array([0.5]), np.zeros(2), np.linspace(0, 1), np.random.rand(2), np.array(1.5)]
    for x in [*made, whole / 2, whole * 0.5, np.sqrt(whole), whole.mean(), np.ones(2) + [0.5, 1]]:
        assert x.dtype == np.float32 and x.device.type == default_device
    assert np.array(numpy.ones(2)).dtype == np.zeros(2, float).dtype == np.float64
    assert (whole + np.ones(3)).dtype == np.float64
    assert (np.array([1j]).dtype, whole.dtype, np.array(1.5).shape) == (np.complex64, np.int64, ())


def test_python_numbers_keep_their_precision_beside_doubles():
    x = np.ones(1, np.float64)
    assert (x * np.sqrt(2)).item() == 2**0.5 and (np.ones(1) * np.sqrt(2)).dtype == np.float32
    assert (x * [0.1]).item() == np.where(x > 0, 0.1, x).item() == np.append(x, 0.1).item(1) == 0.1


def test_a_whole_reduction_works_as_a_number(default_device):
    x = np.array([[1, 5.5], [3, 2]])
    assert [0, 10, 20][x.argmax()] == 10 and f"{x.max():.2f} {x.min()}" == "5.50 1.0"
    assert round(x.sum()) == 12 and {x.max(): 1}[5.5] == 1 and x.mean() == pytest.approx(2.875)
    assert_allclose(np.sigmoid(x), scipy.special.expit(x.to_numpy()), 1e-6)
    assert np.relu(x - 2).tolist() == [[0, 3.5], [1, 0]]
    assert np.asarray(x) is x and np.array(x) is not x


def test_arrays_share_memory_and_gradients_with_tensors(device):
    tensor = rl.arange(4.0, device=device)
    array = np.asarray(tensor)
    array[::-2] += 10
    assert tensor.tolist() == [0, 11, 2, 13] and rl.as_tensor(array) is tensor
    assert (tensor * array).tolist() == rl.square(array).tolist() == [0, 121, 4, 169]
    leaf = rl.tensor([1.0, 2, 3], device=device, requires_grad=True)
    y = np.cbrt(np.asarray(leaf)[::-1] ** 3) * [1, 10, 100]
    y[:2] *= y[1:]
    rl.as_tensor(np.sum(y)).backward()
    assert_allclose(leaf.grad.tolist(), [2100, 1030, 20], 1e-5)


def test_transforms_apply_to_array_code():
    def energy(x):
        return rl.as_tensor(np.sum(np.diff(np.pad(np.asarray(x), 1, "wrap")) ** 2))

    x = rl.tensor([[1.0, 2, 4], [0, 1, 0]])
    assert rl.vmap(rl.func.grad(energy))(x).tolist() == [[-14, -2, 16], [-2, 4, -2]]


def test_numpys_functions_dispatch_to_ours(default_device):
    x, host = np.arange(4.0), numpy.arange(4.0, dtype="f4")
    results = [numpy.sin(x), host + x, numpy.add.reduce(x), numpy.concatenate([x, host])]
    results += [numpy.mean(x, axis=0), numpy.linalg.norm(x), host @ x, numpy.float32(2) * x]
    results += [numpy.lib.stride_tricks.sliding_window_view(x, 2), numpy.clip(x, 1, 2)]
    assert all(isinstance(y, np.ndarray) and y.device.type == default_device for y in results)
    host += x
    assert type(host) is numpy.ndarray and host.tolist() == [0, 2, 4, 6]
    # What we lack runs in NumPy, on the values.
    assert_array_equal(numpy.array2string(x), "[0. 1. 2. 3.]")
    assert_array_equal(scipy.special.gamma(x + 1), [1, 1, 2, 6])
    with pytest.raises(AttributeError, match="Rushlight lacks numpy.datetime64"):
        np.datetime64  # noqa: B018


def test_exchange_with_the_host():
    host = numpy.arange(6.0).reshape(2, 3)
    copied, shared = np.asarray(host, device="cpu"), np.asarray(host, device="cpu", copy=False)
    host[0, 0] = 9
    assert (copied[0, 0], shared[0, 0], np.from_dlpack(host)[0, 0]) == (0, 9, 9)
    numpy.from_dlpack(copied[::-1])[0, 0] = 7
    assert copied[1, 0] == 7
    for twin in (pickle.loads(pickle.dumps(copied)), copy.deepcopy(copied)):
        assert np.array_equal(twin, copied) and not np.shares_memory(twin, copied)
    assert repr(copied[0]) == "array([0., 1., 2.])"
    assert repr(np.arange(2, device="webgpu")) == "array([0, 1], device='webgpu')"


def test_files(tmp_path):
    x = np.arange(6.0).reshape(2, 3)
    np.save(tmp_path / "one.npy", x.T)
    np.savez(tmp_path / "many.npz", x=x)
    assert_array_equal(numpy.load(tmp_path / "one.npy"), x.T)
    loaded = np.load(tmp_path / "many.npz")["x"]
    assert isinstance(loaded, np.ndarray) and np.array_equal(loaded, x)


def test_array_code_fuses(default_device):
    u = np.asarray(numpy.ones((8, 8), "f4"))
    with rl.profiler.counters() as seen:
        (np.sqrt(((u[:, None] - u[None, ::-1]) ** 2).sum(-1)) / 2).to_numpy()
    assert (seen.kernels, seen.fallbacks) == (1, 0)


@pytest.mark.parametrize(
    ("name", "arguments", "reference"),
    [
        ("random", (), scipy.stats.uniform()),
        ("uniform", (-1, 3), scipy.stats.uniform(-1, 4)),
        ("normal", (1, 2), scipy.stats.norm(1, 2)),
        ("lognormal", (0, 0.5), scipy.stats.lognorm(0.5)),
        ("exponential", (2,), scipy.stats.expon(0, 2)),
        ("laplace", (1, 2), scipy.stats.laplace(1, 2)),
        ("gumbel", (1, 2), scipy.stats.gumbel_r(1, 2)),
        ("logistic", (1, 2), scipy.stats.logistic(1, 2)),
        ("rayleigh", (2,), scipy.stats.rayleigh(0, 2)),
        ("weibull", (0.7,), scipy.stats.weibull_min(0.7)),
        ("pareto", (3,), scipy.stats.lomax(3)),
        ("power", (3,), scipy.stats.powerlaw(3)),
        ("triangular", (1, 2, 5), scipy.stats.triang(0.25, 1, 4)),
        ("f", (3, 7), scipy.stats.f(3, 7)),
        ("negative_binomial", (3, 0.4), scipy.stats.nbinom(3, 0.4)),
        ("standard_cauchy", (), scipy.stats.cauchy()),
        ("gamma", (0.5, 2), scipy.stats.gamma(0.5, 0, 2)),
        ("beta", (2, 3), scipy.stats.beta(2, 3)),
        ("chisquare", (3,), scipy.stats.chi2(3)),
        ("standard_t", (4,), scipy.stats.t(4)),
        ("integers", (-2, 5), scipy.stats.randint(-2, 5)),
        ("geometric", (0.3,), scipy.stats.geom(0.3)),
        ("poisson", (4,), scipy.stats.poisson(4)),
        ("binomial", (9, 0.3), scipy.stats.binom(9, 0.3)),
    ],
)
def test_distributions(name, arguments, reference):
    draws = getattr(np.random.default_rng(0), name)(*arguments, size=4000).to_numpy()
    points = reference.ppf(numpy.linspace(0.02, 0.98, 25))
    assert_allclose((draws[:, None] <= points).mean(0), reference.cdf(points), atol=0.03)


def test_sampling_and_seeding(default_device):
    np.random.seed(1)
    first = np.random.randn(2, 3)
    np.random.seed(1)
    assert np.array_equal(first, np.random.randn(2, 3))
    deck = np.arange(20)
    np.random.shuffle(deck)
    assert deck.tolist() != sorted(deck.tolist()) == list(range(20))
    assert len(np.unique(np.random.choice(deck, 15, replace=False))) == 15
    assert abs(np.random.choice([0, 1], 2000, p=[0.2, 0.8]).mean() - 0.8) < 0.04
    assert np.random.multinomial(50, [0.5, 0.5, 0], 3).sum(1).tolist() == [50] * 3
    first, second = np.random.default_rng(0).spawn(2)
    rows = first.permuted(np.tile(np.arange(20), (2, 1)), axis=1)
    assert (rows[0] != rows[1]).any() and (np.sort(rows) == np.arange(20)).all()
    assert first.random() != second.random()
    assert np.random.randint([1, 10], [2, 11]).tolist() == [1, 10]
    with pytest.raises(ValueError, match="larger sample"):
        np.random.choice(3, 4, replace=False)


def test_vector_distributions():
    draw, matrix = np.random.default_rng(0), [[2, 1], [1, 1]]
    assert_allclose(np.cov(draw.multivariate_normal([0, 5], matrix, 4000).T), matrix, atol=0.15)
    assert_allclose(draw.dirichlet([1, 3], 4000).mean(0), [0.25, 0.75], atol=0.02)
