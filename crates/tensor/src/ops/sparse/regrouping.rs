//! How the values of one sparse matrix become those of another.

use std::sync::Arc;

use super::pattern::{SparsePattern, index_dtype, lasting, neighbours};
use crate::ops::selection::Selection;
use crate::prelude::*;

/// A new pattern, and where its values come from. It serves any number of sets of values.
#[derive(Clone)]
pub struct Regrouping {
    pub pattern: Arc<SparsePattern>,
    /// How many values there were.
    count: usize,
    sources: Sources,
}

#[derive(Clone)]
enum Sources {
    Same,
    Picked(Tensor),
    /// Each row of this lists the old values that make a new one.
    Summed(Arc<SparsePattern>),
}

impl Regrouping {
    pub(super) fn same(pattern: Arc<SparsePattern>) -> Self {
        Self { count: pattern.nnz(), pattern, sources: Sources::Same }
    }

    pub(super) fn picked(
        pattern: Arc<SparsePattern>,
        places: &Tensor,
        count: usize,
    ) -> Result<Self> {
        let sources = Sources::Picked(lasting(places, index_dtype([0, 0], count), count)?);
        Ok(Self { pattern, count, sources })
    }

    pub(super) fn summed(pattern: Arc<SparsePattern>, runs: Arc<SparsePattern>) -> Self {
        Self { pattern, count: runs.shape[1], sources: Sources::Summed(runs) }
    }

    /// This one, which sums nothing, and then `next`.
    pub(super) fn then(self, next: Self) -> Result<Self> {
        let Sources::Picked(first) = &self.sources else { return Ok(next) };
        match next.sources {
            Sources::Same => Ok(Self { pattern: next.pattern, ..self }),
            Sources::Picked(then) => Self::picked(next.pattern, &pick(first, &then)?, self.count),
            Sources::Summed(runs) => {
                let (shape, places) = ([runs.shape[0], self.count], pick(first, &runs.columns)?);
                let composed = SparsePattern::assemble(shape, &runs.offsets, &places, None)?;
                Ok(Self::summed(next.pattern, composed.no_longer_than(runs.longest.get())))
            }
        }
    }

    /// The new values. Each may be an array: entries run along the first dimension.
    pub fn apply(&self, values: &Tensor) -> Result<Tensor> {
        let (count, shape) = (self.count, ShapeText(values.shape()));
        let fits = values.shape().first() == Some(&count);
        ensure!(fits, Value, "{count} indices do not go with values of shape {shape}");
        same_device("sparse matrix", [&self.pattern.offsets, values])?;
        match &self.sources {
            Sources::Same => Ok(values.clone()),
            Sources::Picked(places) => pick(values, places),
            Sources::Summed(runs) => {
                let ones = Tensor::ones([runs.nnz()], values.dtype().real(), values.device())?;
                let mut shape = Shape::from_slice(values.shape());
                let flat = values.reshape([count, shape[1..].iter().product()])?;
                shape[0] = runs.shape[0];
                runs.product(&ones, &flat)?.reshape(shape)
            }
        }
    }

    /// For each new entry, what `labels` has for the first old entry that went into it.
    pub fn relabel(&self, labels: &Tensor) -> Result<Tensor> {
        match &self.sources {
            Sources::Summed(runs) => {
                pick(labels, &pick(&runs.columns, &neighbours(&runs.offsets)?[0])?)
            }
            _ => self.apply(labels),
        }
    }
}

/// `x[index]`, for indices that are known to be in range, so that nothing has to run at the call.
pub(super) fn pick(x: &Tensor, index: &Tensor) -> Result<Tensor> {
    Selection::slices(x.shape(), 0, index).read("IndexSelectBackward0", x)
}
