//! Dropout. Backward keeps only the mask, one byte to an element.

use crate::prelude::*;

impl Tensor {
    /// In `training`, zeroes each element with probability `p` and scales up the rest.
    pub fn dropout(&self, p: f64, training: bool) -> Result<Tensor> {
        self.drop_blocks("dropout", self.rank(), p, training)
    }

    /// Like [`Tensor::dropout`], for whole channels of `rank` trailing dimensions.
    pub fn channel_dropout(&self, rank: usize, p: f64, training: bool) -> Result<Tensor> {
        ensure!(
            self.rank() > rank,
            Runtime,
            "dropout{rank}d: expected channels of {rank} dimensions, but got shape {}",
            ShapeText(self.shape())
        );
        self.drop_blocks("dropout", self.rank() - rank, p, training)
    }

    /// Draws once for each point of the first `drawn` dimensions.
    fn drop_blocks(&self, op: &str, drawn: usize, p: f64, training: bool) -> Result<Tensor> {
        ensure!(
            (0.0..=1.0).contains(&p),
            Value,
            "{op}: the probability has to be between 0 and 1, but got {p}"
        );
        if !training || p == 0.0 || self.numel() == 0 {
            return Ok(self.clone());
        }
        self.check_float(op)?;
        let mut blocks = self.layout().clone();
        blocks.shape[drawn..].fill(1);
        let kept = self.with_layout(blocks).bernoulli_mask(1.0 - p)?;
        self.mul(&kept)?.mul(if p < 1.0 { 1.0 / (1.0 - p) } else { 0.0 })
    }
}
