//! The circular functions and their inverses in float32, and the sine and cosine in float64.

use std::f32::consts::{FRAC_PI_2, PI};

use super::float::{at_most, fma, polynomial, rounder};

/// The largest magnitude that `sin`, `cos` and `tan` take.
pub const LIMIT: f32 = 1e6;

/// Pi in three parts. The first two are short, so that their products with a count are exact.
const PI_PARTS: [f64; 3] = [3.1415926534682512, 1.2154201012607932e-10, 4.044532497591901e-21];

/// An angle within a quarter turn of zero that has the sine of `x + shift * pi`.
#[inline(always)]
fn reduce<const FMA: bool>(x: f64, shift: f64, [first, second, third]: [f64; 3]) -> f64 {
    let rounded = fma::<f64, FMA>(x, std::f64::consts::FRAC_1_PI, shift) + rounder::<f64>(0.0);
    let turns = rounded - rounder::<f64>(0.0) - shift;
    let rest = fma::<f64, FMA>(turns, -second, fma::<f64, FMA>(turns, -first, x));
    let rest = if third == 0.0 { rest } else { fma::<f64, FMA>(turns, -third, rest) };
    f64::from_bits(rest.to_bits() ^ (rounded.to_bits() << 63))
}

/// The sine of `x + shift * pi`.
#[inline(always)]
fn shifted_sine<const FMA: bool>(x: f32, shift: f64) -> f32 {
    let rest = reduce::<FMA>(x.into(), shift, [PI_PARTS[0], PI_PARTS[1] + PI_PARTS[2], 0.0]) as f32;
    let square = rest * rest;
    let tail = polynomial!(square; -0.16666667, 0.008333351, -0.0001984329, 2.763955e-6,
        -2.5750248e-8);
    at_most(fma::<f32, FMA>(rest * square, tail, rest).abs(), 1.0).copysign(rest)
}

#[inline(always)]
fn shifted_sine_f64<const FMA: bool>(x: f64, shift: f64) -> f64 {
    let rest = reduce::<FMA>(x, shift, PI_PARTS);
    let square = rest * rest;
    let tail = polynomial!(square; 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 362880.0, -1.0 / 39916800.0,
        1.0 / 6227020800.0, -1.0 / 1307674368000.0, 1.0 / 355687428096000.0,
        -1.0 / 121645100408832000.0, 1.0 / 51090942171709440000.0);
    let tail = fma::<f64, FMA>(tail, square, -1.0 / 6.0);
    at_most(fma::<f64, FMA>(rest * square, tail, rest).abs(), 1.0).copysign(rest)
}

#[inline(always)]
pub fn sin_f64<const FMA: bool>(x: f64) -> f64 {
    shifted_sine_f64::<FMA>(x, 0.0)
}

#[inline(always)]
pub fn cos_f64<const FMA: bool>(x: f64) -> f64 {
    let square = x * x;
    let tail = polynomial!(square; -1.0 / 2.0, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40320.0);
    let far = shifted_sine_f64::<FMA>(x, 0.5);
    if square < 0.005 { fma::<f64, FMA>(square, tail, 1.0) } else { far }
}

#[inline(always)]
pub fn sin<const FMA: bool>(x: f32) -> f32 {
    shifted_sine::<FMA>(x, 0.0)
}

#[inline(always)]
pub fn cos<const FMA: bool>(x: f32) -> f32 {
    // Near zero, which is common, the sine's polynomial is at its worst; the series is exact.
    let square = x * x;
    let near = fma::<f32, FMA>(square, polynomial!(square; -0.5, 1.0 / 24.0, -1.0 / 720.0), 1.0);
    let far = shifted_sine::<FMA>(x, 0.5);
    if square < 0.1 { near } else { far }
}

#[inline(always)]
pub fn tan<const FMA: bool>(x: f32) -> f32 {
    sin::<FMA>(x) / cos::<FMA>(x)
}

/// The arcsine of `|x|` up to a half, and beyond that half its arccosine.
#[inline(always)]
fn reduced_arcsine<const FMA: bool>(x: f32) -> f32 {
    let outer = x.abs() > 0.5;
    let square = if outer { 0.5 - 0.5 * x.abs() } else { x * x };
    let root = if outer { square.sqrt() } else { x.abs() };
    let tail = polynomial!(square; 0.16666754, 0.07495253, 0.04547591, 0.024152815, 0.042210512);
    fma::<f32, FMA>(root * square, tail, root)
}

/// What `FRAC_PI_2` lacks of half pi.
const HALF_PI_TAIL: f32 = (std::f64::consts::FRAC_PI_2 - FRAC_PI_2 as f64) as f32;

#[inline(always)]
pub fn asin<const FMA: bool>(x: f32) -> f32 {
    let angle = reduced_arcsine::<FMA>(x);
    (if x.abs() > 0.5 { FRAC_PI_2 - (2.0 * angle - HALF_PI_TAIL) } else { angle }).copysign(x)
}

#[inline(always)]
pub fn acos<const FMA: bool>(x: f32) -> f32 {
    let angle = reduced_arcsine::<FMA>(x);
    let outer = if x < 0.0 { PI - 2.0 * (angle - HALF_PI_TAIL) } else { 2.0 * angle };
    if x.abs() > 0.5 { outer } else { FRAC_PI_2 - (angle.copysign(x) - HALF_PI_TAIL) }
}

#[inline(always)]
pub fn atan<const FMA: bool>(x: f32) -> f32 {
    atan2::<FMA>(x, 1.0)
}

#[inline(always)]
pub fn atan2<const FMA: bool>(y: f32, x: f32) -> f32 {
    let steep = y.abs() > x.abs();
    let (short, long) = if steep { (x.abs(), y.abs()) } else { (y.abs(), x.abs()) };
    // Two zeros or two infinities have no quotient.
    let equal = if long == 0.0 { 0.0 } else { 1.0 };
    let quotient = short / long;
    let ratio = if short == long { equal } else { quotient };
    let square = ratio * ratio;
    let tail = polynomial!(square; -0.33333302, 0.19998631, -0.14265175, 0.1095725, -0.084185906,
        0.05822075, -0.031442773, 0.011057849, -0.001825803);
    let angle = fma::<f32, FMA>(ratio * square, tail, ratio);
    let angle = if steep { FRAC_PI_2 - (angle - HALF_PI_TAIL) } else { angle };
    (if x.is_sign_negative() { PI - (angle - 2.0 * HALF_PI_TAIL) } else { angle }).copysign(y)
}
