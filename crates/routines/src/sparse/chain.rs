//! The product of two sparse matrices by Gustavson's method: each row of it is a sum of rows of the
//! second. One pass counts the columns, and another fills them.

use rushlight_ir::Result;

use super::{ENTRY_COST, Matrix, Rows, Value, at, claim, share_rows, span};
use crate::operand::Operand;

/// Each run clears one word for each column, so there are few.
const RUNS_PER_THREAD: usize = 2;

pub(super) fn sizes(a: Rows, b: Rows, width: usize, out: Operand<i32>) -> Result<()> {
    let mean_length = b.columns.len() / b.offsets.len() + 1;
    share_rows(a.offsets, ENTRY_COST * mean_length, RUNS_PER_THREAD, &|rows| {
        // The last row that had each column, counted from 1.
        let mut seen = vec![0u32; width];
        // SAFETY: each run has its own rows.
        for (size, row) in unsafe { claim(out, rows.clone())? }.iter_mut().zip(rows) {
            let (mark, mut count) = (row as u32 + 1, 0);
            for &inner in a.of(row)? {
                for &column in b.of(at(inner))? {
                    count += i32::from(std::mem::replace(seen.get_mut(at(column))?, mark) != mark);
                }
            }
            *size = count;
        }
        Some(())
    })
}

pub(super) fn entries<T: Value>(
    a: Matrix<T>,
    b: Matrix<T>,
    width: usize,
    (offsets, columns, values): (&[i32], Operand<i32>, Operand<T>),
) -> Result<()> {
    share_rows(offsets, 4 * ENTRY_COST, RUNS_PER_THREAD, &|rows| {
        let own = span(offsets, rows.clone())?;
        // SAFETY: each run has its own entries.
        let (columns, values) = unsafe { (claim(columns, own.clone())?, claim(values, own)?) };
        // How many entries had been made just after each column's latest.
        let (mut ends, mut made) = (vec![0u32; width], 0);
        for row in rows {
            let ((inners, factors), first) = (a.row(row)?, made);
            for (&inner, &factor) in inners.iter().zip(factors) {
                let (of_b, terms) = b.row(at(inner))?;
                for (&column, &term) in of_b.iter().zip(terms) {
                    let (end, term) = (ends.get_mut(at(column))?, factor.times(term));
                    if *end as usize > first {
                        let sum = values.get_mut(*end as usize - 1)?;
                        *sum = sum.plus(term);
                    } else {
                        (*columns.get_mut(made)?, *values.get_mut(made)?) = (column, term);
                        made += 1;
                        *end = made as u32;
                    }
                }
            }
        }
        Some(())
    })
}
