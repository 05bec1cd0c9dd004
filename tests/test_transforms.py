"""`vmap` and the other transforms: kernel counts, randomness, custom functions and gradcheck."""

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.autograd import gradcheck, gradgradcheck
from rushlight.func import functional_call, grad, hessian, jacfwd, jacrev, jvp, vmap
from rushlight.nn import functional as F
from rushlight.testing import assert_close


@pytest.fixture(autouse=True)
def seeded():
    rl.manual_seed(0)


def kernels(function):
    rl.zeros(1).sum().item()
    with rl.profiler.counters() as seen:
        results = function()
        for result in results.values() if isinstance(results, dict) else [results]:
            result.tolist()
    return seen.kernels


def convolutional():
    layers = [nn.Conv2d(1, 4, 3), nn.GroupNorm(2, 4), nn.ReLU(True), nn.MaxPool2d(2), nn.Flatten()]
    return nn.Sequential(*layers, nn.Linear(16, 5)), lambda count: rl.randn(count, 1, 6, 6)


def transformer():
    block = nn.TransformerEncoderLayer(8, 2, 16, dropout=0.0, batch_first=True)
    model = nn.Sequential(nn.Embedding(7, 8), block, nn.Flatten(), nn.Linear(24, 5))
    return model, lambda count: rl.randint(7, (count, 3))


@pytest.mark.parametrize("build", [convolutional, transformer])
def test_per_sample_gradients_match_a_loop_in_kernels_that_do_not_grow(build):
    model, draw = build()
    parameters = {name: value.detach() for name, value in model.named_parameters()}

    def loss(parameters, x, y):
        return F.cross_entropy(functional_call(model, parameters, x[None]), y[None])

    per_sample, counts = vmap(grad(loss), (None, 0, 0)), []
    for count in (32, 4):
        xs, ys = draw(count), rl.randint(5, (count,))
        xs.tolist(), ys.tolist()
        counts.append(kernels(lambda: per_sample(parameters, xs, ys)))  # noqa: B023
    assert counts[0] == counts[1]
    found = per_sample(parameters, xs, ys)
    for n in range(4):
        model.zero_grad()
        F.cross_entropy(model(xs[n : n + 1]), ys[n : n + 1]).backward()
        for name, parameter in model.named_parameters():
            assert_close(found[name][n], parameter.grad)


def test_a_mapped_function_costs_what_the_batched_one_does(device):
    x, w = (rl.tensor(np.ones(shape, "f4"), device=device) for shape in ((16, 8), (8, 8)))
    assert kernels(lambda: vmap(lambda row: (row * 2).exp().softmax(0))(x)) == 1
    assert kernels(lambda: vmap(vmap(rl.sin))(x)) == 1
    assert kernels(lambda: vmap(lambda row: w @ row)(x)) == kernels(lambda: x @ w.T)


@pytest.mark.parametrize("transform", [jacrev, jacfwd, hessian])
def test_a_jacobian_is_one_pass(transform):
    def cost(size):
        w, x = rl.tensor(np.ones((size, size), "f4")), rl.tensor(np.ones(size, "f4"))
        return kernels(lambda: transform(lambda x: (w @ x).tanh().cumsum(0))(x))

    assert cost(4) == cost(12) < 16


def test_randomness(device):
    x = rl.ones(6, 40, device=device)
    same = vmap(F.dropout, randomness="same", chunk_size=4)(x)
    assert (same == same[0]).all() and 0 < same[0].count_nonzero() < 40
    different = vmap(lambda row: row + rl.randn(40, device=device), randomness="different")(x)
    assert different.unique().numel() == 240
    inner = vmap(lambda _: rl.rand((), device=device), randomness="same")
    mixed = vmap(inner, randomness="different")(x)
    assert (mixed == mixed[:, :1]).all() and mixed[:, 0].unique().numel() == 6
    slopes = vmap(grad(lambda row: F.dropout(row).sum()), randomness="different")(x)
    assert set(slopes.flatten().tolist()) == {0, 2} and not (slopes == slopes[0]).all()


def test_samples_move_between_devices(device):
    x = rl.arange(6.0).view(2, 3).requires_grad_()
    y = vmap(lambda row: (row.to(device) * row.sum()).cpu(), 1)(x)
    assert_close(y, (x * x.sum(0)).T)
    assert_close(*(rl.autograd.grad(z.sum(), x) for z in (y, x * x.sum(0))))


def test_an_input_with_negative_strides():
    values = np.arange(24.0).reshape(2, 3, 4)[::-1, ::-1]
    found = vmap(vmap(lambda row: row[1:].cumsum(0)), 1)(rl.from_numpy(values))
    np.testing.assert_array_equal(found, values[..., 1:].cumsum(-1).swapaxes(0, 1))
    np.testing.assert_array_equal(vmap(vmap(lambda row: row))(rl.from_numpy(values)), values)


def test_a_failure_closes_the_level_and_a_sample_prints():
    with pytest.raises(ZeroDivisionError):
        vmap(lambda x: 1 / 0)(rl.ones(2))
    assert rl.rand(2).shape == (2,)
    shown = []
    vmap(lambda x: shown.append(repr(x)) or x)(rl.arange(2))
    assert shown == ["BatchedTensor(lvl=1, bdim=0, value=\n    tensor([0, 1])\n)"]


