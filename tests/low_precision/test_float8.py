"""The 8-bit floats against their definition, and the products of one-byte numbers against NumPy."""

import copy
import io
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl

E4M3, E5M2 = rl.float8_e4m3fn, rl.float8_e5m2
each_format = pytest.mark.parametrize("dtype", [E4M3, E5M2], ids=["e4m3", "e5m2"])
CODES = np.arange(256, dtype=np.uint8)


def magnitudes(dtype):
    """What the codes from 0 to that of an overflow would mean, if all were finite."""
    bits, bias, last = (3, 7, 0x7E) if dtype is E4M3 else (2, 15, 0x7C)
    exponent, fraction = np.divmod(np.arange(last + 1), 2**bits)
    return (fraction / 2**bits + (exponent > 0)) * 2.0 ** (np.maximum(exponent, 1) - bias)


def every_code(dtype, device="cpu"):
    return rl.tensor(CODES, device=device).view(dtype)


def codes(x):
    return x.view(rl.uint8).cpu().numpy()


@each_format
def test_every_code_widens_exactly(dtype, device):
    half = np.full(128, np.nan)
    half[: len(magnitudes(dtype))] = magnitudes(dtype)
    half[0x7C] = np.inf if dtype is E5M2 else half[0x7C]
    x = every_code(dtype, device)
    for got in (x.float().cpu().numpy(), np.array(x.tolist())):
        assert_array_equal(got, np.concatenate([half, -half]))
        assert np.signbit(got[128]) and not np.signbit(got[0])


@each_format
def test_every_boundary_rounds_to_the_nearest_and_then_to_even(dtype, device):
    grid = magnitudes(dtype)
    below, middles = np.arange(len(grid) - 1), np.float32((grid[:-1] + grid[1:]) / 2)
    huge = np.float32([2 * grid[-1], 3e38, np.inf])
    given = [grid, np.nextafter(middles, 0), middles, np.nextafter(middles, np.inf), huge, [np.nan]]
    want = [range(len(grid)), below, below + below % 2, below + 1, [len(grid) - 1] * 3, [0x7F]]
    given, want = np.float32(np.concatenate(given)), np.concatenate(want)
    given, want = np.concatenate([given, -given]), np.concatenate([want, want + 128])
    assert_array_equal(codes(rl.tensor(given, device=device).to(dtype)), want)
    assert_array_equal(codes(rl.tensor(given.tolist(), dtype=dtype)), want)


@each_format
def test_moving_elements_keeps_every_code(dtype, device):
    x, order = every_code(dtype, device), np.random.default_rng(0).permutation(256)
    index, scattered = rl.tensor(order, device=device), rl.zeros_like(x)
    scattered[index] = x
    assert_array_equal(codes(x.view(16, 16).t().contiguous()), CODES.reshape(16, 16).T)
    assert_array_equal(codes(rl.cat([x[1:], x.flip(0)])), np.r_[CODES[1:], CODES[::-1]])
    assert_array_equal(codes(x[index]), order)
    assert_array_equal(codes(scattered)[order], CODES)


@each_format
def test_casts_fuse_and_still_round(dtype, device):
    x = rl.linspace(-30, 30, 1001).to(device)
    want = (x * 3).to(dtype).cpu().float() / 3
    with rl.profiler.counters() as seen:
        got = ((x * 3).to(dtype).float() / 3).cpu()
    assert got.equal(want) and not got.allclose(x.cpu(), rtol=1e-2)
    assert (seen.kernels, seen.fallbacks) == (1, 0)


@each_format
def test_files_and_exchange_keep_every_code(dtype, tmp_path):
    x, file = every_code(dtype).view(16, 16).t(), io.BytesIO()
    rl.save(x, file)
    rl.save({"x": x}, tmp_path / "x.safetensors")
    assert (b'"F8_E4M3"' if dtype is E4M3 else b'"F8_E5M2"') in (
        tmp_path / "x.safetensors"
    ).read_bytes()
    for twin in (
        rl.load(io.BytesIO(file.getvalue())),
        rl.load(tmp_path / "x.safetensors")["x"],
        pickle.loads(pickle.dumps(x)),
        copy.deepcopy(x),
        rl.from_dlpack(x),
    ):
        assert twin.dtype is dtype
        assert_array_equal(codes(twin), CODES.reshape(16, 16).T)


def noise(dtype, device, *shape):
    values = np.random.default_rng(shape).standard_normal(shape, dtype=np.float32)
    return rl.tensor(values, device=device).to(dtype)


def exact(x):
    return x.detach().cpu().double().numpy()


SIZES = [(1, 700, 70), (48, 64, 32), (37, 1030, 43), (530, 21, 300)]


