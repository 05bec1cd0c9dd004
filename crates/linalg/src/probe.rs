//! Checks a decomposition in quadratic time, by applying both sides to one vector.
//!
//! faer's divide and conquer loses digits on some sparse matrices, and its general eigensolver can
//! overflow, both without a word. What fails here is computed again by a slower method.

use faer::{Conj, Mat, MatRef};

use crate::blocks::subtract_product;
use crate::number::{Double, length};

/// A column of length 1 with no pattern that a matrix is likely to share.
fn vector<T: Double>(size: usize) -> Mat<T> {
    let element = |i: usize| (((i + 1) * (i + 1)) as f64 * 0.618_033_988_749_895).fract() - 0.5;
    let column = Mat::from_fn(size, 1, |i, _| T::of(element(i) + 0.25f64.copysign(element(i))));
    let length = length(column.col_as_slice(0));
    Mat::from_fn(size, 1, |i, _| column[(i, 0)].scaled(1.0 / length))
}

fn product<T: Double>(matrix: MatRef<'_, T>, conj: Conj, x: &Mat<T>) -> Mat<T> {
    let mut negated = Mat::zeros(matrix.nrows(), 1);
    subtract_product(negated.as_mut(), (matrix, conj), (x.as_ref(), Conj::No));
    negated.col_as_slice_mut(0).iter_mut().for_each(|x: &mut T| *x = -*x);
    negated
}

/// Whether two columns differ only by the rounding of a stable method, at a norm of `scale`.
fn agree<T: Double>(left: &Mat<T>, right: &Mat<T>, scale: f64) -> bool {
    let pairs = left.col_as_slice(0).iter().zip(right.col_as_slice(0));
    let difference: Vec<T> = pairs.map(|(&left, &right)| left - right).collect();
    length(&difference) <= 16.0 * f64::EPSILON * (difference.len() as f64).sqrt() * scale
}

/// Whether `a right = left diag(values)`, where `a` has about this `norm`.
pub fn holds<T: Double>(
    a: &Mat<T>,
    [left, right]: [&Mat<T>; 2],
    values: &Mat<T>,
    norm: f64,
) -> bool {
    let x = vector::<T>(values.nrows());
    let stretched = Mat::from_fn(x.nrows(), 1, |i, _| x[(i, 0)] * values[(i, 0)]);
    let image = product(a.as_ref(), Conj::No, &product(right.as_ref(), Conj::No, &x));
    agree(&image, &product(left.subcols(0, x.nrows()), Conj::No, &stretched), norm)
}

pub fn is_orthonormal<T: Double>(columns: &Mat<T>) -> bool {
    let x = vector::<T>(columns.ncols());
    agree(
        &product(columns.transpose(), Conj::Yes, &product(columns.as_ref(), Conj::No, &x)),
        &x,
        1.0,
    )
}
