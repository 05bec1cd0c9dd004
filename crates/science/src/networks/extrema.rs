//! Extremes and norms over any dimensions, whose gradient goes to the first of equal elements.

use rushlight_tensor::wrap_dim;

use super::prelude::*;

/// What [`reduce`] computes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduce {
    /// The greatest element.
    Max,
    /// The least element.
    Min,
    /// The vector norm of this order.
    Norm(f64),
}

impl Reduce {
    fn name(self) -> &'static str {
        match self {
            Self::Max => "max",
            Self::Min => "min",
            Self::Norm(_) => "norm",
        }
    }
}

/// Reduces `dims`, or all dimensions if none is named. Where an extreme is reached several times,
/// the first place in row-major order takes the whole gradient.
pub fn reduce(x: &Tensor, how: Reduce, dims: &[i64], keepdim: bool) -> Result<Tensor> {
    let (op, rank) = (how.name(), x.rank());
    let named = dims.iter().map(|&dim| wrap_dim(op, dim, rank)).collect::<Result<Vec<_>>>()?;
    let (reduced, kept): (Vec<_>, Vec<_>) =
        (0..rank).partition(|dim| dims.is_empty() || named.contains(dim));
    ensure!(dims.len() <= reduced.len().max(1), Value, "{op}: {} repeats one", ShapeText(dims));
    let (x, takes_max) = match how {
        Reduce::Norm(order) if order.is_infinite() => (x.abs()?, order > 0.0),
        Reduce::Norm(order) => return x.vector_norm(order, dims, keepdim),
        _ => (x.clone(), how == Reduce::Max),
    };
    let size = |dim: &usize| x.shape()[*dim];
    let mut shape = Vec::from_iter(kept.iter().map(size));
    shape.push(reduced.iter().map(size).product());
    let lines = x.permute([&kept[..], &reduced].concat())?.reshape(shape)?;
    let (best, _) = if takes_max { lines.max_dim(-1, false) } else { lines.min_dim(-1, false) }?;
    if !keepdim {
        return Ok(best);
    }
    best.view(Vec::from_iter((0..rank).map(|dim| if kept.contains(&dim) { size(&dim) } else { 1 })))
}

impl ITensor {
    /// [`reduce`] over `inds`, or over all indices if none is named.
    pub fn reduce(&self, how: Reduce, inds: &[Index]) -> Result<Self> {
        let dims = Vec::from_iter(self.axes(how.name(), inds)?.into_iter().map(|dim| dim as i64));
        let kept = if inds.is_empty() { Vec::new() } else { self.other_inds(inds) };
        Self::new(reduce(self.tensor(), how, &dims, false)?, kept)
    }
}
