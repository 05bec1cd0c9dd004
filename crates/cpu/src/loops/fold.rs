//! Loops that fold a block of `rows` by `columns` values into one value for each row.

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
}

/// Folds `count` vectors of `W` lanes that lie `stride` values apart.
#[inline(always)]
unsafe fn fold_vectors<F: Fold, const W: usize>(
    first: *const F::Lane,
    count: usize,
    stride: usize,
) -> [F::Lane; W] {
    // SAFETY: the caller's block holds these vectors.
    unsafe {
        let mut total = first.cast::<[F::Lane; W]>().read_unaligned();
        for index in 1..count {
            let next = first.add(index * stride).cast::<[F::Lane; W]>().read_unaligned();
            for lane in 0..W {
                total[lane] = F::combine(total[lane], next[lane]);
            }
        }
        total
    }
}

/// Folds a row of any length above 0.
#[inline(always)]
unsafe fn fold_row<F: Fold>(row: *const F::Lane, length: usize) -> F::Lane {
    // SAFETY: every read is of the first `length` values.
    unsafe {
        let (mut total, mut done) = (*row, 1);
        if length >= 8 {
            let mut eight;
            if length >= 32 {
                let wide = fold_vectors::<F, 32>(row, length / 32, 32);
                eight = [total; 8];
                for lane in 0..8 {
                    let low = F::combine(wide[lane], wide[lane + 16]);
                    eight[lane] = F::combine(low, F::combine(wide[lane + 8], wide[lane + 24]));
                }
                done = length / 32 * 32;
            } else {
                (eight, done) = (row.cast::<[F::Lane; 8]>().read_unaligned(), 8);
            }
            while done + 8 <= length {
                let next = row.add(done).cast::<[F::Lane; 8]>().read_unaligned();
                for lane in 0..8 {
                    eight[lane] = F::combine(eight[lane], next[lane]);
                }
                done += 8;
            }
            // Without this barrier the compiler narrows the loops above to suit the steps below.
            let mut eight = std::hint::black_box(eight);
            for half in [4, 2, 1] {
                for lane in 0..half {
                    eight[lane] = F::combine(eight[lane], eight[lane + half]);
                }
            }
            total = eight[0];
        }
        for index in done..length.min(done + 7) {
            total = F::combine(total, *row.add(index));
        }
        total
    }
}

/// Folds the rows from `*done` on, `W` at a time, while that many are left.
#[inline(always)]
unsafe fn fold_across<F: Fold, const W: usize>(
    out: *mut F::Lane,
    block: *const F::Lane,
    (rows, columns): (usize, usize),
    accumulate: bool,
    done: &mut usize,
) {
    while *done + W <= rows {
        // SAFETY: rows `done..done + W` exist in each column and in `out`.
        unsafe {
            let mut total = fold_vectors::<F, W>(block.add(*done), columns, rows);
            let out = out.add(*done).cast::<[F::Lane; W]>();
            if accumulate {
                let before = out.read_unaligned();
                for lane in 0..W {
                    total[lane] = F::combine(before[lane], total[lane]);
                }
            }
            out.write_unaligned(total);
        }
        *done += W;
    }
}

pub fn folds(isa: Isa, op: ReduceOp, ty: Ty) -> Folds {
    macro_rules! fold {
        ($t:ty, $combine:expr) => {{
            struct This;
            impl Fold for This {
                type Lane = $t;
                #[inline(always)]
                fn combine(a: $t, b: $t) -> $t {
                    $combine(a, b)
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
                        for row in 0..rows {
                            let total =
                                fold_row::<This>(block.cast::<$t>().add(row * columns), columns);
                            let out = out.cast::<$t>().add(row);
                            *out = if accumulate { This::combine(*out, total) } else { total };
                        }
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
                        let (out, block, shape, done) =
                            (out.cast(), block.cast(), (rows, columns), &mut 0);
                        fold_across::<This, W>(out, block, shape, accumulate, done);
                        fold_across::<This, 4>(out, block, shape, accumulate, done);
                        fold_across::<This, 1>(out, block, shape, accumulate, done);
                    }
                ),
            }
        }};
    }
    use ReduceOp::*;
    match (ty, op) {
        (Ty::F32, Sum) => fold!(f32, std::ops::Add::add),
        (Ty::F32, Prod) => fold!(f32, std::ops::Mul::mul),
        (Ty::F32, Max) => fold!(f32, max),
        (Ty::F32, Min) => fold!(f32, min),
        (Ty::F64, Sum) => fold!(f64, std::ops::Add::add),
        (Ty::F64, Prod) => fold!(f64, std::ops::Mul::mul),
        (Ty::F64, Max) => fold!(f64, max),
        (Ty::F64, Min) => fold!(f64, min),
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
