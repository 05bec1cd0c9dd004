//! The routines of sparse matrices. Every index is checked as it is used.

mod chain;
mod ordering;
mod product;
mod sampled;
mod union;

use std::ops::Range;

use rushlight_ir::{DType, Result, Sparse, error};

use crate::Call;
use crate::combine::Number;
use crate::operand::Operand;
use crate::tasks::{self, SCALAR_COST};

/// The cost of visiting one entry.
const ENTRY_COST: usize = SCALAR_COST;

pub(crate) fn run(call: &Call, routine: Sparse) -> Result<()> {
    let indices = |place| read::<i32>(call.input(place));
    let rows = |place| Rows { offsets: indices(place), columns: indices(place + 1) };
    let output = |place| call.output::<i32>(place);
    match routine {
        Sparse::Rows => ordering::rows(indices(0), output(0)),
        Sparse::Group => ordering::group(indices(0), indices(1), [0, 1, 2].map(output)),
        Sparse::SortRows => ordering::sort_rows(rows(0), [0, 1, 2].map(output)),
        Sparse::UnionSizes => union::sizes(rows(0), rows(2), output(0)),
        Sparse::Union => union::entries(rows(0), rows(2), indices(4), [0, 1, 2].map(output)),
        Sparse::ChainSizes { width } => chain::sizes(rows(0), rows(2), width, output(0)),
        _ => match call.call.inputs[0].dtype {
            DType::F32 => run_on::<f32>(call, routine),
            DType::F64 => run_on::<f64>(call, routine),
            DType::I64 => run_on::<i64>(call, routine),
            _ => call.refuse(),
        },
    }
}

trait Value: Number + bytemuck::Pod + Send + Sync {}

impl<T: Number + bytemuck::Pod + Send + Sync> Value for T {}

fn run_on<T: Value>(call: &Call, routine: Sparse) -> Result<()> {
    let indices = |place| read::<i32>(call.input(place));
    let matrix = |place| Matrix::<T> {
        values: read(call.input(place)),
        rows: Rows { offsets: indices(place + 1), columns: indices(place + 2) },
    };
    match routine {
        Sparse::Product { .. } => product::product(matrix(0), call.input(3), call.output(0)),
        Sparse::Sampled => {
            let factors = [call.input::<T>(0), call.input(1)];
            sampled::sampled(factors, [indices(2), indices(3)], call.output(0))
        }
        Sparse::Chain { width } => {
            let out = (indices(6), call.output(1), call.output(0));
            chain::entries(matrix(0), matrix(3), width, out)
        }
        _ => call.refuse(),
    }
}

#[derive(Clone, Copy)]
struct Rows<'a> {
    offsets: &'a [i32],
    columns: &'a [i32],
}

impl<'a> Rows<'a> {
    #[inline(always)]
    fn of(&self, row: usize) -> Option<&'a [i32]> {
        self.columns.get(span(self.offsets, row..row + 1)?)
    }
}

#[derive(Clone, Copy)]
struct Matrix<'a, T> {
    rows: Rows<'a>,
    values: &'a [T],
}

impl<'a, T> Matrix<'a, T> {
    #[inline(always)]
    fn entries(&self, span: Range<usize>) -> Option<(&'a [i32], &'a [T])> {
        Some((self.rows.columns.get(span.clone())?, self.values.get(span)?))
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Option<(&'a [i32], &'a [T])> {
        self.entries(span(self.rows.offsets, row..row + 1)?)
    }
}

/// A negative index becomes too large for any slice of 32-bit numbers that int32 can count.
#[inline(always)]
fn at(index: i32) -> usize {
    index as u32 as usize
}

/// Where the entries of some rows are.
#[inline(always)]
fn span(offsets: &[i32], rows: Range<usize>) -> Option<Range<usize>> {
    Some(at(*offsets.get(rows.start)?)..at(*offsets.get(rows.end)?))
}

fn read<'a, T: Copy>(input: Operand<'a, T>) -> &'a [T] {
    assert!(input.layout().is_contiguous());
    // SAFETY: these are the elements of an input, which nothing writes.
    unsafe { std::slice::from_raw_parts(input.start(), input.layout().numel()) }
}

/// Some elements of an output, if it has them.
///
/// # Safety
/// Nothing else may use those elements while the slice lives.
unsafe fn claim<'a, T: Copy>(output: Operand<'a, T>, part: Range<usize>) -> Option<&'a mut [T]> {
    assert!(output.layout().is_contiguous());
    (part.start <= part.end && part.end <= output.layout().numel()).then(|| {
        // SAFETY: they lie within the output, and the caller has them to itself.
        unsafe { std::slice::from_raw_parts_mut(output.start().add(part.start), part.len()) }
    })
}

fn intact(outcome: Option<()>) -> Result<()> {
    outcome.ok_or_else(|| error!(Runtime, "the indices of a sparse matrix were overwritten"))
}

/// Shares the rows among the threads, in runs with about equal numbers of rows plus entries. The
/// runs' entries do not overlap.
fn share_rows(
    offsets: &[i32],
    entry_cost: usize,
    runs_per_thread: usize,
    work: &(dyn Fn(Range<usize>) -> Option<()> + Sync),
) -> Result<()> {
    let rows = offsets.len() - 1;
    let total = rows as u64 + at(offsets[rows]) as u64;
    let cost = usize::try_from(total).unwrap_or(usize::MAX).saturating_mul(entry_cost);
    let runs = tasks::count_for(cost, runs_per_thread).min(rows);
    if runs <= 1 {
        return intact(work(0..rows));
    }
    let mut bounds = vec![0];
    for run in 1..runs {
        let (goal, mut low, mut high) = (total * run as u64 / runs as u64, bounds[run - 1], rows);
        while low < high {
            let middle = low + (high - low) / 2;
            let is_early = middle as u64 + (at(offsets[middle]) as u64) < goal;
            (low, high) = if is_early { (middle + 1, high) } else { (low, middle) };
        }
        bounds.push(low);
    }
    bounds.push(rows);
    intact(bounds.is_sorted_by_key(|&row| at(offsets[row])).then_some(()))?;
    tasks::share(runs, cost / runs, &|runs| intact(work(bounds[runs.start]..bounds[runs.end])))
}
