//! The hypergeometric and the confluent equation, and three ways to their regular solution: its
//! series, Taylor steps along the axis, and the recurrence of the polynomials. Each keeps an
//! estimate of its error, and runs for as long as some element needs.

use std::f64::consts::LN_2;

use super::super::super::exact::Exact;
use super::super::super::formula::Term;
use super::Estimate;
use crate::prelude::*;

const TERMS_BETWEEN_READS: u32 = 24;
const MAX_TERMS: u32 = 6000;
const MAX_STEPS: u32 = 1200;
const MAX_DEGREE: f64 = 2000.0;

/// The function is `exp(log_factor)` times the solution at `x`.
pub struct Equation {
    pub a: Exact,
    /// `None` in the confluent equation.
    pub b: Option<Exact>,
    pub c: Term,
    pub x: Term,
    /// `1 - x` with all its digits; 1 in the confluent equation.
    pub y: Term,
    pub log_factor: Term,
}

/// Two numbers, both times `2^exponent`, and the covariance of their errors in units of a rounding.
struct State {
    values: [Term; 2],
    variances: [Term; 2],
    covariance: Term,
    exponent: Term,
}

impl State {
    fn new(values: [Term; 2], errors: [Term; 2]) -> Self {
        let zero = values[0].like(0.0);
        let variances = [zero.clone(), zero.clone()];
        Self { values, variances, covariance: zero.clone(), exponent: zero }.with_noise(errors)
    }

    /// Adds independent errors, and scales everything to about 1.
    fn with_noise(self, errors: [Term; 2]) -> Self {
        let size = self.values[0].abs() + self.values[1].abs() + (&errors[0] + &errors[1]) * 1e-7;
        let exponent = size.map(Tensor::log2).floor().unless(&size.equals(0.0), 0.0);
        let scale = (-&exponent).map(Tensor::exp2);
        let variance =
            |at: usize| &self.variances[at] * &scale * &scale + (&errors[at] * &scale).square();
        Self {
            variances: [0, 1].map(variance),
            values: self.values.map(|value| value * &scale),
            covariance: self.covariance * &scale * &scale,
            exponent: self.exponent + exponent,
        }
    }

    fn through(self, rows: [[Term; 2]; 2]) -> Self {
        let form = |[a, b]: &[Term; 2], [c, d]: &[Term; 2]| {
            a * c * &self.variances[0]
                + (a * d + b * c) * &self.covariance
                + b * d * &self.variances[1]
        };
        Self {
            values: rows.each_ref().map(|[a, b]| a * &self.values[0] + b * &self.values[1]),
            variances: rows.each_ref().map(|row| form(row, row)),
            covariance: form(&rows[0], &rows[1]),
            exponent: self.exponent.clone(),
        }
    }
}

impl Equation {
    pub fn is_polynomial(&self) -> Term {
        self.tops().map(Exact::is_pole).reduce(|a, b| a.or(b)).unwrap_or_else(|| self.a.is_pole())
    }

    fn tops(&self) -> impl Iterator<Item = &Exact> {
        [&self.a].into_iter().chain(&self.b)
    }

    /// `(a + k) (b + k)`.
    fn rising(&self, k: f64) -> Term {
        let first = &self.a.high + k + &self.a.low;
        self.b.iter().fold(first, |first, b| (&b.high + k + &b.low) * first)
    }

    fn parameter_size(&self) -> Term {
        self.tops().fold(self.c.abs() + 1.0, |sum, top| sum + top.high.abs())
    }

    /// The coefficient of the first derivative.
    fn drift(&self, x: &Term, y: &Term) -> Term {
        match &self.b {
            Some(b) => &self.c * y + (&self.c - &self.a.high - &b.high - 1.0) * x,
            None => &self.c - x,
        }
    }

    /// A distance over which no solution changes much, and the Taylor series converges quickly.
    fn stride(&self, x: &Term, y: &Term) -> Term {
        let (lead, room) =
            ((x * y).abs(), if self.b.is_some() { x.abs().min(y.abs()) } else { x.abs() });
        let rate = self.drift(x, y).abs() / &lead + (self.rising(0.0).abs() / &lead).sqrt();
        (1.0 / (3.0 / room + rate * 0.4)).unless(&lead.equals(0.0), 0.0)
    }

    /// A point up to which the series loses nothing.
    pub fn safe_start(&self) -> Term {
        let start =
            self.tops().fold(self.c.max(0.0) + 1.0, |start, top| start / (top.high.abs() + 1.0));
        if self.b.is_some() { start.min(0.25) } else { start }
    }

