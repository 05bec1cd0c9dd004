//! Operands whose rows are either evenly spaced or listed.

use super::vector::MAX_LANES;
use crate::matrix::Matrix;
use crate::real::Real;

/// The rows of an operand.
#[derive(Clone, Copy)]
pub enum Rows<'a, T> {
    Strided(Matrix<'a, T>),
    Listed(ListedRows<'a, T>),
}

impl<T: Real> Rows<'_, T> {
    #[inline]
    pub fn shape(&self) -> [usize; 2] {
        match self {
            Self::Strided(matrix) => matrix.shape(),
            Self::Listed(listed) => [listed.offsets.len(), listed.cols],
        }
    }

    #[inline]
    pub(super) fn are_dense(&self) -> bool {
        !matches!(self, Self::Strided(matrix) if !matrix.has_dense_rows())
    }

    #[inline(always)]
    pub(super) fn address(&self, row: usize) -> *const T {
        match self {
            Self::Strided(matrix) => matrix.address(row, 0),
            Self::Listed(listed) => listed.start.wrapping_add(listed.offsets[row]),
        }
    }
}

/// Dense rows anywhere in a buffer, such as the shifted images that a convolution reads. A vector
/// that starts in a row can be read whole.
#[derive(Clone, Copy)]
pub struct ListedRows<'a, T> {
    pub(super) start: *const T,
    pub(super) offsets: &'a [usize],
    pub(super) cols: usize,
}

/// The offsets of rows: one pattern, repeated for each channel.
#[derive(Default)]
pub struct RowList {
    offsets: Vec<usize>,
    per_channel: usize,
    /// The greatest offset in the pattern.
    last: usize,
    pitch: usize,
}

impl RowList {
    /// How many elements a buffer must have after the end of its last row.
    pub const SLACK: usize = MAX_LANES;

    pub fn new(mut offsets: Vec<usize>, channels: usize, pitch: usize) -> Self {
        let (per_channel, last) = (offsets.len(), offsets.iter().copied().max().unwrap_or(0));
        offsets.reserve((channels - 1) * per_channel);
        for index in 0..(channels - 1) * per_channel {
            offsets.push(offsets[index] + pitch);
        }
        Self { offsets, per_channel, last, pitch }
    }

    /// From one channel to the next.
    pub fn pitch(&self) -> usize {
        self.pitch
    }

    /// The rows of the first `channels` in a buffer.
    pub fn rows<'a, T: Real>(
        &'a self,
        buffer: Matrix<'a, T>,
        channels: usize,
        cols: usize,
    ) -> ListedRows<'a, T> {
        let reach = (channels - 1) * self.pitch + self.last + cols + Self::SLACK;
        let offsets = &self.offsets[..channels * self.per_channel];
        ListedRows { start: buffer.reshape(1, reach).address(0, 0), offsets, cols }
    }
}
