//! Complete elliptic integrals, by the arithmetic-geometric mean. Its steps are smooth, so they
//! also give the derivatives, whose closed forms cancel near zero.

use std::f64::consts::FRAC_PI_2;

use super::super::formula::Term;
use super::terms;
use crate::prelude::*;

/// `K(m)`, and `E(m) / K(m)`.
fn integrals(m: &Term) -> (Term, Term) {
    let (mut a, mut b) = (m.map(|m| m.constant(1.0)), (1.0 - m).sqrt());
    let mut ratio = 1.0 - m * 0.5;
    for step in 0..if m.is_double() { 12 } else { 8 } {
        ratio = ratio - ((&a - &b) * 0.5).square() * f64::from(1_u32 << step);
        (a, b) = ((&a + &b) * 0.5, (a * b).sqrt());
    }
    (FRAC_PI_2 / a, ratio)
}

impl Tensor {
    /// The complete elliptic integral of the first kind, of the squared modulus.
    pub fn ellipk(&self) -> Result<Tensor> {
        let ([m], dtype) = terms("ellipk", [self])?;
        let value = integrals(&m).0.unless(&m.equals(1.0), f64::INFINITY);
        value.only_in(&m.le(1.0)).0?.to_dtype(dtype)
    }

    /// The complete elliptic integral of the second kind, of the squared modulus.
    pub fn ellipe(&self) -> Result<Tensor> {
        let ([m], dtype) = terms("ellipe", [self])?;
        let (first, ratio) = integrals(&m);
        let is_far = m.lt(if m.is_double() { -1e18 } else { -1e8 });
        let value = (first * ratio).unless(&is_far, m.like(1.0).unless(&is_far, -&m).sqrt());
        value.unless(&m.equals(1.0), 1.0).only_in(&m.le(1.0)).0?.to_dtype(dtype)
    }
}
