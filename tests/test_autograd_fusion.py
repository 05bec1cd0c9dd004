"""Recording and backward add no kernel and keep no tensor that the mathematics does not need."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl

SAMPLE = np.random.default_rng(0).standard_normal((64, 256)).astype(np.float32)


def ready(device, requires_grad=False):
    tensor = rl.tensor(SAMPLE, device=device, requires_grad=requires_grad)
    tensor.tolist()
    return tensor


def test_a_chain_and_its_gradient_are_one_kernel(device):
    x, seed = ready(device, requires_grad=True), ready(device)
    with rl.profiler.counters() as seen:
        ((x * 3 + 1).tanh() ** 2).backward(seed)
        grad = x.grad.cpu().numpy()
    y = np.tanh(SAMPLE * 3 + 1)
    assert_allclose(grad, SAMPLE * 6 * y * (1 - y * y), atol=2e-5)
    assert seen.kernels == 1


def test_recorded_in_place_operations_fuse(device):
    x = ready(device, requires_grad=True)
    with rl.profiler.counters() as seen:
        result = (x * 2).add_(x).mul_(0.5).exp_().detach().cpu().numpy()
    assert_allclose(result, np.exp(SAMPLE * 1.5), rtol=1e-5)
    assert seen.kernels == 1


@pytest.mark.parametrize(
    "program",
    [
        lambda x: (x * 2).exp_(),
        lambda x: (x * 2).exp(),
        lambda x: ((x + 1) * 2 - 3) / 4,
        lambda x: (x.t() * 2).t().view(-1).sigmoid(),
    ],
)
def test_only_the_result_is_stored(program):
    x = ready("cpu", requires_grad=True)
    gc.collect()
    before = rl._native.memory("cpu")[0]
    y = program(x)
    y.tolist()
    assert rl._native.memory("cpu")[0] - before == SAMPLE.nbytes


def test_a_leaf_takes_its_gradient_without_a_copy(device):
    w, x, seed = ready(device, requires_grad=True), ready(device), ready(device)[:, :64]
    y = x @ w.t()
    y.tolist()
    with rl.profiler.counters() as bare:
        (seed.t() @ x).tolist()
    with rl.profiler.counters() as seen:
        y.backward(seed)
        grad = w.grad.cpu().numpy()
    assert_allclose(grad, SAMPLE[:, :64].T @ SAMPLE, atol=1e-4)
    assert seen.kernels == bare.kernels


def test_pieces_write_their_gradients_into_one_buffer(device):
    x = ready(device, requires_grad=True)
    seeds = ready(device).chunk(4, 1)
    with rl.profiler.counters() as seen:
        rl.autograd.backward([piece * 2 for piece in x.chunk(4, 1)], seeds)
        grad = x.grad.cpu().numpy()
    assert_allclose(grad, SAMPLE * 2)
    assert seen.kernels <= 4


def test_complex_arithmetic_fuses(device):
    z = rl.view_as_complex(ready(device).view(64, 128, 2))
    with rl.profiler.counters() as seen:
        result = (z * z + z).real.exp().cpu().numpy()
    values = SAMPLE.view(np.complex64)
    assert_allclose(result, np.exp((values * values + values).real), rtol=1e-4)
    assert seen.kernels <= 2
