//! Listing combinations and coordinates, in results whose size is known without a read.

use crate::prelude::*;

/// The most places that `combinations` lists on the host.
const MAX_PLACES: usize = 1 << 28;

impl Tensor {
    /// Every choice of `count` elements of a vector, in order, as the rows of a matrix.
    pub fn combinations(&self, count: i64, with_replacement: bool) -> Result<Tensor> {
        let (op, shape) = ("combinations", ShapeText(self.shape()));
        ensure!(self.rank() == 1, Runtime, "{op}: needs a vector, not shape {shape}");
        ensure!(count >= 0, Runtime, "{op}: cannot choose {count} elements");
        if count == 0 {
            return self.narrow(0, 0, 0)?.copy();
        }
        let (count, length, gap) = (count as usize, self.numel(), usize::from(!with_replacement));
        let pool = if with_replacement { (length + count).saturating_sub(1) } else { length };
        let too_many =
            || error!(Runtime, "{op}: there are too many choices of {count} from {length}");
        let mut rows = usize::from(count <= pool);
        for taken in 0..count.min(pool.saturating_sub(count)) {
            rows = rows.checked_mul(pool - taken).ok_or_else(too_many)? / (taken + 1);
        }
        let total =
            rows.checked_mul(count).filter(|&total| total <= MAX_PLACES).ok_or_else(too_many)?;
        let mut places = Vec::from_iter((0..count.min(total)).map(|at| (at * gap) as i64));
        while places.len() < total {
            let start = places.len();
            places.extend_from_within(start - count..);
            let row = &mut places[start..];
            let has_room = |&at: &usize| row[at] as usize + (count - 1 - at) * gap + 1 < length;
            let moved = (0..count).rfind(has_room).unwrap_or(0);
            row[moved] += 1;
            (moved + 1..count).for_each(|at| row[at] = row[at - 1] + gap as i64);
        }
        let places = Tensor::from_slice(&places, [total], Device::Cpu)?;
        self.index_select(0, &places)?.view([rows, count])
    }

    /// The coordinates in `shape` of these row-major positions, one tensor for each dimension.
    pub fn unravel_index(&self, shape: &[i64]) -> Result<Vec<Tensor>> {
        let (dtype, shown) = (self.dtype(), ShapeText(shape));
        ensure!(dtype.is_integer(), Type, "unravel_index: indices must be integers, not {dtype}");
        ensure!(shape.iter().all(|&size| size >= 0), Value, "unravel_index: bad shape {shown}");
        let (mut rest, mut coordinates) = (self.to_dtype(DType::I64)?, Vec::new());
        for &size in shape.iter().rev() {
            coordinates.insert(0, rest.remainder(size)?);
            rest = rest.floor_divide(size)?;
        }
        Ok(coordinates)
    }

    /// The first `count` rows of [`Tensor::nonzero`], filled up with `fill`.
    pub fn nonzero_static(&self, count: i64, fill: i64) -> Result<Tensor> {
        ensure!(count >= 0, Runtime, "nonzero_static: the size must not be negative: {count}");
        if self.numel() == 0 || self.rank() == 0 {
            return Tensor::filled(&[count as usize, self.rank()], fill, DType::I64, self.device());
        }
        let seen = self.ne(0)?.flatten(0, -1)?.cumsum(0, None)?;
        let places = seen.searchsorted(&Tensor::arange_to(count as usize, self.device())?, true)?;
        let coordinates = Tensor::stack(&places.unravel_index(&Sizes::from(self.shape()))?, 1)?;
        places.lt(self.numel())?.unsqueeze(1)?.choose(&coordinates, fill)
    }
}
