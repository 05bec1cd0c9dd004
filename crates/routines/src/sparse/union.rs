//! Merges the sorted rows of two sparse matrices.

use rushlight_ir::Result;

use super::{ENTRY_COST, Rows, claim, share_rows, span};
use crate::operand::Operand;

/// Visits each column of either row, with its place in those that have it.
#[inline(always)]
fn merge(
    a: &[i32],
    b: &[i32],
    mut visit: impl FnMut(i32, [(bool, usize); 2]) -> Option<()>,
) -> Option<()> {
    let (mut i, mut j) = (0, 0);
    while i < a.len() || j < b.len() {
        let next = |row: &[i32], place: usize| row.get(place).map_or(i64::MAX, |&c| c.into());
        let (left, right) = (next(a, i), next(b, j));
        visit(left.min(right) as i32, [(left <= right, i), (right <= left, j)])?;
        i += usize::from(left <= right);
        j += usize::from(right <= left);
    }
    Some(())
}

pub(super) fn sizes(a: Rows, b: Rows, out: Operand<i32>) -> Result<()> {
    share_rows(a.offsets, 4 * ENTRY_COST, 8, &|rows| {
        // SAFETY: each run has its own rows.
        for (size, row) in unsafe { claim(out, rows.clone())? }.iter_mut().zip(rows) {
            let mut count = 0;
            merge(a.of(row)?, b.of(row)?, |_, _| {
                count += 1;
                Some(())
            })?;
            *size = count;
        }
        Some(())
    })
}

pub(super) fn entries(a: Rows, b: Rows, offsets: &[i32], out: [Operand<i32>; 3]) -> Result<()> {
    share_rows(offsets, 4 * ENTRY_COST, 8, &|rows| {
        let own = span(offsets, rows.clone())?;
        // SAFETY: each run has its own entries.
        let [columns, in_a, in_b] = out.map(|out| unsafe { claim(out, own.clone()) });
        let mut slots = columns?.iter_mut().zip(in_a?).zip(in_b?);
        for row in rows {
            merge(a.of(row)?, b.of(row)?, |column, [from_a, from_b]| {
                let place = |x: Rows, (has, place): (bool, usize)| {
                    if has { x.offsets[row] + place as i32 } else { x.columns.len() as i32 }
                };
                let ((to_column, to_a), to_b) = slots.next()?;
                (*to_column, *to_a, *to_b) = (column, place(a, from_a), place(b, from_b));
                Some(())
            })?;
        }
        Some(())
    })
}