def test_an_index_out_of_range_in_one_sample_is_found():
    with pytest.raises(IndexError, match="out of bounds"):
        vmap(lambda x, k: x[k])(rl.ones(2, 3), rl.tensor([0, 2]) + 1)


class ScaledExp(rl.autograd.Function):
    """`exp(x) * w`, and an output that depends on `w` alone."""

    generate_vmap_rule = True

    @staticmethod
    def forward(x, w):
        return x.exp() * w, w * w

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)
        ctx.save_for_forward(*inputs)

    @staticmethod
    def backward(ctx, first, second):
        x, w = ctx.saved_tensors
        return first * x.exp() * w, first * x.exp() + 2 * second * w

    @staticmethod
    def jvp(ctx, dx, dw):
        x, w = ctx.saved_tensors
        return x.exp() * (dx * w + dw), 2 * w * dw


def test_a_custom_function_nests_with_every_transform():
    x, w = rl.randn(4, 3, dtype=rl.float64), rl.randn(3, dtype=rl.float64)

    def total(function):
        return lambda w: sum(y.sin().sum() for y in vmap(function, (0, None))(x, w))

    custom, plain = total(ScaledExp.apply), total(ScaledExp.forward)
    for transform in (grad, hessian, lambda f: jacrev(jacrev(f)), lambda f: jacfwd(jacfwd(f))):
        assert_close(transform(custom)(w), transform(plain)(w))


class NumpySine(rl.autograd.Function):
    @staticmethod
    def forward(x):
        return rl.as_tensor(np.sin(x.numpy()))

    @staticmethod
    def setup_context(ctx, inputs, output):
        ctx.save_for_backward(*inputs)

    @staticmethod
    def backward(ctx, grad):
        return grad * NumpySine.apply(ctx.saved_tensors[0] + np.pi / 2)

    @staticmethod
    def vmap(info, in_dims, x):
        assert x.shape[in_dims[0]] == info.batch_size
        return NumpySine.apply(x), in_dims[0]


def test_a_function_that_reads_values_batches_by_its_own_rule():
    x = rl.randn(2, 3)
    assert_close(vmap(vmap(grad(NumpySine.apply)), 1, 1)(x), x.cos())
    assert_close(grad(lambda x: vmap(NumpySine.apply)(x).sum())(x), x.cos())


def test_transforms_leave_no_graph_unless_it_is_watched():
    x, w = rl.randn(3), rl.randn(3, requires_grad=True)
    assert not grad(lambda x: x.sin().sum())(x).requires_grad
    assert not hessian(lambda x: x.sin().sum())(x).requires_grad
    vmap(grad(lambda x, w: (x * w).sin()))(x, w).sum().backward()
    assert_close(w.grad, (x * w).cos() - x * w * (x * w).sin())
    with rl.inference_mode():
        assert_close(jvp(grad(lambda x: x.exp().sum()), (x,), (x,))[1], x.exp() * x)


def test_functional_call_ties_weights_and_restores_them():
    model = nn.Sequential(nn.Linear(2, 2, bias=False), nn.Linear(2, 2, bias=False))
    original = model[1].weight = model[0].weight
    twice, x = {"0.weight": 2 * rl.eye(2)}, rl.ones(2)
    assert functional_call(model, twice, x).tolist() == [4, 4]
    assert model[0].weight is original and model[1].weight is original
    with pytest.raises(ValueError, match="tied"):
        functional_call(model, twice | {"1.weight": rl.eye(2)}, x)
    with pytest.raises(RuntimeError, match="Unexpected"):
        functional_call(model, twice | {"other": x}, x, strict=True)


EVERY_CHECK = dict(check_forward_ad=True, check_batched_grad=True, check_batched_forward_grad=True)


@pytest.mark.parametrize("fast_mode", [False, True])
@pytest.mark.parametrize("dtype", [rl.float64, rl.complex128])
def test_gradcheck_accepts_right_derivatives(dtype, fast_mode):
    inputs = [rl.randn(2, 2, dtype=dtype, requires_grad=True) for _ in range(2)]

    def function(a, b):
        return (a @ b.conj()).sin(), a.abs()

    assert gradcheck(function, inputs, fast_mode=fast_mode, **EVERY_CHECK)
    assert gradgradcheck(function, inputs, fast_mode=fast_mode, check_fwd_over_rev=True)


@pytest.mark.parametrize("fast_mode", [False, True])
@pytest.mark.parametrize("wrong", ["backward", "jvp"])
def test_gradcheck_finds_wrong_derivatives(wrong, fast_mode):
    def doubled(ctx, *given):
        return tuple(2 * x for x in getattr(ScaledExp, wrong)(ctx, *given))

    faulty = type("Faulty", (ScaledExp,), {wrong: staticmethod(doubled)})
    inputs = [rl.randn(3, dtype=rl.float64, requires_grad=True) for _ in range(2)]
    assert gradcheck(ScaledExp.apply, inputs, fast_mode=fast_mode, **EVERY_CHECK)
    with pytest.raises(RuntimeError, match="forward mode" if wrong == "jvp" else "Jacobian mis"):
        gradcheck(faulty.apply, inputs, fast_mode=fast_mode, **EVERY_CHECK)
