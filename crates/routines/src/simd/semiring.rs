//! Tiles of products with other arithmetic: the semirings, and dot products of int8 numbers.
//!
//! Integers travel as the floats of their width, so that the usual copies can pack them.

use std::marker::PhantomData;

use bytemuck::{Pod, Zeroable};
use rushlight_ir::Semiring;

use super::{Isa, TILE_ROWS};
use crate::combine::Number;
use crate::matrix::Matrix;
use crate::real::Real;

/// The most terms that a tile takes at once, and the pitch of a [`Strip`]'s rows.
pub const STRIP_DEPTH: usize = 256;

/// Bits for the values that an instruction set's minimum and maximum may mishandle.
pub type Oddities = u32;
const NAN: Oddities = 1;
const INFINITY: Oddities = 2;
const NEG_INFINITY: Oddities = 4;

/// At most [`TILE_ROWS`] rows of a product, for some of its terms.
pub struct Strip<'a, T> {
    pub out: Matrix<'a, T>,
    /// Whether `out` holds the result of earlier terms.
    pub continues: bool,
    pub depth: usize,
    /// [`TILE_ROWS`] rows, whether or not `out` has so many.
    pub left: &'a [T],
    /// Row-major panels of `depth` rows, after [`Tiler::prepare`].
    pub panels: &'a [T],
    pub oddities: Oddities,
}

/// The loops of one arithmetic on an instruction set that this machine has.
#[derive(Clone, Copy)]
pub struct Tiler<T> {
    /// Columns in a panel.
    pub width: usize,
    pub prepare: fn(&mut [T]) -> Oddities,
    pub multiply: fn(&Strip<T>),
}

trait Arithmetic {
    type Element: Element;
    type Register: Pod;

    /// Registers in a row of a tile: at most 4.
    const VECTORS: usize;
    const WIDTH: usize = Self::VECTORS * size_of::<Self::Register>() / size_of::<Self::Element>();

    /// Compiles `work`, which must be `#[inline(always)]`, for the instruction set.
    fn enable<R>(work: impl FnOnce() -> R) -> R;
    fn prepare(panels: &mut [Self::Element]) -> Oddities;
    /// What the results of this row of the left operand start from.
    fn start(row: &[Self::Element]) -> Self::Element;
    fn splat(value: Self::Element) -> Self::Register;
    fn step(sums: Self::Register, left: Self::Register, right: Self::Register) -> Self::Register;
    fn fold(earlier: Self::Element, later: Self::Element) -> Self::Element;

    /// Whether `step` might lose a NaN in this row.
    #[inline(always)]
    fn needs_care(_row: &[Self::Element], _right: Oddities) -> bool {
        false
    }

    /// One term, where care is needed.
    #[inline(always)]
    fn term(left: Self::Element, right: Self::Element) -> Self::Element {
        left.times(right)
    }
}

type Carrier<A> = <<A as Arithmetic>::Element as Element>::Carrier;

fn tiler<A: Arithmetic>() -> Tiler<Carrier<A>> {
    let prepare = |panels: &mut [Carrier<A>]| {
        A::enable(
            #[inline(always)]
            || A::prepare(bytemuck::cast_slice_mut(panels)),
        )
    };
    let multiply = |strip: &Strip<Carrier<A>>| {
        A::enable(
            #[inline(always)]
            || multiply::<A>(strip),
        )
    };
    Tiler { width: A::WIDTH, prepare, multiply }
}

