//! Products as dot products of dense rows. Nothing is packed, so this suits an operand that is
//! read only once or twice.

use super::vector::{Vector, prefetch};
use super::{Kernels, Rows};
use crate::matrix::Matrix;
use crate::real::Real;

/// A tile is up to 3 rows of one operand by 4 of the other: 12 sums and 4 loads in 16 registers.
const FEW: usize = 3;
const MANY: usize = 4;
/// How far ahead of its loads the streamed operand is fetched.
const PREFETCH_BYTES: usize = 384;

pub struct Dots<'a, T> {
    out: Matrix<'a, T>,
    few: Rows<'a, T>,
    many: Rows<'a, T>,
    addend: Option<Matrix<'a, T>>,
}

pub struct Table<T> {
    all_pairs: unsafe fn(&Dots<T>),
    row_by_row: unsafe fn([Matrix<T>; 3]),
}

pub const fn table<V: Vector>() -> Table<V::Element> {
    Table { all_pairs: all_pairs::<V>, row_by_row: row_by_row::<V> }
}

impl<T: Real> Kernels<T> {
    /// `out = few @ manyᵀ + addend`, reading `many` once. `out` and `addend` have any strides.
    #[inline]
    pub fn dots(&self, out: Matrix<T>, few: Rows<T>, many: Rows<T>, addend: Option<Matrix<T>>) {
        assert!(
            out.shape() == [few.shape()[0], many.shape()[0]] && few.shape()[1] == many.shape()[1]
        );
        assert!(few.are_dense() && many.are_dense());
        assert!(addend.is_none_or(|addend| addend.shape() == out.shape()));
        // SAFETY: the shapes agree and the rows are dense.
        unsafe { (self.dot.all_pairs)(&Dots { out, few, many, addend }) }
    }

    /// Sets element `i` of the row `out` to the dot product of the rows `i` of `a` and `b`.
    pub fn row_dots(&self, out: Matrix<T>, a: Matrix<T>, b: Matrix<T>) {
        assert!(a.shape() == b.shape() && a.has_dense_rows() && b.has_dense_rows());
        // SAFETY: the shapes agree and the rows are dense.
        unsafe { (self.dot.row_by_row)([out, a, b]) }
    }
}

unsafe fn all_pairs<V: Vector>(dots: &Dots<V::Element>) {
    V::enable(
        #[inline(always)]
        || {
            let [few, many] = dots.out.shape();
            // A tile takes its rows from four distant runs, which makes four sequential streams.
            let spacing = many.div_ceil(MANY);
            for first in 0..spacing {
                let mut streams = [dots.many.address(first); MANY];
                for (index, stream) in streams.iter_mut().enumerate() {
                    *stream = dots.many.address((first + index * spacing).min(many - 1));
                }
                let mut row = 0;
                while row < few {
                    // SAFETY: the rows exist and are dense.
                    row += unsafe {
                        match few - row {
                            1 => tile::<V, 1>(dots, row, streams, first, spacing),
                            2 | 4 => tile::<V, 2>(dots, row, streams, first, spacing),
                            _ => tile::<V, FEW>(dots, row, streams, first, spacing),
                        }
                    };
                }
            }
        },
    )
}

/// Computes `R` rows from `row` on, in the columns `first + i * spacing`, and returns `R`.
#[inline(always)]
#[allow(clippy::needless_range_loop)]
unsafe fn tile<V: Vector, const R: usize>(
    dots: &Dots<V::Element>,
    row: usize,
    streams: [*const V::Element; MANY],
    first: usize,
    spacing: usize,
) -> usize {
    let depth = dots.few.shape()[1];
    let whole = depth - depth % V::LANES;

    let mut rows = [streams[0]; R];
    for index in 0..R {
        rows[index] = dots.few.address(row + index);
    }
    let mut sums = [[V::of(0.0); MANY]; R];
    let mut totals = [[V::Element::ZERO; MANY]; R];
    // SAFETY: every row has `depth` elements.
    unsafe {
        let mut at = 0;
        while at < whole {
            let mut factors = [V::of(0.0); R];
            for index in 0..R {
                factors[index] = V::load(rows[index].add(at));
            }
            for stream in 0..MANY {
                if R < FEW {
                    prefetch(streams[stream].add(at).wrapping_byte_add(PREFETCH_BYTES));
                }
                let vector = V::load(streams[stream].add(at));
                for index in 0..R {
                    sums[index][stream] = factors[index].mul_add(vector, sums[index][stream]);
                }
            }
            at += V::LANES;
        }
        for index in 0..R {
            for stream in 0..MANY {
                totals[index][stream] = sums[index][stream].sum();
            }
        }
        for at in whole..depth {
            for index in 0..R {
                for stream in 0..MANY {
                    totals[index][stream] =
                        totals[index][stream] + *rows[index].add(at) * *streams[stream].add(at);
                }
            }
        }
    }
    for stream in 0..MANY {
        let col = first + stream * spacing;
        if col < dots.out.cols() {
            for index in 0..R {
                let mut total = totals[index][stream];
                // SAFETY: the element is part of `out`, and so of `addend`.
                unsafe {
                    if let Some(addend) = &dots.addend {
                        total = total + *addend.address(row + index, col);
                    }
                    *dots.out.address(row + index, col) = total;
                }
            }
        }
    }
    R
}

unsafe fn row_by_row<V: Vector>([out, a, b]: [Matrix<V::Element>; 3]) {
    V::enable(
        #[inline(always)]
        || {
            let whole = a.cols() - a.cols() % V::LANES;
            for row in 0..a.rows() {
                let mut sums = V::of(0.0);
                for at in (0..whole).step_by(V::LANES) {
                    // SAFETY: the vector lies within both rows.
                    sums = unsafe {
                        V::load(a.address(row, at)).mul_add(V::load(b.address(row, at)), sums)
                    };
                }
                let rest = (whole..a.cols()).map(|at| a.get(row, at) * b.get(row, at));
                out.set(0, row, rest.fold(sums.sum(), |total, term| total + term));
            }
        },
    )
}
