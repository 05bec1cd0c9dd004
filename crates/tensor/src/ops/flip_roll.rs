//! Reversing, rotating and rolling.

use crate::prelude::*;

impl Tensor {
    /// A copy with the order along each of `dims` reversed.
    pub fn flip(&self, dims: impl Into<Dims>) -> Result<Tensor> {
        let dims = dims.into();
        let set = if dims.is_empty_list() {
            DimSet::default()
        } else {
            dims.resolve("flip", self.rank())?
        };
        let out = self.allocate_like(self.dtype())?;
        if self.numel() > 0 {
            let mut mirrored = self.layout().clone();
            for dim in set.iter() {
                let reach = (mirrored.shape[dim] as isize - 1) * mirrored.strides[dim];
                mirrored.offset = mirrored.offset.wrapping_add_signed(reach);
                mirrored.strides[dim] *= -1;
            }
            out.write_copy(&self.with_layout(mirrored))?;
        }
        Derivative::of("FlipBackward0", [self])
            .linear(&|t| t[0].flip(set))
            .each(out, move |pass, _| pass.grad().flip(set))
    }

    /// Rotates by `turns` quarter turns, from the first of two dimensions towards the second.
    pub fn rot90(&self, turns: i64, dims: &[i64]) -> Result<Tensor> {
        let rank = self.rank() as i64;
        let valid = |dim: i64| (-rank..rank).contains(&dim);
        let (first, second) = match *dims {
            [a, b] if valid(a) && valid(b) && (a - b) % rank != 0 => (a, b),
            _ => bail!(
                Runtime,
                "rot90: {} is not a plane of {}",
                ShapeText(dims),
                ShapeText(self.shape())
            ),
        };
        match turns.rem_euclid(4) {
            0 => self.copy_in(MemoryFormat::Contiguous),
            1 => self.flip(second)?.transpose(first, second),
            2 => self.flip(dims),
            _ => self.flip(first)?.transpose(first, second),
        }
    }

    /// Shifts elements along `dims`, bringing those that fall off the end back to the start.
    /// Without `dims`, the flattened tensor is rolled.
    pub fn roll(&self, shifts: &[i64], dims: &[i64]) -> Result<Tensor> {
        if dims.is_empty() && shifts.len() == 1 {
            return self.flatten(0, -1)?.roll(shifts, &[0])?.view(self.shape());
        }
        ensure!(
            shifts.len() == dims.len() && !shifts.is_empty(),
            Runtime,
            "roll: shifts {} do not pair up with dims {}",
            ShapeText(shifts),
            ShapeText(dims)
        );
        shifts.iter().zip(dims).try_fold(self.clone(), |x, (&shift, &dim)| {
            if x.numel() == 0 {
                return x.copy();
            }
            let size = x.size(dim)? as i64;
            let moved = shift.rem_euclid(size);
            Tensor::cat(
                &[x.narrow(dim, size - moved, moved)?, x.narrow(dim, 0, size - moved)?],
                dim,
            )
        })
    }
}
