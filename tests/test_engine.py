"""What the queue, the fuser and the caches promise, pinned by counting."""

import threading

import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import nn

SAMPLE = np.random.default_rng(0).standard_normal((48, 40)).astype(np.float32)


def test_hand_written_softmax_is_one_kernel(device):
    x = rl.tensor(SAMPLE, device=device)
    with rl.profiler.counters() as seen:
        e = (x - x.amax(-1, keepdim=True)).exp()
        y = e / e.sum(-1, keepdim=True)
        del e
        result = y.cpu().numpy()
    assert_allclose(result, scipy.special.softmax(SAMPLE, axis=-1), rtol=1e-5)
    assert seen.kernels == 1


def test_a_chain_through_views_and_into_a_sum_is_one_kernel(device):
    x = rl.tensor(SAMPLE, device=device)
    with rl.profiler.counters() as seen:
        total = ((x * 2).view(6, 8, 40).permute(2, 0, 1).tanh() + 1).sum().item()
    assert total == pytest.approx((np.tanh(SAMPLE * 2.0) + 1).sum(), rel=1e-5)
    assert seen.kernels == 1


def test_reading_a_computed_tensor_flushes_nothing(device):
    x = rl.tensor(SAMPLE, device=device)
    pending = x.exp()
    with rl.profiler.counters() as seen:
        assert x[3, 4].item() == SAMPLE[3, 4]
    assert seen.kernels == 0
    assert_allclose(pending.cpu().numpy(), np.exp(SAMPLE), rtol=1e-5)


def test_another_threads_work_leaves_this_queue_whole():
    x = rl.tensor(SAMPLE)
    with rl.profiler.counters() as seen:
        y = x + 1
        reader = threading.Thread(target=lambda: (x * 3).sum().item())
        reader.start()
        reader.join()
        y = y * 2
        assert_allclose(y.numpy(), (SAMPLE + 1) * 2)
    assert seen.kernels == 2


def scheduled_training(device):
    rl.manual_seed(0)
    model = nn.Sequential(nn.Linear(40, 16), nn.GELU(), nn.Dropout(0.1), nn.Linear(16, 3)).to(
        device
    )
    optimizer = rl.optim.AdamW(model.parameters(), lr=1e-2)
    schedule = rl.optim.lr_scheduler.ExponentialLR(optimizer, 0.999)
    x, y = rl.tensor(SAMPLE, device=device), rl.tensor(SAMPLE[:, :3].argmax(1), device=device)

    def step():
        optimizer.zero_grad()
        loss = nn.functional.cross_entropy(model(x), y)
        loss.backward()
        optimizer.step()
        schedule.step()
        return loss.item()

    return step


def test_scheduled_training_compiles_nothing_and_keeps_its_memory(device):
    step = scheduled_training(device)
    first = [step() for _ in range(3)][0]
    with rl.profiler.counters() as early:
        step()
    with rl.profiler.counters() as late:
        last = [step() for _ in range(100)][-1]
    assert last < first / 4
    assert (late.compiles, late.fallbacks) == (0, 0)
    assert late.kernels == 100 * early.kernels
    assert late.peak_bytes <= early.peak_bytes


def test_a_run_repeats_bit_for_bit(device):
    runs = [[step() for _ in range(5)] for step in map(scheduled_training, [device] * 2)]
    assert runs[0] == runs[1]


def test_an_impossible_allocation_raises_and_the_device_goes_on(device):
    with pytest.raises(RuntimeError, match="memory"):
        rl.ones(2**46, device=device)[0].item()
    assert rl.ones(3, device=device).sum().item() == 3


def test_a_failed_step_poisons_only_what_depends_on_it():
    x, zeros = rl.tensor([4, 6]), rl.tensor([0, 2])
    sound = rl.tensor([1.0, 2.0, 3.0]) * 2
    with pytest.raises(RuntimeError, match="ZeroDivision"):
        (x // zeros).cumsum(0).tolist()
    assert (sound.tolist(), x.tolist()) == ([2, 4, 6], [4, 6])


def test_shared_memory_sees_writes_from_both_sides_in_order():
    array = np.arange(4, dtype=np.float32)
    shared = rl.from_numpy(array)
    doubled = shared * 2
    array[0] = 10
    shared[1:] += 1
    assert (array.tolist(), doubled.tolist()) == ([10, 2, 3, 4], [0, 2, 4, 6])


def test_a_gradient_summed_over_many_steps_does_not_hold_every_term(device):
    weight = (rl.eye(256, device=device) / 2).requires_grad_()
    state = rl.ones(1, 256, device=device)
    with rl.profiler.counters() as seen:
        for _ in range(100):
            state = state @ weight + 0.5
        state.sum().backward()
        assert weight.grad[0, 0].item() == pytest.approx(2)
    assert seen.peak_bytes < 20 * weight.numel() * weight.element_size()


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda x, i: x[i], IndexError, "index: index 5 .* size 2"),
        (lambda x, i: x.gather(1, i[None]), RuntimeError, "gather: index 5 .* size 3"),
        (lambda x, i: nn.functional.embedding(i, x), IndexError, "embedding: index 5 .* size 2"),
        (lambda x, i: nn.functional.cross_entropy(x, i), IndexError, "cross_entropy: .* 5 "),
        (lambda x, i: nn.BCELoss()(x * 2, x), RuntimeError, "binary_cross_entropy: .* 0 and 1"),
        (lambda x, i: rl.multinomial(-x, 1), RuntimeError, "multinomial: weights"),
    ],
)
def test_a_mistake_in_the_data_names_its_operation(device, mistake, kind, words):
    x, indices = rl.ones(2, 3, device=device), rl.tensor([0, 5], device=device)
    with pytest.raises(kind, match=words):
        mistake(x, indices).tolist()
    assert x.sum().item() == 6


def test_a_gpu_checks_values_without_a_wait():
    x = rl.full((4, 3), 0.5, device="webgpu")
    with rl.profiler.counters() as seen:
        nn.BCELoss()(x, x), rl.multinomial(x, 1), rl.bernoulli(x), rl.normal(x, x)
    assert seen.kernels == 0


def test_a_step_longer_than_the_plan_cache_is_soon_planned_no_more():
    terms = rl.tensor(np.arange(60_000.0)).unbind()

    def step():
        total = rl.zeros(2, dtype=rl.float64)
        for term in terms:
            total = -(term - total)
        return total[0].item()

    step(), step()
    with rl.profiler.counters() as seen:
        assert [step() for _ in range(10)] == [-59_999 * 30_000] * 10
    assert seen.plans == 0


def test_a_long_plan_that_came_back_is_kept_only_while_it_is_used():
    def plans_for(size):
        with rl.profiler.counters() as seen:
            x = rl.zeros(size)
            for _ in range(2000):
                x = x + 1
            assert x[0].item() == 2000
        return seen.plans

    sizes = iter(range(3, 1000))
    # Twenty of these fill a generation of the cache.
    for others, is_planned in [(0, True), (70, True), (70, False), (380, True)]:
        for _ in range(others):
            plans_for(next(sizes))
        assert bool(plans_for(2)) == is_planned
