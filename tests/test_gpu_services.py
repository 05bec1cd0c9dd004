"""`torch.cuda`'s events, graphs and switches, and the folds that GPUs pack, on each GPU."""

import gc
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import _native, nn

HAS_CARD = rl.cuda.is_available()


@pytest.fixture(params=["webgpu", "cuda"])
def gpu(request):
    """Makes "cuda" name each kind of GPU in turn."""
    if request.param == "cuda":
        request.getfixturevalue("cuda")
    _native.set_cuda_alias(request.param)
    yield request.param
    _native.set_cuda_alias("cuda" if HAS_CARD else "none")


def test_events_time_the_work_between_them(gpu):
    x = rl.ones(64, 64, device="cuda")
    start, middle, end = (rl.cuda.Event(enable_timing=True) for _ in range(3))
    start.record()
    y = x @ x
    middle.record()
    y = y @ x
    end.record()
    end.synchronize()
    assert end.query() and y[0, 0].item() == 64 * 64
    parts = start.elapsed_time(middle), middle.elapsed_time(end)
    assert min(parts) > 0 and sum(parts) == pytest.approx(start.elapsed_time(end), rel=1e-2)
    with pytest.raises(ValueError, match="recorded"):
        start.elapsed_time(rl.cuda.Event(enable_timing=True))


def test_a_graph_runs_only_when_replayed_and_sees_new_inputs(gpu):
    x, total = rl.arange(6.0, device="cuda"), rl.zeros(6, device="cuda")
    graph = rl.cuda.CUDAGraph()
    with rl.cuda.graph(graph):
        assert rl.cuda.is_current_stream_capturing()
        y = (x * rl.tensor([2.0] * 6, device="cuda")).cumsum(0)
        total += y
    assert total.tolist() == [0] * 6
    want = np.zeros(6)
    for step in range(8):
        x.copy_(rl.arange(6.0) + step)
        graph.replay()
        want += (last := np.cumsum(2 * (np.arange(6) + step)))
        assert (y + 0).tolist() == list(last)
    assert total.tolist() == list(want)


def test_each_replay_draws_what_the_same_code_would(gpu):
    graph = rl.cuda.CUDAGraph()
    with rl.cuda.graph(graph):
        noise = rl.rand(9, device="cuda") * 2 + rl.randn(9, device="cuda")
    rl.manual_seed(5)
    replayed = [(graph.replay(), noise.tolist())[1] for _ in range(3)]
    rl.manual_seed(5)
    assert replayed == [
        (rl.rand(9, device="cuda") * 2 + rl.randn(9, device="cuda")).tolist() for _ in range(3)
    ]
    own = rl.Generator().manual_seed(99)
    with pytest.raises(NotImplementedError, match="default generator"), rl.cuda.graph(graph):
        noise = rl.rand(9, device="cuda", generator=own)


def test_a_captured_training_step_trains_as_a_plain_one(gpu):
    def weights_after_training(captured):
        rl.manual_seed(0)
        model, x = nn.Linear(5, 3).cuda(), rl.zeros(4, 5, device="cuda")
        optimizer = rl.optim.Adam(model.parameters(), lr=0.1, capturable=True)

        def step():
            optimizer.zero_grad()
            model(x).square().mean().backward()
            optimizer.step()

        if captured:
            with rl.cuda.graph(graph := rl.cuda.CUDAGraph()):
                step()
        for _ in range(6):
            x.copy_(rl.randn(4, 5))
            graph.replay() if captured else step()
        return model.weight.detach().cpu().numpy()

    assert_allclose(weights_after_training(True), weights_after_training(False), rtol=1e-5)


def test_a_replay_starts_from_the_values_that_were_spelled_out(gpu):
    x, graph = rl.ones(2, device="cuda"), rl.cuda.CUDAGraph()
    with rl.cuda.graph(graph):
        total = rl.tensor([1.0, 2.0], device="cuda")
        total += x
        with pytest.raises(RuntimeError, match="captured"):
            x.copy_(rl.zeros(2))
    assert [(graph.replay(), total.tolist())[1] for _ in range(2)] == [[2, 3]] * 2


def test_other_threads_are_not_captured(gpu):
    x, sums = rl.ones(3, device="cuda"), []
    with rl.cuda.graph(rl.cuda.CUDAGraph()):
        for _ in range(20):
            thread = threading.Thread(target=lambda: sums.append(x.sum().item()))
            thread.start()
            thread.join()
    assert sums == [3] * 20


