"""Random numbers follow their distributions, and one seed gives one stream everywhere."""

import math

import numpy as np
import pytest
from scipy import stats

import rushlight as rl

COUNT = 20_000
SIGNIFICANCE = 1e-3


def philox(seed, count):
    """Philox4x32-10, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3"."""
    words, key = [count % 2**32, count >> 32, 0, 0], [seed % 2**32, seed >> 32]
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * words[0], 2**32)
        high1, low1 = divmod(0xCD9E8D57 * words[2], 2**32)
        words = [high1 ^ words[1] ^ key[0], low1, high0 ^ words[3] ^ key[1], low0]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return words


def test_the_stream_is_philox(device):
    assert philox(0, 0) == [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    seed = 2**63 + 12345
    rl.manual_seed(seed)
    first, second = rl.rand(6, device=device), rl.rand(2, 2, device=device)
    stream = [word % 2**24 / 2**24 for count in range(3) for word in philox(seed, count)]
    assert second.flatten().tolist() == stream[8:]
    assert first.tolist() == stream[:6]


def test_a_saved_state_resumes_the_stream_and_leaves_the_global_one(device):
    rl.manual_seed(1)
    expected = rl.rand(3).tolist()
    rl.manual_seed(1)
    generator = rl.Generator().manual_seed(7)
    rl.randn(5, generator=generator, device=device)
    state = generator.get_state()
    drawn = rl.randint(1000, (9,), generator=generator, device=device).tolist()
    generator.set_state(state)
    assert rl.randint(1000, (9,), generator=generator).tolist() == drawn
    assert rl.rand(3).tolist() == expected


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
@pytest.mark.parametrize(
    ("method", "arguments", "distribution"),
    [
        ("uniform_", (-1, 3), stats.uniform(-1, 4)),
        ("normal_", (2, 0.5), stats.norm(2, 0.5)),
        ("log_normal_", (1, 0.5), stats.lognorm(0.5, scale=math.e)),
        ("exponential_", (4,), stats.expon(scale=0.25)),
        ("cauchy_", (1, 2), stats.cauchy(1, 2)),
        ("random_", (-(10**12), 10**12), stats.uniform(-1e12, 2e12)),
    ],
)
def test_continuous_distributions(device, dtype, method, arguments, distribution):
    rl.manual_seed(0)
    sample = getattr(rl.empty(COUNT, dtype=dtype, device=device), method)(*arguments).tolist()
    assert stats.kstest(sample, distribution.cdf).pvalue > SIGNIFICANCE
    assert stats.spearmanr(sample[1:], sample[:-1]).pvalue > SIGNIFICANCE


def weights(device):
    return rl.tensor([1.0, 2.0, 5.0], device=device)


@pytest.mark.parametrize(
    ("draw", "chances"),
    [
        (lambda d: rl.randint(-3, 4, (COUNT,), device=d) + 3, [1] * 7),
        (lambda d: rl.empty(COUNT, device=d).bernoulli_(0.25), [3, 1]),
        (lambda d: rl.full((COUNT,), 0.75, device=d).bernoulli(), [1, 3]),
        (lambda d: rl.empty(COUNT, device=d).geometric_(0.5).clamp(max=3) - 1, [2, 1, 1]),
        (lambda d: weights(d).multinomial(COUNT, replacement=True), [1, 2, 5]),
        (lambda d: weights(d).expand(COUNT, 3).multinomial(2)[:, 0], [1, 2, 5]),
        (lambda d: rl.randperm(COUNT, device=d).diff() > 0, [1, 1]),
    ],
)
def test_discrete_distributions(device, draw, chances):
    rl.manual_seed(0)
    counts = np.bincount(draw(device).long().tolist())
    expected = counts.sum() * np.array(chances) / sum(chances)
    assert stats.chisquare(counts, expected).pvalue > SIGNIFICANCE


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16])
def test_rounding_never_reaches_the_end_of_a_range(device, dtype):
    rl.manual_seed(0)
    x = rl.rand(COUNT, dtype=dtype, device=device)
    assert 0.99 < x.max().item() < 1
    assert 100 < x.uniform_(100, 102).max().item() < 102


def test_complex_normal_values_have_variance_one(device):
    rl.manual_seed(0)
    parts = rl.view_as_real(rl.randn(COUNT, dtype=rl.complex64, device=device)).cpu().numpy()
    np.testing.assert_allclose(np.cov(parts.T), np.eye(2) / 2, atol=0.02)