#[inline(always)]
fn multiply<A: Arithmetic>(strip: &Strip<Carrier<A>>) {
    let &Strip { out, continues, depth, oddities, .. } = strip;
    let [left, panels]: [&[A::Element]; 2] = [strip.left, strip.panels].map(bytemuck::cast_slice);
    assert!(out.has_dense_rows() && out.rows() <= TILE_ROWS && depth <= STRIP_DEPTH);
    assert!(left.len() == TILE_ROWS * STRIP_DEPTH);
    let (mut starts, mut needs_care) = ([A::Element::zeroed(); TILE_ROWS], false);
    for (start, row) in starts.iter_mut().zip(left.chunks(STRIP_DEPTH)).take(out.rows()) {
        *start = A::start(&row[..depth]);
        needs_care |= A::needs_care(&row[..depth], oddities);
    }
    for (col, panel) in (0..out.cols()).step_by(A::WIDTH).zip(panels.chunks_exact(depth * A::WIDTH))
    {
        let mut tile = [[A::Register::zeroed(); 4]; TILE_ROWS];
        if needs_care {
            for (row, sums) in tile.iter_mut().enumerate().take(out.rows()) {
                let sums = &mut bytemuck::cast_slice_mut::<_, A::Element>(sums)[..A::WIDTH];
                sums.fill(starts[row]);
                for (&x, right) in
                    left[row * STRIP_DEPTH..].iter().zip(panel.chunks_exact(A::WIDTH))
                {
                    for (sum, &y) in sums.iter_mut().zip(right) {
                        *sum = A::fold(*sum, A::term(x, y));
                    }
                }
            }
        } else {
            // SAFETY: both lengths were checked.
            tile = unsafe { quick_tile::<A>(&starts, left.as_ptr(), panel.as_ptr(), depth) };
        }
        let cols = A::WIDTH.min(out.cols() - col);
        for (row, sums) in tile.iter().enumerate().take(out.rows()) {
            let sums: &[A::Element] = &bytemuck::cast_slice(sums)[..cols];
            let start = out.address(row, col).cast::<A::Element>();
            if continues {
                // SAFETY: these are elements of a dense row of `out`, which has been written.
                let results = unsafe { std::slice::from_raw_parts_mut(start, cols) };
                for (result, &sum) in results.iter_mut().zip(sums) {
                    *result = A::fold(*result, sum);
                }
            } else {
                // SAFETY: these are elements of a dense row of `out`.
                unsafe { start.copy_from_nonoverlapping(sums.as_ptr(), cols) };
            }
        }
    }
}

/// # Safety
/// `left` and `panel` must be laid out as in a [`Strip`] of this depth.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
unsafe fn quick_tile<A: Arithmetic>(
    starts: &[A::Element; TILE_ROWS],
    left: *const A::Element,
    panel: *const A::Element,
    depth: usize,
) -> [[A::Register; 4]; TILE_ROWS] {
    let mut sums = [[A::Register::zeroed(); 4]; TILE_ROWS];
    for row in 0..TILE_ROWS {
        sums[row] = [A::splat(starts[row]); 4];
    }
    for term in 0..depth {
        let mut right = [A::Register::zeroed(); 4];
        for vector in 0..A::VECTORS {
            // SAFETY: the caller's promise.
            right[vector] = unsafe {
                panel.add(term * A::WIDTH).cast::<A::Register>().add(vector).read_unaligned()
            };
        }
        for row in 0..TILE_ROWS {
            // SAFETY: the caller's promise.
            let factor = A::splat(unsafe { *left.add(row * STRIP_DEPTH + term) });
            for vector in 0..A::VECTORS {
                sums[row][vector] = A::step(sums[row][vector], factor, right[vector]);
            }
        }
    }
    sums
}

// The operations of which semirings are made.
const PLUS: u8 = 0;
const MIN: u8 = 1;
const MAX: u8 = 2;

pub trait Element: Number + Pod {
    /// The float of this width.
    type Carrier: Real;
    type Register<S: Isa>: Pod;

    /// By operation.
    const IDENTITIES: [Self; 3];
    const IS_FLOAT: bool;

    fn splat<S: Isa>(self) -> Self::Register<S>;
    /// An extreme is either operand if one is NaN.
    fn apply<S: Isa>(
        operation: u8,
        a: Self::Register<S>,
        b: Self::Register<S>,
    ) -> Self::Register<S>;
}

