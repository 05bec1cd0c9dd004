//! Logarithms and powers.

use std::f64::consts::LOG2_E;

use super::exponential::exp;
use super::float::{Float, fma};

/// Whether the logarithms here leave this argument to slower ones.
#[inline(always)]
pub fn is_special<T: Float>(x: T) -> bool {
    !x.is_ordinary()
}

/// `ln(x) + small`.
#[inline(always)]
fn log_plus<T: Float, const FMA: bool>(x: T, small: T) -> T {
    let (exponent, significand) = x.split_exponent();
    let near = (significand - T::of(1.0)).log1p_near_zero::<FMA>() + small;
    let low = fma::<T, FMA>(exponent, T::of(T::LN_2[1]), near);
    fma::<T, FMA>(exponent, T::of(T::LN_2[0]), low)
}

#[inline(always)]
pub fn log<T: Float, const FMA: bool>(x: T) -> T {
    log_plus::<T, FMA>(x, T::of(-0.0))
}

#[inline(always)]
pub fn log2<T: Float, const FMA: bool>(x: T) -> T {
    let (exponent, significand) = x.split_exponent();
    let near = (significand - T::of(1.0)).log1p_near_zero::<FMA>();
    fma::<T, FMA>(near, T::of(LOG2_E), exponent)
}

#[inline(always)]
pub fn log1p<T: Float, const FMA: bool>(x: T) -> T {
    let sum = x + T::of(1.0);
    let lost = x - (sum - T::of(1.0));
    let result = log_plus::<T, FMA>(sum, lost / sum);
    if x == T::of(0.0) { x } else { result }
}

/// Works in float64, so that results which float32 can hold come out exact.
#[inline(always)]
pub fn pow<const FMA: bool>(base: f32, exponent: f32) -> f32 {
    let logarithm = log::<f64, FMA>(f64::from(base.abs()));
    let logarithm = if base.is_finite() { logarithm } else { f64::from(base.abs()) };
    let logarithm = if base == 0.0 { f64::NEG_INFINITY } else { logarithm };
    let size = exp::<f64, FMA>(logarithm * f64::from(exponent)) as f32;
    let whole = exponent.trunc() == exponent;
    let odd = whole & ((0.5 * exponent).trunc() != 0.5 * exponent);
    let signed = if odd { size.copysign(base) } else { size };
    let real = whole | (base >= 0.0) | base.is_infinite();
    let one = (exponent == 0.0) | (base == 1.0) | ((base == -1.0) & exponent.is_infinite());
    let result = if real { signed } else { f32::NAN };
    if one { 1.0 } else { result }
}
