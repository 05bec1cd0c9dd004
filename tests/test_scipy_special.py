"""`scipy.special` agrees with mpmath over the documented domains, and is NaN outside them."""

import math

import mpmath as mp
import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight.scipy import special

TARGETS = [("cpu", np.float32), ("cpu", np.float64), ("webgpu", np.float32)]
COUNT = 120


class Draws:
    def __init__(self, dtype):
        self.random, self.is_double = np.random.default_rng(0), dtype is np.float64

    def even(self, low, high):
        return np.append(self.random.uniform(low, high, COUNT - 2), [low, high])

    def spread(self, low, high):
        inner = np.exp(self.random.uniform(np.log(low), np.log(high), COUNT - 2))
        return self.random.permutation(np.append(inner, [low, high]))

    def by(self, single, double):
        return double if self.is_double else single

    def shares(self):
        tail = self.spread(self.by(1e-20, 1e-100), 0.1)
        kinds = [self.even(0.01, 0.99), tail, 1 - self.spread(self.by(1e-7, 1e-15), 0.1)]
        return np.choose(np.arange(COUNT) % 3, kinds)

    def shapes(self):
        return [self.spread(0.1001, self.by(200, 1000)) for _ in "ab"]

    def modes(self):
        degrees = self.even(0, self.by(16, 100)).round()
        return degrees, (degrees * self.random.uniform(-1, 1, COUNT) ** 3).round()


def beta_share(a, b, x):
    return mp.betainc(a, b, 0, x, True)


def beta_points(draw):
    a, b = draw.shapes()
    return a, b, scipy.special.betaincinv(a, b, draw.shares())


def inverse(share, guess):
    """SciPy's root, corrected by a secant step on mpmath's function."""

    def root(*given):
        x = mp.mpf(guess(*map(float, given)))
        if x < 1e-290 or x == 1:
            return x
        here, gap = share(*given[:-1], x), x * 1e-20
        return x - (here - given[-1]) * gap / (here - share(*given[:-1], x - gap))

    return root


