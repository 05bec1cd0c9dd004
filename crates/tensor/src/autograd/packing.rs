//! Lets the host keep a node's saved tensors in a form of its own: the base of activation
//! checkpointing and offloading. The host collects what was saved after each of its calls, and
//! backward asks for the tensors again.

use std::cell::{Cell, RefCell};
use std::sync::{Arc, Weak};

use super::hooks::HostObject;
use super::lock;
use super::mode::Mode;
use super::node::{Edge, Node, Record, Saved};
use crate::prelude::*;

thread_local! {
    static IS_WATCHING: Cell<bool> = const { Cell::new(false) };
    static RECORDED: RefCell<Vec<Weak<Record>>> = const { RefCell::new(Vec::new()) };
}

/// What the host keeps in place of a tensor, and how that tensor was tied to the graph.
pub(super) struct Packed {
    object: HostObject,
    edge: Option<Edge>,
    /// Set for an output of the node itself.
    output: Option<u32>,
}

/// Sets whether this thread lists what its new nodes save, and empties the list.
pub fn watch_saved(on: bool) {
    IS_WATCHING.set(on);
    RECORDED.take();
}

/// What was saved since the last call, oldest first, each with its node and its slot there.
pub fn take_saved() -> Vec<(Node, usize, Tensor)> {
    let mut found = Vec::new();
    for node in RECORDED.take().iter().filter_map(Weak::upgrade).map(Node) {
        for (slot, value) in lock(&node.0.saved).iter().flatten().enumerate() {
            // An overwritten value stays for backward to refuse; a tangent could not be restored.
            if let Saved::Tensor { tensor, version, .. } = value
                && tensor.version() == *version
                && !tensor.is_dual()
            {
                found.push((node.clone(), slot, tensor.clone()));
            }
        }
    }
    found
}

impl Node {
    #[inline]
    pub(super) fn list_if_watched(&self) {
        if IS_WATCHING.get() {
            RECORDED.with_borrow_mut(|recorded| recorded.push(Arc::downgrade(&self.0)));
        }
    }

    /// Keeps `object` in place of the tensor in a slot that [`take_saved`] gave.
    pub fn pack(&self, slot: usize, object: HostObject) {
        let old = lock(&self.0.saved).as_ref().and_then(|saved| saved.get(slot).cloned());
        let Some(Saved::Tensor { tensor, output, .. }) = old else { return };
        let packed = Packed { object, edge: tensor.edge(), output };
        self.hooks(); // Backward lets only nodes with hooks call the host.
        if let Some(saved) = &mut *lock(&self.0.saved) {
            saved[slot] = Saved::Packed(Arc::new(packed));
        }
    }

    /// Puts the host's `tensors` in the places of the packed values, in order.
    pub(super) fn restore(&self, saved: &mut [Saved], tensors: Vec<Option<Tensor>>) -> Result<()> {
        let mut tensors = tensors.into_iter();
        for value in saved {
            let Saved::Packed(packed) = value else { continue };
            let Some(tensor) = tensors.next().flatten().map(|tensor| tensor.detach()) else {
                bail!(Type, "{}: an unpack hook must return a tensor", self.name());
            };
            if Mode::current().records() && is_differentiable(tensor.dtype()) {
                let own = |output| Edge { node: self.clone(), output: output as usize };
                tensor.set_edge(packed.output.map(own).or_else(|| packed.edge.clone()));
            }
            *value = Saved::input(&tensor);
        }
        Ok(())
    }
}

/// The host's objects among saved values, in order.
pub(super) fn packed_objects(saved: &[Saved]) -> Vec<HostObject> {
    let object = |value: &Saved| match value {
        Saved::Packed(packed) => Some(packed.object.clone()),
        _ => None,
    };
    saved.iter().filter_map(object).collect()
}
