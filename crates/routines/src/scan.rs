//! Running sums, products and extremes along the last dimension.

use rushlight_ir::{Combine, Result};

use crate::combine::Number;
use crate::matrix::Matrix;
use crate::operand::Operand;
use crate::tasks::{self, SCALAR_COST};

/// How many lines advance together when they lie side by side in memory.
const ABREAST: usize = 256;

pub fn scan<T: Number>(combine: Combine, x: Operand<T>, y: Operand<T>) -> Result<()> {
    let (layout, last) = (x.layout(), x.shape().len().saturating_sub(1));
    let distance = |dim: usize| layout.strides[dim].unsigned_abs();
    let across = (0..last).filter(|&dim| layout.shape[dim] > 1).min_by_key(|&dim| distance(dim));
    let [lines, length] = x.lines(across, 0).shape();
    // Lines that lie far apart would share the cache's sets, which costs more than it hides.
    let are_close = across.is_some_and(|dim| distance(dim) < distance(last).max(16));
    let abreast = if are_close { ABREAST } else { 1 };
    let bundles = lines.div_ceil(abreast);
    let cost = lines.min(abreast) * length * SCALAR_COST;
    tasks::share(layout.numel() / (lines * length) * bundles, cost, &|items| {
        for item in items {
            let first = item % bundles * abreast;
            let [x, y] = [x, y].map(|all| {
                all.lines(across, item / bundles).row_block(first..lines.min(first + abreast))
            });
            match combine {
                Combine::Add => scan_lines(x, y, Number::plus),
                Combine::Mul => scan_lines(x, y, Number::times),
                Combine::Max => scan_lines(x, y, Number::greater),
                Combine::Min => scan_lines(x, y, Number::lesser),
                Combine::Replace => scan_lines(x, y, |_, next| next),
            }
        }
        Ok(())
    })
}

fn scan_lines<T: Number>(
    x: Matrix<T>,
    y: Matrix<T>,
    combine: impl Fn(T::Wide, T::Wide) -> T::Wide,
) {
    let advance = |totals: &mut [T::Wide]| {
        for (line, total) in totals.iter_mut().enumerate() {
            *total = x.get(line, 0).widen();
            y.set(line, 0, x.get(line, 0));
        }
        for at in 1..x.cols() {
            for (line, total) in totals.iter_mut().enumerate() {
                *total = combine(*total, x.get(line, at).widen());
                y.set(line, at, T::narrow(*total));
            }
        }
    };
    let mut total = x.get(0, 0).widen();
    if x.rows() > 1 {
        return advance(&mut [total; ABREAST][..x.rows()]);
    }
    y.set(0, 0, x.get(0, 0));
    for at in 1..x.cols() {
        total = combine(total, x.get(0, at).widen());
        y.set(0, at, T::narrow(total));
    }
}
