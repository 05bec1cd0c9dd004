//! Binary search in sorted rows, and membership tests.

use super::selection::Selection;
use crate::prelude::*;

impl Tensor {
    /// Where each of `values` would go in its row of this tensor, sorted along its last dimension:
    /// before equal elements, or with `right` after them. One row serves values of any shape.
    pub fn searchsorted(&self, values: &Tensor, right: bool) -> Result<Tensor> {
        let op = "searchsorted";
        same_device(op, [self, values])?;
        self.require_order(op)?;
        let leading = |x: &Tensor| x.shape().split_last().map(|(_, rest)| Shape::from_slice(rest));
        ensure!(
            self.rank() == 1 || (self.rank() > 1 && leading(self) == leading(values)),
            Runtime,
            "{op}: cannot search rows of shape {} for values of shape {}",
            ShapeText(self.shape()),
            ShapeText(values.shape())
        );
        let dtype = result_type(&[self.into(), values.into()])?;
        let values = values.detach().to(self.device(), dtype)?;
        self.detach().to_dtype(dtype)?.count_preceding(&values, right)
    }

    /// Whether each element is among those of `candidates`.
    pub fn isin(&self, candidates: &Tensor) -> Result<Tensor> {
        let dtype = result_type(&[self.into(), candidates.into()])?;
        let ordered = dtype.is_integer() || dtype.is_float();
        ensure!(ordered, Runtime, "isin: not defined for {dtype} values");
        let (device, count) = (same_device("isin", [self, candidates])?, candidates.numel());
        if count == 0 {
            return Tensor::filled(self.shape(), false, DType::Bool, device);
        }
        let x = self.detach().to(device, dtype)?;
        let sorted = candidates.detach().to(device, dtype)?.flatten(0, -1)?.sort(0, false)?.0;
        // NaN equals nothing, but would break the order that the search relies on.
        let keys =
            sorted.nan_to_num(Some(f64::INFINITY), Some(f64::INFINITY), Some(f64::NEG_INFINITY))?;
        let place = keys.count_preceding(&x, false)?.clamp_max(count - 1)?;
        Selection::slices(&[count], 0, &place).fetch(&sorted)?.eq(&x)
    }

    /// How many elements of its row come before each value. The search is unrolled, so it fuses.
    pub(super) fn count_preceding(&self, values: &Tensor, equal_too: bool) -> Result<Tensor> {
        let axis = self.rank() - 1;
        let length = self.shape()[axis];
        let mut count = Tensor::filled(values.shape(), 0, DType::I64, self.device())?;
        for bit in (0..usize::BITS - length.leading_zeros()).rev() {
            let trial = count.add(1usize << bit)?.clamp_max(length)?;
            let probe = match (axis, trial.sub(1)?) {
                (0, place) => Selection::slices(self.shape(), 0, &place),
                (_, place) => Selection::along(axis, &place),
            };
            let probe = probe.fetch(self)?;
            let too_far = if equal_too { probe.gt(values)? } else { probe.ge(values)? };
            count = too_far.choose(&count, &trial)?;
        }
        Ok(count.known_below(length + 1))
    }
}
