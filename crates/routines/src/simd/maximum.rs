//! The loops of max pooling, written so that the compiler vectorises them.

use super::Kernels;
use super::vector::Vector;
use crate::matrix::Matrix;
use crate::real::Real;

/// Neighbouring windows, and one element of each that may beat its maximum.
pub struct PoolRow<'a, T> {
    pub best: Matrix<'a, T>,
    pub best_indices: Matrix<'a, i64>,
    /// One row, with a step of the windows' stride.
    pub candidates: Matrix<'a, T>,
    /// The index of the first candidate.
    pub index: usize,
}

pub struct Table<T> {
    challenge: unsafe fn(&PoolRow<T>),
    halve: unsafe fn(Matrix<T>, Matrix<T>, Matrix<i64>),
}

pub const fn table<V: Vector>() -> Table<V::Element> {
    Table { challenge: challenge::<V>, halve: halve::<V> }
}

impl<T: Real> Kernels<T> {
    /// Lets each candidate that is greater, or NaN, replace its window's maximum.
    #[inline]
    pub fn challenge(&self, row: &PoolRow<T>) {
        let shape = [1, row.best.cols()];
        assert!(row.best.shape() == shape && row.best_indices.shape() == shape);
        assert!(
            row.candidates.shape() == shape && row.best.step() == 1 && row.best_indices.step() == 1
        );
        // SAFETY: the shapes agree and the results are dense.
        unsafe { (self.maximum.challenge)(row) }
    }

    /// Pools a row-major image with windows of 2 by 2 that do not overlap.
    #[inline]
    pub fn halve(&self, image: Matrix<T>, best: Matrix<T>, indices: Matrix<i64>) {
        assert!(best.shape() == indices.shape() && image.pitch() == image.cols() as isize);
        assert!(2 * best.rows() <= image.rows() && 2 * best.cols() <= image.cols());
        assert!(image.step() == 1 && best.step() == 1 && indices.step() == 1);
        assert!(u32::try_from(image.rows() * image.cols()).is_ok());
        // SAFETY: every window lies within the image, and the rows are dense.
        unsafe { (self.maximum.halve)(image, best, indices) }
    }
}

#[inline(always)]
fn beats<T: Real>(candidate: T, best: T) -> bool {
    (candidate > best) | candidate.is_nan()
}

unsafe fn challenge<V: Vector>(row: &PoolRow<V::Element>) {
    #[inline(always)]
    unsafe fn with_stride<T: Real>(
        best: &mut [T],
        indices: &mut [i64],
        row: &PoolRow<T>,
        stride: usize,
    ) {
        let (candidates, first) = (row.candidates.address(0, 0), row.index);
        for (at, (best, index)) in best.iter_mut().zip(indices).enumerate() {
            // SAFETY: there is a candidate for each window.
            let candidate = unsafe { *candidates.add(at * stride) };
            let wins = beats(candidate, *best);
            *best = std::hint::select_unpredictable(wins, candidate, *best);
            *index = std::hint::select_unpredictable(wins, (first + at * stride) as i64, *index);
        }
    }
    V::enable(
        #[inline(always)]
        // SAFETY: the results are dense rows of separate outputs.
        || unsafe {
            let best = std::slice::from_raw_parts_mut(row.best.address(0, 0), row.best.cols());
            let indices =
                std::slice::from_raw_parts_mut(row.best_indices.address(0, 0), best.len());
            match row.candidates.step() as usize {
                1 => with_stride(best, indices, row, 1),
                2 => with_stride(best, indices, row, 2),
                stride => with_stride(best, indices, row, stride),
            }
        },
    )
}

unsafe fn halve<V: Vector>(
    image: Matrix<V::Element>,
    best: Matrix<V::Element>,
    indices: Matrix<i64>,
) {
    V::enable(
        #[inline(always)]
        // SAFETY: the caller checked the shapes, and a row has at least `N` windows.
        move || unsafe {
            match best.cols() {
                8.. => halve_by::<_, 8>(image, best, indices),
                4.. => halve_by::<_, 4>(image, best, indices),
                _ => halve_by::<_, 1>(image, best, indices),
            }
        },
    )
}

/// Takes `N` windows at a time. The last ones of a row step back to overlap their neighbours.
#[inline(always)]
unsafe fn halve_by<T: Real, const N: usize>(
    image: Matrix<T>,
    best: Matrix<T>,
    indices: Matrix<i64>,
) {
    let width = image.cols();
    for row in 0..best.rows() {
        for col in (0..best.cols()).step_by(N) {
            let col = col.min(best.cols() - N);
            let corner = 2 * (row * width + col);
            // SAFETY: the `N` windows and their results exist, in separate buffers.
            unsafe {
                let top = image.address(0, 0).add(corner);
                halve_run::<T, N>(
                    [&*top.cast(), &*top.add(width).cast()],
                    [corner as u32, width as u32],
                    &mut *best.address(row, col).cast(),
                    &mut *indices.address(row, col).cast(),
                );
            }
        }
    }
}

#[inline(always)]
fn halve_run<T: Real, const N: usize>(
    [top, bottom]: [&[[T; 2]; N]; 2],
    [corner, width]: [u32; 2],
    best: &mut [T; N],
    indices: &mut [i64; N],
) {
    for at in 0..N {
        let (mut peak, mut shift) = (top[at][0], 0);
        for (candidate, place) in
            [(top[at][1], 1), (bottom[at][0], width), (bottom[at][1], width + 1)]
        {
            let wins = beats(candidate, peak);
            peak = std::hint::select_unpredictable(wins, candidate, peak);
            shift = std::hint::select_unpredictable(wins, place, shift);
        }
        best[at] = peak;
        indices[at] = i64::from(corner + 2 * at as u32 + shift);
    }
}
