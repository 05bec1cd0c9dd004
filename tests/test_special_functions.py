"""Special functions agree with mpmath over their domains, and with SciPy at the edges."""

import mpmath as mp
import numpy as np
import pytest
import scipy.special
from numpy.testing import assert_allclose

import rushlight as rl

TOLERANCE = {np.float32: 1e-5, np.float64: 1e-12}
# float64 kernels take long to compile on a software adapter, and their code is the CPU's.
TARGETS = [("cpu", np.float32), ("cpu", np.float64), ("webgpu", np.float32)]
RANDOM = np.random.default_rng(0)


def spread(low, high, count=40):
    return np.exp(RANDOM.uniform(np.log(low), np.log(high), count))


def positive(high):
    return np.concatenate([spread(1e-6, high), RANDOM.uniform(0.2, 9, 40)])


def both(high):
    return np.concatenate([positive(high), -positive(high)])


def ndtri(p):
    return mp.findroot(lambda x: mp.log(mp.ncdf(x) / p), scipy.special.ndtri(float(p)))


def amplitude(x):
    return 1 / np.sqrt(1 + np.abs(x))


# Each function, its points, and where it has roots the size against which errors count there.
FUNCTIONS = {
    "gammaln": (lambda x: mp.loggamma(x).real, both(1e3), lambda x: 1.0 * (x < 0)),
    "digamma": (mp.digamma, both(1e3), lambda x: 1.0 * (x != 0)),
    "erfcx": (lambda x: mp.exp(x * x) * mp.erfc(x), [*positive(1e4), *-spread(0.1, 5)], None),
    "log_ndtr": (lambda x: mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x)),
                 [*-positive(1e4), *spread(0.01, 6)], None),
    "ndtri": (ndtri, [*spread(1e-30, 0.1), *RANDOM.uniform(0, 1, 40)], None),
    "i0": (lambda x: mp.besseli(0, x), both(80), None),
    "i1e": (lambda x: mp.besseli(1, x) * mp.exp(-abs(x)), both(1e6), None),
    "modified_bessel_k0": (lambda x: mp.besselk(0, x), positive(80), None),
    "scaled_modified_bessel_k1": (lambda x: mp.besselk(1, x) * mp.exp(x), positive(1e6), None),
    "bessel_j0": (lambda x: mp.besselj(0, x), both(1e3), amplitude),
    "bessel_j1": (lambda x: mp.besselj(1, x), both(1e3), amplitude),
    "bessel_y0": (lambda x: mp.bessely(0, x), positive(1e3), amplitude),
    "bessel_y1": (lambda x: mp.bessely(1, x), positive(1e3), amplitude),
    "airy_ai": (mp.airyai, both(10), lambda x: 1.0 * (x < 0)),
}  # fmt: skip


def check(function, exact, columns, device, dtype, size=None):
    columns = [np.asarray(column).astype(dtype) for column in columns]
    got = function(*(rl.tensor(column, device=device) for column in columns)).cpu().numpy()
    with mp.workdps(30):
        want = np.array(
            [float(exact(*map(mp.mpf, map(float, row)))) for row in zip(*columns, strict=True)]
        )
    floor = size(columns[0]) if size else np.finfo(dtype).tiny * 1e8
    errors = np.abs(got - want) / np.maximum(np.abs(want), floor)
    worst = np.argmax(np.nan_to_num(errors, nan=np.inf))
    assert errors[worst] < TOLERANCE[dtype], [column[worst] for column in (*columns, got, want)]


@pytest.mark.parametrize(("device", "dtype"), TARGETS)
@pytest.mark.parametrize("name", FUNCTIONS)
def test_values(name, device, dtype):
    exact, points, size = FUNCTIONS[name]
    check(getattr(rl.special, name), exact, [points], device, dtype, size)


@pytest.mark.parametrize(("device", "dtype"), TARGETS)
def test_zeta_and_polygamma(device, dtype):
    check(rl.special.zeta, mp.zeta, [1 + spread(0.01, 8), spread(0.01, 100)], device, dtype)
    check(lambda x: x.polygamma(1), lambda x: mp.psi(1, x), [both(100)], device, dtype)
    check(lambda x: x.polygamma(4), lambda x: mp.psi(4, x), [positive(100)], device, dtype)


@pytest.mark.parametrize(("device", "dtype"), TARGETS)
def test_incomplete_gamma(device, dtype):
    a = spread(0.05, 300, 150)
    x = np.abs(a + (np.sqrt(a) + 0.5) * RANDOM.uniform(-3, 3, len(a)))
    check(rl.igamma, lambda a, x: mp.gammainc(a, 0, x, True), [a, x], device, dtype)
    check(rl.igammac, lambda a, x: mp.gammainc(a, x, mp.inf, True), [a, x], device, dtype)


def test_incomplete_gamma_of_huge_shapes(device):
    a = np.repeat(np.float32([1e4, 1e6, 1e9, 1e12, 1e20]), 5)
    x = a + np.sqrt(a) * np.tile(np.float32([-3, -1, 0, 0.5, 2]), 5)
    got = rl.igamma(rl.tensor(a, device=device), rl.tensor(x, device=device)).cpu()
    assert_allclose(got, scipy.special.gammainc(a.astype(float), x.astype(float)), rtol=2e-5)


@pytest.mark.parametrize("name", ["exp", "tan", "tanh", "arctan", "arctanh"])
def test_complex_functions_far_from_zero(name, device):
    z = np.complex64([complex(x, y) for x in (-np.inf, np.inf) for y in (-np.inf, np.inf)])
    z = np.append(z, np.complex64([3e4 + 2j, -5 + 7e3j]) if "arc" in name else z[:0])
    got = getattr(rl, name)(rl.tensor(z, device=device)).cpu().numpy()
    with np.errstate(invalid="ignore"):
        expected = getattr(np, name)(z.astype(complex))
    is_finite = np.isfinite(expected)
    assert (np.isfinite(got) == is_finite).all()
    assert_allclose(got[is_finite].real, expected[is_finite].real, rtol=1e-5)
    assert_allclose(got[is_finite].imag, expected[is_finite].imag, rtol=1e-5)


@pytest.mark.parametrize("name", "gammaln erfcx ndtr log_ndtr ndtri entr i0e i1e".split())
def test_edges(name, device):
    x = np.array([0, 1, -1, -2, np.inf, np.nan, 1e30], np.float32)
    got = getattr(rl.special, name)(rl.tensor(x, device=device)).cpu()
    assert_allclose(got, getattr(scipy.special, name)(x), rtol=1e-5)


def test_edges_of_the_incomplete_gamma(device):
    a, x = np.meshgrid(*[np.array([-1, 0, 2, np.inf, np.nan], np.float32)] * 2)
    got = rl.igamma(rl.tensor(a, device=device), rl.tensor(x, device=device)).cpu()
    assert_allclose(got, scipy.special.gammainc(a, x), rtol=1e-5)


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if name != "airy_ai"])
def test_two_derivatives_match_finite_differences(name):
    points = [0.03, 0.4, 0.9] if name == "ndtri" else [0.3, 1.7, 9.0]
    x = rl.tensor(points, dtype=rl.float64, requires_grad=True)
    assert rl.autograd.gradcheck(getattr(rl.special, name), x)
    assert rl.autograd.gradgradcheck(getattr(rl.special, name), x)
