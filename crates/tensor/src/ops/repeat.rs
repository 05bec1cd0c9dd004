//! Repeating a whole tensor, or each of its slices.

use rushlight_engine::block_on;

use super::gather::require_indices;
use super::selection::Selection;
use crate::prelude::*;

impl Tensor {
    /// Copies of the tensor side by side, `counts[d]` of them along dimension `d`. Extra counts
    /// add leading dimensions.
    pub fn repeat(&self, counts: impl Into<Sizes>) -> Result<Tensor> {
        let counts = counts.into().resolve("repeat")?;
        let Some(extra) = counts.len().checked_sub(self.rank()) else {
            let (counts, shape) = (ShapeText(&counts), ShapeText(self.shape()));
            bail!(Runtime, "repeat: counts {counts} are too few for shape {shape}");
        };
        let (mut once, mut repeated, mut shape) = (Shape::new(), Shape::new(), Shape::new());
        for (dim, &count) in counts.iter().enumerate() {
            let size = dim.checked_sub(extra).map_or(1, |dim| self.shape()[dim]);
            if count != 1 {
                once.push(1);
                repeated.push(count);
            }
            once.push(size);
            repeated.push(size);
            shape.push(size.saturating_mul(count));
        }
        self.view(once)?.expand(repeated)?.copy_in(MemoryFormat::Contiguous)?.view(shape)
    }

    /// Like [`Tensor::repeat`], but missing leading counts are 1.
    pub fn tile(&self, counts: impl Into<Sizes>) -> Result<Tensor> {
        let mut counts = counts.into().resolve("tile")?;
        counts.insert_many(0, (counts.len()..self.rank()).map(|_| 1));
        self.repeat(counts)
    }

    /// Repeats each slice along `dim` `count` times in a row.
    pub fn repeat_interleave(&self, count: i64, dim: i64) -> Result<Tensor> {
        ensure!(count >= 0, Runtime, "repeat_interleave: cannot repeat {count} times");
        self.size(dim)?;
        let axis = wrap_dim("repeat_interleave", dim, self.rank())?;
        let (mut repeated, after) = (Shape::from_slice(self.shape()), axis as i64 + 1);
        repeated.insert(axis + 1, count as usize);
        let copies = self.unsqueeze(after)?.expand(repeated)?.copy_in(MemoryFormat::Contiguous)?;
        copies.flatten(axis as i64, after)
    }

    /// Repeats slice `i` along `dim` `counts[i]` times in a row.
    pub fn repeat_each(&self, counts: &Tensor, dim: i64) -> Result<Tensor> {
        block_on(self.repeat_each_async(counts, dim))
    }

    /// [`Tensor::repeat_each`], for hosts that cannot wait for a GPU.
    pub async fn repeat_each_async(&self, counts: &Tensor, dim: i64) -> Result<Tensor> {
        let op = "repeat_interleave";
        require_indices(op, counts)?;
        let (size, axis) = (self.size(dim)?, wrap_dim(op, dim, self.rank())?);
        ensure!(
            counts.rank() <= 1 && (counts.numel() == 1 || counts.numel() == size),
            Runtime,
            "{op}: counts of shape {} do not match dim {dim} of {}",
            ShapeText(counts.shape()),
            ShapeText(self.shape())
        );
        if size == 0 {
            return self.copy();
        }
        let counts = counts.to(self.device(), DType::I64)?.expand([size])?;
        let ends = counts.cumsum(0, None)?;
        let facts =
            Tensor::stack(&[counts.min()?, ends.select(0, -1)?], 0)?.read_vec::<i64>().await?;
        ensure!(facts[0] >= 0, Runtime, "{op}: cannot repeat {} times", facts[0]);
        let total = Sizes::from([facts[1]]).resolve(op)?[0];
        let sources = ends.count_preceding(&Tensor::arange_to(total, self.device())?, true)?;
        Selection::slices(self.shape(), axis, &sources).read("IndexSelectBackward0", self)
    }
}
