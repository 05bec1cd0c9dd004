//! Powers.

use super::arithmetic::apply;
use crate::prelude::*;

/// `base` to the power of `exponent`.
pub fn pow(base: Operand, exponent: Operand) -> Result<Tensor> {
    let dtype = result_type(&[base, exponent])?;
    if let (Operand::Tensor(base), Operand::Scalar(exponent)) = (base, exponent) {
        return constant_power(base, exponent, dtype);
    }
    ensure!(dtype != DType::Bool, NotImplemented, "pow: not implemented for {dtype}");
    let out = apply("pow", BinaryOp::Pow, dtype, base, exponent)?;
    let mut derivative = Derivative::of("PowBackward1", [base, exponent]);
    derivative.save(base).save(exponent);
    if exponent.tensor().is_some_and(Tensor::is_tracked) {
        derivative.save_output();
    }
    derivative.pointwise().each(out, |pass, input| {
        let (grad, exponent) = (pass.grad(), pass.saved(1)?);
        let exponent = exponent.to_dtype(grad.dtype())?;
        let base = pass.operand(0)?.materialize(grad.dtype(), grad.device())?;
        // The formulas give 0 * inf at a zero base, where the limit is 0.
        if input == 0 {
            let slope = exponent.mul(&base.pow(&exponent.sub(1)?)?)?;
            return exponent.eq(0)?.choose(0, &grad.mul(&slope)?);
        }
        let is_flat = base.eq(0)?.logical_and(&exponent.real()?.ge(0)?)?;
        grad.mul(&is_flat.choose(0, &pass.saved(2)?.mul(&base.log()?)?)?)
    })
}

fn constant_power(base: &Tensor, exponent: Scalar, dtype: DType) -> Result<Tensor> {
    ensure!(
        is_differentiable(dtype) || exponent.to_f64() >= 0.0,
        Runtime,
        "pow: Integers to negative integer powers are not allowed, got {exponent}"
    );
    check_fits("pow", exponent, dtype)?;
    let out = untracked(|| {
        let x = base.to_dtype(dtype)?;
        let wide = || x.to_dtype(dtype.widened());
        let real = Some(exponent.to_f64()).filter(|_| exponent.category() != Category::Complex);
        match real {
            Some(0.0) => x.filled_like(1),
            Some(1.0) => x.copy(),
            Some(2.0) => x.mul(&x),
            Some(3.0) => wide()?.square()?.mul(&x)?.to_dtype(dtype),
            Some(0.5) => x.sqrt(),
            Some(-0.5) => x.rsqrt(),
            Some(-1.0) => x.reciprocal(),
            Some(-2.0) => wide()?.square()?.reciprocal()?.to_dtype(dtype),
            _ => apply("pow", BinaryOp::Pow, dtype, (&x).into(), exponent.into()),
        }
    })?;
    Derivative::of("PowBackward0", [base]).save(base).pointwise().each(out, move |pass, _| {
        let (grad, base) = (pass.grad(), pass.saved(0)?);
        let lower = match exponent {
            _ if !exponent.is_nonzero() => return grad.filled_like(0),
            Scalar::Complex(real, imaginary) => base.pow(Scalar::Complex(real - 1.0, imaginary))?,
            _ if exponent.to_f64() == 2.0 => base.clone(),
            _ => base.pow(exponent.to_f64() - 1.0)?,
        };
        grad.mul(&lower.mul(exponent)?)
    })
}

/// As [`pow`], in double precision.
pub fn float_power(base: Operand, exponent: Operand) -> Result<Tensor> {
    let is_complex = base.category().max(exponent.category()) == Category::Complex;
    let dtype = if is_complex { DType::C128 } else { DType::F64 };
    let base = base.materialize(dtype, operand_device("float_power", &[base, exponent])?)?;
    match exponent {
        Operand::Tensor(exponent) => base.pow(&exponent.to_dtype(dtype)?),
        number => base.pow(number),
    }
}

/// `a * 2 ** b`.
pub fn ldexp(a: Operand, b: Operand) -> Result<Tensor> {
    let dtype = floating(result_type(&[a, b])?);
    let power = b.materialize(dtype.widened(), operand_device("ldexp", &[a, b])?)?.exp2()?;
    super::arithmetic::mul(a, (&power).into())?.to_dtype(dtype)
}

binary_methods! {
    /// `self` to the power of `other`.
    pow,
    /// As [`Tensor::pow`], in double precision.
    float_power,
    /// `self * 2 ** other`.
    ldexp,
}

impl Tensor {
    /// `base` to the power of `self`.
    pub fn rpow<'a>(&self, base: impl Into<Operand<'a>>) -> Result<Tensor> {
        pow(base.into(), self.into())
    }

    /// `self * self`.
    pub fn square(&self) -> Result<Tensor> {
        self.pow(2)
    }

    /// `1 / self`.
    pub fn reciprocal(&self) -> Result<Tensor> {
        let out =
            apply("reciprocal", BinaryOp::Div, floating(self.dtype()), 1.into(), self.into())?;
        self.by_output("ReciprocalBackward0", out, |grad, y| grad.neg()?.mul(&y.square()?))
    }

    /// The square root.
    pub fn sqrt(&self) -> Result<Tensor> {
        self.by_output("SqrtBackward0", self.map("sqrt", UnaryOp::Sqrt)?, |grad, y| {
            grad.div(&y.mul(2)?)
        })
    }

    /// `1 / sqrt(self)`.
    pub fn rsqrt(&self) -> Result<Tensor> {
        let out = self.map("rsqrt", UnaryOp::Rsqrt)?;
        self.by_output("RsqrtBackward0", out, |grad, y| grad.mul(-0.5)?.mul(&y.pow(3)?))
    }
}
