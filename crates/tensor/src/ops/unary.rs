//! Signs, magnitudes and rounding, and the tools that all functions of one tensor share.

use super::arithmetic::{apply, widely};
use super::complex_math;
use crate::prelude::*;

impl Tensor {
    /// One floating-point primitive, with no derivative. Integers give the default dtype.
    #[inline]
    pub(super) fn map(&self, op: &str, unary: UnaryOp) -> Result<Tensor> {
        self.map_in(op, unary, floating(self.dtype()))
    }

    #[inline]
    pub(super) fn map_in(&self, op: &str, unary: UnaryOp, dtype: DType) -> Result<Tensor> {
        if dtype.is_complex() {
            return untracked(|| complex_math::unary(op, unary, self));
        }
        Tensor::compute(op, Primitive::Unary(unary), dtype, &[self.into()], dtype)
    }

    /// `formula` of this tensor with no derivative, worked in at least float32 and rounded once.
    pub(super) fn formula(
        &self,
        formula: impl FnOnce(&Tensor) -> Result<Tensor>,
    ) -> Result<Tensor> {
        let dtype = floating(self.dtype());
        untracked(|| formula(&self.to_dtype(dtype.widened())?)?.to_dtype(dtype))
    }

    /// States a pointwise derivative: `rule(grad, x)` is `grad * f'(x)`.
    #[inline]
    pub(super) fn by_input(
        &self,
        name: &'static str,
        out: Tensor,
        rule: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Tensor> {
        let mut derivative = Derivative::of(name, [self]);
        derivative
            .save(self)
            .pointwise()
            .each(out, move |pass, _| rule(pass.grad(), pass.saved(0)?))
    }

    /// As [`Tensor::by_input`], for a rule that is given `f(x)`.
    #[inline]
    pub(super) fn by_output(
        &self,
        name: &'static str,
        out: Tensor,
        rule: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Tensor> {
        let mut derivative = Derivative::of(name, [self]);
        derivative
            .save_output()
            .pointwise()
            .each(out, move |pass, _| rule(pass.grad(), pass.saved(0)?))
    }

    /// States that `out` is flat wherever it is differentiable.
    pub(super) fn flat(&self, name: &'static str, out: Tensor) -> Result<Tensor> {
        Derivative::of(name, [self]).pointwise().each(out, |pass, _| pass.grad().filled_like(0))
    }

    pub(super) fn check_not_bool(&self, op: &str) -> Result<()> {
        ensure!(self.dtype() != DType::Bool, NotImplemented, "{op}: not implemented for bool");
        Ok(())
    }

    /// `-self`.
    pub fn neg(&self) -> Result<Tensor> {
        self.check_not_bool("neg")?;
        let out = self.map_in("neg", UnaryOp::Neg, self.dtype())?;
        Derivative::of("NegBackward0", [self]).pointwise().each(out, |pass, _| pass.grad().neg())
    }

    /// The absolute value, with slope 0 at 0.
    pub fn abs(&self) -> Result<Tensor> {
        self.check_not_bool("abs")?;
        if self.dtype().is_complex() {
            return self.modulus();
        }
        let out = self.map_in("abs", UnaryOp::Abs, self.dtype())?;
        self.by_input("AbsBackward0", out, |grad, x| grad.mul(&x.sign()?))
    }

    /// -1, 0 or 1; 0 for NaN.
    pub fn sign(&self) -> Result<Tensor> {
        check_real("sign", self.dtype())?;
        if self.dtype() == DType::Bool {
            return self.copy();
        }
        let (above, below) = (self.gt(0)?, self.lt(0)?);
        let out = apply("sign", BinaryOp::Sub, self.dtype(), (&above).into(), (&below).into())?;
        self.flat("SignBackward0", out)
    }

    /// `self / abs(self)`, and 0 at 0.
    pub fn sgn(&self) -> Result<Tensor> {
        if !self.dtype().is_complex() {
            return self.sign();
        }
        let is_zero = self.eq(0)?;
        is_zero.choose(0, &self.div(&is_zero.choose(1, &self.abs()?)?)?)
    }

    fn to_whole(&self, op: &str, name: &'static str, unary: UnaryOp) -> Result<Tensor> {
        self.check_not_bool(op)?;
        check_real(op, self.dtype())?;
        if self.dtype().is_integer() { self.copy() } else { self.flat(name, self.map(op, unary)?) }
    }

    /// Rounds down.
    pub fn floor(&self) -> Result<Tensor> {
        self.to_whole("floor", "FloorBackward0", UnaryOp::Floor)
    }

    /// Rounds up.
    pub fn ceil(&self) -> Result<Tensor> {
        self.to_whole("ceil", "CeilBackward0", UnaryOp::Ceil)
    }

    /// Rounds towards zero.
    pub fn trunc(&self) -> Result<Tensor> {
        self.to_whole("trunc", "TruncBackward0", UnaryOp::Trunc)
    }

    /// Rounds to the nearest whole number; halves go to the even one.
    pub fn round(&self) -> Result<Tensor> {
        self.to_whole("round", "RoundBackward0", UnaryOp::Round)
    }

    /// Rounds to so many decimal places, which may be negative.
    pub fn round_to(&self, decimals: i64) -> Result<Tensor> {
        if decimals == 0 {
            return self.round();
        }
        let dtype = self.dtype();
        ensure!(
            dtype.is_float(),
            NotImplemented,
            "round: decimals are not implemented for {dtype}"
        );
        let scale = 10f64.powf(decimals.unsigned_abs() as f64);
        let out = self.formula(|x| match decimals {
            0.. => x.mul(scale)?.round()?.div(scale),
            _ => x.div(scale)?.round()?.mul(scale),
        })?;
        self.flat("RoundBackward1", out)
    }

    /// What is left after [`Tensor::trunc`].
    pub fn frac(&self) -> Result<Tensor> {
        let dtype = self.dtype();
        ensure!(dtype.is_float(), NotImplemented, "frac: not implemented for {dtype}");
        self.sub(&untracked(|| self.trunc())?)
    }
}

/// The magnitude of `a` with the sign of `b`.
pub fn copysign(a: Operand, b: Operand) -> Result<Tensor> {
    let dtype = floating(result_type(&[a, b])?);
    let out = apply("copysign", BinaryOp::CopySign, dtype, a, b)?;
    let mut derivative = Derivative::of("CopysignBackward0", [a, b]);
    derivative.save_for(&[0], a).save_output().pointwise().each(out, |pass, input| match input {
        0 => pass.grad().mul(&pass.saved(0)?.sign()?.mul(&pass.saved(1)?.sign()?)?),
        _ => pass.grad().filled_like(0),
    })
}

/// `sqrt(a² + b²)`, without overflow.
pub fn hypot(a: Operand, b: Operand) -> Result<Tensor> {
    let dtype = result_type(&[a, b])?;
    ensure!(dtype.is_float(), NotImplemented, "hypot: not implemented for {dtype}");
    let formula = |a: &Tensor, b: &Tensor| {
        // Scaling by a power of two is exact, so the plain formula keeps its accuracy.
        let (a, b) = (a.abs()?, b.abs()?);
        let (large, big) = (a.maximum(&b)?, 2f64.powi(if dtype == DType::F64 { 300 } else { 45 }));
        let [up, down] =
            [big * big, 1.0 / (big * big)].map(|x| Tensor::scalar(x, a.dtype(), a.device()));
        let scale = large.gt(big)?.choose(&down?, &large.lt(1.0 / big)?.choose(&up?, 1)?)?;
        let sum = a.mul(&scale)?.square()?.add(&b.mul(&scale)?.square()?)?;
        a.isinf()?.logical_or(&b.isinf()?)?.choose(f64::INFINITY, &sum.sqrt()?.div(&scale)?)
    };
    let out = untracked(|| widely("hypot", dtype, [a, b], formula))?;
    let mut derivative = Derivative::of("HypotBackward0", [a, b]);
    derivative.save_for(&[0], a).save_for(&[1], b).save_output().pointwise();
    derivative.each(out, |pass, input| pass.grad().mul(&pass.saved(input)?.div(pass.saved(2)?)?))
}

binary_methods! {
    /// The magnitude of `self` with the sign of `other`.
    copysign,
    /// `sqrt(self² + other²)`, without overflow.
    hypot,
}