    /// The sum and `x` times its slope, with their errors.
    fn series(&self, x: &Term) -> Result<State> {
        let (mut term, unit) = (x * 0.0 + 1.0, x.unit());
        let (mut sum, mut bulk, mut moment, mut bulk_moment) =
            (term.clone(), term.clone(), x * 0.0, x * 0.0);
        let mut rest = term.clone();
        for first in (0..MAX_TERMS).step_by(TERMS_BETWEEN_READS as usize) {
            for k in (first..first + TERMS_BETWEEN_READS).map(f64::from) {
                // A polynomial may end before the denominator is zero.
                let (above, below) = (self.rising(k) * x, &self.c + k);
                let is_over = above.equals(0.0).or(term.equals(0.0));
                term = (above / (below * (k + 1.0)) * term).unless(&is_over, 0.0);
                let weighted = &term * (k + 1.0);
                (sum, bulk) = (sum + &term, bulk + term.abs());
                (bulk_moment, moment) = (bulk_moment + weighted.abs(), moment + weighted);
            }
            let ratio = self.bound_on_ratios(x, f64::from(first + TERMS_BETWEEN_READS));
            rest = (term.abs() / unit / (1.0 - ratio).max(0.0)).unless(&term.equals(0.0), 0.0);
            if !rest.gt(&bulk * 0.01).and(bulk.lt(f64::INFINITY)).holds_anywhere()? {
                break;
            }
        }
        let error = &bulk * 3.0 + moment.abs() + rest;
        let errors = [error.clone(), error * (bulk_moment / bulk * 1.5)];
        Ok(State::new([sum, moment], errors))
    }

    /// No ratio of terms from number `k` on is larger.
    fn bound_on_ratios(&self, x: &Term, k: f64) -> Term {
        let (below, count) = ((&self.c + k).max(0.0), x.like(k + 1.0));
        let factor = |top: Option<&Exact>, bottom: &Term| match top {
            Some(top) => ((&top.high + k).abs() / bottom).max(1.0),
            None => 1.0 / bottom,
        };
        let paired = |first, second| factor(Some(&self.a), first) * factor(self.b.as_ref(), second);
        (paired(&below, &count).min(paired(&count, &below)) * x.abs())
            .unless(&below.equals(0.0), 1.0)
    }

    /// The series up to `start`, and Taylor steps from there.
    pub fn by_steps(&self, start: &Term) -> Result<Estimate> {
        let mut x = self.x.min(start);
        let is_there = x.equals(&self.x);
        let mut y =
            if self.b.is_some() { (1.0 - &x).unless(&is_there, &self.y) } else { self.y.clone() };
        let series = self.series(&x)?;
        let mut stride = self.stride(&x, &y);
        // The second number becomes the slope times the stride.
        let share = (&stride / x.abs())
            .unless(&x.equals(0.0), 0.0)
            .max(self.least_share().unless(&is_there.not(), 0.0));
        let mut state = series.through([[x.like(1.0), x.like(0.0)], [x.like(0.0), share]]);
        let is_near_one = |x: &Term| x.ge(if self.b.is_some() { 0.5 } else { f64::INFINITY });
        let left = |x: &Term, y: &Term| (&self.x - x).unless(&is_near_one(x), y - &self.y).max(0.0);
        for _ in 0..MAX_STEPS {
            let is_sound = state.variances[0].lt(1e30);
            if !left(&x, &y).gt(0.0).and(is_sound).holds_anywhere()? {
                break;
            }
            // The step is rounded so that the smaller of `x` and `y` moves by exactly that much.
            let wanted = left(&x, &y).min(&stride);
            let (ahead, closer, is_late) = (&x + &wanted, &y - wanted, is_near_one(&x));
            let step = (&ahead - &x).unless(&is_late, &y - &closer);
            let [[a, b], [c, d]] = self.transition(&x, &y, &step);
            let is_still = step.equals(0.0);
            if self.b.is_some() {
                y = (1.0 - &ahead).unless(&is_late, &closer).unless(&is_still, &y);
            }
            x = ahead.unless(&is_late.and(step.gt(0.0)), 1.0 - closer);
            let (next, part) = (self.stride(&x, &y), &step / &stride);
            let growth = &next / stride;
            let rows = [[a, b * &part], [c / &part * &growth, d * growth]];
            let [first, second] = rows;
            let kept = |[a, b]: [Term; 2], one: f64| {
                [a.unless(&is_still, one), b.unless(&is_still, 1.0 - one)]
            };
            let rows = [kept(first, 1.0), kept(second, 0.0)];
            let size = state.values[0].abs() + state.values[1].abs();
            let noise = rows.each_ref().map(|[a, b]| {
                let own = (a * &state.values[0]).abs() + (b * &state.values[1]).abs();
                ((own + &size * &part) * 3.0).unless(&is_still, 0.0)
            });
            (state, stride) = (state.through(rows).with_noise(noise), next);
        }
        // The exponents at 1 are rounded, and the same in every step.
        let drift = (self.parameter_size() * self.y.abs().log().abs() * 0.5).unless(&is_there, 0.0);
        let swing = state.values[1].abs() * 0.4;
        let estimate = self.estimate(&state, &swing, &drift);
        Ok(Estimate {
            doubt: estimate.doubt.unless(&left(&x, &y).gt(0.0), f64::INFINITY),
            ..estimate
        })
    }

