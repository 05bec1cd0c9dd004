//! Cuts a kernel's grid into blocks, and steps from one block to the next.

use std::ops::Range;

use rushlight_ir::{Kernel, Shape, Ty};

use crate::loops::LANES;

/// The most points in a block. A dispatch costs about as much as adding 200 floats, so it pays to
/// let registers spill a little from the first cache into the second.
const MAX_POINTS: usize = 2048;
/// A block this large pays for its dispatch. It takes no further axis, which might cost copies.
const ENOUGH_POINTS: usize = 640;
/// A long float64 formula has many registers alive, and is quickest if they stay in the first cache.
const POINTS_OF_A_FORMULA: usize = 512;
const MIN_FORMULA_LENGTH: usize = 48;
/// The side of a block that is read along one axis and written along another.
const SQUARE_SIDE: usize = 32;

/// A set of axes, one bit for each.
pub type Axes = u64;

/// How many numbers a value has in a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    /// The same all over the block. Its register holds [`LANES`] copies.
    One,
    /// One for each row.
    Rows,
    /// One for each column of each row.
    Full,
}

/// The shape of a kernel's blocks. A register holds a block's points densely, in `order`.
pub struct Tiling {
    pub shape: Shape,
    pub outer_rank: usize,
    /// A block's extent along each axis, unless the grid ends first.
    pub tile: Shape,
    /// The axes along which a block extends, the fastest first.
    pub order: Shape,
    /// Of those, the ones that pick a row and the ones that pick a column. In a kernel without
    /// inner axes, the fastest axis serves as columns, so that broadcast values are worked out once.
    pub row_axes: Axes,
    pub column_axes: Axes,
    /// Whether a register holds each column in one piece, rather than each row.
    pub rows_are_fastest: bool,
    /// Axes that every block covers whole. A value that moves along no others is the same in all.
    pub whole_axes: Axes,
    pub row_blocks: usize,
    pub blocks_in_row: usize,
    rows: usize,
    columns: usize,
}

impl Tiling {
    pub fn new(kernel: &Kernel) -> Self {
        let (rank, outer_rank) = (kernel.shape.len(), kernel.outer_rank);
        let mut tiling = Self {
            shape: kernel.shape.clone(),
            outer_rank,
            tile: Shape::from_elem(1, rank),
            order: Shape::new(),
            row_axes: 0,
            column_axes: 0,
            rows_are_fastest: folds_down_columns(kernel),
            whole_axes: 0,
            row_blocks: 1,
            blocks_in_row: 1,
            rows: 1,
            columns: 1,
        };
        if let Some(across) = transposed_axis(kernel) {
            let side = kernel.shape[across].min(SQUARE_SIDE);
            tiling.extend(rank - 1, MAX_POINTS / side);
            tiling.extend(across, MAX_POINTS);
        } else if tiling.rows_are_fastest {
            tiling.fill((0..outer_rank).rev().chain((outer_rank..rank).rev()));
        } else if rank == 1 && outer_rank == 1 && is_long_in_float64(kernel) {
            tiling.extend(0, POINTS_OF_A_FORMULA);
        } else {
            tiling.fill((0..rank).rev());
        }
        tiling.classify_axes();
        tiling
    }

    fn points(&self) -> usize {
        self.tile.iter().product()
    }

    /// Takes whole axes, and a part of the last, until the block is large enough.
    fn fill(&mut self, axes: impl Iterator<Item = usize>) {
        for axis in axes {
            self.extend(axis, MAX_POINTS);
            if self.tile[axis] < self.shape[axis] || self.points() >= ENOUGH_POINTS {
                return;
            }
        }
    }

    /// Takes as much of an axis as keeps the block within `limit` points, in even parts.
    fn extend(&mut self, axis: usize, limit: usize) {
        let (size, points) = (self.shape[axis], self.points());
        let room = (limit / points).max(1);
        self.tile[axis] = if size <= room {
            size
        } else {
            // Blocks of whole vectors can be written straight to their place.
            let unit = LANES >> points.trailing_zeros().min(LANES.trailing_zeros());
            let unit = if unit <= room { unit } else { 1 };
            size.div_ceil(size.div_ceil(room / unit * unit)).next_multiple_of(unit)
        };
        if self.tile[axis] > 1 {
            self.order.push(axis);
        }
    }

