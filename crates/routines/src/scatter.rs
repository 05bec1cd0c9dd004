//! Combines values into places that indices choose, in a fixed order.

use rushlight_ir::{Combine, Result};
use smallvec::SmallVec;

use crate::combine::Number;
use crate::operand::Operand;
use crate::tasks::{self, SCALAR_COST, part};

/// A dimension, with its strides in the source, the shifts and the target.
#[derive(Clone, Copy)]
struct Dim {
    size: usize,
    strides: [isize; 3],
}

impl Dim {
    fn moved(self, offsets: [isize; 3], steps: isize) -> [isize; 3] {
        [0, 1, 2].map(|operand| offsets[operand] + steps * self.strides[operand])
    }
}

/// The shifts that one thread serves: every `parts`-th stretch of the target, from `own` on.
#[derive(Clone, Copy)]
struct Share {
    own: usize,
    /// A power of two.
    parts: usize,
}

impl Share {
    const ALL: Self = Self { own: 0, parts: 1 };
    const STRETCH_BITS: u32 = 10;
    /// Each thread reads every shift, so more would gain little.
    const MOST_PARTS: usize = 8;

    #[inline]
    fn holds(self, shift: i64) -> bool {
        (shift >> Self::STRETCH_BITS) as usize & (self.parts - 1) == self.own
    }
}

pub struct Scatter<'a, T> {
    source: Operand<'a, T>,
    shifts: Operand<'a, i64>,
    target: Operand<'a, T>,
}

impl<'a, T: Copy + Send + Sync> Scatter<'a, T> {
    /// # Safety
    /// The operands must have one shape, and every shifted place must lie in the target's buffer.
    pub unsafe fn new(
        source: Operand<'a, T>,
        shifts: Operand<'a, i64>,
        target: Operand<'a, T>,
    ) -> Self {
        Self { source, shifts, target }
    }

    pub fn replace(&self) -> Result<()> {
        self.apply(|_, new| new)
    }

    pub fn combine(&self, combine: Combine) -> Result<()>
    where
        T: Number,
    {
        match combine {
            Combine::Replace => self.replace(),
            Combine::Add => self.apply(T::plus),
            Combine::Mul => self.apply(T::times),
            Combine::Max => self.apply(T::greater),
            Combine::Min => self.apply(T::lesser),
        }
    }

    fn apply(&self, combine: impl Fn(T, T) -> T + Sync) -> Result<()> {
        let layouts = [self.source.layout(), self.shifts.layout(), self.target.layout()];
        let dims = (0..layouts[0].rank()).map(|dim| Dim {
            size: layouts[0].shape[dim],
            strides: layouts.map(|layout| layout.strides[dim]),
        });
        for_each_plane(&merge(dims), &|origin, [runs, Dim { size, strides }], share| {
            for run in 0..runs.size as isize {
                let [from, shift, to] = runs.moved(origin, run);
                // SAFETY: the run lies within the operands, its shifted places within the target, and
                // no other thread's runs meet it.
                unsafe {
                    let (source, shifts) =
                        (self.source.start().offset(from), self.shifts.start().offset(shift));
                    let target = self.target.start().wrapping_offset(to);
                    if !share.holds(*shifts) {
                        continue;
                    }
                    if strides == [1, 0, 1] {
                        let target = std::slice::from_raw_parts_mut(
                            target.wrapping_offset(*shifts as isize),
                            size,
                        );
                        for (old, &new) in
                            target.iter_mut().zip(std::slice::from_raw_parts(source, size))
                        {
                            *old = combine(*old, new);
                        }
                        continue;
                    }
                    for at in 0..size as isize {
                        let place = target.wrapping_offset(
                            at * strides[2] + *shifts.offset(at * strides[1]) as isize,
                        );
                        *place = combine(*place, *source.offset(at * strides[0]));
                    }
                }
            }
        })
    }
}

/// Drops dimensions of size 1 and joins neighbours that step as one. At least two are left.
fn merge(dims: impl Iterator<Item = Dim>) -> SmallVec<[Dim; 5]> {
    let mut merged = SmallVec::<[Dim; 5]>::new();
    for dim in dims.filter(|dim| dim.size > 1) {
        match merged.last_mut() {
            Some(outer)
                if outer.strides == dim.strides.map(|stride| stride * dim.size as isize) =>
            {
                *outer = Dim { size: outer.size * dim.size, ..dim };
            }
            _ => merged.push(dim),
        }
    }
    while merged.len() < 2 {
        merged.insert(0, Dim { size: 1, strides: [0; 3] });
    }
    merged
}

type Visit<'a> = dyn Fn([isize; 3], [Dim; 2], Share) + Sync + 'a;

/// Visits the planes of the last two dimensions, with their offsets. Threads share a dimension along
/// which the target moves, or else the shifts of whole runs, so points that meet stay on one thread,
/// in row-major order.
fn for_each_plane(dims: &[Dim], visit: &Visit) -> Result<()> {
    // Threads keep off each other's cache lines.
    let pieces = |dim: &Dim| dim.size.min(dim.size * dim.strides[2].unsigned_abs() / 128);
    let cost = dims.iter().fold(SCALAR_COST / 4, |cost, dim| cost.saturating_mul(dim.size));
    let Some(shared) = dims.iter().position(|dim| pieces(dim) > 1) else {
        let moves_runs = matches!(dims, [.., Dim { size: 32.., strides: [_, 0, _] }]);
        let threads = if moves_runs { tasks::count_for(cost, 1) } else { 1 };
        let parts = 1 << threads.min(Share::MOST_PARTS).ilog2();
        rushlight_threads::for_each(parts, &|own| walk(dims, [0; 3], Share { own, parts }, visit));
        return Ok(());
    };
    let parts = pieces(&dims[shared]).min(tasks::count_for(cost, 1));
    tasks::share(parts, cost.div_ceil(parts), &|indices| {
        for index in indices {
            let (own, mut dims) =
                (part(dims[shared].size, parts, index, 1), SmallVec::<[Dim; 5]>::from_slice(dims));
            dims[shared].size = own.len();
            walk(&dims, dims[shared].moved([0; 3], own.start as isize), Share::ALL, visit);
        }
        Ok(())
    })
}

fn walk(dims: &[Dim], offsets: [isize; 3], share: Share, visit: &Visit) {
    match dims {
        [] => {}
        &[runs, run] => visit(offsets, [runs, run], share),
        [outer, inner @ ..] => {
            for at in 0..outer.size as isize {
                walk(inner, outer.moved(offsets, at), share, visit);
            }
        }
    }
}
