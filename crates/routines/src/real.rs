//! What the generic routines need of `f32` and `f64`.

use std::ops::{Add, Div, Mul, Sub};

use bytemuck::Pod;

use crate::simd::{F32s, F64s, Isa, Vector};

pub trait Real:
    Pod
    + Send
    + Sync
    + PartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    type Vector<S: Isa>: Vector<Element = Self>;

    const ZERO: Self;
    const ONE: Self;
    const INFINITY: Self;
    const NEG_INFINITY: Self;
    /// A mask that keeps a whole element.
    const ALL_BITS: Self;

    fn of(value: f64) -> Self;
    fn exp(self) -> Self;
    fn ln(self) -> Self;
    fn is_nan(self) -> bool;
    /// Saturates, and truncates toward zero.
    fn to_i32(self) -> i32;
    /// # Safety
    /// The number must fit.
    unsafe fn to_i32_unchecked(self) -> i32;
}

macro_rules! real {
    ($real:ident, $vector:ident) => {
        impl Real for $real {
            type Vector<S: Isa> = $vector<S>;

            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const INFINITY: Self = $real::INFINITY;
            const NEG_INFINITY: Self = $real::NEG_INFINITY;
            const ALL_BITS: Self = $real::from_bits(!0);

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn exp(self) -> Self {
                $real::exp(self)
            }

            #[inline(always)]
            fn ln(self) -> Self {
                $real::ln(self)
            }

            #[inline(always)]
            fn is_nan(self) -> bool {
                $real::is_nan(self)
            }

            #[inline(always)]
            fn to_i32(self) -> i32 {
                self as i32
            }

            #[inline(always)]
            unsafe fn to_i32_unchecked(self) -> i32 {
                // SAFETY: the caller's promise.
                unsafe { self.to_int_unchecked() }
            }
        }
    };
}

real!(f32, F32s);
real!(f64, F64s);
