"""Sorts, scatters and strided copies, at the sizes where the CPU changes its method."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rushlight as rl


def clustered(rng, length):
    """Numbers that differ only in their last bits, beside others that are far apart."""
    return rng.choice([-1e300, 0.0, 1.0, 1e300], length) * (
        1 + rng.integers(9, size=length) / 2**50
    )


SAMPLES = {
    "float32": lambda rng, length: rng.standard_normal(length).astype(np.float32),
    "clustered": clustered,
    "few": lambda rng, length: rng.integers(-3, 700, length).astype(np.int32),
    "wide": lambda rng, length: (
        rng.integers(-(2**63), 2**63, length) >> rng.integers(64, size=length)
    ),
    "equal": lambda rng, length: np.full(length, 7),
}


@pytest.mark.parametrize("length", [383, 384, 4095, 4096, 70_000])
@pytest.mark.parametrize("kind", SAMPLES)
def test_sorts_are_stable_at_every_length_and_spread(kind, length):
    x = SAMPLES[kind](np.random.default_rng(length), length)
    values, indices = rl.tensor(x).sort(stable=True)
    assert_array_equal(indices.numpy(), np.argsort(x, kind="stable"))
    assert_array_equal(values.numpy(), np.sort(x))
    falling = length - 1 - np.argsort(x[::-1], kind="stable")[::-1]
    assert_array_equal(rl.tensor(x).argsort(descending=True, stable=True).numpy(), falling)


def test_rows_that_threads_scatter_add_up_in_order():
    rng = np.random.default_rng(0)
    rows, places = rng.standard_normal((5000, 48)).astype(np.float32), rng.integers(300, size=5000)
    expected = np.zeros((300, 48), np.float32)
    np.add.at(expected, places, rows)
    assert_array_equal(rl.zeros(300, 48).index_add(0, rl.tensor(places), rl.tensor(rows)), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("step", [2, 3, 4])
def test_short_last_dimensions(step, dtype):
    x = np.random.default_rng(step).integers(50, size=(7, 37, step)).astype(dtype)
    t = rl.tensor(x)
    assert_array_equal(t.sum(-1), x.sum(-1))
    assert_array_equal(t.amax(-1, keepdim=True) - t, x.max(-1, keepdims=True) - x)
    assert_array_equal(t[..., 1].contiguous(), x[..., 1])
    assert_array_equal(t.flatten(1).flip(1), x.reshape(7, -1)[:, ::-1])
    assert_array_equal(t.flatten(1).repeat_interleave(step, 1), x.reshape(7, -1).repeat(step, 1))
    assert_array_equal(t.view(step, -1).t().contiguous(), x.reshape(step, -1).T)