macro_rules! element {
    ($element:ty, $carrier:ty, $is_float:literal, $identities:expr, $register:ident, $splat:ident,
     $add:ident, $min:ident, $max:ident) => {
        impl Element for $element {
            type Carrier = $carrier;
            type Register<S: Isa> = S::$register;

            const IDENTITIES: [Self; 3] = $identities;
            const IS_FLOAT: bool = $is_float;

            #[inline(always)]
            fn splat<S: Isa>(self) -> S::$register {
                S::token().$splat(self)
            }

            #[inline(always)]
            fn apply<S: Isa>(operation: u8, a: S::$register, b: S::$register) -> S::$register {
                match operation {
                    PLUS => S::token().$add(a, b),
                    MIN => S::token().$min(a, b),
                    _ => S::token().$max(a, b),
                }
            }
        }
    };
}

element! {
    f32, f32, true, [0.0, f32::INFINITY, f32::NEG_INFINITY],
    f32s, splat_f32s, add_f32s, min_f32s, max_f32s
}
element! {
    f64, f64, true, [0.0, f64::INFINITY, f64::NEG_INFINITY],
    f64s, splat_f64s, add_f64s, min_f64s, max_f64s
}
element!(i32, f32, false, [0, i32::MAX, i32::MIN], i32s, splat_i32s, add_i32s, min_i32s, max_i32s);
element!(i64, f64, false, [0, i64::MAX, i64::MIN], i64s, splat_i64s, add_i64s, min_i64s, max_i64s);

#[inline(always)]
fn apply<E: Element>(operation: u8, a: E, b: E) -> E {
    match operation {
        PLUS => a.plus(b),
        MIN => a.lesser(b),
        _ => a.greater(b),
    }
}

#[inline(always)]
fn oddities<E: Element>(values: &[E]) -> Oddities {
    let mut found = 0;
    for &x in values.iter().take(if E::IS_FLOAT { usize::MAX } else { 0 }) {
        found |= if x.is_nan() { NAN } else { 0 }
            | if x == E::IDENTITIES[MIN as usize] { INFINITY } else { 0 }
            | if x == E::IDENTITIES[MAX as usize] { NEG_INFINITY } else { 0 };
    }
    found
}

struct Ring<S, E, const FOLD: u8, const TERM: u8>(PhantomData<(S, E)>);

impl<S: Isa, E: Element, const FOLD: u8, const TERM: u8> Arithmetic for Ring<S, E, FOLD, TERM> {
    type Element = E;
    type Register = E::Register<S>;

    const VECTORS: usize = if S::ROOMY { 4 } else { 2 };

    #[inline(always)]
    fn enable<R>(work: impl FnOnce() -> R) -> R {
        S::token().vectorize(work)
    }

    #[inline(always)]
    fn prepare(panels: &mut [E]) -> Oddities {
        oddities(panels)
    }

    #[inline(always)]
    fn start(_: &[E]) -> E {
        E::IDENTITIES[FOLD as usize]
    }

    #[inline(always)]
    fn splat(value: E) -> Self::Register {
        value.splat::<S>()
    }

    #[inline(always)]
    fn step(sums: Self::Register, left: Self::Register, right: Self::Register) -> Self::Register {
        E::apply::<S>(FOLD, sums, E::apply::<S>(TERM, left, right))
    }

    #[inline(always)]
    fn fold(earlier: E, later: E) -> E {
        apply(FOLD, earlier, later)
    }

    #[inline(always)]
    fn needs_care(row: &[E], right: Oddities) -> bool {
        let left = oddities(row);
        let meet = |a: Oddities, b: Oddities| a & INFINITY != 0 && b & NEG_INFINITY != 0;
        E::IS_FLOAT
            && ((left | right) & NAN != 0
                || TERM == PLUS && (meet(left, right) || meet(right, left)))
    }

    #[inline(always)]
    fn term(left: E, right: E) -> E {
        apply(TERM, left, right)
    }
}

