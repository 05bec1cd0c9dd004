//! The regularised incomplete gamma functions. Kernels have no loops that end on a condition, so
//! small arguments take a series of fixed length, and the others a quadrature of fixed size. On the
//! CPU, many elements take recurrences whose length follows from the largest shape.

use std::f64::consts::TAU;

use super::formula::{Term, of_two};
use super::gamma::{digamma_right, lgamma_right, log_factorial, stirling_error};
use super::series::gauss_legendre;
use crate::prelude::*;

const SERIES_END: f64 = 1.5;
/// For fewer elements, or larger shapes, the recurrences save nothing.
const FEWEST_FOR_RECURRENCES: usize = 1024;
const LARGEST_FOR_RECURRENCES: f64 = 2000.0;

/// `exp(u) - 1 - u`, given that difference, which cancels for a small `u`.
pub fn beyond_tangent(u: &Term, difference: Term) -> Term {
    let last = if u.is_double() { 13 } else { 8 };
    let inverse_factorial = |n: u32| 1.0 / (2..=n).map(f64::from).product::<f64>();
    let sum = (2..last)
        .rev()
        .fold(u * inverse_factorial(last), |sum, n| (sum + inverse_factorial(n)) * u);
    difference.unless(&u.abs().lt(0.35), sum * u)
}

/// `log(x^a exp(-x) / gamma(a))`, without the cancellation of its three terms at large `a`.
pub fn log_weight(a: &Term, x: &Term) -> Term {
    log_weight_beside(a, x, &(x - a))
}

/// The same, given `x - a`.
pub fn log_weight_beside(a: &Term, x: &Term, gap: &Term) -> Term {
    let excess = gap / a;
    let log_ratio = excess.max(-0.5).log1p().unless(&excess.lt(-0.5), (x / a).log());
    let large = (a * (1.0 / TAU)).log() * 0.5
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
        let Rule { nodes, weights, cutoff } = Rule::for_tails(x);
        let (is_upper, gap) = (x.gt(a), (x - a).abs());
        // Each of the exponent's two terms alone bounds where it passes the cutoff.
        let width = (2.0 * cutoff / x).sqrt();
        let reach = &width + width.square() * 0.5;
        let reach = reach.unless(&is_upper, reach.log1p()).min(cutoff / &gap);
        let along = |term: &Term| term.map(|term| term.unsqueeze(-1));
        let nodes = along(&(-&reach).unless(&is_upper, &reach)) * nodes;
        let exponent =
            along(&gap) * nodes.abs() + along(x) * beyond_tangent(&nodes, nodes.expm1() - &nodes);
        Self { is_upper, nodes, terms: (-exponent).exp() * weights * along(&reach) }
    }
}

/// The nodes and weights on `0..1` for a tail, which is cut where its exponent passes `cutoff`.
pub struct Rule {
    pub nodes: Term,
    pub weights: Term,
    pub cutoff: f64,
}

impl Rule {
    pub fn for_tails(x: &Term) -> Self {
        let (count, cutoff) = if x.is_double() { (64, 38.0) } else { (28, 18.0) };
        let (nodes, weights) = gauss_legendre(count);
        let table = |values: &[f64]| {
            let values: Vec<Scalar> = values.iter().map(|&value| value.into()).collect();
            x.map(|x| Tensor::from_scalars(&values, [count], x.dtype(), x.device()))
        };
        Self { nodes: table(&nodes), weights: table(&weights), cutoff }
    }
}

pub fn total(terms: &Term) -> Term {
    terms.map(|terms| terms.sum(-1, false))
}

/// Whether a tail is the upper one, and that tail over the weight: the series below `a + margin`,
/// and Legendre's continued fraction above.
fn by_recurrences(a: &Term, x: &Term, largest: f64, upper: bool) -> (Term, Term) {
    // An upper tail must not come from a lower one that is nearly 1.
    let (margin, terms, depth) = if upper { (1.0, 24.0, 56.0) } else { (5.0, 34.0, 18.0) };
    let (terms, depth) =
        ((terms + 9.0 * largest.sqrt()) as u32, (depth + 8.0 * largest.cbrt()) as u32);
    let sum = (1..=terms).rev().fold(x.like(1.0), |sum, n| x / (a + f64::from(n)) * sum + 1.0);
    let gap = x - a;
    let rest = (1..=depth)
        .rev()
        .map(f64::from)
        .fold(x.like(0.0), |rest, n| (a - n) * n / (&gap + (2.0 * n + 1.0) + rest));
    let is_upper =
        gap.gt(margin).or(x.ge(if upper { SERIES_END } else { f64::INFINITY }).and(a.lt(1.0)));
    let ratio = (sum / a).unless(&is_upper, 1.0 / (gap + 1.0 + rest));
    (is_upper, ratio)
}

/// The lower and the upper share. Unless `upper` is set, only the lower keeps its digits.
pub fn shares(a: &Term, x: &Term, upper: bool) -> [Term; 2] {
    let is_long = x.is_double() && x.0.as_ref().is_ok_and(|x| x.numel() >= FEWEST_FOR_RECURRENCES);
    let largest = if is_long { a.largest_on_cpu() } else { None };
    let (is_upper, ratio) = match largest.filter(|&largest| largest <= LARGEST_FOR_RECURRENCES) {
        Some(largest) => by_recurrences(a, x, largest.max(0.0), upper),
        None => {
            let tail = Tail::of(a, x);
            (tail.is_upper, total(&tail.terms))
        }
    };
    let tail = ratio * log_weight(a, x).exp();
    let log_lead = a * x.log() - log_factorial(a);
    let (rest, is_near) = (log_lead.exp() * a * series(a, x, 1.0), x.lt(SERIES_END));
    let lower = tail.unless(&is_upper, 1.0 - &tail).unless(&is_near, log_lead.exp() + &rest);
    [lower, (1.0 - &tail).unless(&is_upper, &tail).unless(&is_near, -log_lead.expm1() - rest)]
}

fn share(a: &Term, x: &Term, upper: bool) -> Term {
    let value = shares(a, x, upper)[usize::from(upper)].clone();
    let (none, all) = if upper { (1.0, 0.0) } else { (0.0, 1.0) };
    let (is_none, is_all) = (x.equals(0.0).or(a.isinf()), a.equals(0.0).or(x.isinf()));
    let is_undefined = a.min(x).lt(0.0).or((a + x).isnan()).or(is_none.and(&is_all));
    let value = value.min(1.0).unless(&is_none, none).unless(&is_all, all);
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
    let out = of_two(op, [a.into(), x.into()], |a, x| share(&a.roomy(), &x.roomy(), upper))?;
    let mut derivative = Derivative::of("IgammaBackward0", [a, x]);
    derivative.save(a).save(x).pointwise().each(out, move |pass, input| {
        ensure!(input == 1, NotImplemented, "{op}: there is no derivative in the first argument");
        let wide = |slot| Term::of(pass.saved(slot)?).roomy().0;
        let (a, x) = (&wide(0)?, &wide(1)?);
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
