"""Device names, the default device, autocast, the profiler and `assert_close`."""

import pytest

import rushlight as rl
from rushlight.nn import functional as F


def test_device_objects():
    assert rl.device("cuda", 1) == rl.device("cuda:1") == rl.device(1) != rl.device("cuda")
    assert (rl.device("cuda:1").type, rl.device("cuda:1").index) == ("cuda", 1)
    assert (
        repr(rl.ones(1).device) == "device(type='cpu')" and {rl.device("cpu"): 1}[rl.ones(1).device]
    )
    for name in ("gpu", "cuda:-1", "cpu:x", ""):
        with pytest.raises(RuntimeError):
            rl.device(name)


def test_auto_names_a_device_that_works():
    assert (rl.ones(2, device="auto") + 1).device == rl.device("auto")


def test_a_missing_device_is_named():
    with pytest.raises(RuntimeError, match="mps"):
        rl.ones(1).to("mps")


def test_to(device):
    x = rl.ones(2).to(device, rl.float16)
    assert (x.device.type, x.dtype) == (device, rl.float16)
    assert x.to(x) is x and x.to(x, copy=True) is not x
    assert rl.ones(1).to(x).device == rl.ones(1).type_as(x).device == x.device
    assert x.cpu().tolist() == rl.tensor([1, 1], device=device).tolist() == [1, 1]


def test_default_device_nests():
    with rl.device("meta"):
        assert (
            rl.ones(1).is_meta and rl.tensor([]).is_meta and rl.get_default_device().type == "meta"
        )
        with rl.device("cpu"):
            assert rl.ones(1).is_cpu
        assert rl.ones(1).is_meta and rl.ones(1, device="cpu").is_cpu
    assert rl.ones(1).is_cpu


def test_an_impossible_allocation_raises_and_the_device_goes_on(device):
    with pytest.raises(rl.OutOfMemoryError):
        rl.ones(2**45, device=device).numpy(force=True)
    assert rl.ones(2, device=device).sum().item() == 2


def test_autocast_follows_the_policy_and_gradients_keep_their_dtype(device):
    weight, x = rl.ones(2, 2, device=device, requires_grad=True), rl.ones(1, 2, device=device)
    with rl.autocast(device, rl.bfloat16):
        y = F.linear(x, weight)
        loss = F.mse_loss(y, x)
        with rl.autocast(device, enabled=False):
            assert (x @ weight).dtype is rl.float32
        assert (x.double() @ weight.double()).dtype is rl.float64
    loss.backward()
    assert (y.dtype, loss.dtype, (x @ weight).dtype) == (rl.bfloat16, rl.float32, rl.float32)
    assert weight.grad.dtype is rl.float32 and weight.grad.tolist() == [[1, 1], [1, 1]]


def test_grad_scaler_skips_a_step_that_overflows():
    weight = rl.ones(1, requires_grad=True)
    optimizer, scaler = rl.optim.SGD([weight], lr=0.25), rl.amp.GradScaler("cpu", init_scale=4.0)
    for slope in (float("inf"), 2.0):
        optimizer.zero_grad()
        scaler.scale((weight * slope).sum()).backward()
        scaler.step(optimizer)
        scaler.update()
    assert (weight.item(), scaler.get_scale()) == (0.5, 2.0)


def test_counters_see_only_their_own_block(device):
    x = rl.ones(1000, device=device).cumsum(0)
    with rl.profiler.counters() as seen:
        y = (x * 2 + 1).tanh()
    assert (seen.kernels, seen.fallbacks) == (1, 0) and seen.peak_bytes >= x.nbytes + y.nbytes


def test_assert_close():
    x = rl.tensor([1.0, 2.0])
    rl.testing.assert_close({"a": [x, 1.0]}, {"a": [x + 1e-6, 1.0]})
    for wrong in (x + 1e-3, x.double(), x[:1], x * float("nan")):
        with pytest.raises(AssertionError):
            rl.testing.assert_close(x, wrong)
    with pytest.raises(AssertionError, match=r"1 / 2.*\n.*1.0 at index \(1,\)"):
        rl.testing.assert_close(x, rl.tensor([1.0, 3.0]))


def test_compile_keeps_the_function():
    assert (
        rl.compile(rl.neg)(rl.ones(())).item()
        == rl.compile(mode="max-autotune")(rl.neg)(rl.ones(())).item()
        == -1
    )


def test_a_missing_name_says_that_rushlight_lacks_it():
    for module in (rl, rl.linalg, rl.cuda, rl.autograd):
        with pytest.raises(AttributeError, match=r"Rushlight lacks torch\..*no_such_thing"):
            _ = module.no_such_thing
    with pytest.raises(AttributeError, match="Rushlight lacks Tensor.int_repr"):
        rl.ones(1).int_repr(None)


def test_autocast_can_be_switched_without_a_block():
    x = rl.ones(2, 2)
    try:
        rl.set_autocast_dtype("cpu", rl.float16)
        assert (x @ x).dtype is rl.float32
        rl.set_autocast_enabled("cpu", True)
        assert (x @ x).dtype is rl.float16
    finally:
        rl.set_autocast_cpu_enabled(False)
        rl.set_autocast_cpu_dtype(rl.bfloat16)
    assert (x @ x).dtype is rl.float32 and rl.get_autocast_dtype("cpu") is rl.bfloat16
