//! The parts of `scipy.special`, `scipy.spatial` and `scipy.stats` that PyTorch lacks.

use super::prelude::*;

ops! {
    /// The gamma function.
    scipy_gamma(x: &Tensor) [scipy_special(gamma)] => x.gamma_function();
    /// The inverse of `gammainc` in its second argument.
    gammaincinv(a: &Tensor, y: &Tensor) [scipy_special] => y.gammaincinv(a);
    /// The beta function.
    scipy_beta(a: &Tensor, b: &Tensor) [scipy_special(beta)] => a.beta_function(b);
    /// The logarithm of the beta function's magnitude.
    betaln(a: &Tensor, b: &Tensor) [scipy_special] => a.betaln(b);
    /// The regularised incomplete beta function.
    betainc(a: &Tensor, b: &Tensor, x: &Tensor) [scipy_special] => x.betainc(a, b);
    /// The inverse of `betainc` in its last argument.
    betaincinv(a: &Tensor, b: &Tensor, y: &Tensor) [scipy_special] => y.betaincinv(a, b);
    /// The complete elliptic integral of the first kind, of the squared modulus.
    ellipk(m: &Tensor) [scipy_special] => m.ellipk();
    /// The complete elliptic integral of the second kind, of the squared modulus.
    ellipe(m: &Tensor) [scipy_special] => m.ellipe();
    /// Fresnel's integrals S and C.
    fresnel(x: &Tensor) -> (Tensor, Tensor) [scipy_special] => x.fresnel();
    /// Airy's functions and their derivatives: Ai, Ai', Bi and Bi'.
    airy(x: &Tensor) -> [Tensor] [scipy_special] => x.airy();
    /// Kummer's confluent hypergeometric function.
    hyp1f1(a: &Tensor, b: &Tensor, x: &Tensor) [scipy_special reads] => x.hyp1f1(a, b);
    /// Gauss's hypergeometric function.
    hyp2f1(a: &Tensor, b: &Tensor, c: &Tensor, x: &Tensor) [scipy_special reads] => x.hyp2f1(a, b, c);
    /// The associated Legendre function of order `m` and degree `v`.
    lpmv(m: &Tensor, v: &Tensor, x: &Tensor) [scipy_special reads] => x.lpmv(m, v);
    /// The spherical harmonic of degree `n` and order `m`, at a polar angle and an azimuth.
    sph_harm_y(n: &Tensor, m: &Tensor, theta: &Tensor, phi: &Tensor) [scipy_special reads] => theta.sph_harm_y(phi, n, m);

    /// The distances between the rows of two matrices, by the metric that SciPy names so.
    distances(a: &Tensor, b: &Tensor, metric: &str, p: f64, dtype: DType) [private] => a.distances(b, metric, p, dtype);
    /// The same between each pair of rows, in the order of a matrix's upper triangle.
    pair_distances(input: &Tensor, metric: &str, p: f64, dtype: DType) [private] => input.pair_distances(metric, p, dtype);
    /// The elements above a square matrix's diagonal, or the symmetric matrix of such a vector.
    squareform(input: &Tensor) [private] => input.squareform();
    /// The skewness (`order` 3) or Pearson's kurtosis (4) along the last dimension.
    standardized_moment(input: &Tensor, order: i64, bias: bool, omit_nan: bool) [private] => input.standardized_moment(order, bias, omit_nan);
}