def test_an_event_leaves_a_fault_to_the_next_read(gpu):
    picked = rl.ones(3, device="cuda")[rl.tensor([7], device="cuda")]
    (event := rl.cuda.Event()).record()
    event.synchronize()
    with pytest.raises(IndexError):
        picked.tolist()


def test_reading_during_a_capture_raises_and_ends_it(gpu):
    x = rl.ones(3, device="cuda")
    with pytest.raises(RuntimeError, match="captured"), rl.cuda.graph(rl.cuda.CUDAGraph()):
        x.sum().item()
    assert not rl.cuda.is_current_stream_capturing() and x.sum().item() == 3
    with pytest.raises(RuntimeError, match="not finished a capture"):
        rl.cuda.CUDAGraph().replay()


@pytest.mark.parametrize("shape", [(9000, 8), (70, 1000), (3, 600, 44)])
@pytest.mark.parametrize("dtype", [rl.float32, rl.float16], ids=str)
def test_folding_columns_four_at_a_time(gpu, shape, dtype):
    values = np.random.default_rng(0).integers(-8, 9, shape)
    x = rl.tensor(values).to(dtype).cuda()
    peak = x.amax(-2, keepdim=True)
    results = x - peak, x.float().sum(-2), x.argmin(-2), (x == peak).sum(-2)
    top = values.max(-2, keepdims=True)
    wanted = values - top, values.sum(-2), values.argmin(-2), (values == top).sum(-2)
    for got, want in zip(results, wanted, strict=True):
        np.testing.assert_array_equal(got.cpu().numpy(), want)


@pytest.mark.parametrize("sides", [(256, 1024, 256), (1100, 67, 1030), (70, 16000, 61)])
def test_products_of_float16_are_summed_in_float32(gpu, sides):
    rng = np.random.default_rng(0)
    a, b, bias = (rng.integers(-2, 3, shape) for shape in (sides[:2], sides[1:], sides[2:]))
    operands = [rl.tensor(x).half().cuda() for x in (bias, a, b)]
    want = (a.astype(float) @ b.astype(float) + bias).astype(np.float16)
    np.testing.assert_array_equal(rl.addmm(*operands).cpu().numpy(), want)


def test_a_long_fold_also_stores_what_it_folds(gpu):
    values = np.random.default_rng(0).integers(-8, 9, (40_000, 8)).astype(np.float32)
    x = rl.tensor(values).cuda()
    total = x.mul_(2).sum(0)
    shifted, squares = x - total, x * x
    assert total.tolist() == (2 * values.sum(0)).tolist()
    for got, want in (
        (x, 2 * values),
        (shifted, 2 * (values - values.sum(0))),
        (squares, 4 * values**2),
    ):
        np.testing.assert_array_equal(got.cpu().numpy(), want)


def test_the_switches_for_tf32_follow_each_other(monkeypatch):
    from rushlight.backends import _tf32, cuda, cudnn

    def allowed():
        return _native.allows_tf32(False), _native.allows_tf32(True)

    monkeypatch.setattr(_tf32, "_levels", {})
    try:
        assert allowed() == (False, True)
        rl.backends.fp32_precision = "ieee"
        assert allowed() == (False, False) and cudnn.conv.fp32_precision == "ieee"
        rl.backends.fp32_precision = "none"
        with cudnn.flags(enabled=False):
            assert allowed() == (False, False)
        rl.set_float32_matmul_precision("medium")
        assert allowed() == (True, True) and cuda.matmul.allow_tf32
        cuda.matmul.allow_tf32 = cudnn.allow_tf32 = False
        assert allowed() == (False, False) and rl.get_float32_matmul_precision() == "highest"
    finally:
        cuda.matmul.allow_tf32, cudnn.allow_tf32 = False, True


def test_memory_figures_follow_known_sizes():
    device = "webgpu"
    gc.collect()
    rl.cuda.synchronize(device)
    before = rl.cuda.memory_stats(device)["allocated_bytes.all.current"]
    held = rl.rand(1 << 20, device=device)
    held[0].item()
    stats = rl.cuda.memory_stats(device)
    assert stats["allocated_bytes.all.current"] - before == 4 << 20
    assert stats["reserved_bytes.all.peak"] >= stats["allocated_bytes.all.peak"] >= 4 << 20
