//! Householder QR, with LAPACK's reflectors `1 - tau v vᴴ`.

use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Conj, Mat, MatMut, MatRef, c64};

use crate::blocks::{column_mut, solve_lower, subtract_multiple, subtract_product, two_columns};
use crate::number::{Double, Number, length, place_of_largest};
use crate::operands::Item;

/// The most reflectors that are applied one by one, and as one block.
const PANEL: usize = 8;
const BLOCK: usize = 64;
/// The most elements of a matrix for which blocks do not pay.
const SMALL: usize = 1024;

/// Factors `a` in place.
pub fn factor<T: Number>(mut a: MatMut<'_, T>, mut tau: &mut [T]) {
    while tau.len() > PANEL && a.nrows() * a.ncols() > SMALL {
        let width = (tau.len() / 2).next_multiple_of(PANEL).min(BLOCK);
        let (early, late) = tau.split_at_mut(width);
        let (mut left, mut right) = a.split_at_col_mut(width);
        factor(left.rb_mut(), early);
        reflect_block(left.rb(), early, right.rb_mut());
        (a, tau) = (right.split_at_row_mut(width).1, late);
    }
    for (k, tau) in tau.iter_mut().enumerate() {
        *tau = reduce_column(a.rb_mut(), k);
    }
}

/// Makes the reflector of column `k`, applies it to the later ones, and returns its `tau`.
fn reduce_column<T: Number>(mut a: MatMut<'_, T>, k: usize) -> T {
    let tau = make_reflector(&mut column_mut(a.rb_mut(), k)[k..]);
    for column in (k + 1..a.ncols()).filter(|_| !tau.vanishes()) {
        let (vector, target) = two_columns(a.rb_mut(), k, column);
        let share = tau.conjugate() * (target[k] + dot(&vector[k + 1..], &target[k + 1..]));
        target[k] -= share;
        subtract_multiple(&mut target[k + 1..], &vector[k + 1..], share);
    }
    tau
}

/// Takes at each step the column that is farthest from the span of those taken.
pub fn column_order<T: Double>(mut item: Item) {
    let (mut a, order) = (item.load::<T>(0), item.integer_output());
    order.iter_mut().zip(0..).for_each(|(slot, column)| *slot = column);
    for k in 0..a.nrows().min(a.ncols()) {
        let distances = (k..a.ncols()).map(|column| length(&a.col_as_slice(column)[k..]));
        let farthest = k + place_of_largest(distances);
        if farthest > k {
            let (here, there) = two_columns(a.as_mut(), k, farthest);
            here.swap_with_slice(there);
            order.swap(k, farthest);
        }
        reduce_column(a.as_mut(), k);
    }
}

/// `leftᴴ right`, in independent sums that fill a vector.
fn dot<T: Number>(left: &[T], right: &[T]) -> T {
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<8>(), right.as_chunks::<8>());
    let mut sums = [T::of(0.0); 8];
    for (left, right) in left.iter().zip(right) {
        (0..8).for_each(|lane| sums[lane] += left[lane].conjugate() * right[lane]);
    }
    let rest = left_rest.iter().zip(right_rest).map(|(left, &right)| left.conjugate() * right);
    sums.into_iter().chain(rest).fold(T::of(0.0), |sum, term| sum + term)
}

/// Leaves the real image of `column` in its head and the reflector below that, and returns `tau`.
fn make_reflector<T: Number>(column: &mut [T]) -> T {
    let (head, tail_length) = (column[0].widened(), length(&column[1..]));
    if tail_length == 0.0 && head.im == 0.0 {
        return T::of(0.0);
    }
    let whole = column[0].modulus().hypot(tail_length);
    // A subnormal length has too few digits to make a reflector that is unitary.
    if whole < 1e-30 {
        let lift = 2f64.powi(80);
        column.iter_mut().for_each(|x| *x = x.scaled(lift));
        let tau = make_reflector(column);
        column[0] = column[0].scaled(1.0 / lift);
        return tau;
    }
    let image = -whole.copysign(head.re);
    let tau = c64::new(1.0, 0.0) - head / image;
    let scale = c64::new(-1.0 / image, 0.0).over(tau);
    column[1..].iter_mut().for_each(|x| *x = T::narrowed(x.widened() * scale));
    column[0] = T::of(image);
    T::narrowed(tau)
}

/// Multiplies `target` by the adjoint of the product of some reflectors. With `v` their vectors and
/// `d = conj(tau)`, that is `1 - v (1 + d tril(vᴴ v, -1))⁻¹ d vᴴ`.
fn reflect_block<T: Number>(packed: MatRef<'_, T>, tau: &[T], target: MatMut<'_, T>) {
    let mut vectors = packed.to_owned();
    for k in 0..tau.len() {
        let column = vectors.col_as_slice_mut(k);
        column[..k].fill(T::of(0.0));
        column[k] = T::of(1.0);
    }
    let weighted_overlap = |other: MatRef<'_, T>| {
        let mut overlap = Mat::zeros(tau.len(), other.ncols());
        subtract_product(overlap.as_mut(), (vectors.transpose(), Conj::Yes), (other, Conj::No));
        for column in 0..other.ncols() {
            let pairs = overlap.col_as_slice_mut(column).iter_mut().zip(tau);
            pairs.for_each(|(x, tau): (&mut T, _)| *x *= -tau.conjugate());
        }
        overlap
    };
    let (coupling, mut shares) =
        (weighted_overlap(vectors.as_ref()), weighted_overlap(target.rb()));
    solve_lower(coupling.as_ref(), Conj::No, shares.as_mut(), true);
    subtract_product(target, (vectors.as_ref(), Conj::No), (shares.as_ref(), Conj::No));
}
