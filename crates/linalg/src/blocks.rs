//! Products and triangular solves on blocks of a matrix, shared among the threads. The shapes alone
//! decide how a block is cut, so no result depends on the number of threads.

use std::sync::Mutex;

use faer::linalg::matmul::matmul_with_conj;
use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place_with_conj, solve_unit_lower_triangular_in_place_with_conj,
};
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Accum, Conj, MatMut, MatRef, Par};

use crate::number::Number;

/// The multiply-adds up to which plain loops beat a call into faer.
const TINY_COST: usize = 512;
/// The least multiply-adds, and the least columns, of a piece that is given to a thread.
const PIECE_COST: usize = 400_000;
const PIECE_COLUMNS: usize = 48;

/// A column of a column-major matrix.
#[inline]
pub fn column_mut<T>(matrix: MatMut<'_, T>, column: usize) -> &mut [T] {
    let column = matrix.col_mut(column).try_as_col_major_mut();
    column.expect("columns are contiguous").as_slice_mut()
}

/// Columns `first < second` of a column-major matrix.
#[inline]
pub fn two_columns<T>(matrix: MatMut<'_, T>, first: usize, second: usize) -> (&mut [T], &mut [T]) {
    let (left, right) = matrix.split_at_col_mut(second);
    (column_mut(left, first), column_mut(right, 0))
}

/// `target -= source * factor`.
#[inline]
pub fn subtract_multiple<T: Number>(target: &mut [T], source: &[T], factor: T) {
    target.iter_mut().zip(source).for_each(|(target, &source)| *target -= source * factor);
}

/// Calls `work` on runs of columns, with the index of the first of each.
fn share_columns<T: Number>(
    mut matrix: MatMut<'_, T>,
    cost: usize,
    work: &(dyn Fn(usize, MatMut<'_, T>) + Sync),
) {
    let pieces = (cost / PIECE_COST).min(matrix.ncols() / PIECE_COLUMNS);
    if pieces < 2 {
        return work(0, matrix);
    }
    // Each piece packs the other operand again, so beyond two they are kept wide.
    let pieces = 1 << pieces.min(matrix.ncols() / (4 * PIECE_COLUMNS)).max(2).ilog2();
    let width = matrix.ncols().div_ceil(pieces).next_multiple_of(8);
    let mut blocks = Vec::new();
    while matrix.ncols() > 0 {
        let taken = width.min(matrix.ncols());
        let (block, rest) = matrix.split_at_col_mut(taken);
        blocks.push(Mutex::new(block));
        matrix = rest;
    }
    rushlight_threads::for_each(blocks.len(), &|index| {
        work(index * width, blocks[index].lock().expect("locked once").rb_mut());
    });
}

/// `target -= left * right`, where each factor may be conjugated.
pub fn subtract_product<T: Number>(
    mut target: MatMut<'_, T>,
    (left, conj_left): (MatRef<'_, T>, Conj),
    (right, conj_right): (MatRef<'_, T>, Conj),
) {
    let (rows, columns, depth) = (target.nrows(), target.ncols(), left.ncols());
    let cost = (rows * columns).saturating_mul(depth);
    if cost <= TINY_COST {
        let apply = |x: T, conj| if conj == Conj::Yes { x.conjugate() } else { x };
        for column in 0..columns {
            for inner in 0..depth {
                let factor = apply(right[(inner, column)], conj_right);
                for row in 0..rows {
                    target[(row, column)] -= apply(left[(row, inner)], conj_left) * factor;
                }
            }
        }
        return;
    }
    let multiply = |target: MatMut<'_, T>, left: MatRef<'_, T>, right: MatRef<'_, T>| {
        let minus = T::of(-1.0);
        matmul_with_conj(target, Accum::Add, left, conj_left, right, conj_right, minus, Par::Seq);
    };
    if rows > columns {
        share_columns(target.transpose_mut(), cost, &|first, block| {
            let left = left.subrows(first, block.ncols());
            multiply(block.transpose_mut(), left, right);
        });
    } else {
        share_columns(target, cost, &|first, block| {
            let right = right.subcols(first, block.ncols());
            multiply(block, left, right);
        });
    }
}

/// Replaces `b` by the solution of `a x = b`, for one triangle of `a`.
pub fn substitute<T: Number>(a: MatRef<'_, T>, b: MatMut<'_, T>, upper: bool, unit: bool) {
    if upper {
        solve_lower(a.reverse_rows_and_cols(), Conj::No, b.reverse_rows_mut(), unit);
    } else {
        solve_lower(a, Conj::No, b, unit);
    }
}

/// As [`substitute`], for the lower triangle, which may be conjugated.
pub fn solve_lower<T: Number>(a: MatRef<'_, T>, conj: Conj, mut b: MatMut<'_, T>, unit: bool) {
    let size = a.nrows();
    let cost = (size * size / 2).saturating_mul(b.ncols());
    // faer multiplies by reciprocals, which overflow where a quotient may not.
    let is_tiny = |i| !unit && T::of(1.0).over(a[(i, i)]).size() == f64::INFINITY;
    if cost <= TINY_COST || (0..size).any(is_tiny) {
        let at = |i, j| if conj == Conj::Yes { a[(i, j)].conjugate() } else { a[(i, j)] };
        for column in 0..b.ncols() {
            for row in 0..size {
                let rest = (0..row).fold(b[(row, column)], |x, k| x - at(row, k) * b[(k, column)]);
                b[(row, column)] = if unit { rest } else { rest.over(at(row, row)) };
            }
        }
        return;
    }
    share_columns(b, cost, &|_, block| match unit {
        true => solve_unit_lower_triangular_in_place_with_conj(a.rb(), conj, block, Par::Seq),
        false => solve_lower_triangular_in_place_with_conj(a.rb(), conj, block, Par::Seq),
    });
}
