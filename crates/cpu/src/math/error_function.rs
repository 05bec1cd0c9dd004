//! `erf` and `erfc`.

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

/// `erfc(a)` for `a >= 0`.
#[inline(always)]
fn tail_f64<const FMA: bool>(a: f64) -> f64 {
    let a = at_most(a, 28.0);
    let q = (a - 4.0) / (a + 4.0);
    // erfc(a) * exp(a^2) * (a + 1/2)
    let rest = polynomial!(q; -0.06981055842028126, 0.007689826051309779, 0.034048527127346614,
        -0.050519533018147295, 0.04686641749916511, -0.03316518290620475, 0.01858375776888513,
        -0.008098867027997244, 0.002515984987876588, -0.0003788866486834573, -9.962834216194577e-5,
        7.531084852339178e-5, -1.219962214156494e-5, -5.611023158334502e-6, 2.854892380483253e-6,
        1.4688927471721893e-7, -4.127349872435581e-7, 3.7359763902504856e-8, 5.5029980993200285e-8,
        -8.99973772951571e-9, -7.045991411277878e-9, 9.342436927367595e-10, 6.318914290210685e-10);
    let scaled = fma::<f64, FMA>(rest, q, 0.6164975593127763) / (a + 0.5);
    let (square, head) = (a * a, f64::from_bits(a.to_bits() & !0x7FF_FFFF));
    let lost = (head * head - square) + (a - head) * (a + head);
    fma::<f64, FMA>(-lost, scaled, scaled) * exp::<f64, FMA>(-square)
}

/// `erf(x)` up to 1 in magnitude.
#[inline(always)]
fn centre_f64<const FMA: bool>(x: f64) -> f64 {
    let square = x * x;
    let rest = polynomial!(square; 0.12837916709551256, -0.37612638903183543, 0.11283791670945006,
        -0.02686617064323777, 0.0052239776071164225, -0.0008548325975389692, 0.00012055294904839707,
        -1.492473690741966e-5, 1.6447424703317362e-6, -1.6208483801871705e-7, 1.3720064546777686e-8,
        -7.795898827002142e-10);
    fma::<f64, FMA>(rest, x, x)
}

#[inline(always)]
pub fn erf_f64<const FMA: bool>(x: f64) -> f64 {
    let (near, far) = (centre_f64::<FMA>(x), 1.0 - tail_f64::<FMA>(x.abs()));
    (if x.abs() < 1.0 { near } else { far }).copysign(x)
}

#[inline(always)]
pub fn erfc_f64<const FMA: bool>(x: f64) -> f64 {
    let (near, tail) = (1.0 - centre_f64::<FMA>(x), tail_f64::<FMA>(x.abs()));
    let far = if x < 0.0 { 2.0 - tail } else { tail };
    if x.abs() < 0.75 { near } else { far }
}
