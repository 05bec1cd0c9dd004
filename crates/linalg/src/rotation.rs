//! Givens rotations of two neighbouring rows or columns.

use std::ops::Range;

use faer::Mat;

use crate::blocks::two_columns;
use crate::number::Double;

/// The unitary matrix `[[cos, sin], [-conj(sin), cos]]`.
#[derive(Clone, Copy)]
pub struct Rotation<T> {
    cos: f64,
    sin: T,
}

impl<T: Double> Rotation<T> {
    pub fn by_angle(angle: f64) -> Self {
        Self { cos: angle.cos(), sin: T::of(angle.sin()) }
    }

    /// The rotation whose rows turn the column `[top, bottom]` into `[_, 0]`.
    pub fn clearing_bottom(top: T, bottom: T) -> Self {
        if bottom.vanishes() {
            return Self { cos: 1.0, sin: T::of(0.0) };
        }
        // Scaled first, so that subnormal numbers still give a unitary matrix.
        let largest = T::of(top.size().max(bottom.size()));
        let (top, bottom) = (top.over(largest), bottom.over(largest));
        let (height, length) = (top.modulus(), top.modulus().hypot(bottom.modulus()));
        let phase = if height < 1e-290 { T::of(1.0) } else { top.over(T::of(height)) };
        Self { cos: height / length, sin: phase * bottom.conjugate().over(T::of(length)) }
    }

    /// The rotation whose columns turn the row `[left, right]` into `[0, _]`.
    pub fn clearing_left(left: T, right: T) -> Self {
        Self::clearing_bottom(right, -left)
    }

    fn apply(cos: f64, sin: T, first: T, second: T) -> (T, T) {
        (first.scaled(cos) + sin * second, second.scaled(cos) - sin.conjugate() * first)
    }

    /// The first element of the rotated column `[top, bottom]`.
    pub fn top_of(self, top: T, bottom: T) -> T {
        Self::apply(self.cos, self.sin, top, bottom).0
    }

    /// Multiplies rows `row` and `row + 1` by the rotation, from a column on.
    pub fn rows(self, matrix: &mut Mat<T>, row: usize, from: usize) {
        for column in from..matrix.ncols() {
            let pair = &mut matrix.col_as_slice_mut(column)[row..row + 2];
            (pair[0], pair[1]) = Self::apply(self.cos, self.sin, pair[0], pair[1]);
        }
    }

    /// Multiplies columns `column` and `column + 1` by the rotation's adjoint, in some rows.
    pub fn columns(self, matrix: &mut Mat<T>, column: usize, rows: Range<usize>) {
        let (first, second) = two_columns(matrix.as_mut(), column, column + 1);
        for (first, second) in first[rows.clone()].iter_mut().zip(&mut second[rows]) {
            (*first, *second) = Self::apply(self.cos, self.sin.conjugate(), *first, *second);
        }
    }
}
