//! Which dtype a result has: the default dtype and PyTorch's rules of type promotion.

use std::sync::atomic::{AtomicU8, Ordering};

use crate::prelude::*;

static DEFAULT: AtomicU8 = AtomicU8::new(DType::F32 as u8);

/// The dtype that plain floating-point numbers get; float32 unless changed.
#[inline]
pub fn default_dtype() -> DType {
    DType::ALL[usize::from(DEFAULT.load(Ordering::Relaxed))]
}

/// Changes [`default_dtype`] for the whole process.
pub fn set_default_dtype(dtype: DType) -> Result<()> {
    ensure!(dtype.is_float(), Type, "set_default_dtype: {dtype} is not a floating-point type");
    ensure!(!dtype.is_float8(), Type, "set_default_dtype: {dtype} is only for storing numbers");
    DEFAULT.store(dtype as u8, Ordering::Relaxed);
    Ok(())
}

/// The dtype in which a function such as `sin` of this dtype is given.
#[inline]
pub(crate) fn floating(dtype: DType) -> DType {
    if is_differentiable(dtype) { dtype } else { default_dtype() }
}

#[inline]
pub(crate) fn is_differentiable(dtype: DType) -> bool {
    dtype.category() >= Category::Float
}

/// The complex dtype whose parts hold `real`.
pub(crate) fn complex_dtype(real: DType) -> DType {
    if real.real() == DType::F64 { DType::C128 } else { DType::C64 }
}

/// The dtype that a plain number gets on its own.
#[inline]
pub(crate) fn scalar_dtype(value: Scalar) -> DType {
    match value {
        Scalar::Bool(_) => DType::Bool,
        Scalar::Int(_) => DType::I64,
        Scalar::UInt(_) => DType::U64,
        Scalar::Float(_) => default_dtype(),
        Scalar::Complex(..) => complex_dtype(default_dtype()),
    }
}

/// The smallest dtype that holds the values of both.
#[inline]
pub fn promote_types(a: DType, b: DType) -> Result<DType> {
    if a == b { Ok(a) } else { promote_different(a, b) }
}

fn promote_different(a: DType, b: DType) -> Result<DType> {
    ensure!(
        !a.is_float8() && !b.is_float8(),
        Runtime,
        "Promotion for Float8 Types is not supported: cast {a} or {b} first"
    );
    let order = |dtype: DType| (dtype.category(), dtype.size());
    let (low, high) = if order(a) <= order(b) { (a, b) } else { (b, a) };
    let is_wide_unsigned = |dtype| matches!(dtype, DType::U16 | DType::U32 | DType::U64);
    ensure!(
        high.is_float() || !(is_wide_unsigned(a) || is_wide_unsigned(b)),
        Runtime,
        "type promotion is not defined between {a} and {b}; cast one of them first"
    );
    Ok(match (low, high) {
        (DType::U8, DType::I8) | (DType::I8, DType::U8) => DType::I16,
        (DType::F16, DType::BF16) | (DType::BF16, DType::F16) => DType::F32,
        (DType::F64, DType::C64) => DType::C128,
        _ => high,
    })
}

/// The dtype of arithmetic on these operands. A 0-d tensor counts only if its category is higher
/// than that of the tensors with dimensions, and a number only if its is higher than both.
#[inline]
pub fn result_type(operands: &[Operand]) -> Result<DType> {
    let mut classes = [None; 3];
    for operand in operands {
        let (class, dtype) = match operand {
            Operand::Tensor(tensor) => (usize::from(tensor.rank() == 0), tensor.dtype()),
            Operand::Scalar(value) => (2, scalar_dtype(*value)),
        };
        classes[class] = Some(match classes[class] {
            Some(known) => promote_types(known, dtype)?,
            None => dtype,
        });
    }
    let merged = classes.into_iter().flatten().rev().reduce(|weak, strong| {
        if weak.category() <= strong.category() {
            strong
        } else if strong.is_float() {
            complex_dtype(strong)
        } else {
            weak
        }
    });
    Ok(merged.unwrap_or_else(default_dtype))
}

/// Whether a result of dtype `from` may be written in place to a tensor of dtype `to`.
#[inline]
pub fn can_cast(from: DType, to: DType) -> bool {
    from.category() <= to.category()
}

/// Refuses a number that would overflow `dtype`. As in PyTorch, a negative one may wrap once into
/// an unsigned type.
pub(crate) fn check_fits(op: &str, value: Scalar, dtype: DType) -> Result<()> {
    let real = value.to_f64();
    let loses_imaginary = matches!(value, Scalar::Complex(_, imaginary) if imaginary != 0.0);
    let fits = match dtype {
        DType::Bool | DType::C128 => true,
        _ if loses_imaginary && !dtype.is_complex() => false,
        DType::F64 => true,
        DType::F32 | DType::C64 => !real.is_finite() || real.abs() <= f64::from(f32::MAX),
        DType::BF16 => !real.is_finite() || real.abs() <= half::bf16::MAX.to_f64(),
        DType::F8E4M3 => real.is_nan() || real.abs() <= 448.0,
        DType::F8E5M2 => !real.is_finite() || real.abs() <= 57344.0,
        DType::F16 => !real.is_finite() || real.abs() <= half::f16::MAX.to_f64(),
        _ => {
            let high = (1i128 << (8 * dtype.size() - usize::from(dtype.is_signed()))) - 1;
            let low = if dtype.is_signed() { -high - 1 } else { 0 };
            match value {
                Scalar::Int(value) => (low.min(-high)..=high).contains(&value.into()),
                Scalar::UInt(value) => i128::from(value) <= high,
                _ => (low as f64..=high as f64).contains(&real),
            }
        }
    };
    ensure!(
        fits,
        Runtime,
        "{op}: value {value} cannot be converted to type {dtype} without overflow"
    );
    Ok(())
}
