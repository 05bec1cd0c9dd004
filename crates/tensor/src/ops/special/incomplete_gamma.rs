//! The regularised incomplete gamma functions. Kernels have no loops that end on a condition, so
//! small arguments take a series of fixed length, and the others a quadrature of fixed size.

use std::f64::consts::TAU;

use super::formula::{Term, of_two};
use super::gamma::{digamma_right, lgamma_right, stirling_error};
use super::series::gauss_legendre;
use crate::prelude::*;

const SERIES_END: f64 = 1.5;

/// `exp(u) - 1 - u`, given that difference, which cancels for a small `u`.
fn beyond_tangent(u: &Term, difference: Term) -> Term {
    let last = if u.is_double() { 10 } else { 6 };
    let nested =
        (3..last).rev().fold(u / f64::from(last) + 1.0, |sum, n| sum * u / f64::from(n) + 1.0);
    difference.unless(&u.abs().lt(0.1), nested * u.square() * 0.5)
}

/// `log(x^a exp(-x) / gamma(a))`, without the cancellation of its three terms at large `a`.
pub fn log_weight(a: &Term, x: &Term) -> Term {
    let excess = (x - a) / a;
    let log_ratio = excess.log1p().unless(&excess.lt(-0.5), x.log() - a.log());
    let large = (a / TAU).log() * 0.5
        - a * beyond_tangent(&log_ratio, excess - &log_ratio)
        - stirling_error(a);
    large.unless(&a.lt(3.0), a * x.log() - x - lgamma_right(a))
}

/// The sums of `(-x)^n / (n! (a + n)^power)` over `n >= 1`.
fn series(a: &Term, x: &Term, power: f64) -> Term {
    let mut term = -x;
    let mut sum = &term / (a + 1.0).pow(power);
    for n in (2..if x.is_double() { 22 } else { 13 }).map(f64::from) {
        term = term * x * (-1.0 / n);
        sum = sum + &term / (a + n).pow(power);
    }
    sum
}

/// The smaller tail, as an integral over `u = |log(t / x)|` of a function that falls from 1.
struct Tail {
    is_upper: Term,
    /// Signed like `log(t / x)`, along a new last dimension.
    nodes: Term,
    terms: Term,
}

impl Tail {
    fn of(a: &Term, x: &Term) -> Self {
        let (count, cutoff) = if x.is_double() { (64, 38.0) } else { (28, 18.0) };
        let (nodes, weights) = gauss_legendre(count);
        let table = |values: &[f64]| {
            let values: Vec<Scalar> = values.iter().map(|&value| value.into()).collect();
            x.map(|x| Tensor::from_scalars(&values, [count], x.dtype(), x.device()))
        };
        let (is_upper, gap) = (x.gt(a), (x - a).abs());
        // Each of the exponent's two terms alone bounds where it passes the cutoff.
        let width = (2.0 * cutoff / x).sqrt();
        let reach = &width + width.square() * 0.5;
        let reach = reach.unless(&is_upper, reach.log1p()).min(cutoff / &gap);
        let along = |term: &Term| term.map(|term| term.unsqueeze(-1));
        let nodes = along(&(-&reach).unless(&is_upper, &reach)) * table(&nodes);
        let exponent =
            along(&gap) * nodes.abs() + along(x) * beyond_tangent(&nodes, nodes.expm1() - &nodes);
        Self { is_upper, nodes, terms: (-exponent).exp() * table(&weights) * along(&reach) }
    }
}

fn total(terms: &Term) -> Term {
    terms.map(|terms| terms.sum(-1, false))
}

fn share(a: &Term, x: &Term, upper: bool) -> Term {
    let tail = Tail::of(a, x);
    let smaller = total(&tail.terms) * log_weight(a, x).exp();
    let far = match upper {
        true => (1.0 - &smaller).unless(&tail.is_upper, &smaller),
        false => smaller.unless(&tail.is_upper, 1.0 - &smaller),
    };
    // For a tiny `a`, `lgamma(a + 1)` would lose it in the sum.
    let log_factorial = lgamma_right(&(a + 1.0));
    let tiny =
        a * (a * (a * -0.400_685_634_386_531_4 + TAU * TAU / 48.0) - 0.577_215_664_901_532_9);
    let is_tiny = a.lt(if a.is_double() { 1e-4 } else { 1e-2 });
    let log_lead = a * x.log() - log_factorial.unless(&is_tiny, tiny);
    let rest = log_lead.exp() * a * series(a, x, 1.0);
    let near = if upper { -log_lead.expm1() - rest } else { log_lead.exp() + rest };

    let (none, all) = if upper { (1.0, 0.0) } else { (0.0, 1.0) };
    let (is_none, is_all) = (x.equals(0.0).or(a.isinf()), a.equals(0.0).or(x.isinf()));
    let is_undefined = a.min(x).lt(0.0).or((a + x).isnan()).or(is_none.and(&is_all));
    let value = far.unless(&x.lt(SERIES_END), near).unless(&is_none, none).unless(&is_all, all);
    value.unless(&is_undefined, f64::NAN)
}

/// How a gamma variate `x` moves with its shape `a` while its quantile stays.
pub fn slope_of_variate(a: &Term, x: &Term) -> Term {
    let (tail, lead) = (Tail::of(a, x), x.log() - digamma_right(a));
    let far = x * (&lead * total(&tail.terms) + total(&(&tail.terms * &tail.nodes)));
    let sums = lead * (1.0 / a + series(a, x, 1.0)) - (1.0 / a.square() + series(a, x, 2.0));
    (-&far).unless(&tail.is_upper, &far).unless(&x.lt(SERIES_END), -x * x.exp() * sums)
}

fn incomplete_gamma(op: &'static str, a: &Tensor, x: &Tensor, upper: bool) -> Result<Tensor> {
    let dtype = result_type(&[a.into(), x.into()])?;
    ensure!(dtype.is_float(), NotImplemented, "{op}: not implemented for {dtype}");
    let out = of_two(op, [a.into(), x.into()], |a, x| share(a, x, upper))?;
    let mut derivative = Derivative::of("IgammaBackward0", [a, x]);
    derivative.save(a).save(x).pointwise().each(out, move |pass, input| {
        ensure!(input == 1, NotImplemented, "{op}: there is no derivative in the first argument");
        let (a, x) = (pass.saved(0)?, pass.saved(1)?);
        let density = a.sub(1)?.xlogy(x)?.sub(x)?.sub(&a.lgamma()?)?.exp()?;
        density.mul(pass.grad())?.mul(if upper { -1 } else { 1 })
    })
}

/// The share of the gamma integral of shape `a` that lies below `x`.
pub fn gammainc(a: &Tensor, x: &Tensor) -> Result<Tensor> {
    incomplete_gamma("igamma", a, x, false)
}

/// The share of the gamma integral of shape `a` that lies above `x`.
pub fn gammaincc(a: &Tensor, x: &Tensor) -> Result<Tensor> {
    incomplete_gamma("igammac", a, x, true)
}
