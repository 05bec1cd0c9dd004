//! Exponentials, logarithms, and the functions made of them.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10, LOG10_2};

use super::arithmetic::widely;
use crate::prelude::*;

impl Tensor {
    /// `e` to the power of `self`.
    pub fn exp(&self) -> Result<Tensor> {
        self.by_output("ExpBackward0", self.map("exp", UnaryOp::Exp)?, |grad, y| grad.mul(y))
    }

    /// 2 to the power of `self`.
    pub fn exp2(&self) -> Result<Tensor> {
        let out = self.map("exp2", UnaryOp::Exp2)?;
        self.by_output("Exp2Backward0", out, |grad, y| grad.mul(y)?.mul(LN_2))
    }

    /// `exp(self) - 1`, accurate near 0.
    pub fn expm1(&self) -> Result<Tensor> {
        let out = self.map("expm1", UnaryOp::Expm1)?;
        self.by_output("Expm1Backward0", out, |grad, y| grad.mul(&y.add(1)?))
    }

    /// The natural logarithm.
    pub fn log(&self) -> Result<Tensor> {
        self.by_input("LogBackward0", self.map("log", UnaryOp::Log)?, |grad, x| grad.div(x))
    }

    /// The logarithm to base 2.
    pub fn log2(&self) -> Result<Tensor> {
        let out = self.map("log2", UnaryOp::Log2)?;
        self.by_input("Log2Backward0", out, |grad, x| grad.div(&x.mul(LN_2)?))
    }

    /// The logarithm to base 10.
    pub fn log10(&self) -> Result<Tensor> {
        let out = self.formula(|x| {
            let estimate = x.log2()?.mul(LOG10_2)?;
            if x.dtype().is_complex() {
                return Ok(estimate);
            }
            // Programs count digits with this, so powers of ten must give whole numbers.
            let whole = estimate.round()?;
            let epsilon = if x.dtype() == DType::F64 { f64::EPSILON } else { f32::EPSILON.into() };
            let is_whole = estimate.sub(&whole)?.abs()?.le(&whole.abs()?.mul(epsilon)?)?;
            is_whole.choose(&whole, &estimate)
        })?;
        self.by_input("Log10Backward0", out, |grad, x| grad.div(&x.mul(LN_10)?))
    }

    /// `log(1 + self)`, accurate near 0.
    pub fn log1p(&self) -> Result<Tensor> {
        let out = self.map("log1p", UnaryOp::Log1p)?;
        self.by_input("Log1PBackward0", out, |grad, x| grad.div(&x.add(1)?))
    }

    /// `1 / (1 + exp(-self))`.
    pub fn sigmoid(&self) -> Result<Tensor> {
        let out = self.map("sigmoid", UnaryOp::Sigmoid)?;
        self.by_output("SigmoidBackward0", out, |grad, y| grad.mul(&y.rsub(1)?)?.mul(y))
    }

    /// The inverse of [`Tensor::sigmoid`]; with `eps`, of `self` clamped to `[eps, 1 - eps]`.
    pub fn logit(&self, eps: Option<f64>) -> Result<Tensor> {
        check_real("logit", self.dtype())?;
        let eps = eps.filter(|&eps| eps >= 0.0);
        let out = self.formula(|x| {
            let x = match eps {
                Some(eps) => x.lt(eps)?.choose(eps, &x.clamp_max(1.0 - eps)?)?,
                None => x.clone(),
            };
            x.div(&x.rsub(1)?)?.log()
        })?;
        self.by_input("LogitBackward0", out, move |grad, x| {
            let (low, beyond) = eps.map_or((0.0, f64::NAN), |eps| (eps, 0.0));
            let is_outside = x.lt(low)?.logical_or(&x.gt(1.0 - low)?)?;
            is_outside.choose(beyond, &grad.div(&x.mul(&x.rsub(1)?)?)?)
        })
    }

    /// The error function.
    pub fn erf(&self) -> Result<Tensor> {
        self.by_input("ErfBackward0", self.map("erf", UnaryOp::Erf)?, |grad, x| {
            x.square()?.neg()?.exp()?.mul(FRAC_2_SQRT_PI)?.mul(grad)
        })
    }

