//! What lets reverse-mode transforms nest on one tape. Each gives its inputs nodes of their own,
//! and records its backward pass only if something outside it is watching.

use std::sync::Weak;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashSet;

use super::mode::{Mode, no_grad};
use super::node::NEXT_SEQUENCE;
use crate::prelude::*;

/// A point in time: the nodes recorded from now on belong to the transform that asks.
pub fn graph_mark() -> u64 {
    NEXT_SEQUENCE.load(Relaxed)
}

/// Whether a gradient could flow from these tensors, or from their tangents, to a leaf of the
/// user's or to a node from before `mark`.
pub fn is_watched(tensors: &[Tensor], mark: u64) -> bool {
    let (mut tensors, mut nodes) = (tensors.to_vec(), Vec::new());
    while let Some(tensor) = tensors.pop() {
        nodes.extend(tensor.edge().map(|edge| edge.node));
        tensors.extend(tensor.links().tangents.iter().map(|(_, tangent)| tangent.clone()));
    }
    let mut seen = FxHashSet::default();
    while let Some(node) = nodes.pop() {
        if node.0.sequence < mark || node.variable().is_some() {
            return true;
        }
        if seen.insert(node.0.sequence) {
            nodes.extend(node.0.edges.iter().flatten().map(|edge| edge.node.clone()));
        }
    }
    false
}

impl Tensor {
    /// An alias that a transform can differentiate with respect to. It keeps this tensor's history
    /// and tangents, and collects no `grad`.
    #[doc(hidden)]
    pub fn transform_input(&self) -> Result<Tensor> {
        ensure!(
            is_differentiable(self.dtype()),
            Runtime,
            "only Tensors of floating point and complex dtype can require gradients, not {}",
            self.dtype()
        );
        let alias = if self.is_inference() {
            Mode { inference: false, ..Mode::current() }.within(|| self.copy())?
        } else {
            self.identity(self.detach())?
        };
        if !alias.requires_grad() {
            alias.set_edge(Some(alias.edge_to_leaf(Weak::new())));
        }
        alias.mark_alias_of_input();
        Ok(alias)
    }

    /// An alias outside the graph that, unlike [`Tensor::detach`], keeps its tangents.
    #[doc(hidden)]
    pub fn without_history(&self) -> Result<Tensor> {
        let alias = self.detach();
        self.refresh();
        let tangents = self.links().tangents.clone();
        for (level, tangent) in tangents {
            no_grad(|| alias.set_tangent(&tangent.without_history()?, level as usize))?;
        }
        Ok(alias)
    }
}