    /// A polynomial's roots are no closer together than this, as a share of `x`.
    fn least_share(&self) -> Term {
        self.x.like(0.0).unless(&self.is_polynomial(), 1.0 / self.parameter_size().square())
    }

    /// The matrix that carries a solution, and its slope times `step`, over that step.
    fn transition(&self, x: &Term, y: &Term, step: &Term) -> [[Term; 2]; 2] {
        let scale = step / (x * y);
        let bend = if self.b.is_some() { (x - y) * &scale } else { -&scale };
        let (pull, push) = (self.drift(x, y) * &scale, scale * step);
        let (one, zero) = (x.like(1.0), x.like(0.0));
        // For each of two solutions: two terms, the sum, and the sum of the slope.
        let mut sums = [
            [one.clone(), zero.clone(), one.clone(), zero.clone()],
            [zero, one.clone(), one.clone(), one],
        ];
        for k in (0..if x.is_double() { 32 } else { 16 }).map(f64::from) {
            let of_newer = (&bend * k - &pull) * (1.0 / (k + 2.0));
            let of_older = self.rising(k) * &push * (1.0 / ((k + 1.0) * (k + 2.0)));
            sums = sums.map(|[older, newer, sum, slope]| {
                let next = &of_newer * &newer + &of_older * older;
                [newer, next.clone(), sum + &next, next * (k + 2.0) + slope]
            });
        }
        let [[.., a, c], [.., b, d]] = sums;
        [[a, b], [c, d]]
    }

    /// A polynomial, from those of lower degrees.
    pub fn by_degrees(&self) -> Result<Estimate> {
        let (x, c) = (&self.x, &self.c);
        let (end, other) = match &self.b {
            Some(b) => {
                let is_first = self.a.is_pole().and(self.a.high.ge(&b.high).or(b.is_pole().not()));
                (
                    b.high.unless(&is_first, &self.a.high),
                    Some(self.a.high.unless(&is_first, &b.high)),
                )
            }
            None => (self.a.high.clone(), None),
        };
        let degree = (-&end).unless(&end.lt(-MAX_DEGREE), 0.0).largest()?;
        let mut state = State::new([x * 0.0 + 1.0, x * 0.0 + 1.0], [x * 0.0, x * 0.0]);
        for k in (0..degree as i32).map(|n| f64::from(-n)) {
            let (moving, older) = match &other {
                Some(b) => ((b - k) * x, &self.y * k),
                None => (x.clone(), x.like(k)),
            };
            let (gap, is_over) = (c - k, end.ge(k));
            let row = [(c - 2.0 * k - &moving) / &gap, older / &gap];
            let [newer, older] = &state.values;
            let noise = ((c - 2.0 * k).abs() + moving.abs()) / gap.abs() * newer.abs()
                + (&row[1] * older).abs();
            let pick = |moved: &Term, still: f64| moved.unless(&is_over, still);
            let rows = [
                [pick(&row[0], 1.0), pick(&row[1], 0.0)],
                [pick(&x.like(1.0), 0.0), pick(&x.like(0.0), 1.0)],
            ];
            state = state.through(rows).with_noise([pick(&(noise * 3.0), 0.0), x.like(0.0)]);
        }
        let moment = (&state.values[1] - &state.values[0]) * &end;
        let share = (self.stride(x, &self.y) / x.abs()).max(self.least_share());
        let estimate = self.estimate(&state, &(moment.abs() * share * 0.4), &x.like(0.0));
        Ok(Estimate {
            doubt: estimate.doubt.unless(&end.lt(-MAX_DEGREE), f64::INFINITY),
            ..estimate
        })
    }

    /// Near a root, the error counts against `swing`. `roundings` are further relative errors.
    fn estimate(&self, state: &State, swing: &Term, roundings: &Term) -> Estimate {
        // The first part is short, so that its product is exact.
        const SHORT_LN_2: f64 = 0.693_359_375;
        let rest = LN_2 - SHORT_LN_2 + 2.319_046_813_846_3e-17;
        let value = &state.values[0];
        let log = &state.exponent * SHORT_LN_2 + &self.log_factor + &state.exponent * rest;
        let half = (&log * 0.5).exp();
        let plain = value
            * (&state.exponent * 0.5).floor().map(Tensor::exp2)
            * (&state.exponent * 0.5).map(|x| x.ceil()?.exp2());
        let scaled = (value * &half * &half).unless(&self.log_factor.equals(0.0), plain);
        // The factor of the confluent function is `exp(x)`, whose exponent is exact.
        let of_factor = if self.b.is_some() { self.log_factor.abs() * 2.0 } else { log.like(0.0) };
        let of_log = (log.abs().min(750.0) + of_factor).unless(&self.log_factor.equals(0.0), 0.0);
        let error = state.variances[0].sqrt() / value.abs().max(swing);
        Estimate { value: scaled, doubt: (error + roundings + of_log) * value.unit() }
    }
}
