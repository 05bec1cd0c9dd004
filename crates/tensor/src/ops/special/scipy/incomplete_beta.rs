//! The regularised incomplete beta function, and its inverse.

use super::super::exact::Exact;
use super::super::formula::Term;
use super::super::gamma::log_factorial;
use super::super::incomplete_gamma::{Rule, beyond_tangent, log_weight_beside, total};
use super::super::normal::xlog1py;
use super::beta::log_beta;
use super::{of_several, terms};
use crate::prelude::*;

/// Below this shape, a tail can be so near 1 that its complement needs a series of its own.
const TINY: f64 = 0.05;
/// When both shapes are above this, a quadrature takes the place of the continued fraction.
const HUGE: f64 = 500.0;

/// What some element needs. The CPU reads that off the shapes; a GPU prepares for everything.
#[derive(Clone, Copy)]
struct Effort {
    depth: u32,
    has_tiny: bool,
    has_huge: bool,
}

impl Effort {
    fn of(a: &Term, b: &Term) -> Self {
        if !a.is_double() {
            return Self { depth: 28, has_tiny: false, has_huge: false };
        }
        let largest = |x: Term| x.largest_on_cpu().unwrap_or(f64::INFINITY);
        let depth = (20.0 + 7.0 * largest(a.max(b)).max(0.0).cbrt()).min(100.0) as u32;
        Self { depth, has_tiny: largest(-a.min(b)) > -TINY, has_huge: largest(a.min(b)) > HUGE }
    }
}

/// `lgamma(x + step) - lgamma(x)`, with an error that is small beside a small step.
fn log_rise(x: &Term, step: &Term) -> Term {
    const STIRLING: [f64; 6] =
        [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0, -691.0 / 360_360.0];
    let far = x + 10.0;
    let (log_ratio, mut power) = ((step / &far).log1p(), 1.0 / &far);
    let mut sum = (&far - 0.5) * &log_ratio - step + step * (&far + step).log();
    for (k, coefficient) in (0..).zip(STIRLING) {
        sum = sum + &power * (&log_ratio * f64::from(-1 - 2 * k)).expm1() * coefficient;
        power = power / far.square();
    }
    (0..10).fold(sum, |sum, k| sum - (step / (x + f64::from(k))).log1p())
}

/// A point `x` of the beta distribution, with `y = 1 - x` and `lag = a y - b x`.
struct Point {
    a: Term,
    b: Term,
    x: Term,
    y: Term,
    lag: Term,
}

impl Point {
    /// `log(x^a y^b / beta(a, b))`.
    fn log_weight(&self) -> Term {
        let Self { a, b, x, y, lag } = self;
        let sum = a + b;
        log_weight_beside(a, &(&sum * x), &-lag) + log_weight_beside(b, &(&sum * y), lag)
            - log_weight_beside(&sum, &sum, &sum.like(0.0))
    }

    fn mirrored_where(&self, condition: &Term) -> Self {
        let Self { a, b, x, y, lag } = self;
        let pick = |own: &Term, other: &Term| own.unless(condition, other);
        Self { a: pick(a, b), b: pick(b, a), x: pick(x, y), y: pick(y, x), lag: pick(lag, &-lag) }
    }

    /// The lower tail over the weight, by DiDonato and Morris's continued fraction.
    fn by_fraction(&self, depth: u32) -> Term {
        let Self { a, b, x, y, lag } = self;
        let (sum, lead, slope) = (a + b, lag + 1.0, y + 1.0);
        let mut rest = x.like(0.0);
        for m in (1..=depth).rev().map(f64::from) {
            let scaled = x / (a + (2.0 * m - 1.0));
            let even = (b - m) * m * &scaled;
            let odd = (a + m) * (&slope * m + &lead) / (a + (2.0 * m + 1.0));
            rest = (a + (m - 1.0)) * scaled * (&sum + (m - 1.0)) * &even / (even + odd + m + rest);
        }
        1.0 / (a * lead / (a + 1.0) + rest)
    }

    /// The same, as an integral over how far the logit lies below that of `x`.
    fn by_quadrature(&self) -> Term {
        let Rule { nodes, weights, cutoff } = Rule::for_tails(&self.x);
        let sum = &self.a + &self.b;
        let width = (2.0 * cutoff / (&sum * &self.x * &self.y)).sqrt();
        let reach = (&width + width.square() * 0.5).min(cutoff / self.lag.abs());
        let [x, y, lag, sum, reach] =
            [&self.x, &self.y, &self.lag, &sum, &reach].map(|term| term.map(|x| x.unsqueeze(-1)));
        let (u, bend) = (&reach * nodes, |v: Term| beyond_tangent(&v, v.expm1() - &v));
        let exponent = lag * &u + sum * (&y * bend(&x * &u) + &x * bend(-&y * &u)).log1p();
        total(&((-exponent).exp() * weights * reach))
    }

