//! One SIMD register of floats, on any instruction set.

use std::ops::{Add, Mul, Sub};

use pulp::Simd;

use crate::real::Real;

/// An instruction set. Its vectors are used only by its table of kernels, which is handed out only
/// after the instruction set was detected.
pub trait Isa: Simd {
    /// A part of it with shorter vectors.
    type Narrower: Isa;

    /// Whether there are 32 vector registers rather than 16.
    const ROOMY: bool;
    const HAS_AVX: bool = false;

    fn token() -> Self;
}

macro_rules! detected_isa {
    ($isa:ty, narrower: $narrower:ty, roomy: $roomy:literal, avx: $avx:literal) => {
        impl Isa for $isa {
            type Narrower = $narrower;

            const ROOMY: bool = $roomy;
            const HAS_AVX: bool = $avx;

            #[inline(always)]
            fn token() -> Self {
                // SAFETY: see the trait.
                unsafe { Self::new_unchecked() }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
detected_isa!(pulp::x86::V4, narrower: pulp::x86::V3, roomy: true, avx: true);
#[cfg(target_arch = "x86_64")]
detected_isa!(pulp::x86::V3, narrower: pulp::x86::V3_128b, roomy: false, avx: true);
#[cfg(target_arch = "aarch64")]
detected_isa!(pulp::aarch64::Neon, narrower: pulp::Scalar, roomy: true, avx: false);
#[cfg(target_arch = "wasm32")]
detected_isa!(pulp::wasm::Simd128, narrower: pulp::Scalar, roomy: false, avx: false);

#[cfg(target_arch = "x86_64")]
impl Isa for pulp::x86::V3_128b {
    type Narrower = pulp::Scalar;

    const ROOMY: bool = false;

    #[inline(always)]
    fn token() -> Self {
        Self(pulp::x86::V3::token())
    }
}

impl Isa for pulp::Scalar {
    type Narrower = Self;

    const ROOMY: bool = false;

    #[inline(always)]
    fn token() -> Self {
        Self
    }
}

/// Has the shapes of AVX-512, so that any machine can test them.
#[cfg(test)]
impl Isa for pulp::Scalar512b {
    type Narrower = pulp::Scalar;

    const ROOMY: bool = true;

    fn token() -> Self {
        Self
    }
}

/// The most lanes of any vector.
pub const MAX_LANES: usize = 16;

pub type Narrower<V> =
    <<V as Vector>::Element as Real>::Vector<<<V as Vector>::Isa as Isa>::Narrower>;

pub trait Vector: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> {
    type Element: Real;
    type Isa: Isa;

    const LANES: usize = size_of::<Self>() / size_of::<Self::Element>();
    /// How many vectors wide a tile of a product is.
    const PANEL_VECTORS: usize = if Self::Isa::ROOMY { 4 } else { 2 };

    fn splat(value: Self::Element) -> Self;
    /// `self * factor + addend`, fused where that is fast.
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    /// Gives either operand if one is NaN.
    fn max(self, other: Self) -> Self;
    fn and(self, mask: Self) -> Self;
    /// `if self < bound { less } else { otherwise }` in each lane.
    fn if_below(self, bound: Self, less: Self, otherwise: Self) -> Self;
    /// `if self > other || self.is_nan() { beats } else { otherwise }` in each lane.
    fn if_beats(self, other: Self, beats: Self, otherwise: Self) -> Self;
    fn sum(self) -> Self::Element;
    /// Shifts each 32-bit word.
    fn shift_words_left(self, bits: u32) -> Self;

    /// Compiles `work`, which must be `#[inline(always)]`, for this instruction set.
    #[inline(always)]
    fn enable<R>(work: impl FnOnce() -> R) -> R {
        Self::Isa::token().vectorize(work)
    }

    #[inline(always)]
    fn of(value: f64) -> Self {
        Self::splat(Self::Element::of(value))
    }

    /// # Safety
    /// `LANES` elements must be readable.
    #[inline(always)]
    unsafe fn load(from: *const Self::Element) -> Self {
        // SAFETY: a vector is just its lanes.
        unsafe { from.cast::<Self>().read_unaligned() }
    }

    /// # Safety
    /// `LANES` elements must be writable.
    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Element) {
        // SAFETY: a vector is just its lanes.
        unsafe { to.cast::<Self>().write_unaligned(self) }
    }

    /// The even and the odd elements of two vectors.
    ///
    /// # Safety
    /// `2 * LANES` elements must be readable.
    #[inline(always)]
    unsafe fn load_pairs(from: *const Self::Element) -> [Self; 2] {
        let mut lanes = [[Self::Element::ZERO; MAX_LANES]; 2];
        // SAFETY: the caller promises both vectors, and each of `lanes` holds one.
        unsafe {
            // Once whole vectors are loaded, the compiler turns the loop into shuffles.
            let both = [Self::load(from), Self::load(from.add(Self::LANES))];
            for at in 0..2 * Self::LANES {
                lanes[at % 2][at / 2] = *both.as_ptr().cast::<Self::Element>().add(at);
            }
            [Self::load(lanes[0].as_ptr()), Self::load(lanes[1].as_ptr())]
        }
    }

    /// 0, 1, 2 and so on.
    #[inline(always)]
    fn lane_numbers() -> Self {
        let lanes: [_; MAX_LANES] = std::array::from_fn(|lane| Self::Element::of(lane as f64));
        // SAFETY: the array holds a vector.
        unsafe { Self::load(lanes.as_ptr()) }
    }

    /// The exponential of a number that is not far above zero. Subnormal results become zero.
    #[inline(always)]
    fn exp(self) -> Self {
        let single = size_of::<Self::Element>() == 4;
        let (rounder, bias, shift, lowest, degree) = match single {
            true => (1.5 * (1u64 << 23) as f64, 127, 23, -87.0, 7),
            false => (1.5 * (1u64 << 52) as f64, 1023, 20, -708.0, 13),
        };
        let (ln2_high, ln2_low) = match single {
            true => (0.693_359_375, -2.121_944_400_546_905_7e-4),
            false => (0.693_147_180_369_123_8, 1.908_214_929_270_587_7e-10),
        };
        let twos = self.mul_add(Self::of(std::f64::consts::LOG2_E), Self::of(rounder));
        let twos = twos - Self::of(rounder);
        let rest = twos.mul_add(Self::of(-ln2_low), twos.mul_add(Self::of(-ln2_high), self));
        let mut series = Self::of(INVERSE_FACTORIALS[degree]);
        for power in (0..degree).rev() {
            series = series.mul_add(rest, Self::of(INVERSE_FACTORIALS[power]));
        }
        // The sum leaves the biased exponent at the low end of the float's highest word.
        let scale = (twos + Self::of(f64::from((1 << shift) + bias))).shift_words_left(shift);
        self.if_below(Self::of(lowest), Self::of(0.0), series * scale)
    }
}

const INVERSE_FACTORIALS: [f64; 14] = {
    let (mut table, mut n) = ([1.0; 14], 1);
    while n < table.len() {
        table[n] = table[n - 1] / n as f64;
        n += 1;
    }
    table
};

macro_rules! operator {
    ($vector:ident, $operator:ident, $method:ident, $instruction:ident) => {
        impl<S: Isa> $operator for $vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(S::token().$instruction(self.0, other.0))
            }
        }
    };
}

macro_rules! vector {
    ($vector:ident, $element:ty, $register:ident, $splat:ident, $add:ident, $sub:ident, $mul:ident,
     $mul_add:ident, $max:ident, $and:ident, $less:ident, $equal:ident, $select:ident, $sum:ident) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $vector<S: Isa>(S::$register);

        operator!($vector, Add, add, $add);
        operator!($vector, Sub, sub, $sub);
        operator!($vector, Mul, mul, $mul);

        impl<S: Isa> Vector for $vector<S> {
            type Element = $element;
            type Isa = S;

            #[inline(always)]
            fn splat(value: $element) -> Self {
                Self(S::token().$splat(value))
            }

            #[inline(always)]
            fn mul_add(self, factor: Self, addend: Self) -> Self {
                Self(S::token().$mul_add(self.0, factor.0, addend.0))
            }

            #[inline(always)]
            fn max(self, other: Self) -> Self {
                Self(S::token().$max(self.0, other.0))
            }

            #[inline(always)]
            fn and(self, mask: Self) -> Self {
                Self(S::token().$and(self.0, mask.0))
            }

            #[inline(always)]
            fn if_below(self, bound: Self, less: Self, otherwise: Self) -> Self {
                Self(S::token().$select(S::token().$less(self.0, bound.0), less.0, otherwise.0))
            }

            #[inline(always)]
            fn if_beats(self, other: Self, beats: Self, otherwise: Self) -> Self {
                let ordered = other.if_below(self, beats, otherwise);
                Self(S::token().$select(S::token().$equal(self.0, self.0), ordered.0, beats.0))
            }

            #[inline(always)]
            fn sum(self) -> $element {
                S::token().$sum(self.0)
            }

            #[inline(always)]
            fn shift_words_left(self, bits: u32) -> Self {
                let simd = S::token();
                if S::IS_SCALAR && size_of::<Self>() == 8 {
                    let word: u64 = bytemuck::cast(self.0);
                    return Self(bytemuck::cast(word << bits));
                }
                let words =
                    simd.wrapping_dyn_shl_u32s(bytemuck::cast(self.0), simd.splat_u32s(bits));
                Self(bytemuck::cast(words))
            }
        }
    };
}

vector! {
    F32s, f32, f32s, splat_f32s, add_f32s, sub_f32s, mul_f32s, mul_add_e_f32s, max_f32s, and_f32s,
    less_than_f32s, equal_f32s, select_f32s, reduce_sum_f32s
}
vector! {
    F64s, f64, f64s, splat_f64s, add_f64s, sub_f64s, mul_f64s, mul_add_e_f64s, max_f64s, and_f64s,
    less_than_f64s, equal_f64s, select_f64s, reduce_sum_f64s
}

/// Asks for a cache line that will soon be used. The address need not be valid.
#[inline(always)]
pub fn prefetch<T>(_address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch cannot fault, and every x86-64 has it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(_address.cast());
    }
}
