"""What only the CUDA device does, against NumPy in float64. Without a card these are skipped."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
import rushlight.nn.functional as F

pytestmark = pytest.mark.usefixtures("cuda")
ROUNDING = {rl.float16: 2e-3, rl.bfloat16: 1.5e-2, rl.float32: 2e-6, rl.float64: 1e-13}


def normal(*shape, dtype=rl.float32, seed=0):
    values = np.random.default_rng([seed, *shape]).standard_normal(shape)
    return rl.tensor(values).to(dtype).cuda()


def exact(tensor):
    return tensor.detach().cpu().double()


def error(got, want):
    assert got.shape == want.shape
    return float((exact(got) - want).norm() / want.norm())


@pytest.mark.parametrize("dtype", ROUNDING, ids=str)
@pytest.mark.parametrize("rows", [70, 20_000])
def test_products_of_every_layout(dtype, rows):
    a, b = normal(2, 3, rows, 48, dtype=dtype), normal(2, 3, 48, 40, dtype=dtype)
    bias, whole = normal(41, dtype=dtype), normal(rows, 40, dtype=dtype)
    programs = [
        lambda a, b, bias, whole: a @ b,
        lambda a, b, bias, whole: b.mT @ a.mT,
        lambda a, b, bias, whole: a.transpose(0, 1) @ b.transpose(0, 1),
        lambda a, b, bias, whole: a[0] @ b[1, :1],
        lambda a, b, bias, whole: a[0, 0, 1:, 1:] @ b[0, 1, 1:, 3:],
        lambda a, b, bias, whole: a[0, 0, ::2, ::2] @ b[0, 1, ::2],
        lambda a, b, bias, whole: a[0, 0, 0] @ b[0, 0],
        lambda a, b, bias, whole: a[0, 0] @ b[0, 0, :, 0],
        lambda a, b, bias, whole: F.linear(a, b[0, 0].T.contiguous(), bias[:40]),
        lambda a, b, bias, whole: F.linear(a, b[0, 0].T, bias[1:]),
        lambda a, b, bias, whole: F.linear(a[0, 0, :1], b[0, 0].T, bias[:40]),
        lambda a, b, bias, whole: rl.addmm(whole, a[1, 1], b[1, 2]),
        lambda a, b, bias, whole: rl.addmm(whole[:, :1], a[1, 1], b[1, 2]),
        lambda a, b, bias, whole: rl.baddbmm(whole, a[1], b[1]),
        lambda a, b, bias, whole: rl.baddbmm(bias[:40], a[1], b[1]),
    ]
    operands = a, b, bias, whole
    for number, program in enumerate(programs):
        with rl.profiler.counters() as seen:
            got = program(*operands).cpu()
        assert got.dtype == dtype and seen.fallbacks == 0
        assert error(got, program(*map(exact, operands))) < ROUNDING[dtype], number


@pytest.mark.parametrize("sides", [(256, 512, 512), (1100, 67, 1030), (70, 16000, 61)])
def test_products_use_tf32_just_when_allowed(sides, monkeypatch):
    a, b = normal(*sides[:2]), normal(*sides[1:])
    want = exact(a) @ exact(b)
    assert error(a @ b, want) < 3e-6
    monkeypatch.setattr(rl.backends.cuda.matmul, "allow_tf32", True)
    assert rl.get_float32_matmul_precision() == "high"
    assert (1e-5 if rl.cuda.is_tf32_supported() else 0) < error(a @ b, want) < 1e-3


@pytest.mark.parametrize("allowed", [True, False])
@pytest.mark.parametrize("stride", [1, 2])
def test_convolutions_use_tf32_just_when_allowed(allowed, stride, monkeypatch):
    monkeypatch.setattr(rl.backends.cudnn, "allow_tf32", allowed)

    def results(x, w):
        y = F.conv2d(x.requires_grad_(), w.requires_grad_(), stride=stride, padding=1)
        return y, *rl.autograd.grad(y.sin().sum(), (x, w))

    x, w = normal(6, 66, 15 * stride, 18 * stride), normal(72, 66, 3, 3) / 25
    for got, want in zip(results(x, w), results(exact(x), exact(w)), strict=True):
        low, high = (1e-5, 2e-3) if allowed and rl.cuda.is_tf32_supported() else (0, 5e-6)
        assert low < error(got, want) < high


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16, rl.float32], ids=str)
@pytest.mark.parametrize(
    "images, weights, options",
    [
        ((32, 64, 32, 32), (64, 64, 3, 3), {"padding": 1}),
        ((64, 64, 35, 30), (128, 32, 3, 5), {"stride": 2, "dilation": (2, 1), "groups": 2}),
        ((64, 96, 900), (64, 96, 4), {"padding": "same"}),
        ((8, 32, 12, 20, 20), (48, 32, 3, 3, 3), {"padding": 1}),
        ((2, 5, 9, 9), (7, 5, 3, 3), {}),
    ],
)
def test_convolutions_large_enough_for_cudnn_repeat_exactly(
    dtype, images, weights, options, monkeypatch
):
    monkeypatch.setattr(rl.backends.cudnn, "allow_tf32", False)
    convolve = F.conv1d, F.conv2d, F.conv3d

    def results(x, w):
        y = convolve[x.dim() - 3](x.requires_grad_(), w.requires_grad_(), **options)
        return y, *rl.autograd.grad(y, (x, w), normal(*y.shape, dtype=dtype).to(y.dtype))

    x, w = normal(*images, dtype=dtype), normal(*weights, dtype=dtype)
    first = results(x, w)
    for got, want in zip(first, results(x.detach().double(), w.detach().double()), strict=True):
        assert error(got, exact(want)) < max(ROUNDING[dtype], 1e-5)
    assert all(all(map(rl.equal, first, results(x, w))) for _ in range(7))


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16, rl.float32], ids=str)
@pytest.mark.parametrize(
    "queries, keys, key_width, value_width, hiding",
    [
        (130, 130, 64, 64, "causal"),
        (70, 150, 64, 64, "causal"),
        (150, 33, 64, 64, "causal"),
        (128, 192, 32, 32, None),
        (1, 100, 128, 128, None),
        (67, 45, 80, 40, "mask"),
        (20, 30, 12, 20, "mask"),
        (20, 30, 7, 19, None),
    ],
)
def test_attention_on_tensor_cores(dtype, queries, keys, key_width, value_width, hiding):
    sides = (queries, key_width), (keys, key_width), (keys, value_width), (queries, value_width)
    operands = [
        normal(2, rows, 2, width, dtype=dtype, seed=seed).transpose(1, 2)
        for seed, (rows, width) in enumerate(sides)
    ]
    mask = normal(queries, keys) > -0.5
    mask[0] = False

    def results(q, k, v, grad):
        inputs = [x.detach().requires_grad_() for x in (q, k, v)]
        seen = mask.to(q.device) if hiding == "mask" else None
        out = F.scaled_dot_product_attention(*inputs, seen, is_causal=hiding == "causal")
        return out, *rl.autograd.grad(out, inputs, grad)

    for got, want in zip(results(*operands), results(*map(exact, operands)), strict=True):
        assert got.dtype == dtype and error(got, want) < ROUNDING[dtype]


def test_attention_keeps_no_scores():
    q = normal(1, 1, 1024, 32, dtype=rl.bfloat16).requires_grad_()
    before = rl.cuda.memory_allocated()
    rl.cuda.reset_peak_memory_stats()
    F.scaled_dot_product_attention(q, q, q, is_causal=True).sum().backward()
    assert rl.cuda.max_memory_allocated() - before < 1024 * 1024


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, np.complex128])
def test_large_factorisations_stay_on_the_card(dtype):
    if "not found" in dict(rl._native.cuda_libraries())["cuSOLVER"]:
        pytest.skip("this CUDA test needs cuSOLVER")
    parts = np.random.default_rng(0).standard_normal((2, 2, 600, 530))
    a = (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)
    gram = a.conj().swapaxes(1, 2) @ a / 600 + np.eye(530, dtype=dtype)
    tall, square = rl.tensor(a).cuda(), rl.tensor(gram).cuda()
    linalg = rl.linalg
    with rl.profiler.counters() as seen:
        u, s, vh = linalg.svd(tall, full_matrices=False)
        full = linalg.svd(tall).U
        (w, v), factor, (q, r) = linalg.eigh(square), linalg.cholesky(square), linalg.qr(tall)
        p, lower, upper = linalg.lu(tall)
        pairs = [
            (u * s[:, None] @ vh, a),
            (full.mH @ full, np.eye(600)[None].repeat(2, 0)),
            (linalg.svdvals(tall), np.linalg.svd(a, compute_uv=False)),
            (v * w[:, None] @ v.mH, gram),
            (linalg.eigvalsh(square), np.linalg.eigvalsh(gram)),
            (factor, np.linalg.cholesky(gram)),
            (q @ r, a),
            (p @ lower @ upper, a),
            (square @ linalg.solve(square, tall.mT), a.swapaxes(1, 2)),
        ]
        pairs = [(got.cpu().resolve_conj().numpy(), want) for got, want in pairs]
    assert seen.fallbacks == 0
    for number, (got, want) in enumerate(pairs):
        assert np.linalg.norm(got - want) < 200 * np.finfo(dtype).eps * np.linalg.norm(want), number


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64], ids=str)
def test_fourier_transforms_large_enough_for_cufft(dtype):
    x = normal(2100, 1024, dtype=dtype)
    programs = [
        lambda fft, x: fft.rfft2(x),
        lambda fft, x: fft.ifft(fft.fft(x[:, 1:]) * 1j, None, 0),
        lambda fft, x: fft.rfft(x[:, 3:-1], None, -1, "ortho"),
        lambda fft, x: fft.irfft(fft.rfft(x.reshape(-1))),
    ]
    for number, program in enumerate(programs):
        want = program(np.fft, exact(x).numpy())
        for _ in range(6):
            got = program(rl.fft, x).cpu().numpy()
        assert np.linalg.norm(got - want) < ROUNDING[dtype] * np.linalg.norm(want), number


def test_awkward_large_matrices_give_what_the_cpu_gives():
    a = normal(150, 140, dtype=rl.float64)
    for awkward in (a * 0, a * 1e200, a * 1e-200, a[:, :3] @ a[:3]):
        want = np.linalg.svd(awkward.cpu().numpy(), compute_uv=False)
        assert_allclose(rl.linalg.svd(awkward).S.cpu().numpy(), want, atol=1e-13 * want[0])
    assert rl.linalg.cholesky_ex(a[:140] + a[:140].T).info.item() > 0
    a[3, 4] = np.nan
    with pytest.raises(rl.linalg.LinAlgError):
        rl.linalg.svd(a)


def test_a_repeated_plan_follows_its_scalars_and_buffers():
    x, weight = normal(40, 40), normal(40, 40, seed=1) / 7
    want, kept = exact(x), []
    for step in range(20):
        for _ in range(3):
            x, want = ((x @ weight) + step).sin(), ((want @ exact(weight)) + step).sin()
        assert error(x, want) < 1e-4
        # Holding some results moves the later ones.
        kept += [x] * (step % 7 == 6)


def test_a_full_card_raises_and_stays_usable():
    total = rl.cuda.mem_get_info()[1]
    with pytest.raises(rl.cuda.OutOfMemoryError):
        rl.empty(2 * total, dtype=rl.uint8, device="cuda")
    with pytest.raises(rl.cuda.OutOfMemoryError, match="CUDA out of memory"):
        too_long = rl.empty(total - 1024, dtype=rl.uint8, device="cuda")
        too_long[:1].fill_(1).item()
    assert rl.ones(5, device="cuda").sum().item() == 5


def test_memory_is_counted_and_given_back():
    rl.cuda.empty_cache()
    before = rl.cuda.memory_allocated(), rl.cuda.memory_reserved()
    x = rl.zeros(40 << 20, dtype=rl.uint8).cuda()
    assert rl.cuda.memory_allocated() - before[0] == 40 << 20
    del x
    rl.cuda.empty_cache()
    assert rl.cuda.memory_reserved() <= before[1]
    assert rl.cuda.max_memory_reserved() >= 40 << 20


def test_long_transfers_arrive_whole():
    values = np.random.default_rng(0).integers(0, 256, 45_000_001, dtype=np.uint8)
    pieces = [rl.tensor(values[start:]).cuda() for start in (0, 44_000_000, 44_999_990)]
    for piece in pieces:
        assert_array_equal(piece.cpu().numpy(), values[len(values) - len(piece) :])


def test_a_graph_leaves_its_result_at_one_address():
    x = normal(8, 8)
    with rl.cuda.graph(graph := rl.cuda.CUDAGraph()):
        y = (x @ x).relu()
    assert len({(graph.replay(), y.data_ptr())[1] for _ in range(4)}) == 1


def test_each_card_keeps_its_own_tensors():
    last = rl.cuda.device_count() - 1
    with rl.cuda.device(last):
        x = rl.arange(4, device="cuda")
    assert x.device == rl.device("cuda", last) and rl.cuda.current_device() == 0
    assert (x.to("cuda:0") * 2).tolist() == [0, 2, 4, 6]
    with pytest.raises(RuntimeError, match="invalid device ordinal"):
        x.to(f"cuda:{last + 1}")
    if last:
        with pytest.raises(RuntimeError, match="device"):
            x + x.to("cuda:0")
