//! Hooks on tensors and nodes. They are only stored here; the host runs them.

use std::any::Any;
use std::sync::{Arc, Mutex, Weak};

use super::lock;
use super::node::Node;
use crate::prelude::*;
use crate::tensor::Inner;

/// A hook or function of the host language.
pub type HostObject = Arc<dyn Any + Send + Sync>;

/// A hook written in Rust.
pub(super) type RustHook = Box<dyn Fn(&Tensor) -> Result<Option<Tensor>> + Send + Sync>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Moment {
    /// The gradient of this output is complete.
    Gradient(usize),
    BeforeNode,
    AfterNode,
    Accumulated,
}

#[derive(Default)]
pub(super) struct Hooks {
    next_id: u64,
    entries: Vec<(u64, Moment, HostObject)>,
    /// The tensors that keep the gradient of an output.
    pub retained: Vec<(usize, Weak<Inner>)>,
}

/// The means to remove a hook. Dropping it leaves the hook in place.
pub struct HookHandle {
    hooks: Weak<Mutex<Hooks>>,
    id: u64,
}

impl HookHandle {
    /// Removes the hook, if it is still there.
    pub fn remove(&self) {
        let Some(hooks) = self.hooks.upgrade() else { return };
        // Collected first, so that the host's object is released outside the lock.
        let removed: Vec<_> =
            lock(&hooks).entries.extract_if(.., |hook| hook.0 == self.id).collect();
        drop(removed);
    }
}

impl Node {
    pub(super) fn hooks(&self) -> &Arc<Mutex<Hooks>> {
        self.0.hooks.get_or_init(Arc::default)
    }

    #[inline]
    pub(super) fn has_hooks(&self) -> bool {
        self.0.hooks.get().is_some()
    }

    pub(super) fn hooks_at(&self, moment: Moment) -> Vec<HostObject> {
        let hooks = lock(self.hooks());
        hooks.entries.iter().filter(|hook| hook.1 == moment).map(|hook| hook.2.clone()).collect()
    }

    fn add_hook(&self, moment: Moment, hook: HostObject) -> HookHandle {
        let mut hooks = lock(self.hooks());
        let id = hooks.next_id;
        hooks.next_id += 1;
        hooks.entries.push((id, moment, hook));
        HookHandle { hooks: Arc::downgrade(self.hooks()), id }
    }

    /// Has the host see, and perhaps replace, the gradients of the outputs before this node runs.
    pub fn add_pre_hook(&self, hook: HostObject) -> HookHandle {
        self.add_hook(Moment::BeforeNode, hook)
    }

    /// Has the host see, and perhaps replace, the gradients that this node gives.
    pub fn add_post_hook(&self, hook: HostObject) -> HookHandle {
        self.add_hook(Moment::AfterNode, hook)
    }
}

impl Tensor {
    /// Calls `hook` with this tensor's gradient in each backward pass. A tensor that it returns
    /// replaces the gradient.
    pub fn register_hook(
        &self,
        hook: impl Fn(&Tensor) -> Result<Option<Tensor>> + Send + Sync + 'static,
    ) -> Result<HookHandle> {
        self.add_hook(Arc::new(Box::new(hook) as RustHook))
    }

    /// As [`Tensor::register_hook`], for a hook that the host runs.
    #[doc(hidden)]
    pub fn add_hook(&self, hook: HostObject) -> Result<HookHandle> {
        let Some(edge) = self.edge() else {
            bail!(Runtime, "cannot register a hook on a tensor that doesn't require gradient");
        };
        Ok(edge.node.add_hook(Moment::Gradient(edge.output), hook))
    }

    /// Visits the hooks that nothing but this one handle keeps alive, for a garbage collector.
    #[doc(hidden)]
    pub fn for_each_private_hook(&self, visit: &mut dyn FnMut(&HostObject)) {
        if self.handles() > 1 {
            return;
        }
        let links = self.links();
        let node = links.edge.as_ref().map(|edge| &edge.node.0);
        let hooks =
            node.filter(|node| Arc::strong_count(node) == 1).and_then(|node| node.hooks.get());
        if let Some(hooks) = hooks.filter(|hooks| Arc::strong_count(hooks) == 1) {
            let hooks = lock(hooks);
            let objects = hooks.entries.iter().map(|hook| &hook.2);
            objects.filter(|object| Arc::strong_count(object) == 1).for_each(visit);
        }
    }

    /// Has the host see this leaf each time its `grad` has been updated.
    #[doc(hidden)]
    pub fn add_post_accumulate_hook(&self, hook: HostObject) -> Result<HookHandle> {
        let Some(edge) = self.edge() else {
            bail!(Runtime, "cannot register a hook on a tensor that doesn't require gradient");
        };
        ensure!(
            edge.node.is_leaf(),
            Runtime,
            "post accumulate grad hooks cannot be registered on non-leaf tensors"
        );
        Ok(edge.node.add_hook(Moment::Accumulated, hook))
    }
}
