//! A strided two-dimensional view whose parts are checked to lie within it. It lets the routines
//! cut their operands into blocks without touching a pointer.

use std::marker::PhantomData;
use std::ops::Range;

/// Like a slice of cells, it may be copied and written through.
#[derive(Clone, Copy)]
pub struct Matrix<'a, T> {
    start: *mut T,
    shape: [usize; 2],
    strides: [isize; 2],
    memory: PhantomData<&'a ()>,
}

// SAFETY: whoever makes a matrix promises that no element is written while another thread uses it.
unsafe impl<T: Send> Sync for Matrix<'_, T> {}

impl<'a, T: Copy> Matrix<'a, T> {
    /// # Safety
    /// Every element must be valid during `'a`, and not be written while another thread uses it.
    #[inline]
    pub unsafe fn from_raw(start: *mut T, shape: [usize; 2], strides: [isize; 2]) -> Self {
        Self { start, shape, strides, memory: PhantomData }
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.shape[0]
    }

    #[inline]
    pub fn cols(&self) -> usize {
        self.shape[1]
    }

    #[inline]
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The step from one row to the next.
    #[inline]
    pub fn pitch(&self) -> isize {
        self.strides[0]
    }

    /// The step from one column to the next.
    #[inline]
    pub fn step(&self) -> isize {
        self.strides[1]
    }

    #[inline]
    pub fn has_dense_rows(&self) -> bool {
        self.step() == 1 || self.cols() == 1
    }

    #[inline]
    pub fn transposed(self) -> Self {
        Self { shape: [self.cols(), self.rows()], strides: [self.step(), self.pitch()], ..self }
    }

    /// Where an element would be; nothing is checked.
    #[inline]
    pub fn address(&self, row: usize, col: usize) -> *mut T {
        self.start.wrapping_offset(row as isize * self.pitch() + col as isize * self.step())
    }

    #[inline]
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.end <= self.rows() && cols.end <= self.cols());
        let start = self.address(rows.start, cols.start);
        Self { start, shape: [rows.len(), cols.len()], ..self }
    }

    #[inline]
    pub fn row_block(self, rows: Range<usize>) -> Self {
        self.block(rows, 0..self.cols())
    }

    #[inline]
    pub fn col_block(self, cols: Range<usize>) -> Self {
        self.block(0..self.rows(), cols)
    }

    #[inline]
    pub fn row(self, row: usize) -> Self {
        self.row_block(row..row + 1)
    }

    /// Views a single dense row as a matrix that starts at its element `offset`.
    #[inline]
    pub fn arrange(self, offset: usize, shape: [usize; 2], strides: [usize; 2]) -> Self {
        assert!(self.rows() == 1 && self.has_dense_rows() && shape[0] > 0 && shape[1] > 0);
        assert!(offset + (shape[0] - 1) * strides[0] + (shape[1] - 1) * strides[1] < self.cols());
        let strides = [strides[0] as isize, strides[1] as isize];
        Self { start: self.start.wrapping_add(offset), shape, strides, ..self }
    }

    /// Views the beginning of a single dense row as a row-major matrix.
    #[inline]
    pub fn reshape(self, rows: usize, cols: usize) -> Self {
        self.arrange(0, [rows, cols], [cols, 1])
    }

    #[inline]
    pub fn get(&self, row: usize, col: usize) -> T {
        assert!(row < self.rows() && col < self.cols());
        // SAFETY: the element is part of the matrix.
        unsafe { self.address(row, col).read() }
    }

    #[inline]
    pub fn set(&self, row: usize, col: usize, value: T) {
        assert!(row < self.rows() && col < self.cols());
        // SAFETY: the element is part of the matrix.
        unsafe { self.address(row, col).write(value) }
    }

    #[inline]
    pub fn fill(&self, value: T) {
        for row in 0..self.rows() {
            (0..self.cols()).for_each(|col| self.set(row, col, value));
        }
    }
}
