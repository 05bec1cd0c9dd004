//! Loops that fold a block of `rows` by `columns` values into one value for each row.

use std::slice;

use rushlight_ir::{ReduceOp, Ty};

use super::binary::{max, min};
use crate::isa::Isa;

/// A function of `(out, block, rows, columns, accumulate)`, which touches no value beyond those.
/// With `accumulate`, the results are folded into what `out` holds.
pub type FoldFn = unsafe fn(*mut u8, *const u8, usize, usize, bool);

#[derive(Clone, Copy)]
pub struct Folds {
    /// For a block that holds each row in one piece.
    pub along: FoldFn,
    /// For a block that holds each column in one piece.
    pub across: FoldFn,
}

trait Fold {
    type Lane: Copy;
    fn combine(a: Self::Lane, b: Self::Lane) -> Self::Lane;
    fn along(row: &[Self::Lane]) -> Self::Lane;
    fn across(out: &mut [Self::Lane], block: &[Self::Lane], accumulate: bool);
}

/// Folds a row from its start. The compiler reorders, and so vectorises, only integers.
#[inline(always)]
fn in_order<F: Fold>(row: &[F::Lane]) -> F::Lane {
    let mut total = row[0];
    for &value in &row[1..] {
        total = F::combine(total, value);
    }
    total
}

#[inline(always)]
fn combine_lanes<F: Fold, const W: usize>(total: &mut [F::Lane; W], next: &[F::Lane; W]) {
    for lane in 0..W {
        total[lane] = F::combine(total[lane], next[lane]);
    }
}

/// Folds a row in 32 lanes, and those pairwise.
#[inline(always)]
fn in_lanes<F: Fold>(row: &[F::Lane]) -> F::Lane {
    let (mut eights, tail) = row.as_chunks::<8>();
    let mut eight = match row.as_chunks::<32>().0 {
        [first, others @ ..] => {
            let mut wide = *first;
            for next in others {
                combine_lanes::<F, 32>(&mut wide, next);
            }
            eights = &eights[4 * (others.len() + 1)..];
            let quarters = wide.as_chunks::<8>().0;
            let (mut even, mut odd) = (quarters[0], quarters[1]);
            combine_lanes::<F, 8>(&mut even, &quarters[2]);
            combine_lanes::<F, 8>(&mut odd, &quarters[3]);
            combine_lanes::<F, 8>(&mut even, &odd);
            even
        }
        [] => match eights.split_off_first() {
            Some(first) => *first,
            None => return in_order::<F>(tail),
        },
    };
    for next in eights {
        combine_lanes::<F, 8>(&mut eight, next);
    }
    // Without this barrier the compiler narrows the loops above to suit the steps below.
    let mut eight = std::hint::black_box(eight);
    for half in [4, 2, 1] {
        for lane in 0..half {
            eight[lane] = F::combine(eight[lane], eight[lane + half]);
        }
    }
    tail.iter().copied().fold(eight[0], F::combine)
}

/// The greatest or least of some floats, found among integers that are ordered as they are. NaNs
/// lie beyond the infinities, at either end.
macro_rules! extreme {
    ($t:ident, $bits:ident, $pick:ident) => {{
        #[inline(always)]
        fn extreme(row: &[$t]) -> $t {
            let flip = |bits: $bits| bits ^ (bits >> ($bits::BITS - 1) & $bits::MAX);
            let (mut least, mut greatest) = ($bits::MAX, $bits::MIN);
            for value in row {
                let key = flip(value.to_bits() as $bits);
                (least, greatest) = (least.min(key), greatest.max(key));
            }
            $pick($t::from_bits(flip(least) as _), $t::from_bits(flip(greatest) as _))
        }
        extreme
    }};
}

/// Folds each column into `out`.
#[inline(always)]
fn by_columns<F: Fold>(out: &mut [F::Lane], mut block: &[F::Lane], accumulate: bool) {
    let rows = out.len();
    if !accumulate {
        out.copy_from_slice(&block[..rows]);
        block = &block[rows..];
    }
    // Four at a time, which spares loads and stores and makes a sum more of a tree.
    while let Some(four) = block.split_off(..4 * rows) {
        let [a, b, c, d] = [0, 1, 2, 3].map(|column| &four[column * rows..][..rows]);
        for row in 0..rows {
            let total = F::combine(F::combine(a[row], b[row]), F::combine(c[row], d[row]));
            out[row] = F::combine(out[row], total);
        }
    }
    while let Some(column) = block.split_off(..rows) {
        for (total, &value) in out.iter_mut().zip(column) {
            *total = F::combine(*total, value);
        }
    }
}

/// Like [`by_columns`] for the rows from `first` on, keeping `W` of them in vector registers at a
/// time. Gives the first row that is left.
#[inline(always)]
fn in_strips<F: Fold, const W: usize>(
    out: &mut [F::Lane],
    block: &[F::Lane],
    accumulate: bool,
    mut first: usize,
) -> usize {
    let rows = out.len();
    while let Some(out) = out[first..].first_chunk_mut::<W>()
        && let Some(&(mut total)) = block[first..].first_chunk::<W>()
    {
        let mut rest = &block[first..];
        while let Some(later) = rest.get(rows..)
            && let Some(next) = later.first_chunk()
        {
            combine_lanes::<F, W>(&mut total, next);
            rest = later;
        }
        if accumulate {
            combine_lanes::<F, W>(&mut total, out);
        }
        (*out, first) = (total, first + W);
    }
    first
}