@pytest.mark.parametrize("sizes", SIZES, ids=str)
@pytest.mark.parametrize("formats", [(E4M3, E4M3), (E5M2, E4M3), (E4M3, E5M2)], ids=str)
def test_scaled_products(formats, sizes, device):
    m, k, n = sizes
    a, b = noise(formats[0], device, m, k), noise(formats[1], device, n, k).t()
    rows, columns = noise(rl.float32, device, m, 1), noise(rl.float32, device, 1, n)
    for scale_a, scale_b, dtype in (
        (rows[0, 0], columns[0, 1], rl.float32),
        (rows, columns, rl.half),
    ):
        bias = noise(dtype, device, n)
        with rl.profiler.counters() as seen:
            got = rl._scaled_mm(a, b, scale_a, scale_b, bias, out_dtype=dtype).cpu()
        want = exact(a) @ exact(b) * exact(scale_a) * exact(scale_b) + exact(bias)
        # The 8-bit tensor cores keep fewer digits than float32 within short runs of a sum.
        rounding = 1e-3 if dtype is rl.half or device == "cuda" else 1e-6
        assert got.dtype is dtype and seen.fallbacks == 0
        assert_allclose(exact(got), want, rtol=0, atol=rounding * abs(want).max())


@each_format
def test_a_scaled_product_reads_every_code(dtype, device):
    x, one = every_code(dtype, device).view(256, 1), rl.ones((), device=device)
    got = rl._scaled_mm(x, one.to(E4M3).view(1, 1), one, one, out_dtype=rl.float32)
    assert_array_equal(exact(got), exact(x))


def test_the_scale_of_a_result_applies_before_it_is_rounded_to_eight_bits():
    x, one = rl.full((2, 4), 16.0).to(E4M3), rl.tensor(1.0)
    assert rl._scaled_mm(x, x.t(), one, one).tolist() == [[448, 448]] * 2
    assert rl._scaled_mm(x, x.t(), one, one, scale_result=one / 8).tolist() == [[128, 128]] * 2


def test_a_scaled_product_has_the_gradients_of_its_formula(device):
    shapes = (3, 8), (8, 5), (3, 1), (1, 5), (5,)
    leaves = [noise(rl.float32, device, *shape).requires_grad_() for shape in shapes]
    a, b, scale_a, scale_b, bias = leaves
    fused = rl._scaled_mm(a.to(E5M2), b.to(E4M3), scale_a, scale_b, bias, out_dtype=rl.float32)
    spelled = a.to(E5M2).float() @ b.to(E4M3).float() * scale_a * scale_b + bias
    got, want = (rl.autograd.grad(out.sin().sum(), leaves) for out in (fused, spelled))
    rl.testing.assert_close(got, want, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("sizes", SIZES, ids=str)
def test_int8_products_are_exact_in_every_layout(sizes, device):
    (m, k, n), random = sizes, np.random.default_rng(0)
    a, b = (random.integers(-128, 128, shape, dtype=np.int8) for shape in ((m, k), (k, n)))

    def layouts(x):
        shifted = rl.tensor(np.pad(x, 1), device=device)[1:-1, 1:-1]
        return rl.tensor(x, device=device), rl.tensor(x.T.copy(), device=device).t(), shifted

    left, right = layouts(a), layouts(b)
    for i, j in (0, 0), (0, 1), (1, 2), (2, 1):
        with rl.profiler.counters() as seen:
            got = rl._int_mm(left[i], right[j]).cpu()
        assert got.dtype is rl.int32 and seen.fallbacks == 0
        assert_array_equal(got.numpy(), np.int64(a) @ np.int64(b))


def test_int8_sums_pass_the_reach_of_float32(device):
    x = rl.full((2, 100_001), -127, dtype=rl.int8, device=device)
    assert rl._int_mm(x, x.t()).tolist() == [[127 * 127 * 100_001] * 2] * 2


def test_byte_products_read_their_factors_in_place_and_take_vmap(device):
    x, one = noise(rl.float32, device, 3, 32, 64).mul(20), rl.ones((), device=device)
    for factors, product in (
        (x.to(rl.int8), lambda x: rl._int_mm(x, x.t())),
        (x.to(E4M3), lambda x: rl._scaled_mm(x, x.t(), one, one, out_dtype=rl.float32)),
    ):
        together = rl.vmap(product)(factors).cpu()
        with rl.profiler.counters() as seen:
            alone = product(factors[1]).cpu()
        assert seen.kernels == 1
        rl.testing.assert_close(together[1], alone, rtol=0, atol=1e-3 * float(alone.max()))


@pytest.mark.parametrize("dtype", [rl.float32, rl.float16, rl.bfloat16], ids=str)
@pytest.mark.parametrize("formats", [(E4M3, E4M3), (E5M2, E4M3), (E4M3, E5M2)], ids=str)
def test_tensor_cores_agree_with_the_portable_loops(formats, dtype, cuda):
    """Small whole numbers and powers of two leave no room for rounding before the last step."""
    rl.manual_seed(0)
    a, b = rl.randint(-2, 3, (130, 256)).to(formats[0]), rl.randint(-2, 3, (96, 256)).to(formats[1])
    rows, columns = 2.0 ** rl.randint(-2, 3, (130, 1)), 2.0 ** rl.randint(-2, 3, (1, 96))
    for scales in (rows[1, 0], columns[0, 2]), (rows, columns), (rows[0], columns):
        for bias in [], [rl.randint(-9, 9, (96,)).to(dtype)]:
            for is_fast in False, True:
                operands = a, b.t(), *scales, *bias
                got, want = (
                    rl._scaled_mm(
                        *(x.to(place) for x in operands), out_dtype=dtype, use_fast_accum=is_fast
                    )
                    for place in (cuda, "cpu")
                )
                assert got.cpu().equal(want)