    fn classify_axes(&mut self) {
        let pointwise = self.outer_rank == self.shape.len();
        let mut same_layout = true;
        for (place, &axis) in self.order.iter().enumerate() {
            let column = if pointwise { place == 0 } else { axis >= self.outer_rank };
            if column {
                self.column_axes |= 1 << axis;
                self.columns *= self.tile[axis];
            } else {
                self.row_axes |= 1 << axis;
                self.rows *= self.tile[axis];
            }
            if self.tile[axis] == self.shape[axis] {
                self.whole_axes |= 1 << axis;
            } else {
                same_layout &= place + 1 == self.order.len();
            }
        }
        if !same_layout {
            self.whole_axes = 0;
        }
        let blocks = |axis: usize| self.shape[axis].div_ceil(self.tile[axis]);
        self.row_blocks = (0..self.outer_rank).map(blocks).product();
        self.blocks_in_row = (self.outer_rank..self.shape.len()).map(blocks).product();
    }

    /// The width of a value that moves along these axes.
    pub fn width(&self, moves: Axes) -> Width {
        if moves & self.column_axes != 0 {
            Width::Full
        } else if moves & self.row_axes != 0 {
            Width::Rows
        } else {
            Width::One
        }
    }

    /// The most numbers that a value of this width has.
    pub fn capacity(&self, width: Width) -> usize {
        [1, self.rows, self.rows * self.columns][width as usize]
    }

    pub fn outer_axes(&self) -> Range<usize> {
        0..self.outer_rank
    }

    pub fn inner_axes(&self) -> Range<usize> {
        self.outer_rank..self.shape.len()
    }
}

fn is_long_in_float64(kernel: &Kernel) -> bool {
    kernel.code.iter().filter(|(_, ty)| *ty == Ty::F64).count() >= MIN_FORMULA_LENGTH
}

/// Whether rows are too short to fill vectors, or most accesses are more nearly contiguous across
/// rows than along them.
fn folds_down_columns(kernel: &Kernel) -> bool {
    if kernel.outer_rank == 0 || kernel.outer_rank == kernel.shape.len() {
        return false;
    }
    if let ([.., (16..)], [.., ..=4]) = kernel.shape.split_at(kernel.outer_rank)
        && kernel.row_length() <= 16
    {
        return true;
    }
    let votes = kernel.accesses.iter().map(|access| {
        let across = access.strides[kernel.outer_rank - 1].abs();
        let along = access.strides[kernel.shape.len() - 1].abs();
        if across == 0 || along == 0 { 0 } else { (along - across).signum() }
    });
    votes.sum::<isize>() > 0
}

/// In a pointwise kernel, the contiguous axis of an access that leaps along the last one.
fn transposed_axis(kernel: &Kernel) -> Option<usize> {
    let last = kernel.shape.len().checked_sub(1)?;
    if kernel.outer_rank <= last {
        return None;
    }
    kernel.accesses.iter().filter(|access| access.strides[last].abs() >= 8).find_map(|access| {
        let axis = access.strides.iter().position(|stride| stride.abs() == 1)?;
        (kernel.shape[axis] * kernel.shape[last] >= ENOUGH_POINTS / 2).then_some(axis)
    })
}

/// One block of the grid.
pub struct Block {
    pub start: Shape,
    pub extent: Shape,
    pub rows: usize,
    pub columns: usize,
}

impl Block {
    pub fn first(tiling: &Tiling) -> Self {
        Self {
            start: Shape::from_elem(0, tiling.shape.len()),
            extent: Shape::from_slice(&tiling.tile),
            rows: tiling.rows,
            columns: tiling.columns,
        }
    }

    /// Moves to the block with this index among those along `axes`.
    pub fn seek(&mut self, tiling: &Tiling, axes: Range<usize>, mut index: usize) {
        for axis in axes.rev() {
            let blocks = tiling.shape[axis].div_ceil(tiling.tile[axis]);
            self.place(tiling, axis, index % blocks * tiling.tile[axis]);
            index /= blocks;
        }
    }

    /// Moves to the next block along `axes`, or from the last to the first.
    pub fn advance(&mut self, tiling: &Tiling, axes: Range<usize>) {
        for axis in axes.rev() {
            let next = self.start[axis] + tiling.tile[axis];
            if next < tiling.shape[axis] {
                return self.place(tiling, axis, next);
            }
            self.place(tiling, axis, 0);
        }
    }

    #[inline]
    fn place(&mut self, tiling: &Tiling, axis: usize, start: usize) {
        self.start[axis] = start;
        let extent = tiling.tile[axis].min(tiling.shape[axis] - start);
        let before = std::mem::replace(&mut self.extent[axis], extent);
        if extent != before {
            let is_row = tiling.row_axes >> axis & 1 == 1;
            let count = if is_row { &mut self.rows } else { &mut self.columns };
            *count = *count / before * extent;
        }
    }
}
