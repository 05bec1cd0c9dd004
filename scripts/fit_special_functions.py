"""Writes the Chebyshev series behind the special functions, from mpmath's values."""

import sys
from collections.abc import Callable
from pathlib import Path

import mpmath as mp
from mpmath import besseli, besselj, besselk, bessely, cos, exp, log, pi, sin, sqrt

FOLDER = Path(__file__).parent.parent / "crates/tensor/src/ops/special"
NODES = 64
Function = Callable[[mp.mpf], mp.mpf]
Fit = tuple[str, str, float, float, Function]
mp.mp.dps = 50
DIGAMMA_ROOT = mp.findroot(mp.digamma, 1.46)


def stirling(x: mp.mpf) -> mp.mpf:
    return mp.loggamma(x) - (x - 0.5) * log(x) + x - log(2 * pi) / 2


def bessel_wave(order: int, part: int) -> Function:
    """P or x Q in `J = sqrt(2 / (pi x)) (P cos t - Q sin t)`, as a function of `1 / x`."""

    def value(v: mp.mpf) -> mp.mpf:
        x = 1 / v
        turned = mp.mpc(besselj(order, x), bessely(order, x)) * mp.expj(
            (2 * order + 1) * pi / 4 - x
        )
        return sqrt(pi * x / 2) * (turned.real, turned.imag * x)[part]

    return value


def airy_wave(part: int) -> Function:
    def value(v: mp.mpf) -> mp.mpf:
        z, angle = (1.5 / v) ** (mp.mpf(2) / 3), 1 / v - pi / 4
        a, b = mp.airyai(-z), mp.airybi(-z)
        parts = a * cos(angle) - b * sin(angle), (a * sin(angle) + b * cos(angle)) / v
        return sqrt(pi * sqrt(z)) * parts[part]

    return value


def airy_decay(v: mp.mpf) -> mp.mpf:
    x = (1.5 / v) ** (mp.mpf(2) / 3)
    return mp.airyai(x) * exp(1 / v) * sqrt(sqrt(x))


def airy_slope_wave(part: int) -> Function:
    def value(v: mp.mpf) -> mp.mpf:
        z, angle = (1.5 / v) ** (mp.mpf(2) / 3), 1 / v - pi / 4
        a, b = mp.airyai(-z, 1), mp.airybi(-z, 1)
        parts = a * sin(angle) + b * cos(angle), (b * sin(angle) - a * cos(angle)) / v
        return sqrt(pi / sqrt(z)) * parts[part]

    return value


def airy_slope_decay(v: mp.mpf) -> mp.mpf:
    x = (1.5 / v) ** (mp.mpf(2) / 3)
    return mp.airyai(x, 1) * exp(1 / v) / sqrt(sqrt(x))


def fresnel_wave(part: int) -> Function:
    """x f or x³ g in `S = 1/2 - f cos t - g sin t`, as a function of `1 / x²`."""

    def value(v: mp.mpf) -> mp.mpf:
        x = 1 / sqrt(v)
        turned = mp.mpc(0.5 - mp.fresnelc(x), 0.5 - mp.fresnels(x)) * mp.expjpi(-x * x / 2)
        return x * (turned.imag, turned.real / v)[part]

    return value


def erfcx(t: mp.mpf) -> mp.mpf:
    x = 4 * (1 + t) / (1 - t)
    return (x + 0.5) * exp(x * x) * mp.erfc(x)


def far_quantile(v: mp.mpf) -> mp.mpf:
    t = exp(v / 2)
    return mp.findroot(lambda x: log(mp.ncdf(-x)) + t * t / 2, t) / t


def of_square(function: Function) -> Function:
    return lambda v: function(sqrt(v))


def of_inverse(function: Function) -> Function:
    return lambda v: function(1 / v)