    /// `1 - erf(self)`, accurate for large values.
    pub fn erfc(&self) -> Result<Tensor> {
        self.by_input("ErfcBackward0", self.map("erfc", UnaryOp::Erfc)?, |grad, x| {
            x.square()?.neg()?.exp()?.mul(-FRAC_2_SQRT_PI)?.mul(grad)
        })
    }
}

/// `a * log(b)`, and 0 where `a` is 0 unless `b` is NaN.
pub fn xlogy(a: Operand, b: Operand) -> Result<Tensor> {
    let formula =
        |a: &Tensor, b: &Tensor| a.eq(0)?.logical_and(&b.eq(b)?)?.choose(0, &a.mul(&b.log()?)?);
    let out = untracked(|| widely("xlogy", floating(result_type(&[a, b])?), [a, b], formula))?;
    times_logarithm("XlogyBackward0", [a, b], out, false)
}

/// Gives `out` the derivative of `a * log(b)`, or if `plus_one` of `a * log1p(b)`.
pub(super) fn times_logarithm(
    node: &'static str,
    [a, b]: [Operand; 2],
    out: Tensor,
    plus_one: bool,
) -> Result<Tensor> {
    Derivative::of(node, [a, b]).save(a).save(b).pointwise().each(out, move |pass, input| {
        let (grad, a) = (pass.grad(), pass.operand(0)?);
        let b = pass.operand(1)?.materialize(grad.dtype(), grad.device())?;
        let argument = if plus_one { b.add(1)? } else { b.clone() };
        if input == 1 {
            return grad.mul(a)?.div(&argument);
        }
        let is_undefined = super::compare::eq(a, 0.into())?.logical_and(&argument.le(0)?)?;
        is_undefined.choose(0, &grad.mul(&if plus_one { b.log1p()? } else { b.log()? })?)
    })
}

/// `log(exp(a) + exp(b))`, without overflow.
pub fn logaddexp(a: Operand, b: Operand) -> Result<Tensor> {
    add_in_log_space("logaddexp", a, b, 1.0)
}

/// `log2(2 ** a + 2 ** b)`, without overflow.
pub fn logaddexp2(a: Operand, b: Operand) -> Result<Tensor> {
    add_in_log_space("logaddexp2", a, b, LN_2)
}

fn add_in_log_space(op: &str, a: Operand, b: Operand, log_base: f64) -> Result<Tensor> {
    let dtype = result_type(&[a, b])?;
    if dtype.is_complex() && log_base == 1.0 {
        let (a, b) = super::complex_math::promoted(op, dtype, a, b)?;
        let is_ahead = a.real()?.gt(&b.real()?)?;
        let (high, low) = (is_ahead.choose(&a, &b)?, is_ahead.choose(&b, &a)?);
        return high.add(&low.sub(&high)?.exp()?.log1p()?);
    }
    ensure!(dtype.is_float(), NotImplemented, "{op}: not implemented for {dtype}");
    let formula = |a: &Tensor, b: &Tensor| {
        // Equal infinities would make the gap NaN.
        let gap = a.eq(b)?.choose(0, &a.sub(b)?.abs()?)?;
        a.maximum(b)?.add(&gap.mul(-log_base)?.exp()?.log1p()?.div(log_base)?)
    };
    let out = untracked(|| widely(op, dtype, [a, b], formula))?;
    let mut derivative = Derivative::of("LogaddexpBackward0", [a, b]);
    derivative.save(a).save(b).pointwise().each(out, move |pass, input| {
        let lead = pass.saved(input)?.sub(pass.operand(1 - input)?)?;
        pass.grad().mul(&lead.mul(log_base)?.sigmoid()?)
    })
}

binary_methods! {
    /// `self * log(other)`, and 0 where `self` is 0 unless `other` is NaN.
    xlogy,
    /// `log(exp(self) + exp(other))`, without overflow.
    logaddexp,
    /// `log2(2 ** self + 2 ** other)`, without overflow.
    logaddexp2,
}
