//! The arithmetic of scans and scatters, in which integers wrap and extremes keep NaN.

pub trait Number: Copy + Send + Sync + PartialOrd {
    /// The type of a running total: float64 for float32, so that long sums stay accurate.
    type Wide: Number;

    fn widen(self) -> Self::Wide;
    fn narrow(wide: Self::Wide) -> Self;
    fn plus(self, other: Self) -> Self;
    fn times(self, other: Self) -> Self;

    #[inline]
    fn is_nan(self) -> bool {
        self.partial_cmp(&self).is_none()
    }

    #[inline]
    fn greater(self, other: Self) -> Self {
        if other >= self || other.is_nan() { other } else { self }
    }

    #[inline]
    fn lesser(self, other: Self) -> Self {
        if other <= self || other.is_nan() { other } else { self }
    }
}

macro_rules! number {
    ($number:ty, $wide:ty, $plus:path, $times:path) => {
        impl Number for $number {
            type Wide = $wide;

            #[inline]
            fn widen(self) -> $wide {
                self as $wide
            }

            #[inline]
            fn narrow(wide: $wide) -> Self {
                wide as Self
            }

            #[inline]
            fn plus(self, other: Self) -> Self {
                $plus(self, other)
            }

            #[inline]
            fn times(self, other: Self) -> Self {
                $times(self, other)
            }
        }
    };
}

number!(f32, f64, std::ops::Add::add, std::ops::Mul::mul);
number!(f64, f64, std::ops::Add::add, std::ops::Mul::mul);
number!(i32, i32, i32::wrapping_add, i32::wrapping_mul);
number!(i64, i64, i64::wrapping_add, i64::wrapping_mul);
