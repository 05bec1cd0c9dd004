//! The beta function.

use std::f64::consts::{PI, TAU};

use super::super::exact::Exact;
use super::super::formula::Term;
use super::super::gamma::{lgamma_right, stirling_error};
use super::of_several;
use crate::prelude::*;

/// For positive arguments. Where one is large, Stirling's formula cancels the large terms beforehand.
pub fn log_beta(a: &Term, b: &Term) -> Term {
    let (small, large, sum) = (a.min(b), a.max(b), a + b);
    let (share, own) = (&small / &sum, lgamma_right(&small));
    let shared = stirling_error(&large) - stirling_error(&sum) + (&large - 0.5) * (-&share).log1p();
    let one_large = &own + &shared + &small * (1.0 - sum.log());
    let both_large = shared + stirling_error(&small) + (TAU / &small).log() * 0.5;
    let value = one_large.unless(&small.gt(3.0), both_large + &small * share.log());
    let value = value.unless(&large.lt(3.0), own + lgamma_right(&large) - lgamma_right(&sum));
    value.unless(&large.isinf(), f64::NEG_INFINITY)
}

/// The logarithm of the magnitude, and the sign, by reflection to positive arguments.
fn signed_log_beta(a: &Term, b: &Term) -> (Term, Term) {
    let (low, high, sum) = (a.min(b), a.max(b), Exact::sum(a, b));
    let sine = |x: &Term| Exact { high: x.clone(), low: x.like(0.0) }.sin_pi();
    let (is_plain, is_left, is_over) = (low.gt(0.0), high.le(0.0), sum.high.gt(0.0));
    let rest = 1.0 - &sum.high;
    // Between two poles that cancel, the quotient of sines is a sign.
    let cancels =
        low.is_pole().and(sum.high.is_pole()).and(high.gt(0.0)).and(high.equals(high.floor()));
    let quotient = (sum.sin_pi() / sine(&low)).unless(&cancels, high.parity());
    let pick = |between: &Term, over: Term, left: Term, plain: &Term| {
        between.unless(&is_over, over).unless(&is_left, left).unless(&is_plain, plain)
    };
    let first = pick(&rest, 1.0 - &low, 1.0 - &low, &low);
    let second = pick(&high, sum.high.clone(), 1.0 - &high, &high);
    let factor = pick(
        &quotient,
        PI / sine(&low) / &high,
        &quotient * PI / sine(&high) / &rest,
        &a.like(1.0),
    );
    let log = log_beta(&first, &second);
    let log = factor.abs().log() + log.unless(&is_plain.not().and(is_over.or(&is_left)), -&log);
    let is_infinite = low.is_pole().or(high.is_pole()).and(cancels.not());
    (
        log.unless(&is_infinite, f64::INFINITY),
        a.like(1.0).copysign(factor.unless(&is_infinite, 1.0)),
    )
}

impl Tensor {
    /// The logarithm of the beta function's magnitude.
    pub fn betaln(&self, other: &Tensor) -> Result<Tensor> {
        let out = of_several("betaln", [self, other], |[a, b]| signed_log_beta(&a, &b).0)?;
        let mut derivative = Derivative::of("BetalnBackward0", [self, other]);
        derivative
            .save(self)
            .save(other)
            .pointwise()
            .each(out, |pass, input| log_slope(pass, input)?.mul(pass.grad()))
    }

    /// The beta function.
    pub fn beta_function(&self, other: &Tensor) -> Result<Tensor> {
        let out = of_several("beta", [self, other], |[a, b]| {
            let (log, sign) = signed_log_beta(&a, &b);
            log.exp() * sign
        })?;
        let mut derivative = Derivative::of("BetaBackward0", [self, other]);
        derivative
            .save(self)
            .save(other)
            .save_output()
            .pointwise()
            .each(out, |pass, input| log_slope(pass, input)?.mul(pass.saved(2)?)?.mul(pass.grad()))
    }
}

fn log_slope(pass: &Pass, input: usize) -> Result<Tensor> {
    let ([a, b], _) = super::terms("betaln", [pass.saved(0)?, pass.saved(1)?])?;
    ([&a, &b][input].map(Tensor::digamma) - (&a + &b).map(Tensor::digamma)).0
}
