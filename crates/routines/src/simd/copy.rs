//! Copying, transposing and adding matrices.

use super::Kernels;
use super::vector::{Isa, Vector, prefetch};
use crate::matrix::Matrix;
use crate::real::Real;

type Kernel<T> = unsafe fn(&Matrix<T>, &Matrix<T>);

pub struct Table<T> {
    copy: Kernel<T>,
    deal: Kernel<T>,
    add: Kernel<T>,
}

pub const fn table<V: Vector>() -> Table<V::Element> {
    Table { copy: copy::<V>, deal: deal::<V>, add: add::<V> }
}

impl<T: Real> Kernels<T> {
    /// Copies between matrices that do not overlap, with any strides.
    #[inline]
    pub fn copy(&self, to: Matrix<T>, from: Matrix<T>) {
        assert!(to.shape() == from.shape());
        // SAFETY: the shapes agree.
        unsafe { (self.copy.copy)(&to, &from) }
    }

    /// Copies into the first columns of `to`, and clears the others.
    #[inline]
    pub fn copy_padded(&self, to: Matrix<T>, from: Matrix<T>) {
        to.col_block(from.cols()..to.cols()).transposed().fill(T::ZERO);
        self.copy(to.col_block(0..from.cols()), from);
    }

    /// `to += from`, for matrices with dense rows.
    pub fn add(&self, to: Matrix<T>, from: Matrix<T>) {
        assert!(to.shape() == from.shape() && to.has_dense_rows() && from.has_dense_rows());
        // SAFETY: the shapes agree and the rows are dense.
        unsafe { (self.copy.add)(&to, &from) }
    }

    /// Copies each whole panel of `from` into a row of `to`, reading `from` row by row.
    pub(super) fn deal(&self, to: Matrix<T>, from: Matrix<T>) {
        assert!(to.rows() * self.panel == from.cols() && to.cols() >= from.rows() * self.panel);
        assert!(to.has_dense_rows() && from.has_dense_rows());
        // SAFETY: `to` has room for the panels, and the rows are dense.
        unsafe { (self.copy.deal)(&to, &from) }
    }
}

unsafe fn copy<V: Vector>(to: &Matrix<V::Element>, from: &Matrix<V::Element>) {
    V::enable(
        #[inline(always)]
        || {
            let upright = to.cols() > 1 && (to.step() == 1 || to.pitch() != 1);
            let (to, from) =
                if upright { (*to, *from) } else { (to.transposed(), from.transposed()) };
            let [rows, cols] = to.shape();
            let side = if V::Isa::HAS_AVX && size_of::<V::Element>() == 4 { 8 } else { 4 };
            // SAFETY: every vector and square lies within the matrices: the last ones step back to
            // overlap their neighbours.
            unsafe {
                if to.step() == 1 && from.step() == 1 && cols >= V::LANES {
                    for row in 0..rows {
                        let (to, from) = (to.address(row, 0), from.address(row, 0));
                        for col in (0..cols).step_by(V::LANES) {
                            let col = col.min(cols - V::LANES);
                            V::load(from.add(col)).store(to.add(col));
                        }
                    }
                } else if to.step() == 1 && from.step() == 1 && cols >= 4 {
                    for row in 0..rows {
                        for col in (0..cols).step_by(4).map(|col| col.min(cols - 4)) {
                            to.address(row, col)
                                .copy_from_nonoverlapping(from.address(row, col), 4);
                        }
                    }
                } else if to.step() == 1 && from.pitch() == 1 && rows >= side && cols >= side {
                    transpose_all::<V>(to, from, side);
                } else {
                    for row in 0..rows {
                        for col in 0..cols {
                            *to.address(row, col) = *from.address(row, col);
                        }
                    }
                }
            }
        },
    )
}

