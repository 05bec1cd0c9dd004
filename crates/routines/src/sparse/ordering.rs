//! Puts the entries of a sparse matrix in order of rows, and of columns within them.

use rushlight_ir::Result;

use super::{ENTRY_COST, Rows, at, claim, intact, share_rows, span};
use crate::operand::Operand;

pub(super) fn rows(offsets: &[i32], out: Operand<i32>) -> Result<()> {
    share_rows(offsets, ENTRY_COST / 4, 1, &|rows| {
        let own = span(offsets, rows.clone())?;
        // SAFETY: each run has its own entries.
        let mut rest = unsafe { claim(out, own)? };
        for row in rows {
            rest.split_off_mut(..span(offsets, row..row + 1)?.len())?.fill(row as i32);
        }
        Some(())
    })
}

/// A counting sort.
pub(super) fn group(rows: &[i32], columns: &[i32], outputs: [Operand<i32>; 3]) -> Result<()> {
    // SAFETY: there is only this task.
    let [offsets, order, grouped] =
        outputs.map(|out| unsafe { claim(out, 0..out.layout().numel()) }.unwrap_or_default());
    let mut sort = || {
        offsets.fill(0);
        // Each row's cursor starts at its first entry, and so ends where the next row starts.
        let cursors = offsets.get_mut(1..)?;
        for &row in rows {
            *cursors.get_mut(at(row))? += 1;
        }
        cursors.iter_mut().fold(0, |start, cursor| start + std::mem::replace(cursor, start));
        for (entry, (&row, &column)) in rows.iter().zip(columns).enumerate() {
            let cursor = cursors.get_mut(at(row))?;
            *order.get_mut(at(*cursor))? = entry as i32;
            *grouped.get_mut(at(*cursor))? = column;
            *cursor += 1;
        }
        Some(())
    };
    intact(sort())
}

pub(super) fn sort_rows(matrix: Rows, [order, sorted, distinct]: [Operand<i32>; 3]) -> Result<()> {
    share_rows(matrix.offsets, 8 * ENTRY_COST, 8, &|rows| {
        let own = span(matrix.offsets, rows.clone())?;
        // SAFETY: each run has its own rows and entries.
        let (mut order, mut sorted, distinct) = unsafe {
            (claim(order, own.clone())?, claim(sorted, own)?, claim(distinct, rows.clone())?)
        };
        let mut keys = Vec::new();
        for (row, distinct) in rows.zip(distinct) {
            let (columns, first) = (matrix.of(row)?, at(matrix.offsets[row]) as u64);
            keys.clear();
            keys.try_reserve(columns.len()).ok()?;
            keys.extend(columns.iter().zip(first..).map(|(&c, entry)| (c as u64) << 32 | entry));
            keys.sort_unstable();
            let places = order.split_off_mut(..keys.len())?;
            let (columns, mut last) = (sorted.split_off_mut(..keys.len())?, -1);
            *distinct = 0;
            for ((place, column), &key) in places.iter_mut().zip(columns).zip(&keys) {
                (*place, *column) = (key as i32, (key >> 32) as i32);
                *distinct += i32::from(std::mem::replace(&mut last, *column) != *column);
            }
        }
        Some(())
    })
}
