//! Cuts a call whose operands are too long to bind into calls on parts of them.

use std::ops::Range;

use super::operand::Operand;
use super::plan::Plan;

/// Long axes are cut at multiples of this, which keeps tiles full and vectors aligned.
const GRAIN: usize = 128;

/// A direction in which a call may be cut: the dimension that it is in each operand that has it.
pub(super) type Axis = Vec<Option<usize>>;

/// Lowers one piece, given its operands and where it starts along each axis.
type LowerPiece<'a> = dyn FnMut(&mut Plan, &[Operand], &[usize]) -> Option<()> + 'a;

pub(super) struct Cuts {
    pub axes: Vec<Axis>,
    /// Axes whose points must be reached in row-major order.
    pub ordered: Range<usize>,
}

impl Cuts {
    /// Along the first `rank` dimensions, which all of the `operands` have.
    pub fn leading(rank: usize, operands: usize) -> Self {
        Self { axes: (0..rank).map(|dim| vec![Some(dim); operands]).collect(), ordered: 0..0 }
    }

    /// Calls `lower` on pieces that fit, in rising order along every axis.
    pub fn each(&self, plan: &mut Plan, all: &[Operand], lower: &mut LowerPiece) -> Option<()> {
        self.halve(plan, all, &vec![0; self.axes.len()], lower)
    }

    fn halve(
        &self,
        plan: &mut Plan,
        operands: &[Operand],
        starts: &[usize],
        lower: &mut LowerPiece,
    ) -> Option<()> {
        let Some(long) = operands.iter().position(|x| x.window(plan.target).is_none()) else {
            return lower(plan, operands, starts);
        };
        let size_of = |axis: usize| {
            let mut sizes = operands.iter().zip(&self.axes[axis]);
            sizes.find_map(|(x, &dim)| Some(x.size(dim?))).unwrap_or(1)
        };
        let reach = |axis: usize| {
            let stride = self.axes[axis][long].map_or(0, |dim| operands[long].stride(dim));
            (size_of(axis) - 1) * stride.unsigned_abs()
        };
        let mut axis = (0..self.axes.len()).filter(|&a| reach(a) > 0).max_by_key(|&a| reach(a))?;
        if self.ordered.contains(&axis) {
            axis = self.ordered.clone().find(|&outer| size_of(outer) > 1)?;
        }
        let size = size_of(axis);
        let middle = (size / 2).next_multiple_of(if size > 2 * GRAIN { GRAIN } else { 1 });
        for range in [0..middle, middle..size] {
            let (mut half, mut starts) = (operands.to_vec(), starts.to_vec());
            starts[axis] += range.start;
            for (x, &dim) in half.iter_mut().zip(&self.axes[axis]) {
                if let Some(dim) = dim {
                    x.narrow(dim, range.clone());
                }
            }
            self.halve(plan, &half, &starts, lower)?;
        }
        Some(())
    }
}
