"""With recipes on, handles that are freed late cost no kernels and change no value."""

import threading

import fuzz
import numpy as np
import pytest
from fuzz_late_handles import lingering, recipes
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl

SAMPLE = np.random.default_rng(0).standard_normal((64, 64)).astype(np.float32)
PROGRAMS = {"cpu": 150, "webgpu": 5, "cuda": 20}

# What a loop sets up, and its step, which leaves a number in `result`.
LOOPS = {
    "pointwise": ("", "result = ((x * 2 + 1).tanh() * x - 3).exp().sum()"),
    "additions": ("", "y = x\nfor _ in range(200): y = y + x\nresult = y[0, 0]"),
    "softmax": ("", "e = (x - x.amax(1, True)).exp()\nresult = (e / e.sum(1, True) * x).sum()"),
    "state": (
        "h, c = x + 0, x + 0",
        "c = c * h.sigmoid() + x\nh = c.tanh() * 0.5\nresult = (h * h).sum()",
    ),
    "stencil": (
        "u = x.clone()",
        "u[1:-1] += 0.1 * (u[2:] - 2 * u[1:-1] + u[:-2])\nresult = (u * u).sum()",
    ),
    "training": (
        "w, v, b = (p.clone().requires_grad_() for p in (x / 8, x.t() / 8, x[0]))\n"
        "optimizer = rl.optim.Adam([w, v, b])",
        "optimizer.zero_grad()\nerror = (x @ w + b).tanh() @ v - x\n"
        "result = (error * error).mean()\nresult.backward()\noptimizer.step()",
    ),
    "read before backward": (
        "w, b = (p.clone().requires_grad_() for p in (x / 8, x[0]))",
        "result = ((x @ w + b).tanh() * 2 - x).square().mean()\nresult.item()\nresult.backward()\n"
        "with rl.no_grad():\n for p in (w, b): p.sub_(p.grad * 0.1); p.grad = None",
    ),
}


def run_loop(name, device, late, steps=10):
    """The results of some steps, and the counters of the last ones."""
    setup, step = LOOPS[name]
    held, step = [], compile(lingering(step) if late else step, name, "exec")
    names = {"rl": rl, "x": rl.tensor(SAMPLE, device=device)}
    names["linger"] = lambda value: held.append(value) or value
    exec(setup, names)

    def advance():
        exec(step, names)
        return names["result"].item()

    with recipes(late):
        results = []
        for count in (3, 3, steps):  # Counting cuts the queue, so the warm-up is counted too.
            with rl.profiler.counters() as seen:
                results += [advance() for _ in range(count)]
    return results, seen


@pytest.mark.parametrize("name", LOOPS)
def test_late_handles_cost_at_most_one_kernel_a_step(name, device):
    want, prompt = run_loop(name, device, late=False)
    got, late = run_loop(name, device, late=True)
    assert_allclose(got, want, rtol=1e-5)
    assert late.kernels <= prompt.kernels + 10
    assert (late.plans, late.compiles) == (0, 0)


@pytest.mark.parametrize("name", ["pointwise", "softmax"])
def test_held_temporaries_take_no_memory(name, device):
    before = rl._native.memory(device)[0]
    _, seen = run_loop(name, device, late=True, steps=20)
    assert rl._native.memory(device)[1] - before < 4 * SAMPLE.nbytes
    assert seen.kernels == run_loop(name, device, late=False, steps=20)[1].kernels


@pytest.mark.parametrize("overwrite", ["whole", "part", "through NumPy", "in another thread"])
def test_an_old_handle_keeps_its_value_after_its_input_is_overwritten(overwrite):
    with recipes():
        x = rl.tensor(SAMPLE)
        doubled = x * 2
        shifted = doubled + 1
        shifted[0, 0].item()
        tripled = x * 3
        tripled.sum().item()
        if overwrite == "whole":
            x.zero_()
        elif overwrite == "part":
            x[3] = 7
        elif overwrite == "through NumPy":
            x.numpy()[:] = 7
        else:
            writer = threading.Thread(target=x.neg_)
            writer.start()
            writer.join()
        assert x[3, 0].item() != SAMPLE[3, 0]
        with rl.profiler.counters() as seen:
            assert_array_equal(doubled.numpy(), SAMPLE * 2)
            assert_array_equal(tripled.numpy(), SAMPLE * 3)
        assert seen.kernels == 2  # They were recipes.
        assert_array_equal(shifted.numpy(), SAMPLE * 2 + 1)


def test_every_link_of_a_long_chain_can_be_read(device):
    with recipes():
        chain = [rl.zeros(3, device=device)]
        for _ in range(10_000):
            chain.append(chain[-1] + 1)
        assert [chain[place][0].item() for place in (10_000, 9_990, 5_000, 1)] == [
            1e4,
            9990,
            5e3,
            1,
        ]
        assert rl.stack(chain[::100]).sum().item() == 3 * sum(range(0, 10_001, 100))


def test_a_held_sum_of_many_products_does_not_pin_its_terms():
    with recipes():
        before = rl._native.memory("cpu")[0]
        x = rl.tensor(SAMPLE)
        total = sum(x @ x for _ in range(50))
        (total * 2).sum().item()
        assert rl._native.memory("cpu")[0] - before <= 4 * SAMPLE.nbytes
        assert_allclose(total.numpy(), 50 * SAMPLE @ SAMPLE, atol=1e-2)


def test_random_programs_agree_with_every_intermediate_held(device):
    for seed in range(PROGRAMS[device]):
        report = fuzz.failure(seed, device, late=True)
        assert not report, report