# The name, what is fitted, the range of the variable, and the function of that variable.
# fmt: off
SERIES: list[Fit] = [
    ("LGAMMA", "lgamma(x) / ((x - 1) (x - 2))", 1, 3, lambda x: mp.loggamma(x) / (x - 1) / (x - 2)),
    ("STIRLING", "x times the error of Stirling's formula, in 1 / x", 0, 0.375,
     of_inverse(lambda x: x * stirling(x))),
    ("DIGAMMA", "digamma(x) / (x - its root)", 1, 3, lambda x: mp.digamma(x) / (x - DIGAMMA_ROOT)),
    ("DIGAMMA_FAR", "x (log(x) - digamma(x)), in 1 / x", 0, 0.375,
     of_inverse(lambda x: x * (log(x) - mp.digamma(x)))),
    ("ERFCX", "(x + 1/2) erfcx(x), in (x - 4) / (x + 4)", -1, 1, erfcx),
    ("QUANTILE", "ndtri(p) / c, in c², where c = 2 p - 1", 0, 0.5625,
     of_square(lambda c: sqrt(2) * mp.erfinv(c) / c)),
    ("QUANTILE_FAR", "-ndtri(p) / t, in log(t²), where t² = -2 log(p)", 1.375, 7.375, far_quantile),
    ("I0", "exp(-x) I0(x)", 0, 8, lambda x: exp(-x) * besseli(0, x)),
    ("I1", "(1 + x) exp(-x) I1(x) / x", 0, 8, lambda x: (1 + x) * exp(-x) * besseli(1, x) / x),
    ("I0_FAR", "sqrt(x) exp(-x) I0(x), in 1 / x", 0, 0.125,
     of_inverse(lambda x: sqrt(x) * exp(-x) * besseli(0, x))),
    ("I1_FAR", "sqrt(x) exp(-x) I1(x), in 1 / x", 0, 0.125,
     of_inverse(lambda x: sqrt(x) * exp(-x) * besseli(1, x))),
    ("K0", "K0(x) + log(x / 2) I0(x), in x²", 0, 4,
     of_square(lambda x: besselk(0, x) + log(x / 2) * besseli(0, x))),
    ("K1", "x (K1(x) - log(x / 2) I1(x)), in x²", 0, 4,
     of_square(lambda x: x * (besselk(1, x) - log(x / 2) * besseli(1, x)))),
    ("K0_FAR", "sqrt(x) exp(x) K0(x), in 1 / x", 0, 0.5,
     of_inverse(lambda x: sqrt(x) * exp(x) * besselk(0, x))),
    ("K1_FAR", "sqrt(x) exp(x) K1(x), in 1 / x", 0, 0.5,
     of_inverse(lambda x: sqrt(x) * exp(x) * besselk(1, x))),
    ("J0", "J0(x), in x²", 0, 16, of_square(lambda x: besselj(0, x))),
    ("J1", "J1(x) / x, in x²", 0, 16, of_square(lambda x: besselj(1, x) / x)),
    ("Y0", "Y0(x) - 2 log(x) J0(x) / π, in x²", 0, 16,
     of_square(lambda x: bessely(0, x) - 2 / pi * log(x) * besselj(0, x))),
    ("Y1", "x (Y1(x) - 2 log(x) J1(x) / π), in x²", 0, 16,
     of_square(lambda x: x * (bessely(1, x) - 2 / pi * log(x) * besselj(1, x)))),
    ("P0", "Hankel's P of order 0, in 1 / x", 0, 0.25, bessel_wave(0, 0)),
    ("Q0", "x times Hankel's Q of order 0, in 1 / x", 0, 0.25, bessel_wave(0, 1)),
    ("P1", "Hankel's P of order 1, in 1 / x", 0, 0.25, bessel_wave(1, 0)),
    ("Q1", "x times Hankel's Q of order 1, in 1 / x", 0, 0.25, bessel_wave(1, 1)),
    ("AIRY", "Ai(x)", -4, 1.5, mp.airyai),
    ("AIRY_DECAY", "x^(1/4) exp(ζ) Ai(x), in 1 / ζ, where ζ = 2 |x|^(3/2) / 3", 0, 0.875,
     airy_decay),
    ("AIRY_P", "the amplitude of cos(ζ - π/4) in Ai(-x), in 1 / ζ", 0, 0.1875, airy_wave(0)),
    ("AIRY_Q", "ζ times that of sin(ζ - π/4), in 1 / ζ", 0, 0.1875, airy_wave(1)),
]
SCIPY_SERIES: list[Fit] = [
    ("AI_SLOPE", "Ai'(x)", -4, 1.5, lambda x: mp.airyai(x, 1)),
    ("BI", "Bi(x)", -4, 1.5, mp.airybi),
    ("BI_SLOPE", "Bi'(x)", -4, 1.5, lambda x: mp.airybi(x, 1)),
    ("AI_SLOPE_DECAY", "x^(-1/4) exp(ζ) Ai'(x), in 1 / ζ", 0, 0.875, airy_slope_decay),
    ("AIRY_R", "the amplitude of cos(ζ - π/4) in Bi'(-x), in 1 / ζ", 0, 0.1875,
     airy_slope_wave(0)),
    ("AIRY_S", "ζ times that of sin(ζ - π/4), in 1 / ζ", 0, 0.1875, airy_slope_wave(1)),
    ("FRESNEL_S", "S(x) / x³, in x⁴", 0, 5.0625,
     of_square(of_square(lambda x: mp.fresnels(x) / x**3))),
    ("FRESNEL_C", "C(x) / x, in x⁴", 0, 5.0625, of_square(of_square(lambda x: mp.fresnelc(x) / x))),
    ("FRESNEL_F", "x f(x), in 1 / x²", 0, 0.5, fresnel_wave(0)),
    ("FRESNEL_G", "x³ g(x), in 1 / x²", 0, 0.5, fresnel_wave(1)),
]
# fmt: on


def chebyshev(function: Function, low: float, high: float) -> list[float]:
    angles = [pi * (node + 0.5) / NODES for node in range(NODES)]
    values = [function(low + (high - low) * (1 + cos(angle)) / 2) for angle in angles]
    terms = [
        mp.fdot(values, [cos(order * angle) for angle in angles]) * (2 if order else 1) / NODES
        for order in range(NODES)
    ]
    least = max(map(abs, terms)) * 2e-17
    while abs(terms[-1]) < least:
        terms.pop()
    if len(terms) > NODES - 8:
        sys.exit(f"a series on [{low}, {high}] converges too slowly")
    return [float(term) for term in terms]


def source(fits: list[Fit], parent: str) -> str:
    text = f"//! Written by `scripts/fit_special_functions.py`.\n\nuse {parent}::series::Series;\n"
    for name, meaning, low, high, function in fits:
        terms = [repr(term) for term in chebyshev(function, low, high)]
        rows = "".join(f"    {', '.join(terms[at : at + 3])},\n" for at in range(0, len(terms), 3))
        text += (
            f"\n/// `{meaning}`.\n#[rustfmt::skip]\npub const {name}: Series = "
            f"Series {{ low: {float(low)}, high: {float(high)}, terms: &[\n{rows}] }};\n"
        )
    return text


if __name__ == "__main__":
    (FOLDER / "scipy/coefficients.rs").write_text(source(SCIPY_SERIES, "super::super"), "utf-8")
    (FOLDER / "coefficients.rs").write_text(source(SERIES, "super"), "utf-8")
