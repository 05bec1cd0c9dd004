"""Reductions, indexing and joins run as few kernels, and index checks do not cut the queue."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import rushlight as rl

SAMPLE = np.random.default_rng(0).standard_normal((6, 40)).astype(np.float32)
ORDER = np.array([4, 0, 4, 2])


@pytest.mark.parametrize(
    ("program", "expected", "most_kernels"),
    [
        (lambda x, _: (x * 2).argmax(1), SAMPLE.argmax(1), 1),
        (lambda x, _: x.exp().max(1).values, np.exp(SAMPLE).max(1), 1),
        (lambda x, _: (x + 1).std(1), SAMPLE.std(1, ddof=1), 1),
        (lambda x, _: x.logsumexp(1), special.logsumexp(SAMPLE, 1), 1),
        (lambda x, _: (x / x.norm(dim=1, keepdim=True)).square().sum(1), np.ones(6), 1),
        (lambda x, _: (x.flip(1) + 1).tril(3), np.tril(SAMPLE[:, ::-1] + 1, 3), 1),
        (lambda x, _: x + rl.arange(40, device=x.device), SAMPLE + np.arange(40), 2),
        (lambda x, _: x + rl.rand_like(x).floor(), SAMPLE, 1),
        (lambda x, _: rl.cat([x + 1, x * 2], 1), np.hstack([SAMPLE + 1, SAMPLE * 2]), 2),
        (lambda x, order: x[order].tanh().sum(1), np.tanh(SAMPLE[ORDER]).sum(1), 2),
    ],
)
def test_kernel_counts(device, program, expected, most_kernels):
    x, order = rl.tensor(SAMPLE, device=device), rl.tensor(ORDER, device=device)
    x.tolist(), order.tolist()
    with rl.profiler.counters() as seen:
        result = program(x, order).tolist()
    assert_allclose(result, expected, rtol=1e-5, atol=1e-5)
    assert seen.kernels <= most_kernels


@pytest.mark.parametrize(
    "indices",
    [
        lambda x: rl.arange(1, 5),
        lambda x: x.argmax(0),
        lambda x: x[:, 0].argsort(),
        lambda x: x.topk(2, 0).indices,
        lambda x: rl.randint(6, (9,)),
        lambda x: rl.cat([rl.arange(2), rl.randperm(6)])[rl.arange(3)],
    ],
)
def test_indices_of_known_range_are_checked_without_running(indices):
    x = rl.tensor(SAMPLE)
    x.tolist()
    with rl.profiler.counters() as seen:
        index = indices(x)
        rows = x[index]
    assert seen.flushes == 1  # The one that ends the block.
    assert_array_equal(rows.numpy(), SAMPLE[index.numpy()])


def test_a_known_range_is_forgotten_when_the_indices_change():
    x, index = rl.tensor(SAMPLE), rl.arange(6)
    index[2:] += 1
    with pytest.raises(IndexError, match="index 6 is out of bounds"):
        x[index]

    shared = np.arange(6)
    index = rl.from_numpy(shared)
    assert_array_equal(x[index].numpy(), SAMPLE)
    shared[0] = -7
    with pytest.raises(IndexError, match="index -7 is out of bounds"):
        x[index]


def test_scattering_a_tensor_into_itself_reads_it_first(device):
    x = rl.tensor(SAMPLE[0], device=device)
    x[rl.arange(39, -1, -1, device=device)] = x
    assert_array_equal(x.tolist(), SAMPLE[0, ::-1])
