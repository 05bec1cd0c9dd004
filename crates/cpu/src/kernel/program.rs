//! A kernel as the machine runs it: operations on blocks, in sections.

use super::tiling::{Tiling, Width};
use super::walk::Walk;
use crate::loops::copy::CopyFn;
use crate::loops::fold::FoldFn;
use crate::loops::random::RandomFn;
use crate::loops::{ExactFn, LANES, LanesFn, Operand};

/// The section that a thread runs once, for the values that are the same in every block.
pub const PROLOGUE: usize = 0;

/// The section that runs once for a block of rows, after this many passes over them.
pub const fn row_section(passes_done: usize) -> usize {
    1 + 2 * passes_done
}

/// The section that runs on each block of a row in this pass.
pub const fn pass_section(pass: usize) -> usize {
    2 + 2 * pass
}

/// Blocks are folded one after another in groups of this many, and the groups pairwise.
pub const FOLD_GROUP: usize = 16;

pub struct Lowered {
    pub tiling: Tiling,
    /// 0 where a block holds whole rows: then one row section does everything.
    pub passes: usize,
    /// The parts into which each row is cut for threads. Sums depend on it, so it depends on
    /// nothing but the kernel.
    pub segments: usize,
    /// Roughly how many additions a launch is worth.
    pub cost: usize,
    pub ops: Vec<Op>,
    /// Where each section starts in `ops`, and where the last ends.
    pub bounds: Vec<usize>,
    pub walks: Vec<Walk>,
    pub slots: usize,
    pub register_bytes: usize,
    /// What a launch must bring: the least bytes of each buffer, and how many scalars.
    pub buffer_bytes: Vec<usize>,
    pub scalars: usize,
}

impl Lowered {
    pub fn section(&self, section: usize) -> &[Op] {
        &self.ops[self.bounds[section]..self.bounds[section + 1]]
    }
}

pub const MAX_INPUTS: usize = 4;
/// In place of a walk's index: there is none.
pub const NO_WALK: u32 = u32::MAX;

/// One operation. It notes in its slot where its result lies: in its register, or in a buffer.
#[derive(Clone, Copy)]
pub struct Op {
    pub action: Action,
    pub width: Width,
    pub inputs: [Operand; MAX_INPUTS],
    pub slot: u32,
    /// The offset of its register.
    pub register: u32,
    /// For a result that later passes recall, how much further on each block of a row keeps it.
    pub register_step: u32,
}

#[derive(Clone, Copy)]
pub enum Action {
    /// With a walk, the result is also stored, where possible without passing through a register.
    Lanes {
        run: LanesFn,
        store: u32,
    },
    Exact(ExactFn),
    /// A scalar of the launch, with its size.
    Scalar {
        index: u32,
        size: u32,
    },
    /// Unless `copy` is set, dense elements are left where they lie.
    Load {
        walk: u32,
        copy: bool,
    },
    Store {
        walk: u32,
    },
    /// A load with a shift for each run along the fastest axis, or one for them all.
    LoadShifted {
        walk: u32,
    },
    /// The elements of a buffer at the places given.
    Gather {
        buffer: u32,
        size: u32,
    },
    Position {
        walk: u32,
    },
    /// Takes the seed, the counter and the places.
    Random(RandomFn),
    /// Takes the seed and the counter; the places are those of a dense walk.
    DenseRandom {
        run: RandomFn,
        walk: u32,
    },
    /// Repeats each row's value in all its columns.
    Spread(CopyFn),
    /// Folds a block that holds whole rows.
    Fold(FoldFn),
    /// Folds a block into a stack of partial results, whose bottom is the total in the end.
    Accumulate(Accumulator),
    /// The value that an earlier pass left for this block.
    Recall,
}

#[derive(Clone, Copy)]
pub struct Accumulator {
    pub fold: FoldFn,
    /// Given one column, folds it into another.
    pub merge: FoldFn,
    /// The bytes of one partial result.
    pub bytes: u32,
}

/// The bytes of a register for values of `size` bytes: whole vectors, and whole cache lines.
pub fn register_bytes(tiling: &Tiling, width: Width, size: usize) -> usize {
    (tiling.capacity(width).next_multiple_of(LANES) * size).next_multiple_of(64)
}