/// Copies from dense columns to dense rows, both at least `side` long.
#[inline(always)]
unsafe fn transpose_all<V: Vector>(to: Matrix<V::Element>, from: Matrix<V::Element>, side: usize) {
    // The matrix whose lines lie further apart is the less likely to be cached. It is walked along
    // its lines, in few streams, while the lines that come next are fetched.
    let (mut lens, mut to_steps, mut from_steps) = (to.shape(), [to.pitch(), 1], [1, from.step()]);
    let (mut far, mut spacing) = (to.address(0, 0), to.pitch());
    if from.step().abs() > to.pitch().abs() {
        (far, spacing) = (from.address(0, 0), from.step());
        (lens, to_steps, from_steps) = ([lens[1], lens[0]], [1, to.pitch()], [from.step(), 1]);
    }
    let lead = (if lens[1] <= 64 { 2 * side } else { side }) as isize;
    let mut outer = 0;
    while outer < lens[0] {
        let (first, mut inner) = (outer.min(lens[0] - side) as isize, 0);
        let target = to.address(0, 0).wrapping_offset(first * to_steps[0]);
        let source = from.address(0, 0).wrapping_offset(first * from_steps[0]);
        let coming = far.wrapping_offset((first + lead) * spacing);
        while inner < lens[1] {
            let at = inner.min(lens[1] - side) as isize;
            if (inner * size_of::<V::Element>()).is_multiple_of(64) {
                for line in 0..side as isize {
                    prefetch(coming.wrapping_offset(line * spacing + at));
                }
            }
            // SAFETY: the square lies within the matrices.
            unsafe {
                transpose::<V>(
                    target.offset(at * to_steps[1]),
                    to.pitch(),
                    source.offset(at * from_steps[1]),
                    from.step(),
                )
            };
            inner += side;
        }
        outer += side;
    }
}

/// Transposes a square: 8 by 8 for float32 with AVX, otherwise 4 by 4.
#[inline(always)]
unsafe fn transpose<V: Vector>(
    to: *mut V::Element,
    to_pitch: isize,
    from: *const V::Element,
    from_pitch: isize,
) {
    // SAFETY: the caller promises both squares.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        if V::Isa::HAS_AVX && size_of::<V::Element>() == 4 {
            return transpose_avx(to.cast(), to_pitch, from.cast(), from_pitch);
        }
        let read = |row: isize| from.offset(row * from_pitch).cast::<[V::Element; 4]>().read();
        let (a, b, c, d) = (read(0), read(1), read(2), read(3));
        for row in 0..4 {
            let line = to.offset(row as isize * to_pitch).cast::<[V::Element; 4]>();
            line.write([a[row], b[row], c[row], d[row]]);
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
unsafe fn transpose_avx(to: *mut f32, to_pitch: isize, from: *const f32, from_pitch: isize) {
    use std::arch::x86_64::*;
    // SAFETY: the caller promises both squares, and AVX.
    unsafe {
        for half in [0, 4] {
            // Rows four apart share a register, so that no shuffle crosses its halves.
            let mut rows = [_mm256_setzero_ps(); 4];
            for (row, vector) in (0..).zip(&mut rows) {
                let low = from.offset(row * from_pitch + half);
                *vector = _mm256_loadu2_m128(low.offset(4 * from_pitch), low);
            }
            let [a, b, c, d] = rows;
            let (ab_low, ab_high) = (_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
            let to = to.offset(half * to_pitch);
            _mm256_storeu_ps(to, _mm256_shuffle_ps::<0x44>(ab_low, cd_low));
            _mm256_storeu_ps(to.offset(to_pitch), _mm256_shuffle_ps::<0xEE>(ab_low, cd_low));
            _mm256_storeu_ps(to.offset(2 * to_pitch), _mm256_shuffle_ps::<0x44>(ab_high, cd_high));
            _mm256_storeu_ps(to.offset(3 * to_pitch), _mm256_shuffle_ps::<0xEE>(ab_high, cd_high));
        }
    }
}

unsafe fn deal<V: Vector>(to: &Matrix<V::Element>, from: &Matrix<V::Element>) {
    V::enable(
        #[inline(always)]
        || {
            let (to, from, width) = (*to, *from, V::PANEL_VECTORS * V::LANES);
            for row in 0..from.rows() {
                let (mut target, source) = (to.address(0, row * width), from.address(row, 0));
                for panel in 0..to.rows() {
                    prefetch(from.address(row + 4, panel * width));
                    for at in (0..width).step_by(V::LANES) {
                        // SAFETY: the vector lies within both matrices.
                        unsafe { V::load(source.add(panel * width + at)).store(target.add(at)) };
                    }
                    target = target.wrapping_offset(to.pitch());
                }
            }
        },
    )
}

unsafe fn add<V: Vector>(to: &Matrix<V::Element>, from: &Matrix<V::Element>) {
    V::enable(
        #[inline(always)]
        || {
            let (to, from) = (*to, *from);
            for row in 0..to.rows() {
                let (target, source) = (to.address(row, 0), from.address(row, 0));
                for col in 0..to.cols() {
                    // SAFETY: the element lies within both rows.
                    unsafe { *target.add(col) = *target.add(col) + *source.add(col) };
                }
            }
        },
    )
}
