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

    fn drop_blocks(&self, op: &str, drawn: usize, p: f64, training: bool) -> Result<Tensor> {
        match self.kept_blocks(op, drawn, p, training)? {
            Some(kept) => self.mul(&kept)?.mul(if p < 1.0 { 1.0 / (1.0 - p) } else { 0.0 }),
            None => Ok(self.clone()),
        }
    }

    /// Draws once for each point of the first `drawn` dimensions, unless nothing can be dropped.
    fn kept_blocks(
        &self,
        op: &str,
        drawn: usize,
        p: f64,
        training: bool,
    ) -> Result<Option<Tensor>> {
        ensure!(
            (0.0..=1.0).contains(&p),
            Value,
            "{op}: the probability has to be between 0 and 1, but got {p}"
        );
        if !training || p == 0.0 || self.numel() == 0 {
            return Ok(None);
        }
        self.check_float(op)?;
        let mut blocks = self.layout().clone();
        blocks.shape[drawn..].fill(1);
        self.with_layout(blocks).bernoulli_mask(1.0 - p).map(Some)
    }

    /// Dropout that keeps the mean and variance of SELU's outputs; of whole `channels` if asked.
    pub fn alpha_dropout(&self, p: f64, training: bool, channels: bool) -> Result<Tensor> {
        /// Minus what SELU gives far below zero.
        const FLOOR: f64 = 1.758_099_340_847_376_6;
        let drawn = if channels { self.rank().min(2) } else { self.rank() };
        let Some(kept) = self.kept_blocks("alpha_dropout", drawn, p, training)? else {
            return Ok(self.clone());
        };
        let scale = if p < 1.0 { ((FLOOR * FLOOR * p + 1.0) * (1.0 - p)).powf(-0.5) } else { 0.0 };
        kept.choose(self, -FLOOR)?.add(FLOOR * p)?.mul(scale)
    }
}
