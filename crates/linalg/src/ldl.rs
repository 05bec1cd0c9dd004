//! The Bunch-Kaufman factorisation of a symmetric or Hermitian matrix, in LAPACK's storage.

use std::ops::Range;

use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Conj, Mat, MatMut, MatRef};

use crate::blocks::subtract_product;
use crate::number::{Double, place_of_largest};
use crate::operands::Item;

/// `(1 + √17) / 8`, which bounds the growth of the elements best.
const PIVOT_RATIO: f64 = 0.640_388_203_202_207_6;

fn mirrored<T: Double>(value: T, hermitian: bool) -> T {
    if hermitian { value.conjugate() } else { value }
}

fn conj_if(hermitian: bool) -> Conj {
    if hermitian { Conj::Yes } else { Conj::No }
}

pub fn factor<T: Double>(mut item: Item, hermitian: bool) {
    let lower = item.load::<T>(0);
    let size = lower.nrows();
    let mut a = Mat::from_fn(size, size, |i, j| {
        if i >= j { lower[(i, j)] } else { mirrored(lower[(j, i)], hermitian) }
    });
    let (mut pivots, mut info) = (Vec::new(), 0);
    while pivots.len() < size {
        let k = pivots.len();
        let mut rest = a.get_mut(k.., k..);
        for i in (0..rest.nrows()).filter(|_| hermitian) {
            rest[(i, i)] = T::of(rest[(i, i)].re());
        }
        let Some((width, chosen)) = choose_pivot(rest.rb()) else {
            info = if info == 0 { k + 1 } else { info };
            pivots.push(k as i32 + 1);
            continue;
        };
        swap_rows(rest.rb_mut(), width - 1, chosen);
        swap_rows(rest.rb_mut().transpose_mut(), width - 1, chosen);
        let (block, _, mut below, trailing) = rest.split_at_mut(width, width);
        let original = below.to_owned();
        // The multipliers solve `l d = below`, which transposed has the mirror image of `d`.
        let block = Mat::from_fn(width, width, |i, j| mirrored(block[(i, j)], hermitian));
        divide_by_block(block.as_ref(), below.rb_mut().transpose_mut(), hermitian);
        let mirror = (original.transpose(), conj_if(hermitian));
        subtract_product(trailing, (below.rb(), Conj::No), mirror);
        let number = (k + chosen + 1) as i32;
        pivots.resize(k + width, if width == 1 { number } else { -number });
    }
    (0..size).for_each(|k| a.col_as_slice_mut(k)[..k].fill(T::of(0.0)));
    item.store(&a);
    item.integer_output().copy_from_slice(&pivots);
    item.put_info(info);
}

/// The width of the next diagonal block, and the row to move to its end. `None` if it is singular.
fn choose_pivot<T: Double>(a: MatRef<'_, T>) -> Option<(usize, usize)> {
    let (size, head) = (a.nrows(), a[(0, 0)].size());
    let row = 1 + place_of_largest((1..size).map(|i| a[(i, 0)].size()));
    let in_column = if row < size { a[(row, 0)].size() } else { 0.0 };
    if head.is_nan() || head.max(in_column) == 0.0 {
        return None;
    }
    if in_column.is_nan() || head >= PIVOT_RATIO * in_column {
        return Some((1, 0));
    }
    let in_row = (0..size).filter(|&j| j != row).map(|j| a[(row, j)].size()).fold(0.0, f64::max);
    Some(if head >= PIVOT_RATIO * in_column * (in_column / in_row) {
        (1, 0)
    } else if a[(row, row)].size() >= PIVOT_RATIO * in_row {
        (1, row)
    } else {
        (2, row)
    })
}

fn swap_rows<T: Double>(mut a: MatMut<'_, T>, first: usize, second: usize) {
    for j in 0..a.ncols() {
        (a[(first, j)], a[(second, j)]) = (a[(second, j)], a[(first, j)]);
    }
}

/// Solves `d x = b` in place, from the lower triangle of a diagonal block.
fn divide_by_block<T: Double>(d: MatRef<'_, T>, mut b: MatMut<'_, T>, hermitian: bool) {
    for j in 0..b.ncols() {
        if d.nrows() == 1 {
            b[(0, j)] = b[(0, j)].over(d[(0, 0)]);
            continue;
        }
        // Each equation is divided by its off-diagonal element, which is the large one.
        let (below, above) = (d[(1, 0)], mirrored(d[(1, 0)], hermitian));
        let (first, second) = (d[(0, 0)].over(above), d[(1, 1)].over(below));
        let (top, bottom) = (b[(0, j)].over(above), b[(1, j)].over(below));
        let determinant = first * second - T::of(1.0);
        b[(0, j)] = (second * top - bottom).over(determinant);
        b[(1, j)] = (first * bottom - top).over(determinant);
    }
}

/// The rows of each diagonal block, and the row that was moved to its end.
fn blocks(pivots: &[i32]) -> Option<Vec<(Range<usize>, usize)>> {
    let (mut blocks, mut start) = (Vec::new(), 0);
    while let Some(&pivot) = pivots.get(start) {
        let (end, row) = (start + if pivot < 0 { 2 } else { 1 }, pivot.unsigned_abs() as usize);
        (end <= pivots.len() && (1..=pivots.len()).contains(&row)).then_some(())?;
        blocks.push((start..end, row - 1));
        start = end;
    }
    Some(blocks)
}

pub fn solve<T: Double>(mut item: Item, hermitian: bool) {
    let Some(blocks) = blocks(item.integer_input(1)) else { return item.store_nan() };
    let (ld, mut x) = (item.load::<T>(0), item.load::<T>(2));
    for (rows, moved) in &blocks {
        swap_rows(x.as_mut(), rows.end - 1, *moved);
        let (mut own, below) = x.get_mut(rows.start.., ..).split_at_row_mut(rows.len());
        let multipliers = ld.get(rows.end.., rows.clone());
        subtract_product(below, (multipliers, Conj::No), (own.rb(), Conj::No));
        divide_by_block(ld.get(rows.clone(), rows.clone()), own.rb_mut(), hermitian);
    }
    for (rows, moved) in blocks.iter().rev() {
        let (own, below) = x.get_mut(rows.start.., ..).split_at_row_mut(rows.len());
        let multipliers = ld.get(rows.end.., rows.clone()).transpose();
        subtract_product(own, (multipliers, conj_if(hermitian)), (below.rb(), Conj::No));
        swap_rows(x.as_mut(), rows.end - 1, *moved);
    }
    item.store(&x);
}
