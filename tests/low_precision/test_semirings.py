"""Semiring products against broadcasting."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import floyd_warshall

import rushlight as rl

OPERATIONS = {
    "min_plus": (np.min, np.add),
    "max_plus": (np.max, np.add),
    "max_min": (np.max, np.minimum),
    "min_max": (np.min, np.maximum),
    "or_and": (np.any, np.logical_and),
    "plus_max": (np.sum, np.maximum),
}
each_semiring = pytest.mark.parametrize("name", OPERATIONS)


def broadcast(a, b, name):
    fold, term = OPERATIONS[name]
    with np.errstate(invalid="ignore"):
        return fold(term(a[..., None], b[..., None, :, :]), axis=-2)


def product(a, b, name, device):
    with rl.profiler.counters() as seen:
        got = rl.semiring_matmul(rl.tensor(a, device=device), rl.tensor(b, device=device), name)
        got = got.cpu().numpy()
    assert seen.fallbacks == 0
    return got


def whole_numbers(*shape, dtype=np.float32):
    random = np.random.default_rng(shape)
    return (random.integers(-99, 99, shape) * (random.random(shape) < 0.2)).astype(dtype)


@each_semiring
def test_shapes_and_layouts(name, device):
    for a, b in (
        (whole_numbers(70, 300), whole_numbers(300, 131)),
        (whole_numbers(2, 1, 9, 5).mT, whole_numbers(3, 7, 9).mT),
        (whole_numbers(1, 40), whole_numbers(2, 40, 50)),
    ):
        assert_array_equal(product(a, b, name, device), broadcast(a, b, name), strict=True)


def test_vectors_lose_their_dimension():
    a, v = whole_numbers(2, 4, 4), whole_numbers(4)
    assert_array_equal(product(a, v, "max_plus", "cpu"), (a + v).max(-1), strict=True)
    assert_array_equal(product(v, a, "max_plus", "cpu"), (a.mT + v).max(-1), strict=True)
    assert_array_equal(product(v, v, "max_plus", "cpu"), (v + v).max(), strict=True)


@each_semiring
@pytest.mark.parametrize("odd", [[np.inf], [np.inf, -np.inf], [np.nan]], ids=str)
def test_nan_and_infinities(name, odd, device):
    a, b, random = whole_numbers(70, 270), whole_numbers(270, 67), np.random.default_rng(1)
    a[::2, [3, 269]], b[[3, 269], ::3] = random.choice(odd, (35, 2)), random.choice(odd, (2, 23))
    assert_array_equal(product(a, b, name, device), broadcast(a, b, name))


@each_semiring
@pytest.mark.parametrize("dtype", "bool int8 uint8 int16 int32 int64 float16 float64".split())
def test_dtypes(name, dtype):
    random = np.random.default_rng(2)
    a, b = (random.integers(-120, 120, shape).astype(dtype) for shape in ((7, 3), (3, 20)))
    got, want = product(a, b, name, "cpu"), broadcast(a, b, name)
    assert got.dtype == (np.int64 if want.dtype == np.uint64 else want.dtype)
    assert_array_equal(got, want)


@pytest.mark.parametrize("dtype", ["uint8", "int64"])
def test_integers_on_each_device(dtype, device):
    a, b = whole_numbers(7, 3, dtype=dtype), whole_numbers(3, 20, dtype=dtype)
    assert_array_equal(product(a, b, "max_plus", device), broadcast(a, b, "max_plus"))


@pytest.mark.parametrize(
    ("dtype", "low", "high"),
    [("float32", -np.inf, np.inf), ("uint8", 0, 255), ("int64", -(2**63), 2**63 - 1)],
)
def test_no_terms_give_the_identity(dtype, low, high):
    for name, identity in zip(OPERATIONS, [high, low, low, high, False, 0], strict=True):
        got = product(np.zeros((2, 0), dtype), np.zeros((0, 3), dtype), name, "cpu")
        assert got.tolist() == [[identity] * 3] * 2


def test_squaring_finds_shortest_paths(device):
    random = np.random.default_rng(3)
    lengths = np.where(random.random((60, 60)) < 0.04, random.random((60, 60)) + 0.1, np.inf)
    np.fill_diagonal(lengths, 0)
    paths = rl.tensor(lengths, dtype=rl.float32, device=device)
    for _ in range(6):
        paths = rl.semiring_matmul(paths, paths, "min_plus")
    assert_allclose(paths.cpu().numpy(), floyd_warshall(lengths), rtol=1e-6)


SPELLED = {
    "min_plus": lambda a, b: (a + b).amin(-2),
    "max_plus": lambda a, b: (a + b).amax(-2),
    "max_min": lambda a, b: a.minimum(b).amax(-2),
    "min_max": lambda a, b: a.maximum(b).amin(-2),
    "plus_max": lambda a, b: a.maximum(b).sum(-2),
}


@pytest.mark.parametrize("name", SPELLED)
def test_ties_share_the_gradient_as_in_the_spelled_out_product(name, device):
    a, b = (
        rl.tensor(whole_numbers(*shape), device=device, requires_grad=True)
        for shape in ((2, 6, 9), (9, 5))
    )
    outs = rl.semiring_matmul(a, b, name), SPELLED[name](a[..., None], b)
    rl.testing.assert_close(*(rl.autograd.grad(out.cos().sum(), (a, b)) for out in outs))


@pytest.mark.parametrize("name", SPELLED)
def test_derivatives_match_finite_differences(name):
    rl.manual_seed(0)
    factors = [rl.randn(shape, dtype=rl.float64, requires_grad=True) for shape in ((3, 4), (4, 2))]

    def squared(a, b):
        return rl.semiring_matmul(a, b, name).square()

    assert rl.autograd.gradcheck(squared, factors, check_forward_ad=True)
    assert rl.autograd.gradgradcheck(squared, factors)


def test_the_terms_are_never_stored(device):
    rl.manual_seed(0)
    a, b = (rl.randn(200, 200).to(device).requires_grad_() for _ in range(2))
    with rl.profiler.counters() as forward:
        out = rl.semiring_matmul(a, b, "max_min")
    with rl.profiler.counters() as backward:
        of_a, of_b = rl.autograd.grad(out.sum(), (a, b))
    assert forward.kernels == 1
    assert backward.peak_bytes - forward.peak_bytes < 20 * a.nbytes
    assert float(of_a.sum() + of_b.sum()) == pytest.approx(out.numel())


def test_vmap_gives_each_sample_its_product():
    a, b = rl.tensor(whole_numbers(3, 4, 5)), rl.tensor(whole_numbers(5, 6))
    for name in "min_plus", "or_and":
        mapped = rl.vmap(rl.semiring_matmul, (0, None, None))(a, b, name)
        assert_array_equal(mapped.numpy(), broadcast(a.numpy(), b.numpy(), name))


def test_bad_arguments_are_named():
    x = rl.ones(2, 3)
    with pytest.raises(ValueError, match='no semiring "plus_min"'):
        rl.semiring_matmul(x, x.t(), "plus_min")
    with pytest.raises(RuntimeError, match="3 does not match 2"):
        rl.semiring_matmul(x, x, "min_plus")
    with pytest.raises(RuntimeError, match="do not broadcast"):
        rl.semiring_matmul(x.expand(2, 2, 3), x.t().expand(3, 3, 2), "min_plus")
    with pytest.raises(NotImplementedError, match="complex64"):
        rl.semiring_matmul(x * 1j, x.t(), "min_plus")