/// [`by_columns`] for sums of floats, which are common enough to deserve the longer code.
#[inline(always)]
fn by_strips<F: Fold>(out: &mut [F::Lane], block: &[F::Lane], accumulate: bool) {
    let first = in_strips::<F, 32>(out, block, accumulate, 0);
    let first = in_strips::<F, 8>(out, block, accumulate, first);
    in_strips::<F, 1>(out, block, accumulate, first);
}

#[inline(always)]
fn along<F: Fold>(out: &mut [F::Lane], block: &[F::Lane], columns: usize, accumulate: bool) {
    const SHORT: usize = 16;
    let rows =
        out.iter_mut().enumerate().map(|(row, out)| (out, &block[row * columns..][..columns]));
    if columns < SHORT {
        for (out, row) in rows {
            // The constant bound has the compiler unroll this, where vectors would not pay.
            let mut total = row[0];
            for &value in &row[1..columns.min(SHORT - 1)] {
                total = F::combine(total, value);
            }
            *out = if accumulate { F::combine(*out, total) } else { total };
        }
    } else {
        for (out, row) in rows {
            let total = F::along(row);
            *out = if accumulate { F::combine(*out, total) } else { total };
        }
    }
}

/// Where rows are too few to fill vectors, several columns are first taken as one.
#[inline(always)]
fn across<F: Fold>(out: &mut [F::Lane], mut block: &[F::Lane], mut accumulate: bool) {
    const GROUP: usize = 8;
    const FEW: usize = 32;
    let rows = out.len();
    if rows < FEW && block.len() >= 2 * GROUP * rows {
        let mut wide = [block[0]; GROUP * FEW];
        let wide = &mut wide[..GROUP * rows];
        let (groups, rest) = block.split_at(block.len() - block.len() % wide.len());
        F::across(wide, groups, false);
        F::across(out, wide, accumulate);
        (block, accumulate) = (rest, true);
    }
    F::across(out, block, accumulate);
}

pub fn folds(isa: Isa, op: ReduceOp, ty: Ty) -> Folds {
    macro_rules! fold {
        ($t:ty, $combine:expr) => {
            fold!($t, $combine, in_order::<This>, by_columns::<This>)
        };
        ($t:ty, $combine:expr, $along:expr, $across:expr) => {{
            struct This;
            impl Fold for This {
                type Lane = $t;
                #[inline(always)]
                fn combine(a: $t, b: $t) -> $t {
                    $combine(a, b)
                }
                #[inline(always)]
                fn along(row: &[$t]) -> $t {
                    $along(row)
                }
                #[inline(always)]
                fn across(out: &mut [$t], block: &[$t], accumulate: bool) {
                    $across(out, block, accumulate)
                }
            }
            Folds {
                along: versions!(
                    isa,
                    $t,
                    |out: *mut u8,
                     block: *const u8,
                     rows: usize,
                     columns: usize,
                     accumulate: bool| {
                        let block = slice::from_raw_parts(block.cast(), rows * columns);
                        along::<This>(
                            slice::from_raw_parts_mut(out.cast(), rows),
                            block,
                            columns,
                            accumulate,
                        );
                    }
                ),
                across: versions!(
                    isa,
                    $t,
                    |out: *mut u8,
                     block: *const u8,
                     rows: usize,
                     columns: usize,
                     accumulate: bool| {
                        let block = slice::from_raw_parts(block.cast(), rows * columns);
                        across::<This>(
                            slice::from_raw_parts_mut(out.cast(), rows),
                            block,
                            accumulate,
                        );
                    }
                ),
            }
        }};
    }
    use ReduceOp::*;
    match (ty, op) {
        (Ty::F32, Sum) => fold!(f32, std::ops::Add::add, in_lanes::<This>, by_strips::<This>),
        (Ty::F32, Prod) => fold!(f32, std::ops::Mul::mul, in_lanes::<This>, by_columns::<This>),
        (Ty::F32, Max) => fold!(f32, max, extreme!(f32, i32, max), by_columns::<This>),
        (Ty::F32, Min) => fold!(f32, min, extreme!(f32, i32, min), by_columns::<This>),
        (Ty::F64, Sum) => fold!(f64, std::ops::Add::add, in_lanes::<This>, by_strips::<This>),
        (Ty::F64, Prod) => fold!(f64, std::ops::Mul::mul, in_lanes::<This>, by_columns::<This>),
        (Ty::F64, Max) => fold!(f64, max, extreme!(f64, i64, max), by_columns::<This>),
        (Ty::F64, Min) => fold!(f64, min, extreme!(f64, i64, min), by_columns::<This>),
        (Ty::I32, Sum) => fold!(i32, i32::wrapping_add),
        (Ty::I32, Prod) => fold!(i32, i32::wrapping_mul),
        (Ty::I32, Max) | (Ty::Bool, Max | Sum) => fold!(i32, i32::max),
        (Ty::I32, Min) | (Ty::Bool, Min | Prod) => fold!(i32, i32::min),
        (Ty::I64 | Ty::U64, Sum) => fold!(i64, i64::wrapping_add),
        (Ty::I64 | Ty::U64, Prod) => fold!(i64, i64::wrapping_mul),
        (Ty::I64, Max) => fold!(i64, i64::max),
        (Ty::I64, Min) => fold!(i64, i64::min),
        (Ty::U64, Max) => fold!(u64, u64::max),
        (Ty::U64, Min) => fold!(u64, u64::min),
    }
}
