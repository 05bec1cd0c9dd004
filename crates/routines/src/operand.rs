//! A routine's operand at its address, seen as a stack of matrices.

use rushlight_ir::{Layout, View};

use crate::matrix::Matrix;

#[derive(Clone, Copy)]
pub struct Operand<'a, T> {
    start: *mut T,
    layout: &'a Layout,
}

// SAFETY: tasks only read the inputs, and each writes its own part of the outputs.
unsafe impl<T: Send> Sync for Operand<'_, T> {}

impl<'a, T: Copy> Operand<'a, T> {
    /// # Safety
    /// The view must lie within its buffer, which nothing else writes during `'a`.
    pub unsafe fn new(view: &'a View, buffers: &[*mut u8]) -> Self {
        assert_eq!(view.dtype.size(), size_of::<T>());
        let start = buffers[view.buffer].cast::<T>().wrapping_add(view.layout.offset);
        Self { start, layout: &view.layout }
    }

    pub fn layout(&self) -> &'a Layout {
        self.layout
    }

    pub fn shape(&self) -> &'a [usize] {
        &self.layout.shape
    }

    /// The address of the first element.
    pub fn start(&self) -> *mut T {
        self.start
    }

    /// All of a contiguous operand, as one row.
    pub fn flat(&self) -> Matrix<'a, T> {
        assert!(self.layout.is_contiguous());
        // SAFETY: these are the operand's elements.
        unsafe { Matrix::from_raw(self.start, [1, self.layout.numel()], [0, 1]) }
    }

    /// How many matrices the last two dimensions make.
    pub fn matrix_count(&self) -> usize {
        self.shape().iter().rev().skip(2).product()
    }

    /// The last two dimensions, at a row-major index into the others.
    #[inline]
    pub fn matrix(&self, index: usize) -> Matrix<'a, T> {
        self.lines(self.layout.rank().checked_sub(2), index)
    }

    /// The dimension `across` (or a single row) by the last, at a row-major index into the others.
    #[inline]
    pub fn lines(&self, across: Option<usize>, mut index: usize) -> Matrix<'a, T> {
        let (sizes, steps) = (self.shape(), &self.layout.strides[..]);
        let (mut shape, mut strides, mut offset) = ([1, 1], [0, 1], 0);
        for dim in (0..sizes.len()).rev() {
            if dim + 1 == sizes.len() {
                (shape[1], strides[1]) = (sizes[dim], steps[dim]);
            } else if Some(dim) == across {
                (shape[0], strides[0]) = (sizes[dim], steps[dim]);
            } else if index > 0 {
                offset += (index % sizes[dim]) as isize * steps[dim];
                index /= sizes[dim];
            }
        }
        // SAFETY: every coordinate is below its size, so these are elements of the operand.
        unsafe { Matrix::from_raw(self.start.wrapping_offset(offset), shape, strides) }
    }
}
