//! Chosen elements of the product of two dense matrices.

use rushlight_ir::Result;

use super::{ENTRY_COST, Value, at, claim, intact, read};
use crate::operand::Operand;
use crate::tasks;

const LANES: usize = 16;

pub(super) fn sampled<T: Value>(
    factors: [Operand<T>; 2],
    [rows, columns]: [&[i32]; 2],
    out: Operand<T>,
) -> Result<()> {
    let (width, [a, b]) = (factors[0].shape()[1], factors.map(read));
    tasks::share(rows.len(), ENTRY_COST + 2 * width, &|own| {
        intact(pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                // SAFETY: each task has its own entries.
                let out = unsafe { claim(out, own.clone())? };
                let places = rows[own.clone()].iter().zip(columns.get(own)?);
                for (out, (&row, &column)) in out.iter_mut().zip(places) {
                    *out = match width {
                        1 => a.get(at(row))?.times(*b.get(at(column))?),
                        _ => dot(line(a, row, width)?, line(b, column, width)?),
                    };
                }
                Some(())
            },
        ))
    })
}

#[inline(always)]
fn line<T>(matrix: &[T], row: i32, width: usize) -> Option<&[T]> {
    matrix.get(at(row).wrapping_mul(width)..)?.get(..width)
}

#[inline(always)]
fn dot<T: Value>(a: &[T], b: &[T]) -> T {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut total = T::zeroed();
    if !a.is_empty() {
        let mut sums = [T::zeroed(); LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                sums[lane] = sums[lane].plus(a[lane].times(b[lane]));
            }
        }
        // Hidden from the optimiser, which would otherwise narrow the loop to suit this tree.
        let mut sums = std::hint::black_box(sums);
        for half in [8, 4, 2, 1] {
            for lane in 0..half {
                sums[lane] = sums[lane].plus(sums[lane + half]);
            }
        }
        total = sums[0];
    }
    a_rest.iter().zip(b_rest).fold(total, |total, (&a, &b)| total.plus(a.times(b)))
}
