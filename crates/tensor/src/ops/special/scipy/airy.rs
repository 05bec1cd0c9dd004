//! Airy's functions and their derivatives.

use std::f64::consts::{PI, TAU};

use super::super::bessel::Phase;
use super::super::coefficients::{AIRY, AIRY_DECAY, AIRY_P, AIRY_Q};
use super::super::formula::Term;
use super::coefficients::{AI_SLOPE, AI_SLOPE_DECAY, AIRY_R, AIRY_S, BI, BI_SLOPE};
use super::horner;
use crate::prelude::*;

/// From here on, the asymptotic series of `Bi` reaches double precision.
const FAR: f64 = 9.0;

/// Maclaurin's series of `Bi` or its slope, in powers of `x / FAR` so that float32 holds the terms.
fn rising(x: &Term, is_slope: bool) -> Term {
    let scaled = x / FAR;
    let cube = scaled.square() * &scaled;
    let series = |first: f64, mut term: f64| {
        let mut terms = Vec::new();
        for power in (0..if x.is_double() { 33 } else { 23 }).map(|k| first + 3.0 * f64::from(k)) {
            terms.push(if is_slope { term * power } else { term });
            term *= FAR.powi(3) / ((power + 2.0) * (power + 3.0));
        }
        horner(&terms, &cube)
    };
    let sum = series(0.0, 0.614_926_627_446_000_7) + series(1.0, 0.448_288_357_353_826_4) * x;
    if is_slope { sum / x } else { sum }
}

fn asymptotic(inverse: &Term, is_slope: bool) -> Term {
    let (mut terms, mut term) = (vec![1.0], 1.0);
    for k in (1..if inverse.is_double() { 24 } else { 7 }).map(f64::from) {
        term *= (6.0 * k - 5.0) * (6.0 * k - 1.0) / (72.0 * k);
        terms.push(if is_slope { term * (6.0 * k + 1.0) / (1.0 - 6.0 * k) } else { term });
    }
    horner(&terms, inverse)
}

fn airy(x: &Term, is_bi: bool, is_slope: bool) -> Term {
    let Phase { root, inverse, sin, cos, half_decay } = Phase::of(x);
    let scale = if is_slope { root.sqrt() } else { root.rsqrt() };
    let (cos, sin) = (&sin + &cos, sin - cos);
    let (p, q) = if is_slope { (&AIRY_R, &AIRY_S) } else { (&AIRY_P, &AIRY_Q) };
    let (p, q) = (p.at(&inverse), q.at(&inverse) * &inverse);
    let (near, wave) = match (is_bi, is_slope) {
        (false, false) => (&AIRY, p * cos + q * sin),
        (false, true) => (&AI_SLOPE, p * sin - q * cos),
        (true, false) => (&BI, q * cos - p * sin),
        (true, true) => (&BI_SLOPE, p * cos + q * sin),
    };
    let right = if is_bi {
        let far = asymptotic(&inverse, is_slope) * &scale / PI.sqrt() / &half_decay / &half_decay;
        rising(x, is_slope).unless(&x.gt(FAR), far)
    } else {
        let decay = if is_slope { &AI_SLOPE_DECAY } else { &AIRY_DECAY };
        decay.at(&inverse) * &scale * &half_decay * &half_decay
    };
    let value = near.at(x).unless(&x.gt(1.5), right).unless(&x.lt(-4.0), wave * scale / TAU.sqrt());
    value.unless(&Phase::is_lost(x), f64::NAN)
}

impl Tensor {
    /// `Ai`, its derivative, `Bi`, and its derivative.
    pub fn airy(&self) -> Result<Vec<Tensor>> {
        let parts = [(false, false), (false, true), (true, false), (true, true)];
        parts.into_iter().map(|(is_bi, is_slope)| self.airy_part(is_bi, is_slope)).collect()
    }

    fn airy_part(&self, is_bi: bool, is_slope: bool) -> Result<Tensor> {
        let out = self.special_roomy("airy", |x| airy(x, is_bi, is_slope))?;
        self.by_input("AiryBackward0", out, move |grad, x| {
            let other = x.airy_part(is_bi, !is_slope)?.mul(grad)?;
            if is_slope { other.mul(x) } else { Ok(other) }
        })
    }
}
