//! Deals a kernel's blocks out to threads.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rushlight_ir::{Binding, Error, Program, Result};

use super::machine::{CacheLine, Machine};
use super::program::{Accumulator, Action, Lowered, Op, pass_section, row_section};
use super::tiling::Width;

/// The least work, in additions, that is worth handing to another thread.
const MIN_TASK_COST: usize = 100_000;
/// More tasks than threads, so that a thread that is held up does not hold up the rest.
const TASKS_PER_THREAD: usize = 8;

impl Program for Lowered {
    fn launch(&self, bindings: &[Binding<'_>], scalars: &[u64]) -> Result<()> {
        if self.segments > 1 {
            return self.launch_segments(bindings, scalars);
        }
        let blocks = self.tiling.row_blocks;
        let mut tasks = blocks.min(self.cost / MIN_TASK_COST).max(1);
        if tasks > 1 {
            let threads = rushlight_threads::count();
            tasks = if threads == 1 { 1 } else { tasks.min(threads * TASKS_PER_THREAD) };
            if tasks > threads {
                tasks -= tasks % threads;
            }
        }
        try_tasks(tasks, &|task| {
            let rows = part(blocks, tasks, task);
            Machine::run(self, bindings, scalars, |machine| machine.whole_rows(rows))
        })
    }
}

impl Lowered {
    /// Runs a kernel of few, long rows. Each pass is a round of tasks, which leave their partial
    /// results in a table; the totals end in the entry of each row's first segment.
    fn launch_segments(&self, bindings: &[Binding<'_>], scalars: &[u64]) -> Result<()> {
        let (row_blocks, segments) = (self.tiling.row_blocks, self.segments);
        let entry =
            self.accumulators().last().map_or(0, |a| a.offset + a.accumulator.bytes as usize);
        let lines = row_blocks * segments * entry / size_of::<CacheLine>();
        let mut table = Vec::<CacheLine>::with_capacity(lines);
        let table = table.as_mut_ptr().expose_provenance();
        let partial = |row_block: usize, segment: usize, of: &Partial<'_>| {
            let offset = (row_block * segments + segment) * entry + of.offset;
            std::ptr::with_exposed_provenance_mut::<u8>(table + offset)
        };
        // Brings a new machine to where it would be after these passes over its rows.
        let resume = |machine: &mut Machine<'_>, row_block: usize, passes: usize| {
            machine.seek_rows(row_block);
            for fold in self.accumulators().filter(|fold| fold.pass < passes) {
                let (total, bytes) =
                    (partial(row_block, 0, &fold), fold.accumulator.bytes as usize);
                // SAFETY: an earlier round wrote the total, and this one writes other folds.
                unsafe { machine.total(fold.op).copy_from_nonoverlapping(total, bytes) };
            }
            (0..=passes).for_each(|done| machine.execute(row_section(done)));
        };
        for pass in 0..self.passes {
            let folds = || self.accumulators().filter(move |fold| fold.pass == pass);
            try_tasks(row_blocks * segments, &|task| {
                let (row_block, segment) = (task / segments, task % segments);
                Machine::run(self, bindings, scalars, |machine| {
                    resume(machine, row_block, pass);
                    machine.sweep(pass, part(self.tiling.blocks_in_row, segments, segment));
                    for fold in folds() {
                        let (to, bytes) =
                            (partial(row_block, segment, &fold), fold.accumulator.bytes);
                        // SAFETY: this entry of the table is this task's alone.
                        unsafe {
                            to.copy_from_nonoverlapping(machine.total(fold.op), bytes as usize)
                        };
                    }
                })
            })?;
            let rows = self.tiling.capacity(Width::Rows);
            for (fold, row_block) in
                folds().flat_map(|fold| (0..row_blocks).map(move |r| (fold, r)))
            {
                for gap in (0..segments.ilog2()).map(|level| 1 << level) {
                    for segment in (0..segments).step_by(2 * gap) {
                        let [to, from] =
                            [segment, segment + gap].map(|s| partial(row_block, s, &fold));
                        // SAFETY: the tasks are over, and wrote both entries whole.
                        unsafe { (fold.accumulator.merge)(to, from, rows, 1, true) };
                    }
                }
            }
        }
        (0..row_blocks).try_for_each(|row_block| {
            Machine::run(self, bindings, scalars, |machine| resume(machine, row_block, self.passes))
        })
    }

    fn accumulators(&self) -> impl Iterator<Item = Partial<'_>> {
        let ops = (0..self.passes)
            .flat_map(|pass| self.section(pass_section(pass)).iter().map(move |op| (pass, op)));
        let mut end = 0;
        ops.filter_map(move |(pass, op)| {
            let Action::Accumulate(accumulator) = op.action else { return None };
            let offset = end;
            end += accumulator.bytes as usize;
            Some(Partial { pass, op, accumulator, offset })
        })
    }
}

/// A fold, with the place of its partial result within an entry of the table.
#[derive(Clone, Copy)]
struct Partial<'a> {
    pass: usize,
    op: &'a Op,
    accumulator: Accumulator,
    offset: usize,
}

/// One of `parts` nearly equal parts of `0..count`.
fn part(count: usize, parts: usize, index: usize) -> Range<usize> {
    let (size, longer) = (count / parts, count % parts);
    let start = |index: usize| index * size + index.min(longer);
    start(index)..start(index + 1)
}

/// Runs every task, and gives the error of the first that failed.
#[inline]
fn try_tasks(tasks: usize, work: &(dyn Fn(usize) -> Result<()> + Sync)) -> Result<()> {
    if tasks == 1 {
        return work(0);
    }
    let failure = Mutex::new(None::<(usize, Error)>);
    rushlight_threads::for_each(tasks, &|task| {
        if let Err(error) = work(task) {
            let mut failure = failure.lock().unwrap_or_else(PoisonError::into_inner);
            if failure.as_ref().is_none_or(|&(first, _)| task < first) {
                *failure = Some((task, error));
            }
        }
    });
    let failure = failure.into_inner().unwrap_or_else(PoisonError::into_inner);
    failure.map_or(Ok(()), |(_, error)| Err(error))
}
