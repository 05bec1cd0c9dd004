//! Gaussian elimination with partial pivoting on a band matrix.

use faer::Mat;

use crate::blocks::{subtract_multiple, two_columns};
use crate::number::{Double, place_of_largest};
use crate::operands::Item;

pub fn solve<T: Double>(mut item: Item, above: usize) {
    let (given, mut x) = (item.load::<T>(0), item.load::<T>(1));
    let (size, below) = (given.ncols(), given.nrows() - above - 1);
    // Exchanging rows widens the upper band by the lower one. Row `reach` holds the diagonal.
    let reach = above + below;
    let mut bands = Mat::from_fn(reach + below + 1, size, |i, j| {
        if i < below { T::of(0.0) } else { given[(i - below, j)] }
    });
    let mut info = 0;
    for k in 0..size {
        let height = below.min(size - 1 - k) + 1;
        let column = &mut bands.col_as_slice_mut(k)[reach..reach + height];
        let best = place_of_largest(column.iter().map(|x| x.size()));
        column.swap(0, best);
        let head = column[0];
        info = if info == 0 && head.vanishes() { k + 1 } else { info };
        column[1..].iter_mut().for_each(|x| *x = x.over(head));
        let eliminate = |target: &mut [T], multipliers: &[T]| {
            target.swap(0, best);
            let factor = target[0];
            subtract_multiple(&mut target[1..height], &multipliers[reach + 1..], factor);
        };
        for j in k + 1..size.min(k + reach + 1) {
            let (multipliers, target) = two_columns(bands.as_mut(), k, j);
            eliminate(&mut target[reach + k - j..], multipliers);
        }
        for j in 0..x.ncols() {
            eliminate(&mut x.col_as_slice_mut(j)[k..], bands.col_as_slice(k));
        }
    }
    for j in 0..x.ncols() {
        let x = x.col_as_slice_mut(j);
        for k in (0..size).rev() {
            let (column, first) = (bands.col_as_slice(k), k.saturating_sub(reach));
            let value = x[k].over(column[reach]);
            x[k] = value;
            subtract_multiple(&mut x[first..k], &column[reach + first - k..], value);
        }
    }
    item.store(&x);
    item.put_info(info);
}
