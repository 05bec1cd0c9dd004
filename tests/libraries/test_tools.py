"""Timers, weak dictionaries, and hooks on every module and optimizer."""

import pytest

import rushlight as rl
from rushlight.nn.modules import module
from rushlight.optim import optimizer
from rushlight.utils import benchmark, weak


def test_a_timer_computes_every_result():
    names, threads = {"x": rl.randn(100)}, rl.get_num_threads()
    timer = benchmark.Timer("torch.sin(x)  # dropped", globals=names, label="sine", description="a")
    with rl.profiler.counters() as seen:
        measured = timer.timeit(50)
    assert seen.kernels >= 50 and rl.get_num_threads() == threads
    assert measured.mean == measured.raw_times[0] / 50
    blocks = timer.blocked_autorange(min_run_time=0.01)
    assert sum(blocks.raw_times) >= 0.01 and "sine" in repr(blocks)
    assert len(str(benchmark.Compare([measured, blocks])).splitlines()) == 2


def test_weak_keys_are_told_apart_by_identity():
    first, second = rl.ones(2), rl.ones(2)
    table = weak.WeakTensorKeyDictionary({first: 1, second: 2})
    assert (table[first], table[second], rl.ones(2) in table) == (1, 2, False)
    del first
    assert list(table.values()) == [2]


def test_registration_hooks_see_and_replace_members():
    names = []
    with (
        module.register_module_parameter_registration_hook(lambda _, name, p: names.append(name)),
        module.register_module_buffer_registration_hook(lambda _, name, buffer: buffer + 1),
        module.register_module_module_registration_hook(lambda *_: rl.nn.Tanh()),
    ):
        layer = rl.nn.Linear(1, 1)
        layer.child = rl.nn.ReLU()
        layer.register_buffer("during", rl.zeros(1))
    layer.register_buffer("after", rl.zeros(1))
    assert names == ["weight", "bias"] and type(layer.child) is rl.nn.Tanh
    assert (layer.during.item(), layer.after.item()) == (1, 0)


def test_global_step_hooks_surround_an_optimizers_own():
    order, descent = [], rl.optim.SGD([rl.ones(1, requires_grad=True)])
    descent.register_step_pre_hook(lambda *_: order.append("own"))
    with (
        optimizer.register_optimizer_step_pre_hook(lambda *_: order.append("before")),
        optimizer.register_optimizer_step_post_hook(lambda *_: order.append("after")),
    ):
        descent.step()
    descent.step()
    assert order == ["before", "own", "after", "own"]


def test_sparse_adam_is_refused_by_name():
    with pytest.raises(NotImplementedError, match="torch.optim.SparseAdam"):
        rl.optim.SparseAdam([rl.ones(1)])
