//! The beta function, the regularised incomplete one, and its inverse.

use std::f64::consts::TAU;

use super::super::formula::Term;
use super::super::gamma::{lgamma_right, stirling_error};
use super::super::incomplete_gamma::log_weight;
use super::super::normal::xlog1py;
use super::of_several;
use crate::prelude::*;

/// Where an argument is large, Stirling's formula cancels the large terms beforehand.
fn log_beta(a: &Term, b: &Term) -> Term {
    let (small, large, sum) = (a.min(b), a.max(b), a + b);
    let (share, own) = (&small / &sum, lgamma_right(&small));
    let shared = stirling_error(&large) - stirling_error(&sum) + (&large - 0.5) * (-&share).log1p();
    let one_large = &own + &shared + &small * (1.0 - sum.log());
    let both_large = shared + stirling_error(&small) + (TAU / &small).log() * 0.5;
    let value = one_large.unless(&small.gt(3.0), both_large + &small * share.log());
    let value = value.unless(&large.lt(3.0), own + lgamma_right(&large) - lgamma_right(&sum));
    value.only_in(&small.gt(0.0))
}

/// A point `x` of the beta distribution, with `y = 1 - x`.
struct Point<'a> {
    a: &'a Term,
    b: &'a Term,
    x: Term,
    y: Term,
}

impl Point<'_> {
    /// `log(x^a y^b / beta(a, b))`.
    fn log_weight(&self) -> Term {
        let sum = self.a + self.b;
        log_weight(self.a, &(&sum * &self.x)) + log_weight(self.b, &(&sum * &self.y))
            - log_weight(&sum, &sum)
    }

    /// Whether the upper tail converges sooner, and the weight over that tail: DiDonato and
    /// Morris's continued fraction, cut at `depth`.
    fn fraction(&self, depth: u32) -> (Term, Term) {
        let sum = self.a + self.b;
        let is_upper = self.x.gt((self.a + 1.0) / (&sum + 2.0));
        let (a, b) = (self.a.unless(&is_upper, self.b), self.b.unless(&is_upper, self.a));
        let (x, y) = (self.x.unless(&is_upper, &self.y), self.y.unless(&is_upper, &self.x));
        let (lead, slope) = (&a * &y - &b * &x + 1.0, y + 1.0);
        let mut rest = x.map(|x| x.constant(0.0));
        for m in (1..=depth).rev().map(f64::from) {
            let scaled = &x / (&a + (2.0 * m - 1.0));
            let even = (&b - m) * m * &scaled;
            let odd = (&a + m) * (&lead + &slope * m) / (&a + (2.0 * m + 1.0));
            rest = (&a + (m - 1.0)) * (&sum + (m - 1.0)) * scaled * &even / (even + odd + m + rest);
        }
        (is_upper, &a * lead / (&a + 1.0) + rest)
    }
}

fn full_depth(x: &Term) -> u32 {
    if x.is_double() { 64 } else { 28 }
}

fn is_covered(a: &Term, b: &Term, x: &Term) -> Term {
    let most = if x.is_double() { 1000.0 } else { 200.0 };
    a.is_within(0.1, most).and(b.is_within(0.1, most)).and(x.is_within(0.0, 1.0))
}

fn share(a: &Term, b: &Term, x: &Term) -> Term {
    let point = Point { a, b, x: x.clone(), y: 1.0 - x };
    let (is_upper, fraction) = point.fraction(full_depth(x));
    let tail = point.log_weight().exp() / fraction;
    let value = tail.unless(&is_upper, 1.0 - &tail);
    value.unless(&x.equals(0.0).or(x.equals(1.0)), x).only_in(&is_covered(a, b, x))
}

