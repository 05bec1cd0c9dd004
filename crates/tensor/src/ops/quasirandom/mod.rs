//! Points that fill the unit cube more evenly than random ones.

mod discrepancy;
mod halton;
mod hypercube;
mod sobol;

pub use halton::Halton;
pub use hypercube::LatinHypercube;
pub use sobol::Sobol;

use super::generator::significant_bits;
use crate::prelude::*;

fn check_dtype(op: &str, dtype: DType) -> Result<()> {
    ensure!(dtype.is_float(), Type, "{op}: the points need a floating-point dtype, not {dtype}");
    Ok(())
}

/// The points in `dtype`, whose rounding must not carry them out of the cube.
fn below_one(points: &Tensor, dtype: DType) -> Result<Tensor> {
    points.clamp_max(1.0 - 0.5f64.powi(significant_bits(dtype) as i32))?.to_dtype(dtype)
}

fn is_prime(number: usize) -> bool {
    number >= 2 && (2..=number.isqrt()).all(|divisor| !number.is_multiple_of(divisor))
}
