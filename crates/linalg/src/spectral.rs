//! The SVD and the Hermitian eigendecomposition, by faer.

use faer::linalg::evd::{self, ComputeEigenvectors, SelfAdjointEvdParams};
use faer::linalg::svd::{self, ComputeSvdVectors, SvdParams};
use faer::{Auto, Mat, Par};
use rushlight_ir::Result;

use crate::number::{Double, unit_scale};
use crate::operands::Item;
use crate::probe;
use crate::workspace::Workspace;

/// The size from which a tridiagonal or bidiagonal problem is divided. faer's default is 128, but
/// its QR iteration is slower than dividing well below that.
const DIVIDED_SIZE: usize = 32;

/// Scales the largest element to about 1, which keeps squares from overflowing, and returns the
/// factor. `None` if an element is not finite.
pub fn normalize<T: Double>(a: &mut Mat<T>) -> Option<f64> {
    let (mut largest, mut is_finite) = (0f64, true);
    for column in 0..a.ncols() {
        for x in a.col_as_slice(column).iter().map(|x| x.widened()) {
            largest = largest.max(x.re.abs()).max(x.im.abs());
            is_finite &= x.is_finite();
        }
    }
    let scale = is_finite.then(|| unit_scale(largest))?;
    rescale(a, scale);
    Some(scale)
}

pub fn rescale<T: Double>(a: &mut Mat<T>, factor: f64) {
    for column in 0..a.ncols() {
        a.col_as_slice_mut(column).iter_mut().for_each(|x| *x = x.scaled(factor));
    }
}

/// Runs `attempt` with the size from which to divide: first the fast one, if its result can be
/// checked, and then none. Returns whether one succeeded.
fn divide_or_iterate(can_divide: bool, mut attempt: impl FnMut(usize) -> bool) -> bool {
    can_divide && attempt(DIVIDED_SIZE) || attempt(usize::MAX)
}

pub fn eigh<T: Double>(item: Item, workspace: &mut Workspace) -> Result<()> {
    let mut a = item.load::<T>(0);
    let size = a.nrows();
    for k in 0..size {
        (0..k).for_each(|row| a[(row, k)] = a[(k, row)].conjugate());
        a[(k, k)] = T::of(a[(k, k)].re());
    }
    let mut values = Mat::<T>::zeros(size, 1);
    let mut vectors = item.columns_of_output(2).map(|_| Mat::<T>::zeros(size, size));
    let wanted = if vectors.is_some() { ComputeEigenvectors::Yes } else { ComputeEigenvectors::No };
    let params = |recursion_threshold| {
        SelfAdjointEvdParams { recursion_threshold, ..Auto::<T>::auto() }.into()
    };
    let stack = workspace.stack(|| {
        evd::self_adjoint_evd_scratch::<T>(size, wanted, Par::Seq, params(DIVIDED_SIZE))
    })?;
    let scale = normalize(&mut a).filter(|_| {
        divide_or_iterate(vectors.is_some() && size >= DIVIDED_SIZE, |divided| {
            let (s, u) = (values.col_mut(0).as_diagonal_mut(), vectors.as_mut().map(Mat::as_mut));
            let outcome = evd::self_adjoint_evd(a.as_ref(), s, u, Par::Seq, stack, params(divided));
            let norm = values[(0, 0)].size().max(values[(size - 1, 0)].size());
            let is_sound =
                |u: &Mat<T>| probe::holds(&a, [u, u], &values, norm) && probe::is_orthonormal(u);
            outcome.is_ok() && (size < divided || vectors.as_ref().is_some_and(is_sound))
        })
    });
    finish(item, scale, values, &[vectors]);
    Ok(())
}

pub fn svd<T: Double>(item: Item, workspace: &mut Workspace) -> Result<()> {
    let mut a = item.load::<T>(0);
    let (rows, columns) = a.shape();
    let mut values = Mat::<T>::zeros(columns, 1);
    let mut u = item.columns_of_output(2).map(|width| Mat::<T>::zeros(rows, width));
    let mut v = u.as_ref().map(|_| Mat::<T>::zeros(columns, columns));
    let wanted = match &u {
        None => ComputeSvdVectors::No,
        Some(u) if u.ncols() == columns => ComputeSvdVectors::Thin,
        Some(_) => ComputeSvdVectors::Full,
    };
    // faer's own QR drops columns that it judges dependent, so callers reduce tall matrices.
    let params = |recursion_threshold| {
        SvdParams { recursion_threshold, qr_ratio_threshold: f64::INFINITY, ..Auto::<T>::auto() }
            .into()
    };
    let stack = workspace.stack(|| {
        svd::svd_scratch::<T>(rows, columns, wanted, wanted, Par::Seq, params(DIVIDED_SIZE))
    })?;
    let scale = normalize(&mut a).filter(|_| {
        divide_or_iterate(u.is_some() && columns >= DIVIDED_SIZE, |divided| {
            let s = values.col_mut(0).as_diagonal_mut();
            let (left, right) = (u.as_mut().map(Mat::as_mut), v.as_mut().map(Mat::as_mut));
            let outcome = svd::svd(a.as_ref(), s, left, right, Par::Seq, stack, params(divided));
            let is_sound = |(u, v): (&Mat<T>, &Mat<T>)| {
                probe::holds(&a, [u, v], &values, values[(0, 0)].re())
                    && [u, v].into_iter().all(probe::is_orthonormal)
            };
            outcome.is_ok()
                && (columns < divided || u.as_ref().zip(v.as_ref()).is_some_and(is_sound))
        })
    });
    finish(item, scale, values, &[u, v]);
    Ok(())
}

/// Stores a decomposition of a matrix that was multiplied by `scale`, or reports that it failed.
pub fn finish<T: Double>(
    mut item: Item,
    scale: Option<f64>,
    mut values: Mat<T>,
    vectors: &[Option<Mat<T>>],
) {
    let Some(scale) = scale else { return item.fail() };
    rescale(&mut values, 1.0 / scale);
    item.put_info(0);
    item.store(&values);
    vectors.iter().flatten().for_each(|vectors| item.store(vectors));
}
