//! The ways to Gauss's function of `[a, b, c, x, 1 - x]`.

use super::super::super::exact::Exact;
use super::super::super::formula::Term;
use super::equation::Equation;
use super::{Estimate, Method, is_endless, settle};
use crate::prelude::*;

type Arguments = [Term; 5];

const METHODS: &[Method<5>] = &[
    (|all| is_summable(all, false), |all| from(all, false, 0.75)),
    (|all| all[4].equals(0.0).and(ends(all).not()), |all| Ok(at_one(all))),
    (|all| equation(all, false).is_polynomial(), |all| equation(all, false).by_degrees()),
    (|all| is_summable(all, true), |all| from(all, true, 0.75)),
    (is_inside, |all| equation(all, false).by_steps(&equation(all, false).safe_start())),
    (is_inside, |all| from(all, false, 0.99)),
    (|all| is_inside(all).and(all[2].is_pole().not()), |all| from(all, true, 0.99)),
    (
        |all| is_inside(all).and(all[2].is_pole().not()),
        |all| equation(all, true).by_steps(&equation(all, true).safe_start()),
    ),
];

fn ends([a, b, ..]: &Arguments) -> Term {
    a.is_pole().or(b.is_pole())
}

fn is_inside(arguments: &Arguments) -> Term {
    let Equation { x, y, .. } = equation(arguments, false);
    x.gt(0.0).and(y.gt(0.0))
}

/// The transformations do not hold where `c` is a pole.
fn is_summable(arguments: &Arguments, is_second: bool) -> Term {
    let [_, _, c, _, y] = arguments;
    match is_second {
        true => y.gt(0.0).and(c.is_pole().not()),
        false => y
            .gt(0.0)
            .or(ends(arguments))
            .or(y.lt(0.0).and(equation(arguments, false).is_polynomial())),
    }
}

fn from(arguments: &Arguments, is_second: bool, start: f64) -> Result<Estimate> {
    let equation = equation(arguments, is_second);
    equation.by_steps(&equation.x.like(start).unless(&equation.is_polynomial(), &equation.x))
}

/// `c - a - b`.
fn excess([a, b, c, ..]: &Arguments) -> Exact {
    let first = Exact::sum(c, &-a);
    let second = Exact::sum(&first.high, &-b);
    Exact::sum(&second.high, &(first.low + second.low))
}

/// One of two forms of the function: itself and Euler's, or below zero Pfaff's two. The first is a
/// polynomial if either is.
fn equation(arguments: &Arguments, is_second: bool) -> Equation {
    let [a, b, c, x, y] = arguments;
    let (a, b, ends) = (a.max(b), a.min(b), ends(arguments));
    let (other_a, other_b) = (Exact::sum(c, &-&a), Exact::sum(c, &-&b));
    let is_moved = x.lt(0.0).and(if is_second { x.lt(0.0) } else { ends.not() });
    let ends_if_flipped = other_a.is_pole().or(other_b.is_pole().and(is_moved.not()));
    let is_flipped = ends_if_flipped.and(ends.not());
    let is_flipped = if is_second { is_flipped.not() } else { is_flipped };
    let log_y = y.abs().log().unless(&x.lt(0.5), (-x).log1p());
    let power = x.like(0.0).unless(&is_flipped, excess(arguments).high);
    let power = power.unless(&is_moved, -a.unless(&is_flipped, &b));
    Equation {
        a: Exact::of(&a).unless(&is_flipped, &other_a),
        b: Some(
            Exact::of(&b).unless(&is_moved.map(|moved| moved.ne(is_flipped.tensor()?)), &other_b),
        ),
        c: c.clone(),
        x: x.unless(&is_moved, -x / y),
        y: y.unless(&is_moved, 1.0 / y),
        log_factor: (&power * log_y).unless(&power.equals(0.0), 0.0),
    }
}

/// Gauss's sum.
fn at_one(arguments @ [a, b, c, ..]: &Arguments) -> Estimate {
    let parts = [Exact::of(c), excess(arguments), Exact::sum(c, &-a), Exact::sum(c, &-b)];
    let is_zero = parts[2].is_pole().or(parts[3].is_pole());
    let [(p, first), (q, second), (r, third), (s, fourth)] = parts.map(|part| part.log_gamma());
    let doubt = (p.abs() + q.abs() + r.abs() + s.abs() + 4.0) * 2.0 * c.unit();
    let value = first * second * third * fourth * (p + q - r - s).exp();
    Estimate { value: value.unless(&is_zero, 0.0), doubt: doubt.unless(&is_zero, 0.0) }
}

pub fn value(arguments: Arguments, dtype: DType) -> Result<Term> {
    let [a, b, c, x, y] = &arguments;
    let (excess, goes_on) = (excess(&arguments).high, ends(&arguments).not());
    // Past 1 the function is complex, unless Euler's form is a polynomial times a whole power.
    let is_past = y.lt(0.0).and(&goes_on);
    let is_real = equation(&arguments, false).is_polynomial().and(excess.equals(excess.floor()));
    let diverges = y.equals(0.0).and(goes_on).and(excess.le(0.0)).or(is_past.and(is_real.not()));
    let is_defined = (a + b + c + x).isnan().not();
    let is_infinite = is_endless(a, c).and(is_endless(b, c)).or(diverges).and(is_defined);
    let value = settle(&arguments, (&is_infinite, c), dtype, METHODS)?;
    let value = value.unless(&is_past, &value * excess.parity());
    Ok(value.unless(&is_infinite, f64::INFINITY))
}
