//! Primitives and transfers on batched operands.

use super::levels_of;
use crate::prelude::*;

impl Tensor {
    /// [`Tensor::write`], where the target or a source is batched.
    #[cold]
    pub(crate) fn write_all_samples(
        &self,
        primitive: Primitive,
        working: DType,
        sources: &[Source],
    ) -> Result<()> {
        let tensors = || sources.iter().filter_map(|source| source.tensor());
        let levels = levels_of(tensors().chain([self]));
        let is_read = tensors().any(|source| source.samples().root.is(&self.samples().root));
        self.make_room(&levels, self.fills_storage() && !is_read)?;
        let spread = |source: &Source| match source.tensor() {
            // Broadcasting repeats the others, but a reduction's input must have the full rank.
            Some(tensor) if tensor.is_batched() || matches!(primitive, Primitive::Reduce(_)) => {
                let mut tensor = tensor.clone();
                if tensor.device() != self.device() && tensor.is_host_number() {
                    tensor = tensor.transferred(self.device())?;
                }
                let mut layout = tensor.layout().clone();
                while layout.rank() < self.rank() {
                    layout.shape.insert(0, 1);
                    layout.strides.insert(0, 0);
                }
                tensor.with_layout(layout).spread(&levels).map(Some)
            }
            _ => Ok(None),
        };
        let spread = sources.iter().map(spread).collect::<Result<SmallVec<[_; 3]>>>()?;
        let pairs = sources.iter().zip(&spread);
        let sources: SmallVec<[_; 3]> =
            pairs.map(|(&own, spread)| spread.as_ref().map_or(own, Source::Tensor)).collect();
        self.spread(&levels)?.write(primitive, working, &sources)
    }

    /// [`Tensor::transferred`], of a batched tensor.
    #[cold]
    pub(crate) fn transfer_all_samples(&self, device: Device) -> Result<Tensor> {
        let packed = self.allocate_like(self.dtype())?;
        packed.write_copy(self)?;
        let (moved, levels) = (packed.all_samples()?.transferred(device)?, levels_of([self]));
        moved.inherit_value_range(self);
        Ok(levels.iter().fold(moved, |moved, &level| moved.as_samples(0, level)))
    }
}