def legendre(m, n, x):
    """Rodrigues's formula, term by term."""
    m, n = int(m), int(n)
    with mp.workdps(200):
        total = mp.fsum(
            (-1) ** (n - k) * math.comb(n, k) * math.perm(2 * k, n + m) * x ** (2 * k - n - m)
            for k in range((n + m + 1) // 2, n + 1)
        )
        return (-mp.sqrt(1 - x * x)) ** m * total / (2**n * math.factorial(n))


def legendre_bound(m, n, x):
    return np.exp((scipy.special.gammaln(n + m + 1) - scipy.special.gammaln(n - m + 1)) / 2)


def airy_points(draw):
    return [np.concatenate([draw.even(-12, 12), draw.even(draw.by(-5, -200), draw.by(20, 90))])]


def fresnel_points(draw):
    return [np.concatenate([draw.even(-4, 4), draw.spread(1e-6, 1e9)])]


def airy_case(part):
    exact = (mp.airyai, mp.airybi)[part // 2]
    return lambda x: exact(x, part % 2), airy_points, lambda x: (x < 0) * (1 - x * (x < 0)) ** 0.25


# Each function, its points, and where it has roots the size against which errors count there.
CASES = {
    "gamma": (mp.gamma, lambda d: [np.concatenate(
        [d.even(d.by(-25.5, -160.5), d.by(35, 171.6)), d.spread(1e-20, 30), d.spread(1e-6, 0.9) - 3]
    )], None),
    "beta": (mp.beta, lambda d: [d.spread(1e-6, 1e6), d.spread(1e-3, 50)], None),
    "beta negative": (mp.beta, lambda d: [d.even(-9.5, -0.5), d.even(-9.25, 9.125)], None),
    "hyp1f1": (mp.hyp1f1, lambda d: [d.even(0.1, 8), d.even(0.1, 8), d.even(0, 40)], None),
    "hyp2f1": (mp.hyp2f1, lambda d: [*(d.even(0.1, 5) for _ in "abc"), d.even(0, 0.99)], None),
    "betaln": (lambda a, b: mp.log(mp.beta(a, b)),
               lambda d: [d.spread(1e-6, 1e9), d.spread(1e-6, 1e9)], lambda a, b: 1),
    "betainc": (beta_share, beta_points, None),
    "betaincinv": (inverse(beta_share, scipy.special.betaincinv),
                   lambda d: [*d.shapes(), d.shares()], None),
    "gammaincinv": (inverse(lambda a, x: mp.gammainc(a, 0, x, True), scipy.special.gammaincinv),
                    lambda d: [d.spread(0.1001, 1e4), d.shares()], None),
    "ellipk": (mp.ellipk, lambda d: [1 - d.spread(d.by(1e-7, 1e-15), d.by(1e38, 1e300))], None),
    "ellipe": (mp.ellipe, lambda d: [np.concatenate(
        [1 - d.spread(1e-16, 1e8), -d.spread(1e-3, d.by(1e8, 1e100))]
    )], None),
    "fresnel 0": (mp.fresnels, fresnel_points, None),
    "fresnel 1": (mp.fresnelc, fresnel_points, None),
    **{f"airy {part}": airy_case(part) for part in range(4)},
    "lpmv": (legendre, lambda d: [*d.modes()[::-1], np.cos(d.even(0.001, 3.14))], legendre_bound),
    "sph_harm_y": (lambda n, m, *angles: mp.spherharm(int(n), int(m), *angles),
                   lambda d: [*d.modes(), d.even(0.001, 3.14), d.even(-6, 6)],
                   lambda n, *rest: np.sqrt((2 * n + 1) / (4 * np.pi))),
}  # fmt: skip


def evaluate(case, *tensors):
    name, _, part = case.partition(" ")
    found = getattr(special, name)(*tensors)
    return found[int(part)] if part.isdigit() else found


@pytest.mark.parametrize(("device", "dtype"), TARGETS)
@pytest.mark.parametrize("case", CASES)
def test_values(case, device, dtype):
    exact, points, size = CASES[case]
    draw = Draws(dtype)
    columns = [column.astype(dtype) for column in points(draw)]
    got = np.asarray(evaluate(case, *(rl.tensor(column, device=device) for column in columns)))
    rows = np.float64(columns).T
    with mp.workdps(50):
        want = np.array([complex(exact(*map(mp.mpf, row))) for row in rows])
    scale = np.maximum(np.abs(want), size(*rows.T) if size else 0).clip(draw.by(1e-30, 1e-290))
    # A result that is the exponential of a large number carries the rounding of that number.
    allowed = draw.by(1e-5 * np.maximum(1, np.abs(np.log(scale)) / 5), 1e-12)
    errors = np.nan_to_num(np.abs(got - want) / scale / allowed, nan=np.inf)
    worst = np.argmax(errors)
    assert errors[worst] < 1, (rows[worst], got[worst], want[worst])


EDGES = {
    "gamma": [[0.0, -0.0, -1, -2, np.inf, -np.inf, np.nan, 200, -200.5]],
    "hyp1f1": [[1, 0, -2, 1, np.nan], [2, 3, 3, -2, 1], [0, 5, 4, 1, 1]],
    "hyp2f1": [
        [1, 0, -2, 1, 1, 1],
        [1, 2, 3, 1, 1, 1],
        [2, 3, 4, -2, 3, 2],
        [0, 0.5, 7, 0.5, 1, 1],
    ],
    "ellipk": [[0, 1, 2, -np.inf, np.nan]],
    "ellipe": [[0, 1, 2, np.nan]],
    "fresnel 0": [[0, np.inf, -np.inf, np.nan, 1e30]],
    "airy 2": [[0, np.nan]],
    "betainc": [[2, 2, 2, -1, 2], 3, [0, 1, 1.5, 0.5, np.nan]],
    "betaincinv": [[2, 2, 2, -1, 2], 3, [0, 1, 1.5, 0.5, np.nan]],
    "gammaincinv": [[2, 2, 2, -1, 2, 1e6], [0, 1, 1.5, 0.5, np.nan, 0.3]],
    "lpmv": [[0, 1, 3, 1, 0, 0.5], [2, 2, 2, -3, 1, 2], [1, -1, 0.5, 0.5, np.nan, 0.5]],
    "sph_harm_y": [[1, 2, 0, 3, 3], [2, -1, 0, 1, 2], [1, 0, 1, 4, -1], [1, 1, 1, 1, 100]],
}


@pytest.mark.parametrize("case", EDGES)
def test_edges(case):
    name, _, part = case.partition(" ")
    want = getattr(scipy.special, name)(*EDGES[case])
    got = evaluate(case, *(rl.tensor(x, dtype=rl.float64) for x in EDGES[case]))
    assert_allclose(got, want[int(part)] if part else want, 1e-12, 1e-15)


def test_legendre_functions_of_fractional_degree():
    draw = Draws(np.float64)
    m, v, x = draw.even(-3, 3).round(), draw.even(3.1, 29.9), draw.even(-0.99, 0.99)
    want = np.float64([mp.legenp(*row) for row in zip(v, m, x, strict=True)])
    errors = np.abs(np.asarray(special.lpmv(*map(rl.tensor, (m, v, x)))) - want)
    assert np.all(errors < 1e-12 * np.maximum(np.abs(want), legendre_bound(m, v, x)))


@pytest.mark.parametrize(("device", "dtype"), TARGETS)
@pytest.mark.parametrize(
    ("name", "point"),
    [("hyp1f1", (-20.5, 2, 15)), ("hyp1f1", (6, 1.5, -30)), ("hyp2f1", (-12.5, 9, 1.5, 0.625)),
     ("hyp2f1", (2, 3, 5, 0.984375)), ("hyp2f1", (1, 2, 3.5, -50))],
    ids=str,
)  # fmt: skip
def test_hypergeometric_series_that_cancel_or_diverge(name, point, device, dtype):
    got = evaluate(name, *rl.tensor(np.array(point, dtype), device=device))
    assert_allclose(got, float(getattr(mp, name)(*point)), 1e-12 if dtype is np.float64 else 1e-5)


def test_factorials_are_exact():
    got = special.gamma(rl.arange(1, 20, dtype=rl.float64))
    assert_array_equal(got, np.cumprod([1.0, *range(1, 19)]))


@pytest.mark.parametrize(
    ("case", "point"),
    [("betainc", (1e16, 1e16, 0.5)), ("betaincinv", (1e16, 1e16, 0.5)), ("airy 0", (-1e8,)),
     ("gammaincinv", (1e13, 0.5)), ("hyp1f1", (1, -600.5, 300)), ("hyp2f1", (1, 1, -600.5, 0.7)),
     ("lpmv", (0, 1e9, 0.5)), ("sph_harm_y", (101, 0, 1, 1))],
    ids=str,
)  # fmt: skip
def test_nan_outside_the_domain(case, point):
    assert np.isnan(np.asarray(evaluate(case, *rl.tensor(point, dtype=rl.float64))))


@pytest.mark.parametrize("case", CASES)
def test_derivatives(case):
    name = case.partition(" ")[0]
    fixed = {"betainc": (2, 3), "betaincinv": (2, 3), "gammaincinv": (2,), "lpmv": (1, 3),
             "sph_harm_y": (3, -2), "hyp1f1": (1.5, 2.5),
             "hyp2f1": (0.5, 1.5, 2.5)}.get(name, ())  # fmt: skip
    values = [-5.5, -0.4, 2.2] if name in ("gamma", "airy", "fresnel") else [0.1, 0.4, 0.8]
    count = 2 if name in ("beta", "betaln", "sph_harm_y") else 1
    free = [rl.tensor(values, dtype=rl.float64, requires_grad=True) for _ in range(count)]

    def function(*free):
        return evaluate(case, *fixed, *free)._tensor

    assert rl.autograd.gradcheck(function, free)
    assert rl.autograd.gradgradcheck(function, free)


def test_shapes_have_no_derivative():
    a = rl.tensor(2.0, requires_grad=True)
    with pytest.raises(NotImplementedError, match="no derivative in a"):
        special.betainc(a, 3, 0.5)._tensor.backward()


@pytest.mark.parametrize("name", sorted({*special.__all__} - {x.split()[0] for x in CASES}))
def test_scipys_names_for_pytorchs_functions(name):
    theirs = getattr(scipy.special, name)
    columns = [np.array([0, 0.1, 0.6, 1, 7.5, -0.5]), np.float64([0.7] * 6)][: theirs.nin]
    assert_allclose(getattr(special, name)(*map(rl.tensor, columns)), theirs(*columns), 1e-12)
