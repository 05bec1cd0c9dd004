//! Asking for gradients, and collecting them in `grad`.

use std::sync::{Arc, Weak};

use super::history::{REQUIRES_GRAD, RETAINS_GRAD};
use super::lock;
use super::mode::Mode;
use super::node::{Edge, Kind, Node, Slot};
use crate::batching::{NodeLevels, levels_of};
use crate::prelude::*;
use crate::tensor::Inner;

impl Tensor {
    /// Whether gradients flow to this tensor.
    #[inline]
    pub fn requires_grad(&self) -> bool {
        self.refresh();
        self.has(REQUIRES_GRAD)
    }

    /// Starts or stops the collecting of gradients in a leaf.
    pub fn set_requires_grad(&self, on: bool) -> Result<()> {
        ensure!(
            on || self.is_leaf(),
            Runtime,
            "requires_grad: you can only change requires_grad flags of leaf variables; use detach"
        );
        ensure!(
            !on || is_differentiable(self.dtype()),
            Runtime,
            "requires_grad: only Tensors of floating point and complex dtype can require \
             gradients, not {}",
            self.dtype()
        );
        ensure!(
            !on || !self.is_inference() || Mode::current().inference,
            Runtime,
            "requires_grad: an inference tensor cannot require grad outside inference mode"
        );
        self.set_flag(REQUIRES_GRAD, on);
        Ok(())
    }

    /// This tensor, now collecting gradients.
    pub fn with_grad(self) -> Result<Tensor> {
        self.set_requires_grad(true)?;
        Ok(self)
    }

    /// Whether no recorded operation made this tensor.
    pub fn is_leaf(&self) -> bool {
        self.refresh();
        !self.has(REQUIRES_GRAD)
            || self.links().edge.as_ref().is_none_or(|edge| edge.node.is_leaf())
    }

    /// The node that made this tensor.
    #[doc(hidden)]
    pub fn grad_fn(&self) -> Option<Node> {
        self.refresh();
        self.links().edge.as_ref().map(|edge| edge.node.clone()).filter(|node| !node.is_leaf())
    }

    /// Which output of its node this tensor is.
    #[doc(hidden)]
    pub fn output_nr(&self) -> usize {
        self.refresh();
        self.links().edge.as_ref().map_or(0, |edge| edge.output)
    }

    /// Makes this tensor a leaf that requires no gradient.
    pub fn detach_(&self) -> Result<()> {
        ensure!(self.base().is_none(), Runtime, "detach_: Can't detach views in-place; use detach");
        self.set_edge(None);
        self.set_flag(RETAINS_GRAD, false);
        self.clear_tangents(|_| true);
        Ok(())
    }

    /// The gradient collected so far.
    pub fn grad(&self) -> Option<Tensor> {
        self.links().grad.clone()
    }

    /// Replaces or clears the collected gradient.
    pub fn set_grad(&self, grad: Option<Tensor>) -> Result<()> {
        if let Some(grad) = &grad {
            ensure!(!grad.is(self), Runtime, "grad: a tensor cannot be its own gradient");
            ensure!(
                Slot::of(grad) == Slot::of(self),
                Runtime,
                "grad: cannot assign a {} gradient of shape {} on {} to a {} tensor of shape {} on {}",
                grad.dtype(),
                ShapeText(grad.shape()),
                grad.device(),
                self.dtype(),
                ShapeText(self.shape()),
                self.device()
            );
        }
        self.replace_grad(grad);
        Ok(())
    }

    /// Hands the old gradient back, so that it is dropped outside the lock.
    fn replace_grad(&self, grad: Option<Tensor>) -> Option<Tensor> {
        std::mem::replace(&mut self.links().grad, grad)
    }

    /// Has a tensor that is not a leaf collect its gradient too.
    pub fn retain_grad(&self) -> Result<()> {
        ensure!(self.requires_grad(), Runtime, "retain_grad: the tensor has requires_grad=False");
        if !self.is_leaf() && !self.retains_grad() {
            self.set_flag(RETAINS_GRAD, true);
            self.move_retention(None);
        }
        Ok(())
    }

    /// Whether [`Tensor::retain_grad`] is in force.
    pub fn retains_grad(&self) -> bool {
        self.has(RETAINS_GRAD)
    }

    /// Has the current node fill this tensor's `grad`, in place of `old`.
    pub(super) fn move_retention(&self, old: Option<&Edge>) {
        let this = Arc::downgrade(&self.0);
        if let Some(old) = old {
            lock(old.node.hooks()).retained.retain(|(_, tensor)| !tensor.ptr_eq(&this));
        }
        let edge = self.links().edge.clone();
        if let Some(edge) = edge {
            lock(edge.node.hooks()).retained.push((edge.output, this));
        }
    }

    pub(super) fn new_accumulator(&self) -> Edge {
        self.edge_to_leaf(Arc::downgrade(&self.0))
    }

    /// An end of the graph that adds this tensor's gradient to the `grad` of `leaf`, if that lives.
    pub(super) fn edge_to_leaf(&self, leaf: Weak<Inner>) -> Edge {
        let (slots, levels) = (smallvec![Slot::of(self)], NodeLevels::of([self], None));
        let name = "AccumulateGrad".into();
        let node = Node::new(name, smallvec![], slots, smallvec![], Kind::Leaf(leaf), levels);
        Edge { node, output: 0 }
    }

    /// Lets a leaf whose shape, dtype or device has changed take gradients of the new kind.
    pub(crate) fn renew_accumulator(&self) {
        let mut links = self.links();
        if let Some(old) = &links.edge
            && old.node.is_leaf()
            && *old.slot() != Slot::of(self)
        {
            let new = self.new_accumulator();
            new.node.0.hooks.get_or_init(|| old.node.hooks().clone());
            links.edge = Some(new);
        }
    }

    /// Adds to `grad`. The lock of `node` makes that one step for concurrent backward passes.
    pub(super) fn accumulate(&self, node: &Node, grad: Tensor) -> Result<()> {
        let grad = Slot::of(self).conform(grad)?;
        ensure!(
            !grad.is_batched() || levels_of([self, &grad]) == levels_of([self]),
            Runtime,
            "vmap: backward() cannot add a gradient for each sample to the `grad` of a tensor that \
             they share; use torch.func.grad or torch.func.vjp"
        );
        let _turn = lock(&node.0.saved);
        let total = match self.grad() {
            Some(total) if total.is_tracked() || grad.is_tracked() || !node.is_leaf() => {
                total.add(&grad)?
            }
            Some(total) if total.check_writable("backward").is_ok() => return total.add_(&grad),
            Some(total) => total.add(&grad)?,
            None => grad,
        };
        let layout = self.dense_layout();
        let fits = total.is_strided_as(&layout)
            && !total.is_conj()
            && total.pin().storage().bytes() == total.numel() * total.dtype().size();
        let total = if !fits || !total.is_sole_owner() {
            total.copy_as(layout)?
        } else if total.is_tracked() {
            total
        } else {
            total.with_layout(layout)
        };
        self.replace_grad(Some(total));
        Ok(())
    }
}
