//! The ways to Kummer's function of `[a, c, x]`.

use super::super::super::exact::Exact;
use super::super::super::formula::Term;
use super::equation::Equation;
use super::{Estimate, Method};

/// Up to here the series is tried first.
const NEAR: f64 = 50.0;

pub const METHODS: &[Method<3>] = &[
    (|all| is_near(all), |all| equation(all).by_steps(&all[2].abs())),
    (
        |all| all[2].abs().gt(15.0).and(equation(all).is_polynomial().not()),
        |all| Ok(asymptotic(&equation(all))),
    ),
    (
        |all| is_near(all).not().and(all[2].abs().lt(all[1].abs() + 1000.0)),
        |all| equation(all).by_steps(&all[2].abs()),
    ),
    (|all| equation(all).is_polynomial(), |all| equation(all).by_degrees()),
    (|all| all[2].abs().lt(2500.0), |all| equation(all).by_steps(&equation(all).safe_start())),
    (
        |all| all[2].abs().lt(2500.0).and(all[1].lt(0.0)),
        |all| equation(all).by_steps(&(all[1].abs() * 0.5 + 1.0)),
    ),
];

fn is_near(arguments: &[Term; 3]) -> Term {
    arguments[2].abs().le(NEAR).or(equation(arguments).is_polynomial())
}

/// By Kummer's transformation, only polynomials keep a negative argument.
fn equation([a, c, x]: &[Term; 3]) -> Equation {
    let is_mirrored = x.lt(0.0).and(a.is_pole().not());
    Equation {
        a: Exact::of(a).unless(&is_mirrored, &Exact::sum(c, &-a)),
        b: None,
        c: c.clone(),
        x: x.unless(&is_mirrored, -x),
        y: x.like(1.0),
        log_factor: x.like(0.0).unless(&is_mirrored, x),
    }
}

/// The dominant expansion at infinity. The size of the other one counts as error.
fn asymptotic(Equation { a, c, x, log_factor, .. }: &Equation) -> Estimate {
    let (gap, log_x) = (c - &a.high - &a.low, x.log());
    let mut term = x.like(1.0);
    let (mut sum, mut bulk, mut ratio) = (term.clone(), term.clone(), term.clone());
    for k in (0..if x.is_double() { 40 } else { 14 }).map(f64::from) {
        ratio = (&gap + k) * (k + 1.0 - &a.high - &a.low) / x * (1.0 / (k + 1.0));
        term = term * &ratio;
        (sum, bulk) = (sum + &term, bulk + term.abs() * (k + 1.0).sqrt());
    }
    let rest =
        (term.abs() * 4.0).unless(&ratio.abs().gt(1.0).and(term.abs().gt(0.0)), f64::INFINITY);
    let ((above, first_sign), (below, second_sign)) = (Exact::of(c).log_gamma(), a.log_gamma());
    let (power, growth) = (&gap * &log_x, x + log_factor);
    let half = ((&above - &below - &power + &growth) * 0.5).exp();
    // The reciprocal of the gamma function is bounded by its value away from the poles.
    let mirrored = Exact::of(&gap.unless(&gap.lt(0.5), gap.floor() + 0.5)).log_gamma().0;
    let other =
        &below - mirrored + &power - &a.high * log_x - x + (&a.high * (1.0 - &gap)).abs() / x;
    let roundings = (above.abs() + below.abs() + power.abs()) * 2.0 + growth.min(750.0) + 4.0;
    let doubt =
        (bulk * 3.0 * x.unit() + rest + other.exp() * 4.0) / sum.abs() + roundings * x.unit();
    Estimate { value: first_sign * second_sign * sum * &half * &half, doubt }
}
