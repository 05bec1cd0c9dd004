//! Special functions.

use super::prelude::*;

ops! {
    /// The logarithm of the magnitude of the gamma function.
    lgamma(input: &Tensor) [torch method inplace out special(gammaln)] => input.lgamma();
    /// The derivative of `lgamma`.
    digamma(input: &Tensor) [torch method inplace out special(digamma, psi)] => input.digamma();
    /// The `n`-th derivative of `digamma`.
    polygamma(n: i64, input: &Tensor) [torch out special] => input.polygamma(n);
    polygamma(input: &Tensor, n: i64) [method inplace] => input.polygamma(n);
    /// The logarithm of the multivariate gamma function of dimension `p`.
    mvlgamma(input: &Tensor, p: i64) [torch method inplace out special(multigammaln)] => input.mvlgamma(p);
    /// The regularised lower incomplete gamma function.
    igamma(input: &Tensor, other: &Tensor) [torch method inplace out special(gammainc)] => binary::gammainc(input, other);
    /// The regularised upper incomplete gamma function.
    igammac(input: &Tensor, other: &Tensor) [torch method inplace out special(gammaincc)] => binary::gammaincc(input, other);
    /// Hurwitz's zeta function.
    zeta(input: Operand, other: Operand) [special out] => binary::zeta(input, other);

    /// `exp(input²) erfc(input)`, without overflow.
    erfcx(input: &Tensor) [special out] => input.erfcx();
    /// The distribution function of the standard normal.
    ndtr(input: &Tensor) [special out] => input.ndtr();
    /// The logarithm of `ndtr`, accurate in both tails.
    log_ndtr(input: &Tensor) [special out] => input.log_ndtr();
    /// The inverse of `ndtr`.
    ndtri(input: &Tensor) [special out] => input.ndtri();
    /// `-input * log(input)`: 0 at 0, and minus infinity below.
    entr(input: &Tensor) [special out] => input.entr();
    /// `input * log1p(other)`, and 0 where `input` is 0.
    xlog1py(input: Operand, other: Operand) [special out] => binary::xlog1py(input, other);

    /// The modified Bessel function of the first kind and order 0.
    i0(input: &Tensor) [torch method inplace out special(i0, modified_bessel_i0)] => input.bessel(Bessel::I, 0);
    /// The modified Bessel function of the first kind and order 1.
    i1(input: &Tensor) [out special(i1, modified_bessel_i1)] => input.bessel(Bessel::I, 1);
    /// `i0`, times `exp(-abs(input))`.
    i0e(input: &Tensor) [special out] => input.bessel(Bessel::ScaledI, 0);
    /// `i1`, times `exp(-abs(input))`.
    i1e(input: &Tensor) [special out] => input.bessel(Bessel::ScaledI, 1);
    /// The Bessel function of the first kind and order 0.
    bessel_j0(input: &Tensor) [special out] => input.bessel(Bessel::J, 0);
    /// The Bessel function of the first kind and order 1.
    bessel_j1(input: &Tensor) [special out] => input.bessel(Bessel::J, 1);
    /// The Bessel function of the second kind and order 0.
    bessel_y0(input: &Tensor) [special out] => input.bessel(Bessel::Y, 0);
    /// The Bessel function of the second kind and order 1.
    bessel_y1(input: &Tensor) [special out] => input.bessel(Bessel::Y, 1);
    /// The modified Bessel function of the second kind and order 0.
    modified_bessel_k0(input: &Tensor) [special out] => input.bessel(Bessel::K, 0);
    /// The modified Bessel function of the second kind and order 1.
    modified_bessel_k1(input: &Tensor) [special out] => input.bessel(Bessel::K, 1);
    /// `modified_bessel_k0`, times `exp(input)`.
    scaled_modified_bessel_k0(input: &Tensor) [special out] => input.bessel(Bessel::ScaledK, 0);
    /// `modified_bessel_k1`, times `exp(input)`.
    scaled_modified_bessel_k1(input: &Tensor) [special out] => input.bessel(Bessel::ScaledK, 1);
    /// `sin(input) / input`.
    spherical_bessel_j0(input: &Tensor) [special out] => input.spherical_bessel_j0();
    /// Airy's function Ai.
    airy_ai(input: &Tensor) [special out] => input.airy_ai();

    /// Chebyshev's polynomial of the first kind.
    chebyshev_polynomial_t(x: Operand, n: Operand) [special out reads] => Polynomial::Chebyshev { kind: 1, shifted: false }.at(x, n);
    /// Chebyshev's polynomial of the second kind.
    chebyshev_polynomial_u(x: Operand, n: Operand) [special out reads] => Polynomial::Chebyshev { kind: 2, shifted: false }.at(x, n);
    /// Chebyshev's polynomial of the third kind.
    chebyshev_polynomial_v(x: Operand, n: Operand) [special out reads] => Polynomial::Chebyshev { kind: 3, shifted: false }.at(x, n);
    /// Chebyshev's polynomial of the fourth kind.
    chebyshev_polynomial_w(x: Operand, n: Operand) [special out reads] => Polynomial::Chebyshev { kind: 4, shifted: false }.at(x, n);
    /// Chebyshev's polynomial of the first kind, on [0, 1].
    shifted_chebyshev_polynomial_t(x: Operand, n: Operand) [special out reads] => Polynomial::Chebyshev { kind: 1, shifted: true }.at(x, n);
    /// Chebyshev's polynomial of the second kind, on [0, 1].
    shifted_chebyshev_polynomial_u(x: Operand, n: Operand) [special out reads] => Polynomial::Chebyshev { kind: 2, shifted: true }.at(x, n);
    /// Chebyshev's polynomial of the third kind, on [0, 1].
    shifted_chebyshev_polynomial_v(x: Operand, n: Operand) [special out reads] => Polynomial::Chebyshev { kind: 3, shifted: true }.at(x, n);
    /// Chebyshev's polynomial of the fourth kind, on [0, 1].
    shifted_chebyshev_polynomial_w(x: Operand, n: Operand) [special out reads] => Polynomial::Chebyshev { kind: 4, shifted: true }.at(x, n);
    /// The physicists' Hermite polynomial.
    hermite_polynomial_h(x: Operand, n: Operand) [special out reads] => Polynomial::Hermite.at(x, n);
    /// The probabilists' Hermite polynomial.
    hermite_polynomial_he(x: Operand, n: Operand) [special out reads] => Polynomial::HermiteE.at(x, n);
    /// Laguerre's polynomial.
    laguerre_polynomial_l(x: Operand, n: Operand) [special out reads] => Polynomial::Laguerre.at(x, n);
    /// Legendre's polynomial.
    legendre_polynomial_p(x: Operand, n: Operand) [special out reads] => Polynomial::Legendre.at(x, n);
}
