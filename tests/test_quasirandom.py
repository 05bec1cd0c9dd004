"""Unscrambled points are SciPy's, and scrambled ones keep their balance."""

import copy
import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight.quasirandom import SobolEngine
from rushlight.scipy.stats import qmc

theirs = scipy.stats.qmc
KINDS = [qmc.Sobol, qmc.Halton, qmc.LatinHypercube]


def fills_each_cell(points, *sides):
    cells = np.ravel_multi_index((np.float64(points) * sides).astype(int).T, sides)
    return sorted(cells) == list(range(np.prod(sides)))


@pytest.mark.parametrize("name", ["Sobol", "Halton"])
def test_unscrambled_points(name, device):
    ours = getattr(qmc, name)(7, scramble=False, device=device)
    model = getattr(theirs, name)(7, scramble=False)
    with rl.profiler.counters() as seen:
        for count, skipped in ((64, 0), (1, 3), (0, 0), (37, 5000), (100, 0)):
            got = ours.random(count)
            assert got.device.type == device
            is_rounded = name == "Halton" and got.dtype == np.float32
            assert_allclose(got, model.random(count), 3e-7 if is_rounded else 0)
            ours.fast_forward(skipped), model.fast_forward(skipped)
    assert seen.fallbacks == 0
    assert_allclose(ours.reset().random(4), model.reset().random(4), 3e-7)


def test_every_direction_number():
    script = runpy.run_path(Path(__file__).parents[1] / "scripts/pack_sobol_directions.py")
    assert script["packed"]() == script["TARGET"].read_bytes()
    # This point's Gray code has twenty bits set, and a later one reaches the last bit.
    model = theirs.Sobol(21201, scramble=False, bits=40)
    for last in (20, 40):
        gray = 2**last - 1
        number = np.bitwise_xor.reduce([gray >> shift for shift in range(64)])
        ours = qmc.Sobol(21201, scramble=False, bits=40, device="cpu").fast_forward(int(number))
        assert_array_equal(ours.random()[0], np.bitwise_xor.reduce(model._sv[:, :last], 1) / 2**40)


def test_the_engine_of_pytorch(device):
    engine, want = SobolEngine(5), theirs.Sobol(5, scramble=False).random(64)
    with rl.device(device):
        first = engine.draw_base2(3)
    assert (first.dtype, first.device.type) == (rl.float32, device)
    assert_array_equal(first.cpu(), want[:8])
    out = rl.empty(0, dtype=rl.float64)
    assert engine.fast_forward(3).draw(6, out=out, dtype=rl.float64) is out
    assert_array_equal(out, want[11:17])
    assert_array_equal(engine.reset().draw(), want[:1])
    assert repr(SobolEngine(2, True, 7)) == "SobolEngine(dimension=2, scramble=True, seed=7)"
    scrambled = [SobolEngine(2, True, seed).draw(16, device=device).cpu() for seed in (1, 1, 2)]
    assert scrambled[0].equal(scrambled[1]) and not scrambled[0].equal(scrambled[2])
    assert fills_each_cell(scrambled[0].numpy(), 4, 4)


def test_scrambled_points_stay_balanced(device):
    sobol = np.asarray(qmc.Sobol(2, rng=0, device=device).random_base2(8))
    assert all(fills_each_cell(sobol, 2**k, 2 ** (8 - k)) for k in range(9))
    assert fills_each_cell(np.asarray(qmc.Halton(3, rng=0, device=device).random(360)), 8, 9, 5)
    sample = np.asarray(qmc.LatinHypercube(6, strength=2, rng=0, device=device).random(25))
    assert all(fills_each_cell(sample[:, [i, j]], 5, 5) for i in range(6) for j in range(i))
    for points in (sample, np.asarray(qmc.LatinHypercube(3, rng=0, device=device).random(25))):
        assert all(fills_each_cell(column[:, None], 25) for column in points.T)
    centres = qmc.LatinHypercube(1, scramble=False, device=device).random(4)
    assert sorted(centres[:, 0].tolist()) == [0.125, 0.375, 0.625, 0.875]


@pytest.mark.parametrize("kind", KINDS)
def test_a_scrambled_point_is_uniform_and_repeats(kind):
    points = np.concatenate([kind(100, rng=seed, device="cpu").random(4)[3] for seed in range(10)])
    assert scipy.stats.kstest(points, "uniform").pvalue > 1e-3
    engine = kind(3, seed=np.random.default_rng(5), device="cpu")
    first, twin = engine.random(8), copy.deepcopy(engine)
    assert_array_equal(second := engine.random(8), twin.random(8))
    assert_array_equal(engine.reset().random(8), first)
    assert not np.array_equal(first, second)


@pytest.mark.parametrize("method", ["CD", "WD", "MD", "L2-star"])
def test_discrepancy(method, device):
    sample = np.random.default_rng(0).random((20, 3), np.float32)
    for iterative in (False, True):
        got = qmc.discrepancy(rl.tensor(sample, device=device), method=method, iterative=iterative)
        assert_allclose(
            got, theirs.discrepancy(sample, method=method, iterative=iterative), 1e-5, 3e-6
        )
    exact = rl.tensor(sample, dtype=rl.float64, requires_grad=True)
    assert_allclose(
        qmc.discrepancy(exact, method=method), theirs.discrepancy(sample, method=method), 1e-12
    )
    assert rl.autograd.gradcheck(lambda x: qmc.discrepancy(x, method=method)._tensor, exact)


def test_scaling():
    ours, model = qmc.Halton(2, scramble=False, device="cpu"), theirs.Halton(2, scramble=False)
    box = qmc.scale(ours.random(9), [-2.1, 0], 5)
    assert_allclose(box, theirs.scale(model.random(9), [-2.1, 0], 5), 1e-14)
    assert_allclose(qmc.scale(box, [-2.1, 0], 5, reverse=True), ours.reset().random(9), 1e-14)
    options = {"u_bounds": [3, 10], "n": 20, "endpoint": True}
    assert_array_equal(ours.integers([-3, 4], **options), model.integers([-3, 4], **options))


@pytest.mark.parametrize(
    "call",
    [lambda m: m.Sobol(21202), lambda m: m.Sobol(-1), lambda m: m.Halton(1.5),
     lambda m: m.Sobol(2, bits=65), lambda m: m.Sobol(2, bits=3).random(16),
     lambda m: m.Sobol(2).fast_forward(3).random_base2(2), lambda m: m.Halton(2, optimization="x"),
     lambda m: m.LatinHypercube(2, strength=3),
     lambda m: m.LatinHypercube(2, strength=2).random(16),
     lambda m: m.LatinHypercube(5, strength=2).random(9), lambda m: m.scale([[2.0]], 0, 1),
     lambda m: m.scale([[0.5]], 1, 0), lambda m: m.scale([[0.5]], [0, 0], 1),
     lambda m: m.discrepancy([0.5]), lambda m: m.discrepancy([[0.5]], method="x"),
     lambda m: m.Halton(1).integers(2.5)],
)  # fmt: skip
def test_what_scipy_refuses(call):
    for module in (theirs, qmc):
        with pytest.raises(ValueError, match=r"\w"):
            call(module)


def test_an_unbalanced_count_warns():
    with pytest.warns(UserWarning, match="power of 2"):
        qmc.Sobol(1).random(3)
