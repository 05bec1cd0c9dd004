//! Fresnel's integrals.

use std::f64::consts::PI;

use super::super::formula::Term;
use super::coefficients::{FRESNEL_C, FRESNEL_F, FRESNEL_G, FRESNEL_S};
use crate::prelude::*;

/// `pi x² / 2`, less whole turns. With `x = even + rest`, `even² / 2` is whole turns, and
/// `even * rest` is exact.
fn phase(x: &Term) -> Term {
    let even = (x * 0.5).round() * 2.0;
    let rest = x - &even;
    let cross = even * &rest;
    (&cross - (&cross * 0.5).round() * 2.0 + rest.square() * 0.5) * PI
}

fn integral(x: &Term, is_sine: bool) -> Term {
    let (size, fourth) = (x.abs(), x.square().square());
    let (inverse, angle) = (1.0 / &size, phase(&size));
    let v = inverse.square();
    let (f, g) = (FRESNEL_F.at(&v), FRESNEL_G.at(&v) * v);
    let (near, wave) = match is_sine {
        true => (FRESNEL_S.at(&fourth) * x.square(), -(f * angle.cos() + g * angle.sin())),
        false => (FRESNEL_C.at(&fourth), f * angle.sin() - g * angle.cos()),
    };
    let far = (wave * inverse + 0.5).unless(&x.isinf(), 0.5).copysign(x);
    (near * x).unless(&size.gt(1.5), far)
}

impl Tensor {
    /// The integrals of `sin(pi t² / 2)` and of `cos(pi t² / 2)` from 0.
    pub fn fresnel(&self) -> Result<(Tensor, Tensor)> {
        let part = |is_sine: bool| {
            let out = self.special("fresnel", |x| integral(x, is_sine))?;
            self.by_input("FresnelBackward0", out, move |grad, x| {
                let angle = phase(&Term::of(x));
                (if is_sine { angle.sin() } else { angle.cos() }).0?.mul(grad)
            })
        };
        Ok((part(true)?, part(false)?))
    }
}
