//! Backward through a `vmap` that has ended.
//!
//! Inside a `vmap`, each sample has a gradient of its own for a tensor that they all share. Once
//! the `vmap` has ended, that tensor's gradient is their sum. So each node notes the levels of its
//! outputs, and a gradient is regrouped where it passes between nodes that differ.

use rushlight_engine::{Level, Stack};

use super::{Levels, levels_of};
use crate::prelude::*;

/// The levels at which the gradients of a node count for one sample each.
#[derive(Default)]
pub(crate) struct NodeLevels(Option<Box<Sides>>);

struct Sides {
    outputs: Levels,
    inputs: Levels,
}

impl NodeLevels {
    /// For a node with these outputs, which enters or leaves the level `crossed`.
    #[inline]
    pub fn of<'a>(outputs: impl IntoIterator<Item = &'a Tensor>, crossed: Option<Level>) -> Self {
        if !Stack::any_exists() {
            return Self(None);
        }
        let outputs = levels_of(outputs);
        let mut inputs = outputs.clone();
        match crossed {
            Some(level) if inputs.contains(&level) => inputs.retain(|own| *own != level),
            entered => inputs.extend(entered),
        }
        Self((outputs.len() + inputs.len() > 0).then(|| Box::new(Sides { outputs, inputs })))
    }

    /// Regroups a gradient that this node gives to `next`. Samples of the `open` levels stay apart.
    #[inline]
    pub fn hand_over(&self, grad: Tensor, next: &Self, open: &[Level]) -> Result<Tensor> {
        if self.0.is_none() && next.0.is_none() && !grad.is_batched() {
            return Ok(grad);
        }
        // An empty or constant result is unbatched, though its rule may use batched values.
        let mut from = levels_of([&grad]);
        from.extend(self.0.iter().flat_map(|sides| sides.inputs.iter().copied()));
        from.sort_unstable();
        from.dedup();
        regroup(grad, &from, next.0.as_ref().map_or(&[], |sides| &sides.outputs), open)
    }
}

fn regroup(mut grad: Tensor, from: &[Level], to: &[Level], open: &[Level]) -> Result<Tensor> {
    for level in from.iter().filter(|level| !to.contains(level) && !open.contains(level)) {
        grad = grad.unbatched(0, *level)?.sum_to_shape(grad.shape())?;
    }
    // A batched node had an output that all its samples share, so each takes an equal part.
    for level in to.iter().filter(|level| !from.contains(level) && !open.contains(level)) {
        grad = grad.div(level.size as f64)?;
    }
    Ok(grad)
}
