//! Padding the last dimensions. Amounts come in pairs, before and after, from the last dimension
//! backwards; negative ones crop.

use super::selection::Selection;
use crate::prelude::*;

/// Where padding takes its values from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PadMode {
    /// The mirror image, without the edge itself.
    Reflect,
    /// The edge.
    Replicate,
    /// The other end.
    Circular,
}

impl Tensor {
    /// Pads with `value`.
    pub fn pad_constant(&self, amounts: &[i64], value: impl Into<Scalar>) -> Result<Tensor> {
        let (shape, value) = (self.padded_shape(amounts)?, value.into());
        let out = Tensor::allocate(&shape, self.dtype(), self.device())?;
        if amounts.iter().any(|&amount| amount > 0) {
            check_fits("pad", value, self.dtype())?;
            out.write_copy(value)?;
        }
        let (mut from, mut to) = (self.layout().clone(), out.layout().clone());
        for (dim, before, _) in self.padded_dims(amounts) {
            let (skipped, start) = (before.min(0).unsigned_abs() as usize, before.max(0) as usize);
            let length =
                from.shape[dim].saturating_sub(skipped).min(shape[dim].saturating_sub(start));
            for (layout, start) in [(&mut from, skipped), (&mut to, start)] {
                let distance = (start as isize).wrapping_mul(layout.strides[dim]);
                layout.offset = layout.offset.wrapping_add_signed(distance);
                layout.shape[dim] = length;
            }
        }
        if to.numel() > 0 {
            out.with_layout(to).write_copy(&self.with_layout(from))?;
        }
        let undo: SmallVec<[i64; 6]> =
            amounts.iter().map(|amount| amount.saturating_neg()).collect();
        Derivative::of("ConstantPadNdBackward0", [self])
            .linear(&|t| t[0].pad_constant(amounts, 0))
            .each(out, move |pass, _| pass.grad().pad_constant(&undo, 0))
    }

    /// Pads one to three dimensions, after one or two others, with the tensor's own values.
    pub fn pad(&self, amounts: &[i64], mode: PadMode) -> Result<Tensor> {
        let (shape, count) = (self.padded_shape(amounts)?, amounts.len() / 2);
        let (given, wanted) = (ShapeText(self.shape()), ShapeText(amounts));
        ensure!(
            (1..=3).contains(&count) && (1..=2).contains(&(self.rank() - count)),
            NotImplemented,
            "pad: mode {mode:?} cannot pad shape {given} by {wanted}: it leaves one or two dimensions"
        );
        let (mut dims, mut indices) = (SmallVec::new(), SmallVec::new());
        for (dim, before, after) in self.padded_dims(amounts) {
            let size = self.shape()[dim] as i64;
            let kept = size + before.min(0) + after.min(0);
            let fits = match mode {
                PadMode::Reflect => before.max(after) < size,
                PadMode::Replicate => true,
                PadMode::Circular => before.max(after) <= size && (kept > 0 || shape[dim] == 0),
            };
            ensure!(size > 0 && fits, Runtime, "pad: mode {mode:?} cannot pad {given} by {wanted}");
            let place = Tensor::arange_to(shape[dim], self.device())?;
            let source = match mode {
                PadMode::Reflect => {
                    place.sub(before)?.abs()?.rsub(size - 1)?.abs()?.rsub(size - 1)?
                }
                PadMode::Replicate => place.sub(before)?.clamp_min(0)?.clamp_max(size - 1)?,
                PadMode::Circular => {
                    place.sub(before.max(0))?.remainder(kept.max(1))?.sub(before.min(0))?
                }
            };
            let mut line = Shape::from_elem(1, self.rank() - dim);
            line[0] = shape[dim];
            dims.insert(0, dim);
            indices.insert(0, source.view(line)?);
        }
        let common = &shape[self.rank() - count..];
        Selection::broadcast(self.shape(), dims, indices, common).read("PadBackward0", self)
    }

    fn padded_dims(&self, amounts: &[i64]) -> impl Iterator<Item = (usize, i64, i64)> {
        (0..self.rank())
            .rev()
            .zip(amounts.chunks_exact(2))
            .map(|(dim, pair)| (dim, pair[0], pair[1]))
    }

    fn padded_shape(&self, amounts: &[i64]) -> Result<Shape> {
        let (given, wanted) = (ShapeText(self.shape()), ShapeText(amounts));
        ensure!(
            amounts.len().is_multiple_of(2) && amounts.len() <= 2 * self.rank(),
            Runtime,
            "pad: {wanted} must be pairs, at most one for each dimension of {given}"
        );
        let mut shape = Shape::from_slice(self.shape());
        for (dim, before, after) in self.padded_dims(amounts) {
            let size = (shape[dim] as i64).checked_add(before).and_then(|n| n.checked_add(after));
            let Some(size) = size.and_then(|size| usize::try_from(size).ok()) else {
                bail!(Runtime, "pad: padding {given} by {wanted} gives an impossible size");
            };
            shape[dim] = size;
        }
        Ok(shape)
    }
}
