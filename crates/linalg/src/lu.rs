//! LU with partial pivoting, by recursion on halves, and the row exchanges that it records.

use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Conj, MatMut};

use crate::blocks::{column_mut, solve_lower, subtract_multiple, subtract_product, two_columns};
use crate::number::{Number, place_of_largest};

/// The most pivots that are eliminated one by one.
const PANEL: usize = 8;

/// Factors `a` in place. Returns the number of the first zero pivot, or 0.
pub fn factor<T: Number>(mut a: MatMut<'_, T>, pivots: &mut [i32], pivoting: bool) -> usize {
    recurse(a.rb_mut(), pivots, pivoting);
    (0..pivots.len()).position(|i| a[(i, i)].vanishes()).map_or(0, |i| i + 1)
}

fn recurse<T: Number>(a: MatMut<'_, T>, pivots: &mut [i32], pivoting: bool) {
    if pivots.len() <= PANEL {
        return eliminate(a, pivots, pivoting);
    }
    let half = (pivots.len() / 2).next_multiple_of(PANEL);
    let (early, late) = pivots.split_at_mut(half);
    let (mut left, mut right) = a.split_at_col_mut(half);
    recurse(left.rb_mut(), early, pivoting);
    swap_rows(right.rb_mut(), early, false);
    let (top_left, bottom_left) = left.split_at_row_mut(half);
    let (mut top_right, mut rest) = right.split_at_row_mut(half);
    solve_lower(top_left.rb(), Conj::No, top_right.rb_mut(), true);
    subtract_product(rest.rb_mut(), (bottom_left.rb(), Conj::No), (top_right.rb(), Conj::No));
    recurse(rest, late, pivoting);
    swap_rows(bottom_left, late, false);
    late.iter_mut().for_each(|pivot| *pivot += half as i32);
}

fn eliminate<T: Number>(mut a: MatMut<'_, T>, pivots: &mut [i32], pivoting: bool) {
    for (k, pivot) in pivots.iter_mut().enumerate() {
        let below = &mut column_mut(a.rb_mut(), k)[k..];
        let best = if pivoting { place_of_largest(below.iter().map(|x| x.size())) } else { 0 };
        *pivot = (k + best + 1) as i32;
        below.swap(0, best);
        let head = below[0];
        if !head.vanishes() {
            below[1..].iter_mut().for_each(|x| *x = x.over(head));
        }
        (0..k).for_each(|column| column_mut(a.rb_mut(), column).swap(k, k + best));
        for column in k + 1..a.ncols() {
            let (multipliers, target) = two_columns(a.rb_mut(), k, column);
            target.swap(k, k + best);
            let factor = target[k];
            subtract_multiple(&mut target[k + 1..], &multipliers[k + 1..], factor);
        }
    }
}

fn swap_rows<T: Number>(mut matrix: MatMut<'_, T>, pivots: &[i32], undo: bool) {
    for column in 0..matrix.ncols() {
        let column = column_mut(matrix.rb_mut(), column);
        let swap = |(row, &pivot): (usize, &i32)| column.swap(row, pivot as usize - 1);
        let steps = pivots.iter().enumerate();
        if undo { steps.rev().for_each(swap) } else { steps.for_each(swap) }
    }
}

/// Exchanges rows as pivots from anywhere say; if one names no row, the result is NaN.
pub fn swap_rows_checked<T: Number>(mut matrix: MatMut<'_, T>, pivots: &[i32], undo: bool) {
    if pivots.iter().all(|&pivot| (1..=matrix.nrows()).contains(&(pivot as usize))) {
        swap_rows(matrix, pivots, undo);
    } else {
        matrix.fill(T::of(f64::NAN));
    }
}
