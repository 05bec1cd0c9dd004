//! Circular and hyperbolic functions, and their inverses.

use std::f64::consts::{LN_2, PI};

use super::arithmetic::{apply, mul};
use super::complex_math;
use crate::prelude::*;

/// Beyond this, `x² + 1` equals `x²` in every dtype.
const HUGE: f64 = 1e9;

impl Tensor {
    /// The sine.
    pub fn sin(&self) -> Result<Tensor> {
        self.by_input("SinBackward0", self.map("sin", UnaryOp::Sin)?, |grad, x| grad.mul(&x.cos()?))
    }

    /// The cosine.
    pub fn cos(&self) -> Result<Tensor> {
        let out = self.map("cos", UnaryOp::Cos)?;
        self.by_input("CosBackward0", out, |grad, x| grad.mul(&x.sin()?.neg()?))
    }

    /// The tangent.
    pub fn tan(&self) -> Result<Tensor> {
        let out = self.map("tan", UnaryOp::Tan)?;
        self.by_output("TanBackward0", out, |grad, y| grad.mul(&y.square()?.add(1)?))
    }

    /// The inverse sine.
    pub fn asin(&self) -> Result<Tensor> {
        let out = self.map("asin", UnaryOp::Asin)?;
        self.by_input("AsinBackward0", out, |grad, x| grad.mul(&x.square()?.rsub(1)?.rsqrt()?))
    }

    /// The inverse cosine.
    pub fn acos(&self) -> Result<Tensor> {
        let out = self.map("acos", UnaryOp::Acos)?;
        self.by_input("AcosBackward0", out, |grad, x| {
            grad.mul(&x.square()?.rsub(1)?.rsqrt()?.neg()?)
        })
    }

    /// The inverse tangent.
    pub fn atan(&self) -> Result<Tensor> {
        let out = self.map("atan", UnaryOp::Atan)?;
        self.by_input("AtanBackward0", out, |grad, x| grad.div(&x.square()?.add(1)?))
    }

    /// The hyperbolic sine.
    pub fn sinh(&self) -> Result<Tensor> {
        let out = self.formula(|x| {
            if x.dtype().is_complex() {
                return complex_math::rotated(x, Tensor::sin);
            }
            let size = x.abs()?;
            let rise = size.expm1()?;
            let near = rise.add(&rise.div(&rise.add(1)?)?)?.mul(0.5)?;
            size.gt(20)?.choose(&half_exp(&size)?, &near)?.copysign(x)
        })?;
        self.by_input("SinhBackward0", out, |grad, x| grad.mul(&x.cosh()?))
    }

    /// The hyperbolic cosine.
    pub fn cosh(&self) -> Result<Tensor> {
        let out = self.formula(|x| {
            if x.dtype().is_complex() {
                return complex_math::times_i(x, 1.0)?.cos();
            }
            let half = half_exp(&x.abs()?)?;
            half.add(&half.rdiv(0.25)?)
        })?;
        self.by_input("CoshBackward0", out, |grad, x| grad.mul(&x.sinh()?))
    }

    /// The hyperbolic tangent.
    pub fn tanh(&self) -> Result<Tensor> {
        let out = self.map("tanh", UnaryOp::Tanh)?;
        self.by_output("TanhBackward0", out, |grad, y| grad.mul(&y.mul(y)?.rsub(1)?))
    }

    /// The inverse hyperbolic sine.
    pub fn asinh(&self) -> Result<Tensor> {
        let out = self.formula(|x| {
            if x.dtype().is_complex() {
                return complex_math::rotated(x, Tensor::asin);
            }
            let (size, square) = (x.abs()?, x.square()?);
            let near = size.add(&square.div(&square.add(1)?.sqrt()?.add(1)?)?)?.log1p()?;
            size.gt(HUGE)?.choose(&size.log()?.add(LN_2)?, &near)?.copysign(x)
        })?;
        self.by_input("AsinhBackward0", out, |grad, x| grad.mul(&x.square()?.add(1)?.rsqrt()?))
    }

    /// The inverse hyperbolic cosine.
    pub fn acosh(&self) -> Result<Tensor> {
        let root = |x: &Tensor| x.sub(1)?.sqrt()?.mul(&x.add(1)?.sqrt()?);
        let out = self.formula(|x| {
            if x.dtype().is_complex() {
                return complex_math::acosh(x);
            }
            x.gt(HUGE)?.choose(&x.log()?.add(LN_2)?, &x.sub(1)?.add(&root(x)?)?.log1p()?)
        })?;
        self.by_input("AcoshBackward0", out, move |grad, x| {
            if x.dtype().is_complex() {
                grad.div(&root(x)?)
            } else {
                grad.mul(&x.square()?.sub(1)?.rsqrt()?)
            }
        })
    }

    /// The inverse hyperbolic tangent.
    pub fn atanh(&self) -> Result<Tensor> {
        let out = self.formula(|x| {
            if x.dtype().is_complex() {
                return complex_math::atanh(x);
            }
            x.log1p()?.sub(&x.neg()?.log1p()?)?.mul(0.5)
        })?;
        self.by_input("AtanhBackward0", out, |grad, x| grad.div(&x.square()?.rsub(1)?))
    }

    /// `sin(π self) / (π self)`, and 1 at 0.
    pub fn sinc(&self) -> Result<Tensor> {
        let dtype = floating(self.dtype());
        let angle = self.to_dtype(dtype.widened())?.mul(PI)?;
        let is_zero = angle.eq(0)?;
        let safe = is_zero.choose(1, &angle)?;
        // The start of the series gives the right first and second derivatives at 0.
        let series = angle.square()?.div(-6)?.add(1)?;
        is_zero.choose(&series, &safe.sin()?.div(&safe)?)?.to_dtype(dtype)
    }

    /// Degrees as radians.
    pub fn deg2rad(&self) -> Result<Tensor> {
        check_real("deg2rad", self.dtype())?;
        self.mul(PI / 180.0)
    }

    /// Radians as degrees.
    pub fn rad2deg(&self) -> Result<Tensor> {
        check_real("rad2deg", self.dtype())?;
        self.mul(180.0 / PI)
    }
}

/// `exp(x) / 2`, finite whenever the answer is.
fn half_exp(x: &Tensor) -> Result<Tensor> {
    let root = x.mul(0.5)?.exp()?;
    root.mul(0.5)?.mul(&root)
}

/// The angle of the point `(x, y)`.
pub fn atan2(y: Operand, x: Operand) -> Result<Tensor> {
    let out = apply("atan2", BinaryOp::Atan2, floating(result_type(&[y, x])?), y, x)?;
    Derivative::of("Atan2Backward0", [y, x]).save(y).save(x).pointwise().each(out, |pass, input| {
        let (y, x) = (pass.operand(0)?, pass.operand(1)?);
        let norm = mul(y, y)?.add(&mul(x, x)?)?;
        let scaled = pass.grad().mul(&norm.eq(0)?.choose(0, &norm.reciprocal()?)?)?;
        if input == 0 { scaled.mul(x) } else { scaled.mul(y)?.neg() }
    })
}

binary_methods! {
    /// The angle of the point `(other, self)`.
    atan2,
}
