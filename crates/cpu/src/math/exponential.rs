//! `exp` and the functions made from it.

use std::f64::consts::{LN_2, LOG2_E};

use super::float::{Float, at_least, at_most, fma, rounder};

/// Writes `exp(x)` as `2^n * (1 + p)`. Gives a number with `n + bias` in its low bits, and `p`.
#[inline(always)]
fn reduce<T: Float, const FMA: bool>(x: T, bias: f64) -> (T, T) {
    let rounded = fma::<T, FMA>(x, T::of(LOG2_E), rounder(bias));
    let n = rounded - rounder(bias);
    let rest = fma::<T, FMA>(n, T::of(-T::LN_2[0]), x);
    (rounded, fma::<T, FMA>(n, T::of(-T::LN_2[1]), rest).expm1_near_zero::<FMA>())
}

/// `2^n * (1 + p)`, given `n` with twice the bias. Two factors reach both denormals and infinity.
#[inline(always)]
fn scale<T: Float, const FMA: bool>(rounded: T, p: T) -> T {
    let [first, second] = rounded.low_bits_as_two_exponents();
    fma::<T, FMA>(p, first, first) * second
}

#[inline(always)]
pub fn exp<T: Float, const FMA: bool>(x: T) -> T {
    let x = at_least(at_most(x, (T::BIAS + 2.0) * LN_2), -2.0 * T::BIAS * LN_2);
    let (rounded, p) = reduce::<T, FMA>(x, 2.0 * T::BIAS);
    scale::<T, FMA>(rounded, p)
}

#[inline(always)]
pub fn exp2<T: Float, const FMA: bool>(x: T) -> T {
    let x = at_least(at_most(x, T::BIAS + 2.0), -2.0 * T::BIAS);
    let rounded = x + rounder(2.0 * T::BIAS);
    let rest = x - (rounded - rounder(2.0 * T::BIAS));
    scale::<T, FMA>(rounded, (rest * T::of(LN_2)).expm1_near_zero::<FMA>())
}

#[inline(always)]
pub fn expm1<T: Float, const FMA: bool>(x: T) -> T {
    let bounded = at_least(at_most(x, (T::BIAS + 1.4) * LN_2), -40.0);
    // Half the result, since `2^n` alone may overflow.
    let (rounded, p) = reduce::<T, FMA>(bounded, T::BIAS - 1.0);
    let power = rounded.low_bits_as_exponent();
    let half = fma::<T, FMA>(p, power, power - T::of(0.5));
    if x.abs() < T::of(1e-20) { x } else { half + half }
}

#[inline(always)]
pub fn tanh<T: Float, const FMA: bool>(x: T) -> T {
    let (rounded, p) = reduce::<T, FMA>(at_most((x + x).abs(), 40.0), T::BIAS);
    let power = rounded.low_bits_as_exponent();
    let grown = fma::<T, FMA>(p, power, power - T::of(1.0));
    (grown / (grown + T::of(2.0))).copysign(x)
}

#[inline(always)]
pub fn sigmoid<T: Float, const FMA: bool>(x: T) -> T {
    // One factor is enough: at the lower bound `exp` vanishes beside 1, and at the upper it is
    // infinite, where the result would be denormal anyway.
    let bounded = at_least(at_most(-x, (T::BIAS + 1.4) * LN_2), -40.0);
    let (rounded, p) = reduce::<T, FMA>(bounded, T::BIAS - 1.0);
    let power = rounded.low_bits_as_exponent();
    let half = fma::<T, FMA>(p, power, power);
    T::of(1.0) / fma::<T, FMA>(half, T::of(2.0), T::of(1.0))
}
