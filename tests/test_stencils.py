"""Large updates that read their own neighbours, which write a fresh buffer, against NumPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rushlight as rl

INNER, BEFORE, AFTER = slice(1, -1), slice(None, -2), slice(2, None)


def heat(u):
    u[INNER, INNER] += u[BEFORE, INNER] + u[AFTER, INNER] - u[INNER, BEFORE] - u[INNER, AFTER]


def shift(u):
    u[1:] = u[:-1] * 1


def mirror(u):
    u[:600] = u[:600].T + u[:600]


def keeping_a_term(u):
    term = u[BEFORE, INNER] - u[AFTER, INNER]
    u[INNER, INNER] = term + u[INNER, INNER]
    return term


def transposed(u):
    heat(u.T)


def deep(u):
    v = u.reshape(61, 100, 60)
    v[INNER, INNER, 1:] = v[BEFORE, INNER, :-1] - v[AFTER, AFTER, 1:]


def with_reads_around_it(u):
    before = u.sum(0)
    heat(u)
    return before - u.sum(0)


@pytest.mark.parametrize("dtype", ["float32", "int16", "int64"])
@pytest.mark.parametrize(
    "update", [heat, shift, mirror, keeping_a_term, transposed, deep, with_reads_around_it]
)
def test_agrees_with_numpy(device, update, dtype):
    want = np.random.default_rng(0).integers(-9, 10, (610, 600)).astype(dtype)
    got = rl.tensor(want, device=device)
    view = got[5]
    for _ in range(2):
        results = [(update(got), update(want)) for _ in range(2)]
        assert_array_equal(got.cpu().clone().numpy(), want)
        assert view.tolist() == want[5].tolist()
        for ours, theirs in results:
            assert ours is theirs or ours.tolist() == theirs.tolist()


def test_a_step_is_one_pass_and_three_borders(device):
    u = rl.ones(610, 600).to(device)
    u.sum().item()
    with rl.profiler.counters() as seen:
        heat(u)
        u[0, 0].item()
    assert seen.kernels == 4


def test_an_address_that_was_given_out_stays(cuda):
    u = rl.ones(610, 600, device=cuda)
    address = u.data_ptr()
    heat(u)
    assert u.data_ptr() == address
