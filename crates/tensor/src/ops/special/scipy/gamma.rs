//! The gamma function, and the inverse of the incomplete one.

use std::f64::consts::{PI, TAU};

use super::super::formula::Term;
use super::super::gamma::{lgamma_right, log_factorial, stirling_error};
use super::super::incomplete_gamma::{log_weight, shares};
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
    // The logarithm of the power is small once a power of 2 is taken out, which is exact. It is in
    // two halves, since it overflows before the result does.
    let (exponent, shifted) = (x.map(Tensor::log2).round(), x * 0.5 - 0.25);
    let of_two = |power: Term| (power * &exponent).map(Tensor::exp2);
    let rest = (&shifted * (x * of_two(x.like(-1.0))).log()).exp();
    let half = of_two(shifted.floor()) * of_two(&shifted - shifted.floor()) * rest;
    let far = &half * (-x).exp() * stirling_error(x).exp() * TAU.sqrt() * &half;
    near.unless(&x.gt(23.0), far).unless(&x.gt(172.0), f64::INFINITY)
}

fn gamma(x: &Term) -> Term {
    let (right, whole) = (gamma_right(&x.abs()), x.round());
    let left = whole.parity() * PI / ((x - &whole) * PI).sin() / x.abs() / &right;
    let left = left.unless(&x.gt(-1e-20), 1.0 / x);
    let value = right.unless(&x.lt(0.0), left).unless(&x.is_pole().or(x.isnan()), f64::NAN);
    value.unless(&x.equals(0.0), x.like(f64::INFINITY).copysign(x))
}

/// Newton's steps on the logarithm of the smaller tail, which is concave in `log(x)`.
fn quantile(a: &Term, p: &Term) -> Term {
    let (steps, settled) = if p.is_double() { (7, 1e-7) } else { (4, 1e-3) };
    let (is_upper, target) = (p.gt(0.5), p.min(1.0 - p));
    // The first term of the series bounds the root from below, and is the root if that is tiny.
    let least = ((p.log() + log_factorial(a)) / a).exp();
    let most = (-(1.0 - p).log() - lgamma_right(a)).max(1.0).unless(&a.ge(1.0), f64::INFINITY);
    let cube_root = 1.0 - 1.0 / (a * 9.0) + p.map(Tensor::ndtri) * a.rsqrt() / 3.0;
    let mut x = (a * cube_root.square() * cube_root).max(&least).min(&most);
    let mut step = x.clone();
    for _ in 0..steps {
        let [lower, upper] = shares(a, &x, true);
        let tail = lower.unless(&is_upper, upper);
        step = (&tail / &target).log() * (tail.log() - log_weight(a, &x)).exp();
        x = (x * (-&step).unless(&is_upper, &step).exp()).min(&most);
    }
    let x = x
        .only_in(&(step.abs() * (a.sqrt() * 0.01 + 1.0)).lt(settled))
        .unless(&least.lt(1e-17), &least);
    let x = x.unless(&p.equals(0.0), 0.0).unless(&p.equals(1.0), f64::INFINITY);
    let shapes = if p.is_double() { a.is_within(1e-10, 1e12) } else { a.is_within(0.1, 1e6) };
    x.only_in(&shapes.and(p.is_within(0.0, 1.0)))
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
            let wide = |slot| Term::of(pass.saved(slot)?).roomy().0;
            let (a, x) = (&wide(0)?, &wide(1)?);
            x.add(&a.lgamma()?)?.sub(&a.sub(1)?.xlogy(x)?)?.exp()?.mul(pass.grad())
        })
    }
}