/// Newton's steps on the logarithm of the smaller tail, which is concave in `t = logit(x)`.
fn quantile(a: &Term, b: &Term, p: &Term) -> Term {
    const TINY_LOGIT: f64 = -45.0;
    let (rough_steps, steps, settled) = if p.is_double() { (8, 11, 1e-7) } else { (7, 9, 1e-3) };
    let (is_mirrored, target, domain) = (p.gt(0.5), p.min(1.0 - p), is_covered(a, b, p));
    let (a, b) = (&a.unless(&is_mirrored, b), &b.unless(&is_mirrored, a));
    // The tail's asymptote bounds the root from below, and is the root if that is tiny.
    let least = (target.log() + a.log() + log_beta(a, b)) / a;
    let mut t = (a / b).log() + target.map(Tensor::ndtri) * (1.0 / a + 1.0 / b).sqrt();
    let mut step = t.clone();
    for count in 0..steps {
        t = t.max(&least).max(TINY_LOGIT - 1.0);
        let point = Point { a, b, x: 1.0 / ((-&t).exp() + 1.0), y: 1.0 / (t.exp() + 1.0) };
        let (is_upper, fraction) =
            point.fraction(if count < rough_steps { 8 } else { full_depth(p) });
        let weight = point.log_weight();
        let log_tail = &weight - fraction.log();
        let log_lower = log_tail.unless(&is_upper, (-log_tail.exp()).log1p());
        step = (&log_lower - target.log()) * (log_lower - weight).exp();
        t = t - &step;
    }
    let t = t.only_in(&step.abs().lt(settled)).unless(&least.lt(TINY_LOGIT), &least);
    let x = 1.0 / ((-&t).unless(&is_mirrored, &t).exp() + 1.0);
    x.unless(&target.equals(0.0), p).only_in(&domain)
}

fn log_density(a: &Tensor, b: &Tensor, x: &Tensor) -> Result<Tensor> {
    let upper = xlog1py((&b.sub(1)?).into(), (&x.neg()?).into())?;
    a.sub(1)?.xlogy(x)?.add(&upper)?.sub(&a.betaln(b)?)
}

impl Tensor {
    /// The logarithm of the beta function, for positive arguments.
    pub fn betaln(&self, other: &Tensor) -> Result<Tensor> {
        let out = of_several("betaln", [self, other], |[a, b]| log_beta(&a, &b))?;
        let mut derivative = Derivative::of("BetalnBackward0", [self, other]);
        derivative.save(self).save(other).pointwise().each(out, |pass, input| {
            let (a, b) = (Term::of(pass.saved(0)?), Term::of(pass.saved(1)?));
            let slope = Term(pass.saved(input)?.digamma()) - (&a + &b).map(Tensor::digamma);
            slope.only_in(&a.min(b).gt(0.0)).0?.mul(pass.grad())
        })
    }

    /// The share of the beta integral of shapes `a` and `b` that lies below this point.
    pub fn betainc(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let out = of_several("betainc", [a, b, self], |[a, b, x]| share(&a, &b, &x))?;
        let mut derivative = Derivative::of("BetaincBackward0", [a, b, self]);
        derivative.save(a).save(b).save(self).pointwise().each(out, |pass, input| {
            ensure!(input == 2, NotImplemented, "betainc: there is no derivative in a or b");
            log_density(pass.saved(0)?, pass.saved(1)?, pass.saved(2)?)?.exp()?.mul(pass.grad())
        })
    }

    /// The inverse of [`Tensor::betainc`].
    pub fn betaincinv(&self, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let out = of_several("betaincinv", [a, b, self], |[a, b, p]| quantile(&a, &b, &p))?;
        let mut derivative = Derivative::of("BetaincinvBackward0", [a, b, self]);
        derivative.save(a).save(b).save_output().pointwise().each(out, |pass, input| {
            ensure!(input == 2, NotImplemented, "betaincinv: there is no derivative in a or b");
            let density = log_density(pass.saved(0)?, pass.saved(1)?, pass.saved(2)?)?.exp()?;
            pass.grad().div(&density)
        })
    }
}
