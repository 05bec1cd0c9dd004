//! What NumPy's functions need beyond PyTorch's operations.

use super::prelude::*;

ops! {
    /// A view with the order along `dim` reversed.
    reversed(input: &Tensor, dim: i64) [private] => input.reversed(dim);
    /// The real cube root.
    cbrt(input: &Tensor) [private] => input.cbrt();
    /// `floor_divide`, giving 0 for a whole number divided by zero.
    array_floor_divide(input: &Tensor, other: Operand) [private] => input.array_floor_divide(other);
    /// `remainder`, giving 0 for a whole number divided by zero.
    array_remainder(input: &Tensor, other: Operand) [private] => input.array_remainder(other);
    /// `fmod`, giving 0 for a whole number divided by zero.
    array_fmod(input: &Tensor, other: Operand) [private] => input.array_fmod(other);
    /// `pow`, which refuses every negative power of a whole number.
    array_power(input: &Tensor, exponent: Operand) [private] => input.array_power(exponent);
    /// `reciprocal`, truncated for whole numbers.
    array_reciprocal(input: &Tensor) [private] => input.array_reciprocal();
    /// `sgn`, which keeps NaN.
    array_sign(input: &Tensor) [private] => input.array_sign();
    /// `round`, also for complex and whole numbers.
    array_round(input: &Tensor, decimals: i64 = 0) [private] => input.array_round(decimals);
    /// `searchsorted` in a vector, in which NaN comes last.
    array_searchsorted(input: &Tensor, values: &Tensor, right: bool) [private] => input.array_searchsorted(values, right);
    /// The order that sorts by the last key, then by the one before it, and so on.
    lexsort(keys: &[Tensor], dim: i64) [private] => Tensor::lexsort(keys, dim);
    /// A polynomial's values. In these operations the lowest coefficient comes first.
    polyval(input: &Tensor, x: &Tensor, basis: &str = "poly") [private] => named(basis)?.value(input, x);
    /// The values of the basis up to a degree, along a new last dimension.
    polynomial_basis(x: &Tensor, degree: i64, basis: &str) [private] => named(basis)?.vandermonde(x, degree);
    /// The monic polynomial with these roots.
    polynomial_from_roots(input: &Tensor, basis: &str = "poly") [private] => named(basis)?.with_roots(input);
    /// A polynomial's derivative, or one of its integrals.
    polynomial_calculus(input: &Tensor, integrate: bool, basis: &str = "poly") [private]
        => if integrate { named(basis)?.integral(input) } else { named(basis)?.derivative(input) };
    /// The product of two polynomials.
    polynomial_product(input: &Tensor, other: &Tensor, basis: &str) [private] => named(basis)?.product(input, other);
    /// The quotient and the remainder of two polynomials.
    polynomial_division(input: &Tensor, other: &Tensor, basis: &str) -> (Tensor, Tensor) [private] => named(basis)?.divide(input, other);
    /// The polynomial at `offset + scale * x`, in the basis `target`.
    polynomial_conversion(input: &Tensor, offset: &Tensor, scale: &Tensor, basis: &str, target: &str) [private]
        => named(basis)?.convert(input, offset, scale, named(target)?);
    /// The weighted least-squares fit by the columns of a matrix; then the residuals, rank and singular values, and the unscaled covariance.
    fit_columns(matrix: &Tensor, values: &Tensor, weights: Option<&Tensor>, rcond: f64, covariance: bool) -> [Tensor] [private reads]
        => matrix.fit_columns(values, weights, rcond, covariance)
            .map(|(fit, covariance)| [fit.solution, fit.residuals, fit.rank, fit.singular_values].into_iter().chain(covariance).collect::<Vec<_>>());
    /// A matrix whose eigenvalues are a polynomial's roots.
    companion(input: &Tensor, basis: &str = "poly") [private] => named(basis)?.companion(input);
    /// `count` elements, from `start` on, of the convolution of two vectors.
    convolve(input: &Tensor, other: &Tensor, start: i64, count: i64) [private] => input.convolve(other, start, count);
    /// Linear interpolation between samples.
    interp(input: &Tensor, points: &Tensor, values: &Tensor, left: Option<Operand>, right: Option<Operand>) [private]
        => input.interp(points, values, [left, right]);
    /// Phases with their jumps shortened by whole periods.
    unwrap(input: &Tensor, dim: i64, period: f64, jump: f64) [private] => input.unwrapped(dim, period, jump);
    /// A histogram over a grid, from vectors of coordinates and of edges.
    count_in_bins(coordinates: &[Tensor], edges: &[Tensor], weights: Option<&Tensor>, density: bool) [private]
        => Tensor::count_in_bins(coordinates, edges, weights, density);
    /// Pads one dimension in the mode `edge`, `wrap`, `reflect` or `symmetric`.
    pad_along(input: &Tensor, dim: i64, before: i64, after: i64, mode: &str) [private]
        => pad_mode(mode).and_then(|kind| input.pad_along(dim, [before, after], kind, mode == "symmetric"));
}

fn pad_mode(name: &str) -> Result<PadMode> {
    Ok(match name {
        "edge" => PadMode::Replicate,
        "wrap" => PadMode::Circular,
        "reflect" | "symmetric" => PadMode::Reflect,
        _ => bail!(Value, "pad: mode {name:?} is not supported"),
    })
}

/// A basis, by the prefix of its functions in NumPy.
fn named(prefix: &str) -> Result<Basis> {
    Ok(match prefix {
        "poly" => Basis::Power,
        "cheb" => Basis::Chebyshev,
        "leg" => Basis::Legendre,
        "lag" => Basis::Laguerre,
        "herm" => Basis::Hermite,
        "herme" => Basis::HermiteE,
        _ => bail!(Value, "there is no polynomial basis {prefix:?}"),
    })
}
