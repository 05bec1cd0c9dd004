//! What elimination needs of real and complex numbers.

use faer::c64;
use rushlight_ir::{Result, error};

use crate::lines::{Lines, Matrix};

pub trait Number: rushlight_linalg::Number + bytemuck::Pod {
    fn matrix(rows: Lines<Self>) -> Matrix;

    #[inline]
    fn squared_modulus(self) -> f64 {
        (self * self.conjugate()).re()
    }
}

impl Number for f64 {
    fn matrix(rows: Lines<Self>) -> Matrix {
        Matrix::Real(rows)
    }
}

impl Number for c64 {
    fn matrix(rows: Lines<Self>) -> Matrix {
        Matrix::Complex(rows)
    }
}

/// Makes room for `more` items. Fill can be vast, so this fails with an error.
pub fn reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    let bytes = more.saturating_mul(size_of::<T>());
    let full = |_| error!(OutOfMemory, "cpu: out of memory: the factors need {bytes} more bytes");
    items.try_reserve(more).map_err(full)
}

pub fn zeros<T: Number>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    reserve(&mut items, count)?;
    items.resize(count, T::of(0.0));
    Ok(items)
}

/// `target -= factor * source`.
#[inline]
pub fn subtract_multiple<T: Number>(target: &mut [T], source: &[T], factor: T) {
    target.iter_mut().zip(source).for_each(|(target, &source)| *target -= factor * source);
}

/// `conj(a) · b`, in several sums so that it is vectorised.
#[inline]
pub fn inner<T: Number>(a: &[T], b: &[T]) -> T {
    let ((a_chunks, a_rest), (b_chunks, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [T::of(0.0); 8];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        (0..8).for_each(|lane| sums[lane] += a[lane].conjugate() * b[lane]);
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| a.conjugate() * b);
    rest.chain(sums).fold(T::of(0.0), |sum, term| sum + term)
}
