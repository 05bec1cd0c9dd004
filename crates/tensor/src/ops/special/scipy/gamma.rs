//! The gamma function, and the inverse of the incomplete one.

use std::f64::consts::{PI, TAU};

use super::super::formula::Term;
use super::super::gamma::{lgamma_right, stirling_error};
use super::super::incomplete_gamma::{gammainc, gammaincc, log_weight};
use super::of_several;
use crate::prelude::*;

/// For `x >= 0`. A product keeps factorials exact, and covers all of float32's range.
fn gamma_right(x: &Term) -> Term {
    let factors = if x.is_double() { 22 } else { 35 };
    let base = lgamma_right(&(x - x.floor() + 1.0)).exp();
    let product = (1..=factors).fold(base, |product, k| product * (x - f64::from(k)).max(1.0));
    let near = product.unless(&x.lt(1.0), &product / x);
    if !x.is_double() {
        return near.unless(&x.gt(35.1), f64::INFINITY);
    }
    // In two halves, since the power alone overflows before the result does.
    let half = x.pow(x * 0.5 - 0.25);
    let far = &half * (-x).exp() * stirling_error(x).exp() * TAU.sqrt() * &half;
    near.unless(&x.gt(23.0), far).unless(&x.gt(172.0), f64::INFINITY)
}

fn gamma(x: &Term) -> Term {
    let (right, whole) = (gamma_right(&x.abs()), x.round());
    let sign = 1.0 - (&whole - (&whole * 0.5).floor() * 2.0) * 2.0;
    let left = sign * PI / ((x - whole) * PI).sin() / x.abs() / &right;
    let value = right.unless(&x.lt(0.0), left).unless(&x.is_pole().or(x.isnan()), f64::NAN);
    value.unless(&x.equals(0.0), x.map(|x| x.constant(f64::INFINITY)).copysign(x))
}

/// Newton's steps on the logarithm of the smaller tail, which is concave in `log(x)`.
fn quantile(a: &Term, p: &Term) -> Term {
    let (steps, settled) = if p.is_double() { (6, 1e-7) } else { (4, 1e-3) };
    let (is_upper, target) = (p.gt(0.5), p.min(1.0 - p));
    // The first term of the series bounds the root from below, and is the root if that is tiny.
    let least = ((p.log() + lgamma_right(&(a + 1.0))) / a).exp();
    let cube_root = 1.0 - 1.0 / (a * 9.0) + p.map(Tensor::ndtri) * a.rsqrt() / 3.0;
    let mut x = (a * cube_root.square() * cube_root).max(&least);
    let mut step = x.clone();
    for _ in 0..steps {
        let lower = x.map(|x| gammainc(a.tensor()?, x));
        let tail = lower.unless(&is_upper, x.map(|x| gammaincc(a.tensor()?, x)));
        step = (&tail / &target).log() * (tail.log() - log_weight(a, &x)).exp();
        x = x * (-&step).unless(&is_upper, &step).exp();
    }
    let x = x.only_in(&step.abs().lt(settled)).unless(&least.lt(1e-17), &least);
    let x = x.unless(&p.equals(0.0), 0.0).unless(&p.equals(1.0), f64::INFINITY);
    x.only_in(&a.is_within(0.1, 1e6).and(p.is_within(0.0, 1.0)))
}

impl Tensor {
    /// The gamma function.
    pub fn gamma_function(&self) -> Result<Tensor> {
        let out = self.special("gamma", gamma)?;
        self.by_input("GammaBackward0", out, |grad, x| {
            x.gamma_function()?.mul(&x.digamma()?)?.mul(grad)
        })
    }

    /// The point below which lies this share of the gamma integral of shape `a`.
    pub fn gammaincinv(&self, a: &Tensor) -> Result<Tensor> {
        let out = of_several("gammaincinv", [a, self], |[a, p]| quantile(&a, &p))?;
        let mut derivative = Derivative::of("GammaincinvBackward0", [a, self]);
        derivative.save(a).save_output().pointwise().each(out, |pass, input| {
            ensure!(input == 1, NotImplemented, "gammaincinv: there is no derivative in a");
            let (a, x) = (pass.saved(0)?, pass.saved(1)?);
            x.add(&a.lgamma()?)?.sub(&a.sub(1)?.xlogy(x)?)?.exp()?.mul(pass.grad())
        })
    }
}