    /// The upper tail, for a tiny `a` and an `x` below the mean of `a + 1` and `b + 1`.
    fn by_series(&self) -> Term {
        let Self { a, b, x, .. } = self;
        let log_lead = a * x.log() + log_rise(b, a) - log_factorial(a);
        let (mut term, mut sum) = (x.like(1.0), x.like(0.0));
        for n in (1..=52).map(f64::from) {
            term = (n - b) * x * (1.0 / n) * term;
            sum = sum + &term / (a + n);
        }
        -log_lead.expm1() - log_lead.exp() * a * sum
    }

    /// The lower share, as a factor and a logarithm to add to the factor's, given the weight's.
    fn lower(&self, log_weight: &Term, effort: Effort) -> (Term, Term) {
        let is_upper = self.lag.lt(&self.x - &self.y);
        let near = self.mirrored_where(&is_upper);
        let mut ratio = near.by_fraction(effort.depth);
        if effort.has_huge {
            ratio = ratio.unless(&near.a.min(&near.b).gt(HUGE), near.by_quadrature());
        }
        let mut rest = 1.0 - &ratio * log_weight.exp();
        if effort.has_tiny {
            rest = rest.unless(&near.a.lt(TINY), near.by_series());
        }
        (ratio.unless(&is_upper, rest), log_weight.unless(&is_upper, 0.0))
    }
}

fn is_covered([a, b, x]: [&Term; 3], least: f64) -> Term {
    let (least, most) = if x.is_double() { (least, 1e15) } else { (0.1, 200.0) };
    a.is_within(least, most).and(b.is_within(least, most)).and(x.is_within(0.0, 1.0))
}

fn share(a: &Term, b: &Term, x: &Term) -> Term {
    let (effort, sum) = (Effort::of(a, b), Exact::sum(a, b));
    let (y, product) = (1.0 - x, Exact::product(&sum.high, x));
    let lag = a - product.high - product.low - sum.low * x;
    let point = Point { a: a.clone(), b: b.clone(), x: x.clone(), y, lag };
    let (factor, log) = point.lower(&point.log_weight(), effort);
    let value = (factor * log.exp()).min(1.0);
    value.unless(&x.equals(0.0).or(x.equals(1.0)), x).only_in(&is_covered([a, b, x], 1e-30))
}

/// Newton's steps on the logarithm of the smaller tail, which is concave in `t = logit(x)`.
fn quantile(a: &Term, b: &Term, p: &Term) -> Term {
    let (rough_steps, steps, settled) = if p.is_double() { (9, 12, 1e-7) } else { (7, 9, 1e-3) };
    let effort = Effort::of(a, b);
    let rough = Effort { depth: if p.is_double() { 14 } else { 8 }, ..effort };
    let (is_mirrored, target, domain) = (p.gt(0.5), p.min(1.0 - p), is_covered([a, b, p], 0.01));
    let (a, b) = (&a.unless(&is_mirrored, b), &b.unless(&is_mirrored, a));
    // The asymptotes of the tails bound the root, and are the root if that is far out.
    let log_beta = log_beta(a, b);
    let least = (target.log() + a.log() + &log_beta) / a;
    let most = -((-&target).log1p() + b.log() + log_beta) / b;
    let (first, last) = (-40.0 - b.max(1.0).log(), 40.0 + a.max(1.0).log());
    let mut t = (a / b).log() + target.map(Tensor::ndtri) * (1.0 / a + 1.0 / b).sqrt();
    let mut step = t.clone();
    for count in 0..steps {
        t = t.max(&least).min(&most).max(&first - 1.0).min(&last + 1.0);
        let (x, y) = (1.0 / ((-&t).exp() + 1.0), 1.0 / (t.exp() + 1.0));
        let point = Point { a: a.clone(), b: b.clone(), lag: a * &y - b * &x, x, y };
        let weight = point.log_weight();
        let (factor, log) = point.lower(&weight, if count < rough_steps { rough } else { effort });
        step = ((&factor / &target).log() + &log) * factor * (log - weight).exp();
        t = t - &step;
    }
    let t = t.only_in(&(step.abs() * (a.min(b).sqrt() * 0.01 + 1.0)).lt(settled));
    let t = t.unless(&least.lt(first), &least).unless(&most.gt(last), &most);
    let x = (-&t).unless(&is_mirrored.not(), &t).map(Tensor::sigmoid);
    x.unless(&target.equals(0.0), p).only_in(&domain)
}

fn log_density(a: &Tensor, b: &Tensor, x: &Tensor) -> Result<Tensor> {
    let [a, b, x] = terms("betainc", [a, b, x])?.0.map(|term| term.0);
    let (a, b, x) = (&a?, &b?, &x?);
    let upper = xlog1py((&b.sub(1)?).into(), (&x.neg()?).into())?;
    a.sub(1)?.xlogy(x)?.add(&upper)?.sub(&a.betaln(b)?)
}

impl Tensor {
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
