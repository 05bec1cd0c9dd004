//! The arithmetic of vectors that the methods share.

use num_complex::Complex64;
use rushlight_ir::{DType, Device, Result, Scalar, ShapeText, ensure};
use rushlight_tensor::{Dims, Operand, Tensor, default_dtype, promote_types};

use super::task::Link;

/// The dtype in which to solve with operands of these dtypes.
pub fn working_dtype(dtypes: &[DType], device: Device) -> Result<DType> {
    let of_integers = if device == Device::Cpu { DType::F64 } else { default_dtype() };
    let inexact =
        |dtype: DType| if dtype.is_float() || dtype.is_complex() { dtype } else { of_integers };
    dtypes.iter().try_fold(DType::F32, |so_far, &dtype| promote_types(so_far, inexact(dtype)))
}

/// The precision of `dtype`, and complex if either is.
pub fn able_to_hold(dtype: DType, other: DType) -> DType {
    match (other.is_complex(), dtype.real()) {
        (false, _) => dtype,
        (true, DType::F64) => DType::C128,
        (true, _) => DType::C64,
    }
}

pub fn double(dtype: DType) -> DType {
    able_to_hold(DType::F64, dtype)
}

pub fn epsilon(dtype: DType) -> f64 {
    if dtype.real() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() }
}

/// `x` as a vector of this size. It may be one column.
pub fn vector(what: &str, x: &Tensor, size: usize) -> Result<Tensor> {
    ensure!(
        x.shape() == [size] || x.shape() == [size, 1],
        Value,
        "shapes of A, with {size} rows, and {what} {} are incompatible",
        ShapeText(x.shape())
    );
    x.reshape([size])
}

/// A real number stays real, so that it does not make a vector complex.
pub fn scalar(value: Complex64) -> Scalar {
    if value.im == 0.0 { Scalar::Float(value.re) } else { Scalar::Complex(value.re, value.im) }
}

/// `x + factor * y`.
pub fn plus<'a>(x: &Tensor, factor: impl Into<Operand<'a>>, y: &Tensor) -> Result<Tensor> {
    x.add(&y.mul(factor)?)
}

/// `x - factor * y`.
pub fn minus<'a>(x: &Tensor, factor: impl Into<Operand<'a>>, y: &Tensor) -> Result<Tensor> {
    x.sub(&y.mul(factor)?)
}

/// The real part of the inner product, or of that of each pair of columns.
pub fn real_dot(x: &Tensor, y: &Tensor) -> Result<Tensor> {
    x.conj()?.mul(y)?.real()?.sum(0, false)
}

pub fn squared_norm(x: &Tensor) -> Result<Tensor> {
    real_dot(x, x)
}

/// The elements of all these tensors, in turn, after one wait.
pub async fn read_all(link: &Link, tensors: &[&Tensor]) -> Result<Vec<Complex64>> {
    let number = |value| match value {
        Scalar::Complex(re, im) => Complex64::new(re, im),
        real => real.to_f64().into(),
    };
    link.wait(|| {
        let readings = Vec::from_iter(tensors.iter().map(|tensor| tensor.read_scalars()));
        let mut values = Vec::new();
        for reading in readings {
            values.extend(rushlight_engine::block_on(reading)?.into_iter().map(number));
        }
        Ok(values)
    })
    .await
}

/// The values of 0-d tensors.
pub async fn read<const N: usize>(link: &Link, tensors: [&Tensor; N]) -> Result<[Complex64; N]> {
    let values = read_all(link, &tensors).await?;
    Ok(std::array::from_fn(|place| values[place]))
}

pub async fn norm(link: &Link, x: &Tensor) -> Result<f64> {
    Ok(read(link, [&squared_norm(x)?]).await?[0].re.sqrt())
}

/// A power of two near the largest element, by which to divide so that squares stay in range.
pub async fn magnitude(link: &Link, x: &Tensor) -> Result<f64> {
    if x.numel() == 0 {
        return Ok(1.0);
    }
    let largest = read(link, [&x.abs()?.amax(Dims::ALL, false)?]).await?[0].re;
    let most = if x.dtype().real() == DType::F64 { 1000.0 } else { 120.0 };
    Ok(if largest > 0.0 { largest.log2().floor().clamp(-most, most).exp2() } else { 1.0 })
}

/// A real dtype drops the imaginary parts.
pub fn upload(
    values: &[Complex64],
    shape: &[usize],
    dtype: DType,
    device: Device,
) -> Result<Tensor> {
    let values = Vec::from_iter(values.iter().map(|&value| scalar(value)));
    Tensor::from_scalars(&values, shape, dtype, device)
}
