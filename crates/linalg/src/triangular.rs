//! Functions, Sylvester equations and eigenvectors of complex upper triangular matrices.

use faer::{Mat, c64};

use crate::blocks::{subtract_multiple, two_columns};
use crate::number::{Number, length};
use crate::operands::Item;
use crate::spectral::normalize;

/// Solves `(s + shift) x = b` in place, for the leading block of `s` that fits `b`. An equation
/// `0 x = 0` gives 0.
fn solve_shifted(s: &Mat<c64>, shift: c64, b: &mut [c64]) {
    for k in (0..b.len()).rev() {
        if !b[k].vanishes() {
            let value = b[k].over(s[(k, k)] + shift);
            b[k] = value;
            subtract_multiple(&mut b[..k], s.col_as_slice(k), value);
        }
    }
}

pub fn root(mut item: Item) {
    let t = item.load::<c64>(0);
    let mut root = Mat::<c64>::zeros(t.nrows(), t.nrows());
    for k in 0..t.nrows() {
        let mut column = t.col_as_slice(k)[..k].to_vec();
        // Adding zero turns an imaginary part of -0 into +0, which is on the principal branch.
        let diagonal = (t[(k, k)] + c64::of(0.0)).sqrt();
        solve_shifted(&root, diagonal, &mut column);
        column.push(diagonal);
        root.col_as_slice_mut(k)[..=k].copy_from_slice(&column);
    }
    item.store(&root);
}

pub fn sylvester(mut item: Item) {
    let (s, t, mut x) = (item.load::<c64>(0), item.load::<c64>(1), item.load::<c64>(2));
    for k in 0..x.ncols() {
        for earlier in 0..k {
            let (source, target) = two_columns(x.as_mut(), earlier, k);
            subtract_multiple(target, source, t[(earlier, k)]);
        }
        solve_shifted(&s, t[(k, k)], x.col_as_slice_mut(k));
    }
    item.store(&x);
}

/// Column by column from `t f = f t`.
pub fn function(mut item: Item) {
    let (t, values) = (item.load::<c64>(0), item.load::<c64>(1));
    let mut f = Mat::<c64>::zeros(t.nrows(), t.nrows());
    for k in 0..t.nrows() {
        f[(k, k)] = values[(k, 0)];
        for earlier in 0..k {
            let (source, target) = two_columns(f.as_mut(), earlier, k);
            subtract_multiple(&mut target[..=earlier], source, -t[(earlier, k)]);
        }
        let column = &mut f.col_as_slice_mut(k)[..k];
        subtract_multiple(column, t.col_as_slice(k), values[(k, 0)]);
        solve_shifted(&t, -t[(k, k)], column);
    }
    item.store(&f);
}

pub fn eigenvectors(mut item: Item) {
    let (mut s, mut t) = (item.load::<c64>(0), item.load::<c64>(1));
    if normalize(&mut s).and(normalize(&mut t)).is_none() {
        return item.store_nan();
    }
    item.store(&null_vectors(&s, &t));
}

/// Solves `(t[k, k] s - s[k, k] t) x = 0` for each `k`. Both matrices have elements of about 1.
pub fn null_vectors(s: &Mat<c64>, t: &Mat<c64>) -> Mat<c64> {
    let mut vectors = Mat::<c64>::zeros(s.nrows(), s.nrows());
    for k in 0..s.nrows() {
        let (alpha, beta) = (s[(k, k)], t[(k, k)]);
        let least = (f64::EPSILON * (alpha.size() + beta.size())).max(1e-150);
        let x = &mut vectors.col_as_slice_mut(k)[..=k];
        for j in (0..=k).rev() {
            let divisor = beta * s[(j, j)] - alpha * t[(j, j)];
            let divisor = if divisor.size() < least { c64::of(least) } else { divisor };
            x[j] = if j == k { c64::of(1.0) } else { x[j].over(divisor) };
            // The vector of a defective eigenvalue grows by 1 / epsilon at each row.
            let size = x[j].size();
            if size > 1e100 {
                x.iter_mut().for_each(|x| *x /= size);
            }
            let value = x[j];
            subtract_multiple(&mut x[..j], s.col_as_slice(j), beta * value);
            subtract_multiple(&mut x[..j], t.col_as_slice(j), -alpha * value);
        }
        let length = length(x);
        x.iter_mut().for_each(|x| *x /= length);
    }
    vectors
}
