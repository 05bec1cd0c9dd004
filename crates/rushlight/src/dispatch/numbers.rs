//! Makes a tensor from numbers that a host language has listed.

use rushlight_ir::{DType, Device, Result, Scalar, bail, ensure};
use rushlight_tensor::{Sizes, Tensor};

/// A tensor of these numbers in row-major order, unless one does not fit `dtype`.
pub fn from_numbers(
    numbers: &[Scalar],
    shape: impl Into<Sizes>,
    dtype: DType,
    device: Device,
) -> Result<Tensor> {
    numbers.iter().try_for_each(|&number| check_fits(number, dtype))?;
    Tensor::from_scalars(numbers, shape, dtype, device)
}

fn check_fits(number: Scalar, dtype: DType) -> Result<()> {
    let span = 2f64.powi(8 * dtype.size() as i32);
    // As in PyTorch, a negative integer wraps around in an unsigned dtype.
    let (low, high) = if dtype.is_signed() { (-span / 2.0, span / 2.0) } else { (-span, span) };
    let fits = match number {
        Scalar::Complex(..) if !dtype.is_complex() && dtype != DType::Bool => {
            bail!(Type, "tensor: cannot convert the complex {number} to {dtype}")
        }
        _ if !dtype.is_integer() => true,
        Scalar::Int(_) if dtype.size() == 8 => true,
        Scalar::UInt(_) => dtype == DType::U64,
        _ => low <= number.to_f64().trunc() && number.to_f64() < high,
    };
    ensure!(
        fits,
        Runtime,
        "tensor: value cannot be converted to type {dtype} without overflow: {number}"
    );
    Ok(())
}
