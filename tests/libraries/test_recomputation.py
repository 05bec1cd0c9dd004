"""Hooks on saved tensors, and activation checkpointing."""

import gc
import weakref

import pytest

import rushlight as rl
from rushlight.autograd.graph import save_on_cpu, saved_tensors_hooks
from rushlight.utils.checkpoint import CheckpointError, checkpoint, checkpoint_sequential


class Square(rl.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x * x

    @staticmethod
    def backward(ctx, grad):
        return 2 * ctx.saved_tensors[0] * grad


def again(function, *args, **kwargs):
    return checkpoint(function, *args, use_reentrant=False, **kwargs)


@pytest.mark.parametrize("square", [Square.apply, lambda x: x**2])
def test_backward_uses_what_the_unpack_hook_gives(square):
    x = rl.tensor([1.0, 2.0], requires_grad=True)
    with saved_tensors_hooks(lambda t: t.tolist(), lambda values: 10 * rl.tensor(values)):
        y = square(x)
    (y + x**2).sum().backward()
    assert x.grad.tolist() == [22, 44]


def test_save_on_cpu_keeps_gradients(device):
    x = rl.tensor([0.0, 1.0], device=device, requires_grad=True)
    with save_on_cpu():
        y = x.exp().sum()
    y.backward()
    rl.testing.assert_close(x.grad, x.detach().exp())


@pytest.mark.parametrize("use_reentrant", [False, True])
def test_checkpointing_keeps_gradients_and_the_random_stream(device, use_reentrant):
    def run(call):
        rl.manual_seed(0)
        layers = [rl.nn.Linear(8, 8), rl.nn.Dropout(), rl.nn.GELU(), rl.nn.LayerNorm(8)]
        model = rl.nn.Sequential(*layers, rl.nn.Linear(8, 8), rl.nn.ReLU(True)).to(device)
        x = rl.randn(4, 8, device=device, requires_grad=True)
        y = call(model, x) * rl.rand(8, device=device)
        y.square().sum().backward()
        return x.grad, [p.grad for p in model.parameters()], rl.rand(3)

    expected = run(lambda model, x: model(x))
    for call in (
        lambda model, x: checkpoint(model, x, use_reentrant=use_reentrant),
        lambda model, x: checkpoint_sequential(model, 3, x, use_reentrant=use_reentrant),
    ):
        rl.testing.assert_close(run(call), expected)


def test_nested_checkpoints_give_second_derivatives():
    x = rl.tensor([0.3, -1.2], dtype=rl.float64, requires_grad=True)

    def function(x):
        return again(lambda y: again(lambda z: Square.apply(z.exp()).sin(), y * y).tanh(), x)

    assert rl.autograd.gradcheck(function, x) and rl.autograd.gradgradcheck(function, x)


def test_the_second_run_has_the_first_ones_autocast():
    x = rl.ones(2, 2, requires_grad=True)
    with rl.autocast("cpu"):
        y = again(lambda x: (x @ x).square(), x)
    y.sum().backward()
    assert x.grad.tolist() == [[16, 16], [16, 16]]


def test_checkpointing_saves_memory():
    model = rl.nn.Sequential(*(m for _ in range(36) for m in (rl.nn.Linear(16, 16), rl.nn.Tanh())))
    x = rl.ones(8192, 16)

    def peak(forward):
        with rl.profiler.counters() as idle:
            pass
        with rl.profiler.counters() as seen:
            forward().sum().backward()
        return seen.peak_bytes - idle.peak_bytes

    assert peak(lambda: checkpoint_sequential(model, 6, x, False)) < 0.5 * peak(lambda: model(x))


def test_a_dropped_graph_frees_its_arguments_without_the_collector():
    gc.disable()
    try:
        x = rl.ones(2, requires_grad=True) * 2
        y, alive = again(rl.sin, x), weakref.ref(x)
        del x, y
        assert alive() is None
    finally:
        gc.enable()


def test_a_second_run_that_would_differ_is_refused():
    x, sizes = rl.ones(3, requires_grad=True) * 1, [2, 3]
    with pytest.raises(CheckpointError):
        again(lambda x: x[: sizes.pop()].sin(), x).sum().backward()
    y = again(rl.sin, x)
    x.mul_(2)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_anomaly_mode_names_the_node_that_gave_nan():
    x = rl.zeros(1, requires_grad=True)
    with rl.autograd.set_detect_anomaly(True), pytest.raises(RuntimeError, match="SqrtBackward0"):
        (x.sqrt() * 0).sum().backward()
    (x.sqrt() * 0).sum().backward()
    assert x.grad.isnan().all()
