"""What recorded answers cannot show of modules and optimizers: copies, lifetimes, random draws."""

import copy
import math
import pickle
import weakref

import numpy as np
import pytest
import scipy.stats

import rushlight as rl
import rushlight.nn.functional as F
from rushlight import nn


def test_members_follow_direct_edits_of_the_registries():
    layer = nn.Linear(2, 2)
    replacement = rl.ones(2, 2)
    layer._parameters["weight"] = replacement
    assert layer.weight is replacement
    layer._buffers["bias"] = moved = layer._parameters.pop("bias")
    assert layer.bias is moved
    del layer.weight
    assert not hasattr(layer, "weight") and not hasattr(nn.Linear, "weight")
    assert "weight" not in dir(layer)
    layer.weight = 3
    assert layer.weight == 3 and isinstance(nn.Linear(2, 2).weight, nn.Parameter)


def test_a_dropped_module_frees_its_parameters_without_the_collector():
    model = nn.Sequential(nn.Linear(2, 2))
    model(rl.ones(2))
    watched = weakref.ref(model[0].weight)
    del model
    assert watched() is None


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_keeps_ties_and_shares_nothing(duplicate):
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Linear(2, 2))
    model[2].weight = model[0].weight
    model[0].bias.requires_grad_(False)
    twin = duplicate(model)
    assert twin[2].weight is twin[0].weight and isinstance(twin[0].weight, nn.Parameter)
    assert not twin[0].bias.requires_grad
    before = model[0].weight.tolist()
    assert twin[0].weight.tolist() == before
    nn.init.zeros_(twin[0].weight)
    assert model[0].weight.tolist() == before


def test_moving_a_module_keeps_its_parameters_and_their_gradients(device):
    layer = nn.Linear(2, 1)
    weight = layer.weight
    layer(rl.tensor([1.0, 2.0])).backward()
    layer.to(device, rl.float16)
    assert layer.weight is weight and weight.device.type == device
    assert (weight.grad.dtype, weight.grad.tolist()) == (rl.float16, [[1.0, 2.0]])


def test_a_meta_module_adopts_a_state():
    source, shell = nn.BatchNorm1d(3), nn.BatchNorm1d(3, device="meta")
    shell.load_state_dict(source.state_dict(), assign=True)
    assert isinstance(shell.weight, nn.Parameter) and shell.running_var.tolist() == [1.0] * 3


def test_a_global_hook_sees_every_call_until_it_is_removed():
    model, seen = nn.Sequential(nn.Tanh()), []
    with nn.modules.module.register_module_forward_hook(lambda m, *_: seen.append(m)):
        model(rl.ones(1))
    model(rl.ones(1))
    assert seen == [model[0], model]


def test_resumed_training_continues_bit_for_bit(device):
    def start():
        rl.manual_seed(0)
        model = nn.Linear(3, 2, device=device)
        optimizer = rl.optim.AdamW(model.parameters(), amsgrad=True)
        return model, optimizer, rl.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, 10)

    def train(model, optimizer, schedule):
        for _ in range(3):
            optimizer.zero_grad()
            model(rl.ones(3, device=device)).square().sum().backward()
            optimizer.step()
            schedule.step()
        return model.weight.tolist()

    first, second = start(), start()
    train(*first)
    for old, new in zip(first, second, strict=True):
        new.load_state_dict(pickle.loads(pickle.dumps(old.state_dict())))
    assert train(*second) == train(*first)


def test_step_hooks_run_once_around_a_subclass_step():
    class Twice(rl.optim.SGD):
        def step(self):
            super().step()
            super().step()

    parameter, seen = nn.Parameter(rl.zeros(1)), []
    parameter.grad = rl.ones(1)
    optimizer = Twice([parameter], 1.0)
    for register in (optimizer.register_step_pre_hook, optimizer.register_step_post_hook):
        register(lambda *_: seen.append(parameter.item()))
    optimizer.step()
    assert seen == [0.0, -2.0]


def test_backward_refuses_a_weight_that_a_step_has_changed():
    layer, x = nn.Linear(2, 1), rl.ones(2, requires_grad=True)
    loss = layer(x).sum()
    loss.backward(retain_graph=True)
    rl.optim.SGD(layer.parameters()).step()
    with pytest.raises(RuntimeError, match="modified"):
        loss.backward()


@pytest.mark.parametrize(
    ("fill", "law"),
    [
        (nn.init.xavier_uniform_, scipy.stats.uniform(-math.sqrt(6 / 130), 2 * math.sqrt(6 / 130))),
        (nn.init.xavier_normal_, scipy.stats.norm(0, math.sqrt(2 / 130))),
        (nn.init.kaiming_normal_, scipy.stats.norm(0, math.sqrt(2 / 50))),
        (
            lambda w: nn.init.kaiming_uniform_(w, 1, "fan_out"),
            scipy.stats.uniform(-math.sqrt(3 / 80), 2 * math.sqrt(3 / 80)),
        ),
        (lambda w: nn.init.trunc_normal_(w, 1, 2, 0, 4), scipy.stats.truncnorm(-0.5, 1.5, 1, 2)),
    ],
)
def test_initial_values_follow_their_law(fill, law):
    rl.manual_seed(0)
    weight = fill(nn.Parameter(rl.empty(40, 25, 2)))
    assert scipy.stats.kstest(weight.detach().numpy().ravel(), law.cdf).pvalue > 0.001


@pytest.mark.parametrize("shape", [(6, 6), (3, 2, 4), (7, 3)])
def test_orthogonal_weights_have_equal_singular_values(shape):
    weight = nn.init.orthogonal_(rl.empty(shape), gain=2).flatten(1).numpy()
    np.testing.assert_allclose(np.linalg.svd(weight, compute_uv=False), 2, rtol=1e-5)


def test_dropout_scales_the_survivors_and_dropout2d_takes_whole_channels(device):
    rl.manual_seed(0)
    ones = rl.ones(50, 80, 2, 2, device=device)
    single, channels = (np.array(f(ones, 0.75).tolist()) for f in (F.dropout, F.dropout2d))
    for kept in (single, channels):
        assert set(kept.ravel()) == {0, 4} and kept.mean() == pytest.approx(1, abs=0.1)
    assert np.ptp(channels, axis=(2, 3)).max() == 0 < np.ptp(single, axis=(2, 3)).max()


def test_attention_dropout_drops_weights_and_keeps_their_mean(device):
    rl.manual_seed(0)
    zeros, identity = (
        rl.zeros(64, 2, device=device),
        rl.tensor(np.eye(64, dtype=np.float32), device=device),
    )
    weights = np.array(F.scaled_dot_product_attention(zeros, zeros, identity, None, 0.5).tolist())
    assert set(np.round(weights.ravel() * 64, 4)) == {0, 2}
    assert weights.mean() * 64 == pytest.approx(1, abs=0.1)


def test_position_encoding_grows_with_the_input():
    encode = nn.PositionalEncoding(5)
    angles = np.arange(300)[:, None] / 10000 ** (np.array([0, 0, 2, 2, 4]) / 5)
    want = np.where([True, False, True, False, True], np.sin(angles), np.cos(angles))
    for length in (3, 300):
        np.testing.assert_allclose(encode(rl.zeros(length, 2, 5))[:, 1], want[:length], atol=1e-6)
    assert not encode.state_dict()
