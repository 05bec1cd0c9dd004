//! The logarithm of the gamma function, its derivatives, and Hurwitz's zeta function.

use std::f64::consts::{PI, TAU};

use super::coefficients::{DIGAMMA, DIGAMMA_FAR, LGAMMA, STIRLING};
use super::formula::{Term, of_two};
use crate::prelude::*;

const INFINITY: f64 = f64::INFINITY;

/// `lgamma(x)` less Stirling's formula, for `x >= 3`.
pub fn stirling_error(x: &Term) -> Term {
    let inverse = 1.0 / x;
    STIRLING.at(&inverse) * inverse
}

/// For `x >= 0`.
pub fn lgamma_right(x: &Term) -> Term {
    // With the roots as factors, the values near them keep their relative accuracy.
    let (is_small, log) = (x.lt(1.0), x.log());
    let roots = (x - 1.0) * (x - 2.0).unless(&is_small, x);
    let near = roots * LGAMMA.at(&x.unless(&is_small, x + 1.0));
    let near = near.unless(&is_small, &near - &log);
    let far = (x - 0.5) * (log - 1.0) + (TAU.ln() - 1.0) / 2.0 + stirling_error(x);
    near.unless(&x.gt(3.0), far)
}

/// `lgamma(x + 1)` for `x >= 0`, without losing a small `x` in the sum.
pub fn log_factorial(x: &Term) -> Term {
    let next = x + 1.0;
    let far = (x + 0.5) * (next.log() - 1.0) + (TAU.ln() - 1.0) / 2.0 + stirling_error(&next);
    (x * (x - 1.0) * LGAMMA.at(&next)).unless(&x.gt(2.0), far)
}

fn lgamma(x: &Term) -> Term {
    let size = x.abs();
    let right = lgamma_right(&size);
    let sine = ((x - x.round()).abs() * PI).sin();
    let left = PI.ln() - size.log() - sine.log() - &right;
    right.unless(&x.lt(0.0), left).unless(&x.is_pole(), INFINITY)
}

/// For `x >= 0`.
pub fn digamma_right(x: &Term) -> Term {
    // The root, as a part that float32 holds exactly and the rest.
    const ROOT: [f64; 2] = [1.461_631_774_902_343_8, 3.700_660_185_912_626_6e-7];
    let (is_small, inverse) = (x.lt(1.0), 1.0 / x);
    let shifted = x.unless(&is_small, x + 1.0);
    let near = (&shifted - ROOT[0] - ROOT[1]) * DIGAMMA.at(&shifted);
    let far = x.log() - DIGAMMA_FAR.at(&inverse) * &inverse;
    near.unless(&is_small, &near - inverse).unless(&x.gt(3.0), far)
}

fn digamma(x: &Term) -> Term {
    let is_left = x.lt(0.0);
    let right = digamma_right(&x.unless(&is_left, 1.0 - x));
    let angle = (x - x.round()) * PI;
    let left = (&right - angle.cos() * PI / angle.sin()).unless(&x.is_pole(), f64::NAN);
    right.unless(&is_left, left)
}

/// The sum of `(q + k) ** -s` over all `k`, for `q > 0`, by the Euler-Maclaurin formula.
fn zeta_right(s: &Term, q: &Term) -> Term {
    /// The Bernoulli numbers `B(2), B(4), ...`.
    const BERNOULLI: [(f64, f64); 9] = [
        (1.0, 6.0),
        (-1.0, 30.0),
        (1.0, 42.0),
        (-1.0, 30.0),
        (5.0, 66.0),
        (-691.0, 2730.0),
        (7.0, 6.0),
        (-3617.0, 510.0),
        (43867.0, 798.0),
    ];
    let (summed, corrections) = if q.is_double() { (10, 9) } else { (4, 4) };
    let (exponent, rest) = (-s, q + f64::from(summed));
    let power = rest.pow(&exponent);
    let mut sum = rest.pow(1.0 - s) / (s - 1.0) + &power * 0.5;
    let mut term = power * s / &rest * 0.5;
    for (index, (numerator, denominator)) in BERNOULLI.into_iter().take(corrections).enumerate() {
        let k = 2.0 * (index + 1) as f64;
        sum = sum + &term * (numerator / denominator);
        term = term * ((s + (k - 1.0)) / &rest) * ((s + k) / &rest) / ((k + 1.0) * (k + 2.0));
    }
    (0..summed).rev().fold(sum, |sum, k| sum + (q + f64::from(k)).pow(&exponent))
}

