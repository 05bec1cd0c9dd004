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
    /// A polynomial's values; the lowest coefficient comes first.
    polyval(input: &Tensor, x: &Tensor) [private] => input.polyval(x);
    /// The monic polynomial with these roots.
    polynomial_from_roots(input: &Tensor) [private] => input.polynomial_from_roots();
    /// A polynomial's derivative or integral.
    polynomial_calculus(input: &Tensor, integrate: bool) [private] => input.polynomial_calculus(integrate);
    /// A matrix whose eigenvalues are a polynomial's roots.
    companion(input: &Tensor) [private] => input.companion();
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
