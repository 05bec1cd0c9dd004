//! `erf` and `erfc` in float32.

use std::f32::consts::LN_2;

use super::exponential::exp;
use super::float::{Float, at_most, fma, polynomial, rounder};

/// `1 - 2^t`, where `t = log2(erfc(x))` is smooth enough for one polynomial.
#[inline(always)]
pub fn erf<const FMA: bool>(x: f32) -> f32 {
    let a = at_most(x.abs(), 4.0);
    let bend = polynomial!(a; -0.9184471, -0.14828514, 0.027672188, 0.00013945598,
        -0.0022961544, 0.00084448326, -0.00014807972, 1.0668311e-5);
    let slope = fma::<f32, FMA>(bend, a, -1.627907);
    let rounded = fma::<f32, FMA>(a, slope, rounder(f32::BIAS));
    let rest = fma::<f32, FMA>(a, slope, rounder::<f32>(f32::BIAS) - rounded);
    // (2^rest - 1) / rest
    let tail = polynomial!(rest; 0.24022649, 0.055503674, 0.009618307, 0.001338739, 0.00015383655);
    let growth = fma::<f32, FMA>(tail, rest, LN_2);
    let power = rounded.low_bits_as_exponent();
    fma::<f32, FMA>(-(rest * power), growth, 1.0 - power).copysign(x)
}

#[inline(always)]
pub fn erfc<const FMA: bool>(x: f32) -> f32 {
    let a = at_most(x.abs(), 10.5);
    let q = (a - 2.0) / (a + 2.0);
    // erfc(a) * exp(a^2) * (a + 2)
    let scaled = polynomial!(q; 1.0215827, -0.68716085, 0.27947128, -0.036436696, -0.02150079,
        0.0064382018, 0.0030366133, -0.0007324776, -0.00052249944, -4.08057e-5);
    let scaled = scaled / (a + 2.0);
    // `exp` magnifies the rounding of the square, so that is found and put back.
    let (square, head) = (a * a, f32::from_bits(a.to_bits() & !0xFFF));
    let lost = (head * head - square) + (a - head) * (a + head);
    let tail = fma::<f32, FMA>(-lost, scaled, scaled) * exp::<f32, FMA>(-square);
    let tail = if a == 0.0 { 1.0 } else { tail };
    if x < 0.0 { 2.0 - tail } else { tail }
}