fn hurwitz(s: &Term, q: &Term) -> Term {
    // Below zero, the terms are those of two series on the other side, with a sign.
    let (is_left, part) = (q.le(0.0), q - q.floor());
    let right = zeta_right(s, &q.unless(&is_left, &part));
    let mirrored = zeta_right(s, &(q.floor() + 1.0 - q)) - zeta_right(s, &(1.0 - q));
    let sign = 1.0 - (s - (s * 0.5).floor() * 2.0) * 2.0;
    let left = (&right + mirrored * sign).unless(&s.gt(s.floor()), f64::NAN);
    let value = right.unless(&is_left, left).unless(&q.is_pole(), INFINITY);
    value.unless(&s.lt(1.0), f64::NAN).unless(&s.equals(1.0), INFINITY)
}

/// Hurwitz's zeta function: the sum of `(q + k) ** -s` over `k = 0, 1, ...`.
pub fn zeta(s: Operand, q: Operand) -> Result<Tensor> {
    let out = of_two("zeta", [s, q], hurwitz)?;
    let mut derivative = Derivative::of("SpecialZetaBackward0", [s, q]);
    derivative.save(s).save(q).pointwise().each(out, |pass, input| {
        ensure!(input == 1, NotImplemented, "zeta: there is no derivative in the exponent");
        let grad = pass.grad();
        let s = pass.operand(0)?.materialize(grad.dtype(), grad.device())?;
        zeta((&s.add(1)?).into(), pass.operand(1)?)?.mul(&s)?.mul(grad)?.neg()
    })
}

impl Tensor {
    /// The logarithm of the magnitude of the gamma function.
    pub fn lgamma(&self) -> Result<Tensor> {
        let out = self.special("lgamma", lgamma)?;
        self.by_input("LgammaBackward0", out, |grad, x| grad.mul(&x.digamma()?))
    }

    /// The derivative of [`Tensor::lgamma`].
    pub fn digamma(&self) -> Result<Tensor> {
        let out = self.special("digamma", digamma)?;
        self.by_input("DigammaBackward0", out, |grad, x| grad.mul(&x.polygamma(1)?))
    }

    /// The `n`-th derivative of [`Tensor::digamma`].
    pub fn polygamma(&self, n: i64) -> Result<Tensor> {
        ensure!(n >= 0, Runtime, "polygamma: the order must not be negative, but is {n}");
        if n == 0 {
            return self.digamma();
        }
        // The factorial is infinite from 171 on.
        let factorial: f64 = (1..=n.min(171)).map(|k| k as f64).product();
        let scale = if n % 2 == 1 { factorial } else { -factorial };
        let out = self
            .special("polygamma", |x| hurwitz(&x.map(|x| x.constant(n as f64 + 1.0)), x) * scale)?;
        self.by_input("PolygammaBackward0", out, move |grad, x| {
            grad.mul(&x.polygamma(n.saturating_add(1))?)
        })
    }

    /// The logarithm of the multivariate gamma function of dimension `p`.
    pub fn mvlgamma(&self, p: i64) -> Result<Tensor> {
        ensure!(p >= 1, Runtime, "mvlgamma: p must be at least 1, but is {p}");
        self.check_not_bool("mvlgamma")?;
        let dtype = floating(self.dtype());
        let x = self.to_dtype(dtype.widened())?;
        let halves = Tensor::arange_to(p as usize, self.device())?.to_dtype(x.dtype())?.div(2)?;
        let constant = p as f64 * (p - 1) as f64 * PI.ln() / 4.0;
        x.unsqueeze(-1)?.sub(&halves)?.lgamma()?.sum(-1, false)?.add(constant)?.to_dtype(dtype)
    }
}
