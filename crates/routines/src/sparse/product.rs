//! A sparse matrix times a dense one.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use rushlight_ir::Result;

use super::{ENTRY_COST, Matrix, Value, at, claim, intact, read, share_rows, span};
use crate::operand::Operand;
use crate::tasks;

/// A row with more entries is summed in parts of this many, which the threads share.
const LONG_ROW: usize = 1 << 13;

pub(super) fn product<T: Value>(a: Matrix<T>, dense: Operand<T>, out: Operand<T>) -> Result<()> {
    let (width, dense, offsets) = (dense.shape()[1], read(dense), a.rows.offsets);
    let cost = ENTRY_COST + 2 * width;
    let long_rows = Mutex::new(Vec::new());
    let postpone = |row| long_rows.lock().unwrap_or_else(PoisonError::into_inner).push(row);
    share_rows(offsets, cost, 8, &|rows| {
        // SAFETY: each run has its own rows.
        let out = unsafe { claim(out, rows.start * width..rows.end * width)? };
        let bounds = offsets.get(rows.start..=rows.end)?;
        multiply(a, bounds, dense, width, out, &|row| postpone(rows.start + row))
    })?;

    for row in long_rows.into_inner().unwrap_or_else(PoisonError::into_inner) {
        let entries = span(offsets, row..row + 1).filter(|all| all.end <= a.values.len());
        intact(entries.as_ref().map(drop))?;
        let Range { start, end } = entries.unwrap_or_default();
        let cuts = (start..end).step_by(LONG_ROW).chain([end]);
        let cuts = Vec::from_iter(cuts.map(|cut| cut as i32));
        let parts = Mutex::new(Vec::new());
        tasks::share(cuts.len() - 1, LONG_ROW * cost, &|own| {
            let mut sums = vec![T::zeroed(); own.len() * width];
            intact(multiply(a, &cuts[own.start..=own.end], dense, width, &mut sums, &|_| ()))?;
            parts.lock().unwrap_or_else(PoisonError::into_inner).push((own.start, sums));
            Ok(())
        })?;
        let mut parts = parts.into_inner().unwrap_or_else(PoisonError::into_inner);
        parts.sort_unstable_by_key(|part| part.0);
        // SAFETY: no task is running.
        let totals = unsafe { claim(out, row * width..(row + 1) * width) }.unwrap_or_default();
        totals.fill(T::zeroed());
        for sums in parts.iter().flat_map(|part| part.1.chunks_exact(width)) {
            totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total = total.plus(sum));
        }
    }
    Ok(())
}

/// The products of the rows between `bounds`, but for the long ones, which go to `postpone`.
fn multiply<T: Value>(
    a: Matrix<T>,
    bounds: &[i32],
    dense: &[T],
    width: usize,
    out: &mut [T],
    postpone: &dyn Fn(usize),
) -> Option<()> {
    if width == 1 {
        return times_vector(a, bounds, dense, out, postpone);
    }
    pulp::Arch::new().dispatch(
        #[inline(always)]
        || {
            for (row, (ends, out)) in bounds.windows(2).zip(out.chunks_exact_mut(width)).enumerate()
            {
                let entries = a.entries(at(ends[0])..at(ends[1]))?;
                if entries.0.len() > LONG_ROW {
                    postpone(row);
                    continue;
                }
                let done = panels::<T, 64>(entries, dense, out, 0)?;
                let done = panels::<T, 32>(entries, dense, out, done)?;
                let done = panels::<T, 16>(entries, dense, out, done)?;
                let done = panels::<T, 8>(entries, dense, out, done)?;
                let done = panels::<T, 4>(entries, dense, out, done)?;
                let done = panels::<T, 2>(entries, dense, out, done)?;
                panels::<T, 1>(entries, dense, out, done)?;
            }
            Some(())
        },
    )
}

/// Fills a row of the result from column `done` on, `N` columns at a time, whose sums stay in
/// registers. Returns where it stopped.
#[inline(always)]
fn panels<T: Value, const N: usize>(
    (columns, values): (&[i32], &[T]),
    dense: &[T],
    out: &mut [T],
    mut done: usize,
) -> Option<usize> {
    let width = out.len();
    while done + N <= width {
        let mut sums = [T::zeroed(); N];
        for (&column, &value) in columns.iter().zip(values) {
            let start = at(column).wrapping_mul(width).wrapping_add(done);
            let factors: &[T; N] = dense.get(start..)?.first_chunk()?;
            for lane in 0..N {
                sums[lane] = sums[lane].plus(value.times(factors[lane]));
            }
        }
        out[done..done + N].copy_from_slice(&sums);
        done += N;
    }
    Some(done)
}

#[inline(never)]
fn times_vector<T: Value>(
    a: Matrix<T>,
    bounds: &[i32],
    x: &[T],
    out: &mut [T],
    postpone: &dyn Fn(usize),
) -> Option<()> {
    let all_values = a.values.get(..a.rows.columns.len())?;
    let mut start = at(*bounds.first()?);
    for (row, (&end, out)) in bounds[1..].iter().zip(out).enumerate() {
        let entries = std::mem::replace(&mut start, at(end))..at(end);
        let (columns, values) = (a.rows.columns.get(entries.clone())?, all_values.get(entries)?);
        let term = |entry: usize| Some(values[entry].times(*x.get(at(columns[entry]))?));
        // Short rows are written out, and overlap each other in the processor.
        macro_rules! sum {
            ($($entry:literal)*) => { T::zeroed()$(.plus(term($entry)?))* };
        }
        *out = match columns.len() {
            0 => sum!(),
            1 => sum!(0),
            2 => sum!(0 1),
            3 => sum!(0 1 2),
            4 => sum!(0 1 2 3),
            5 => sum!(0 1 2 3 4),
            6 => sum!(0 1 2 3 4 5),
            7 => sum!(0 1 2 3 4 5 6),
            8..=LONG_ROW => long_dot(columns, values, x)?,
            _ => {
                postpone(row);
                continue;
            }
        };
    }
    Some(())
}

/// Keeps four sums, so that no addition waits for the last.
#[inline(always)]
fn long_dot<T: Value>(columns: &[i32], values: &[T], x: &[T]) -> Option<T> {
    let ((quads, last_columns), (factors, last_values)) =
        (columns.as_chunks::<4>(), values.as_chunks::<4>());
    let mut sums = [T::zeroed(); 4];
    for (columns, values) in quads.iter().zip(factors) {
        for lane in 0..4 {
            sums[lane] = sums[lane].plus(values[lane].times(*x.get(at(columns[lane]))?));
        }
    }
    let mut total = sums[0].plus(sums[1]).plus(sums[2].plus(sums[3]));
    for (&column, &value) in last_columns.iter().zip(last_values) {
        total = total.plus(value.times(*x.get(at(column))?));
    }
    Some(total)
}
