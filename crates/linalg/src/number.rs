//! What the generic algorithms need of real and complex numbers.

use faer::traits::ComplexField;
use faer::{c32, c64};

pub trait Number: ComplexField + Copy + Send + Sync + 'static {
    type Double: Double;

    /// Rounds, and drops the imaginary part if there is no room for it.
    fn narrowed(value: c64) -> Self;
    fn widened(self) -> c64;
    fn conjugate(self) -> Self;
    /// A quotient that overflows only if its value does.
    fn over(self, divisor: Self) -> Self;

    #[inline]
    fn of(value: f64) -> Self {
        Self::narrowed(c64::new(value, 0.0))
    }

    #[inline]
    fn re(self) -> f64 {
        self.widened().re
    }

    /// `|re| + |im|`, by which LAPACK chooses pivots.
    #[inline]
    fn size(self) -> f64 {
        self.widened().l1_norm()
    }

    #[inline]
    fn modulus(self) -> f64 {
        if Self::IS_REAL { self.re().abs() } else { self.widened().norm() }
    }

    #[inline]
    fn scaled(self, factor: f64) -> Self {
        Self::narrowed(self.widened() * factor)
    }

    #[inline]
    fn vanishes(self) -> bool {
        self == Self::of(0.0)
    }
}

/// `f64` or `c64`.
pub trait Double: Number {}

impl Double for f64 {}
impl Double for c64 {}

macro_rules! numbers {
    ($real:ty, $complex:ty) => {
        impl Number for $real {
            type Double = f64;

            #[inline]
            fn narrowed(value: c64) -> Self {
                value.re as $real
            }

            #[inline]
            fn widened(self) -> c64 {
                c64::new(self as f64, 0.0)
            }

            #[inline]
            fn conjugate(self) -> Self {
                self
            }

            #[inline]
            fn over(self, divisor: Self) -> Self {
                self / divisor
            }
        }

        impl Number for $complex {
            type Double = c64;

            #[inline]
            fn narrowed(value: c64) -> Self {
                Self::new(value.re as $real, value.im as $real)
            }

            #[inline]
            fn widened(self) -> c64 {
                c64::new(self.re as f64, self.im as f64)
            }

            #[inline]
            fn conjugate(self) -> Self {
                self.conj()
            }

            #[inline]
            fn over(self, divisor: Self) -> Self {
                if divisor.im == 0.0 {
                    return self / divisor.re;
                }
                let largest = divisor.re.abs().max(divisor.im.abs());
                (self / largest) / (divisor / largest)
            }
        }
    };
}

numbers!(f32, c32);
numbers!(f64, c64);

/// The place of the first of the largest numbers, or 0 if there are none. NaN is the largest.
pub fn place_of_largest(sizes: impl Iterator<Item = f64>) -> usize {
    let keep = |best: (usize, f64), next: (usize, f64)| {
        if next.1 > best.1 || next.1.is_nan() { next } else { best }
    };
    sizes.enumerate().fold((0, -1.0), keep).0
}

/// A power of two that brings `size` near 1, and whose reciprocal is finite too.
pub fn unit_scale(size: f64) -> f64 {
    let exponent = (size.to_bits() >> 52 & 0x7ff).clamp(1, 2045);
    if size == 0.0 { 1.0 } else { f64::from_bits((2046 - exponent) << 52) }
}

/// The Euclidean length, without overflow or underflow on the way.
pub fn length<T: Number>(values: &[T]) -> f64 {
    let squares = |scale: f64| {
        let mut sums = [0.0; 4];
        for chunk in values.chunks(4) {
            sums.iter_mut()
                .zip(chunk)
                .for_each(|(sum, x)| *sum += (x.widened() * scale).norm_sqr());
        }
        sums.iter().sum::<f64>()
    };
    let plain = squares(1.0);
    if (1e-280..1e280).contains(&plain) {
        return plain.sqrt();
    }
    let scale = unit_scale(values.iter().map(|x| x.size()).fold(0.0, f64::max));
    squares(scale).sqrt() / scale
}
