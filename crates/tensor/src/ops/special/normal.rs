//! The normal distribution's tails, and the terms of an entropy.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, TAU};

use super::coefficients::{ERFCX, QUANTILE, QUANTILE_FAR};
use super::formula::{Term, of_two};
use crate::prelude::*;

/// For `x >= 0`.
fn erfcx_right(x: &Term) -> Term {
    ERFCX.at(&(1.0 - 8.0 / (x + 4.0))) / (x + 0.5)
}

/// The normal quantile of `p`, given `2 p - 1` and the smaller of `p` and `1 - p`.
fn quantile(centred: &Term, tail: &Term) -> Term {
    let square = tail.log() * -2.0;
    let far =
        (QUANTILE_FAR.at(&square.log()) * square.sqrt()).unless(&tail.equals(0.0), f64::INFINITY);
    far.copysign(centred).unless(&centred.abs().lt(0.75), QUANTILE.at(&centred.square()) * centred)
}

fn ndtri(p: &Term) -> Term {
    quantile(&(p * 2.0 - 1.0), &p.min(1.0 - p))
}

impl Tensor {
    /// The inverse of [`Tensor::erf`].
    pub fn erfinv(&self) -> Result<Tensor> {
        let out =
            self.special("erfinv", |x| quantile(x, &((1.0 - x.abs()) * 0.5)) * FRAC_1_SQRT_2)?;
        self.by_output("ErfinvBackward0", out, |grad, y| {
            y.square()?.exp()?.div(FRAC_2_SQRT_PI)?.mul(grad)
        })
    }

    /// `exp(self²) erfc(self)`, without overflow.
    pub fn erfcx(&self) -> Result<Tensor> {
        let out = self.special("erfcx", |x| {
            let right = erfcx_right(&x.abs());
            right.unless(&x.lt(0.0), x.square().exp() * 2.0 - &right)
        })?;
        let mut derivative = Derivative::of("SpecialErfcxBackward0", [self]);
        derivative.save(self).save_output().pointwise().each(out, |pass, _| {
            pass.saved(0)?.mul(pass.saved(1)?)?.mul(2)?.sub(FRAC_2_SQRT_PI)?.mul(pass.grad())
        })
    }

    /// The distribution function of the standard normal.
    pub fn ndtr(&self) -> Result<Tensor> {
        let out = self.special("ndtr", |x| (x * -FRAC_1_SQRT_2).erfc() * 0.5)?;
        self.by_input("SpecialNdtrBackward0", out, |grad, x| {
            x.square()?.mul(-0.5)?.exp()?.div(TAU.sqrt())?.mul(grad)
        })
    }

    /// The logarithm of [`Tensor::ndtr`], accurate in both tails.
    pub fn log_ndtr(&self) -> Result<Tensor> {
        let out = self.special("log_ndtr", |x| {
            let t = x * FRAC_1_SQRT_2;
            let left = (erfcx_right(&-&t) * 0.5).log() - t.square();
            (t.erfc() * -0.5).log1p().unless(&x.lt(-1.0), left)
        })?;
        self.by_input("SpecialLogNdtrBackward0", out, |grad, x| {
            // Each branch is given arguments at which its own derivative is finite.
            let (is_left, right) = (x.lt(0)?, x.lt(0)?.choose(0, x)?);
            let left = is_left.choose(x, 0)?.mul(-FRAC_1_SQRT_2)?.erfcx()?.mul(0.5)?;
            let right = right.square()?.mul(-0.5)?.exp()?.div(&right.ndtr()?)?;
            is_left.choose(&left.reciprocal()?, &right)?.div(TAU.sqrt())?.mul(grad)
        })
    }

    /// The inverse of [`Tensor::ndtr`].
    pub fn ndtri(&self) -> Result<Tensor> {
        self.by_output("SpecialNdtriBackward0", self.special("ndtri", ndtri)?, |grad, y| {
            y.square()?.mul(0.5)?.exp()?.mul(TAU.sqrt())?.mul(grad)
        })
    }

    /// `-self log(self)`: 0 at 0, and minus infinity below.
    pub fn entr(&self) -> Result<Tensor> {
        let out = self.special("entr", |x| {
            (-x * x.log()).unless(&x.equals(0.0), 0.0).unless(&x.lt(0.0), f64::NEG_INFINITY)
        })?;
        self.by_input("SpecialEntrBackward0", out, |grad, x| x.log()?.rsub(-1)?.mul(grad))
    }
}

/// `a * log1p(b)`, and 0 where `a` is 0 unless `b` is NaN.
pub fn xlog1py(a: Operand, b: Operand) -> Result<Tensor> {
    let formula = |a: &Term, b: &Term| (a * b.log1p()).unless(&a.equals(0.0).and(b.equals(b)), 0.0);
    let out = of_two("xlog1py", [a, b], formula)?;
    crate::ops::exponential::times_logarithm("SpecialXlog1PyBackward0", [a, b], out, true)
}