fn of_semiring<S: Isa, E: Element>(semiring: Semiring) -> Tiler<E::Carrier> {
    match semiring {
        Semiring::MinPlus => tiler::<Ring<S, E, MIN, PLUS>>(),
        Semiring::MaxPlus => tiler::<Ring<S, E, MAX, PLUS>>(),
        Semiring::MaxMin => tiler::<Ring<S, E, MAX, MIN>>(),
        Semiring::MinMax => tiler::<Ring<S, E, MIN, MAX>>(),
        Semiring::PlusMax => tiler::<Ring<S, E, PLUS, MAX>>(),
    }
}

/// The fastest first.
pub fn semiring_tilers<E: Element>(semiring: Semiring) -> impl Iterator<Item = Tiler<E::Carrier>> {
    super::for_each_isa!(S => of_semiring::<S, E>(semiring))
}

/// For the instructions that multiply bytes, the fastest first. A machine may have none.
pub fn int8_tilers() -> impl Iterator<Item = Tiler<f32>> {
    #[cfg(target_arch = "x86_64")]
    return vnni::tilers();
    #[cfg(not(target_arch = "x86_64"))]
    std::iter::empty()
}

/// These instructions multiply unsigned bytes by signed ones. So 128 is added to the right operand,
/// and each result starts from what cancels that.
#[cfg(target_arch = "x86_64")]
mod vnni {
    use std::arch::x86_64::{__m256i, __m512i, _mm256_dpbusd_avx_epi32, _mm512_dpbusd_epi32};

    use super::{Arithmetic, Oddities, Tiler, tiler};

    macro_rules! byte_products {
        ($name:ident, $features:literal, $lanes:literal, $vectors:literal, $register:ty, $step:ident) => {
            /// Used only once its features have been detected.
            struct $name;

            impl Arithmetic for $name {
                type Element = i32;
                type Register = $register;

                const VECTORS: usize = $vectors;

                #[inline(always)]
                fn enable<R>(work: impl FnOnce() -> R) -> R {
                    #[target_feature(enable = $features)]
                    fn enabled<R>(work: impl FnOnce() -> R) -> R {
                        work()
                    }
                    // SAFETY: see the type.
                    unsafe { enabled(work) }
                }

                #[inline(always)]
                fn prepare(panels: &mut [i32]) -> Oddities {
                    for word in panels {
                        *word ^= i32::from_ne_bytes([0x80; 4]);
                    }
                    0
                }

                #[inline(always)]
                fn start(row: &[i32]) -> i32 {
                    let mut sum = 0;
                    for &word in row {
                        sum += (word >> 24)
                            + (word << 8 >> 24)
                            + (word << 16 >> 24)
                            + (word << 24 >> 24);
                    }
                    -128 * sum
                }

                #[inline(always)]
                fn splat(value: i32) -> $register {
                    bytemuck::cast([value; $lanes])
                }

                #[inline(always)]
                fn step(sums: $register, left: $register, right: $register) -> $register {
                    // SAFETY: see the type.
                    unsafe { $step(sums, right, left) }
                }

                #[inline(always)]
                fn fold(earlier: i32, later: i32) -> i32 {
                    earlier.wrapping_add(later)
                }
            }
        };
    }

    byte_products!(Wide, "avx512f,avx512bw,avx512vnni", 16, 4, __m512i, _mm512_dpbusd_epi32);
    byte_products!(Narrow, "avx2,avxvnni", 8, 2, __m256i, _mm256_dpbusd_avx_epi32);

    pub fn tilers() -> impl Iterator<Item = Tiler<f32>> {
        let wide = crate::simd::uses_avx512() && is_x86_feature_detected!("avx512vnni");
        let narrow = pulp::x86::V3::is_available() && is_x86_feature_detected!("avxvnni");
        [wide.then(tiler::<Wide>), narrow.then(tiler::<Narrow>)].into_iter().flatten()
    }
}
