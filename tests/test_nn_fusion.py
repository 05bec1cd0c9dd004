"""How many kernels the layers, losses and optimizers take, and what they keep for backward."""

import numpy as np
import pytest

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import nn


def sample(device, *shape):
    values = np.random.default_rng(sum(shape)).standard_normal(shape, dtype=np.float32)
    return rl.tensor(values, device=device, requires_grad=True)


def kernels(action):
    """Run `action` to the end; return its result, and how many kernels that took."""
    with rl.profiler.counters() as seen:
        result = action()
    assert seen.fallbacks == 0
    return result, seen.kernels


def both_passes(function, device, *shapes):
    inputs = [sample(device, *shape) for shape in shapes]
    out, forward = kernels(lambda: function(*inputs))
    cotangent = sample(device, *out.shape).detach()
    _, backward = kernels(lambda: rl.autograd.grad(out, inputs, cotangent))
    return forward, backward


ROWS = (300, 64)
IMAGES = (4, 300, 4, 4)


@pytest.mark.parametrize("name", "relu gelu silu elu mish softplus leaky_relu logsigmoid".split())
def test_an_activation_is_one_kernel_each_way(name, device):
    assert both_passes(getattr(F, name), device, ROWS) == (1, 1)


@pytest.mark.parametrize(
    ("fused", "spelled"),
    [
        (F.silu_mul, F.silu),
        (F.gelu_mul, lambda x: F.gelu(x, approximate="tanh")),
        (F.relu_mul, F.relu),
        (F.sigmoid_mul, F.sigmoid),
    ],
    ids=["silu", "gelu", "relu", "sigmoid"],
)
def test_a_gated_activation_equals_its_spelling_and_is_one_kernel_each_way(fused, spelled, device):
    found = []
    for function in (fused, lambda a, b: spelled(a) * b):
        assert both_passes(function, device, ROWS, ROWS) == (1, 1)
        inputs = sample(device, 3, 5), sample(device, 5)
        out = function(*inputs)
        first = rl.autograd.grad(out.square().sum(), inputs, create_graph=True)
        second = rl.autograd.grad(sum(grad.square().sum() for grad in first), inputs)
        found.append([tensor.tolist() for tensor in (out, *first, *second)])
    for got, want in zip(*found, strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("function", "shapes", "expected"),
    [
        pytest.param(lambda x: x.softmax(-1), [ROWS], (1, 1), id="softmax"),
        pytest.param(lambda x: x.log_softmax(-1), [ROWS], (1, 1), id="log_softmax"),
        pytest.param(lambda x: F.dropout(x, 0.3), [ROWS], (1, 1), id="dropout"),
        pytest.param(lambda x: F.layer_norm(x, (64,)), [ROWS], (1, 1), id="layer_norm"),
        pytest.param(
            lambda x, r, w, b: F.layer_norm(x + r, (64,), w, b),
            [ROWS, ROWS, (64,), (64,)],
            (1, 2),
            id="residual layer_norm",
        ),
        pytest.param(lambda x, w: F.rms_norm(x, (64,), w), [ROWS, (64,)], (1, 2), id="rms_norm"),
        pytest.param(
            lambda x, w, b: F.batch_norm(x, None, None, w, b, True).relu(),
            [IMAGES, (300,), (300,)],
            (1, 1),
            id="batch_norm relu",
        ),
        pytest.param(
            lambda x, y: F.mse_loss(x, y, reduction="sum"), [ROWS, ROWS], (1, 1), id="mse_loss"
        ),
        pytest.param(F.linear, [(2, 5, 8), (4, 8), (4,)], (1, 3), id="linear"),
        pytest.param(lambda a, b: a.T @ b.T, [(8, 5), (4, 8)], (1, 2), id="transposed matmul"),
        pytest.param(F.conv2d, [(2, 3, 6, 6), (4, 3, 3, 3)], (1, 2), id="conv2d"),
        pytest.param(lambda x: F.max_pool2d(x, 2), [IMAGES], (1, 1), id="max_pool2d"),
        pytest.param(
            lambda *qkv: (
                F.scaled_dot_product_attention(
                    *(x.view(2, 5, 4, 8).transpose(1, 2) for x in qkv), is_causal=True
                )
                .transpose(1, 2)
                .reshape(2, 5, 32)
            ),
            [(2, 5, 32)] * 3,
            (1, 1),
            id="attention with split heads",
        ),
    ],
)
def test_kernels_forward_and_backward(function, shapes, expected, device):
    assert both_passes(function, device, *shapes) == expected


def test_cross_entropy_passes_over_the_logits_once_each_way(device):
    """The other kernels see one number for each row, or for the batch."""
    target = rl.tensor(np.arange(300) % 64, device=device)
    assert both_passes(lambda x: F.cross_entropy(x, target), device, ROWS) == (2, 3)


@pytest.mark.parametrize(
    "function", [F.gelu, F.silu, lambda x: F.layer_norm(x, (1024,)), lambda x: x.softmax(1)]
)
def test_backward_keeps_no_intermediate(function):
    x = sample("cpu", 256, 1024)
    rl._native.flush()
    before = rl._native.memory("cpu")[0]
    out = function(x)
    rl._native.flush()
    assert rl._native.memory("cpu")[0] - before < 1.1 * out.numel() * out.element_size()


@pytest.mark.parametrize(
    "make",
    [
        lambda params: rl.optim.SGD(params, 0.1, momentum=0.9, weight_decay=0.1),
        lambda params: rl.optim.AdamW(params),
        lambda params: rl.optim.RMSprop(params, momentum=0.5),
        lambda params: rl.optim.Adagrad(params),
    ],
    ids=["SGD", "AdamW", "RMSprop", "Adagrad"],
)
def test_a_scheduled_step_is_a_kernel_for_each_parameter_and_compiles_nothing(make, device):
    model = nn.Linear(8, 4, device=device)
    optimizer = make(model.parameters())
    schedule = rl.optim.lr_scheduler.CosineAnnealingLR(optimizer, 20)
    model(sample(device, 2, 8)).sum().backward()
    for _ in range(3):
        optimizer.step()
    with rl.profiler.counters() as seen:
        for _ in range(5):
            optimizer.step()
            schedule.step()
    assert seen.compiles == 0
    assert 5 <= seen.kernels <= 5 * 2
