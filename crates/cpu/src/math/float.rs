//! What the elementary functions need to know of float32 and float64.

use std::ops::{Add, Div, Mul, Neg, Sub};

pub trait Float:
    Copy
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Neg<Output = Self>
{
    /// The stored bits of the significand.
    const BITS: u32;
    const BIAS: f64;
    /// `ln 2` in two parts. The first is short, so that its product with an exponent is exact.
    const LN_2: [f64; 2];

    fn of(value: f64) -> Self;
    fn abs(self) -> Self;
    fn copysign(self, sign: Self) -> Self;
    fn mul_add(self, b: Self, c: Self) -> Self;
    /// The number whose exponent field is the low bits of this one.
    fn low_bits_as_exponent(self) -> Self;
    /// Two numbers whose exponent fields add up to the low bits of this one.
    fn low_bits_as_two_exponents(self) -> [Self; 2];
    /// `(e, m)` with `self = 2^e * m` and `m` in `[sqrt(1/2), sqrt(2))`, for a positive number
    /// that is not denormal.
    fn split_exponent(self) -> (Self, Self);
    /// Whether this is positive, finite and not denormal.
    fn is_ordinary(self) -> bool;
    /// `exp(self) - 1`, up to `ln(2) / 2` in magnitude.
    fn expm1_near_zero<const FMA: bool>(self) -> Self;
    /// `ln(1 + self)`, where `1 + self` is a significand from `split_exponent`.
    fn log1p_near_zero<const FMA: bool>(self) -> Self;
}

/// `a * b + c`, in one rounding where the processor has that.
#[inline(always)]
pub fn fma<T: Float, const FMA: bool>(a: T, b: T, c: T) -> T {
    if FMA { a.mul_add(b, c) } else { a * b + c }
}

/// The polynomial with these coefficients, the constant first. Taking them in pairs halves the
/// chain of dependent operations, which is what limits these functions.
macro_rules! polynomial {
    ($x:expr; $last:expr $(,)?) => { $last };
    ($x:expr; $first:expr, $second:expr $(,)?) => {
        $crate::math::float::fma::<_, FMA>($second, $x, $first)
    };
    ($x:expr; $first:expr, $second:expr, $($rest:expr),+ $(,)?) => {
        $crate::math::float::fma::<_, FMA>(
            polynomial!($x; $($rest),+),
            $x * $x,
            polynomial!($x; $first, $second),
        )
    };
}
pub(super) use polynomial;

/// Adding this to a small number rounds it to an integer, and leaves that plus `bias` in the low
/// bits of the sum.
#[inline(always)]
pub fn rounder<T: Float>(bias: f64) -> T {
    T::of(1.5 * (1u64 << T::BITS) as f64 + bias)
}

/// Keeps NaN.
#[inline(always)]
pub fn at_most<T: Float>(x: T, limit: f64) -> T {
    if x > T::of(limit) { T::of(limit) } else { x }
}

/// Keeps NaN.
#[inline(always)]
pub fn at_least<T: Float>(x: T, limit: f64) -> T {
    if x < T::of(limit) { T::of(limit) } else { x }
}

macro_rules! representation {
    ($t:ident) => {
        const BITS: u32 = $t::MANTISSA_DIGITS - 1;
        const BIAS: f64 = ($t::MAX_EXP - 1) as f64;

        #[inline(always)]
        fn of(value: f64) -> Self {
            value as $t
        }

        #[inline(always)]
        fn abs(self) -> Self {
            $t::abs(self)
        }

        #[inline(always)]
        fn copysign(self, sign: Self) -> Self {
            $t::copysign(self, sign)
        }

        #[inline(always)]
        fn mul_add(self, b: Self, c: Self) -> Self {
            $t::mul_add(self, b, c)
        }

        #[inline(always)]
        fn low_bits_as_exponent(self) -> Self {
            $t::from_bits(self.to_bits() << <Self as Float>::BITS)
        }

        #[inline(always)]
        fn low_bits_as_two_exponents(self) -> [Self; 2] {
            let shift = <Self as Float>::BITS;
            let half = self.to_bits() >> 1 << shift;
            [$t::from_bits(half), $t::from_bits((self.to_bits() << shift).wrapping_sub(half))]
        }

        #[inline(always)]
        fn is_ordinary(self) -> bool {
            let least = $t::MIN_POSITIVE.to_bits();
            self.to_bits().wrapping_sub(least) < $t::INFINITY.to_bits() - least
        }

        #[inline(always)]
        fn split_exponent(self) -> (Self, Self) {
            let shift = <Self as Float>::BITS;
            let (unit, least) = ((1u64 << shift) as $t, std::$t::consts::FRAC_1_SQRT_2.to_bits());
            let bias = unit + Self::BIAS as $t;
            let bits = self.to_bits().wrapping_add($t::to_bits(1.0) - least);
            let exponent = $t::from_bits(bits >> shift | unit.to_bits()) - bias;
            (exponent, $t::from_bits((bits & ((1 << shift) - 1)) + least))
        }
    };
}

impl Float for f32 {
    const LN_2: [f64; 2] = [0.693145751953125, 1.4286068203094173e-6];
    representation!(f32);

    #[inline(always)]
    fn expm1_near_zero<const FMA: bool>(self) -> Self {
        let tail = polynomial!(self; 0.5, 0.16666543, 0.041666422, 0.008366556, 0.0013938945);
        fma::<_, FMA>(self * self, tail, self)
    }

    #[inline(always)]
    fn log1p_near_zero<const FMA: bool>(self) -> Self {
        let tail = polynomial!(self; -0.49999982, 0.3333393, -0.25002638, 0.19963609, -0.1655091,
            0.1488169, -0.14431322, 0.089895934);
        fma::<_, FMA>(self * self, tail, self)
    }
}

impl Float for f64 {
    const LN_2: [f64; 2] = [0.6931471803691238, 1.9082149292705877e-10];
    representation!(f64);

    #[inline(always)]
    fn expm1_near_zero<const FMA: bool>(self) -> Self {
        let tail = polynomial!(self; 1.0 / 2.0, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0,
            1.0 / 5040.0, 1.0 / 40320.0, 1.0 / 362880.0, 1.0 / 3628800.0, 1.0 / 39916800.0,
            1.0 / 479001600.0, 1.0 / 6227020800.0);
        fma::<_, FMA>(self * self, tail, self)
    }

    #[inline(always)]
    fn log1p_near_zero<const FMA: bool>(self) -> Self {
        // ln(1 + f) = 2 atanh(s), and 2s = f - sf, which keeps the leading term exact.
        let s = self / (2.0 + self);
        let square = s * s;
        let tail = polynomial!(square; 2.0 / 3.0, 2.0 / 5.0, 2.0 / 7.0, 2.0 / 9.0, 2.0 / 11.0,
            2.0 / 13.0, 2.0 / 15.0, 2.0 / 17.0, 2.0 / 19.0, 2.0 / 21.0);
        fma::<_, FMA>(s, fma::<_, FMA>(square, tail, -self), self)
    }
}
