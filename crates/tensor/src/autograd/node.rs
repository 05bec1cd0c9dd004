//! The nodes of the backward graph, and the values that they keep.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock, Weak};

use super::hooks::{Hooks, HostObject};
use super::lock;
use super::mode::Mode;
use super::packing::{Packed, packed_objects};
use super::pass::Rule;
use crate::batching::NodeLevels;
use crate::prelude::*;
use crate::tensor::Inner;

pub(super) static NEXT_SEQUENCE: AtomicU64 = AtomicU64::new(1);

/// One recorded operation: PyTorch's `grad_fn`.
#[derive(Clone)]
pub struct Node(pub(super) Arc<Record>);

pub(super) struct Record {
    pub name: Cow<'static, str>,
    /// Edges always lead to lower numbers, so falling order is an order for backward.
    pub sequence: u64,
    pub edges: Edges,
    pub outputs: SmallVec<[Slot; 1]>,
    /// `None` once a backward pass has freed the values.
    pub saved: Mutex<Option<SavedList>>,
    pub kind: Kind,
    pub levels: NodeLevels,
    pub hooks: OnceLock<Arc<Mutex<Hooks>>>,
}

pub(super) type Edges = SmallVec<[Option<Edge>; 2]>;
pub(super) type SavedList = SmallVec<[Saved; 2]>;

pub(super) enum Kind {
    Rule(Rule),
    /// Adds to the `grad` of a leaf, which owns the node.
    Leaf(Weak<Inner>),
    /// A function of the host language, which the host must run.
    Function {
        function: HostObject,
        materialize_grads: bool,
    },
}

/// The way from a tensor to the node that made it.
#[derive(Clone)]
pub(super) struct Edge {
    pub node: Node,
    pub output: usize,
}

impl Edge {
    #[inline]
    pub fn slot(&self) -> &Slot {
        &self.node.0.outputs[self.output]
    }
}

/// What the gradient of a tensor must look like.
#[derive(PartialEq)]
pub(super) struct Slot {
    pub shape: Shape,
    pub dtype: DType,
    pub device: Device,
}

impl Slot {
    #[inline]
    pub fn of(tensor: &Tensor) -> Self {
        let form = tensor.form();
        Self {
            shape: Shape::from_slice(&form.layout.shape),
            dtype: form.dtype,
            device: form.device,
        }
    }

    pub fn zeros(&self) -> Result<Tensor> {
        Tensor::filled(&self.shape, 0, self.dtype, self.device)
    }

    /// Undoes the broadcasting and promotion that the tensor went through.
    #[inline]
    pub fn conform(&self, mut grad: Tensor) -> Result<Tensor> {
        if !same_shape(grad.shape(), &self.shape) {
            grad = grad.sum_to_shape(&self.shape)?;
        }
        if grad.dtype() == self.dtype && grad.device() == self.device {
            return Ok(grad);
        }
        grad.to(self.device, self.dtype)
    }
}

/// A value kept for a rule.
#[derive(Clone)]
pub(super) enum Saved {
    Nothing,
    Scalar(Scalar),
    Tensor {
        tensor: Tensor,
        version: u32,
        /// Set for an output of the node itself, which is kept without its history to avoid a cycle.
        output: Option<u32>,
    },
    /// A tensor that the host keeps.
    Packed(Arc<Packed>),
}

impl Saved {
    #[inline]
    pub fn input(tensor: &Tensor) -> Self {
        Self::Tensor { tensor: tensor.clone(), version: tensor.version(), output: None }
    }

    pub fn output(tensor: &Tensor, index: usize) -> Self {
        let output = Some(index as u32);
        Self::Tensor { tensor: tensor.detach(), version: tensor.version(), output }
    }

    #[inline]
    pub fn tensor(&self) -> Option<&Tensor> {
        if let Self::Tensor { tensor, .. } = self { Some(tensor) } else { None }
    }
}

pub(super) fn check_savable(name: &str, saved: &[Saved]) -> Result<()> {
    ensure!(
        !saved.iter().filter_map(Saved::tensor).any(Tensor::is_inference),
        Runtime,
        "{name}: Inference tensors cannot be saved for backward; clone the tensor outside \
         inference mode first"
    );
    Ok(())
}

impl Node {
    #[inline]
    pub(super) fn new(
        name: Cow<'static, str>,
        edges: Edges,
        outputs: SmallVec<[Slot; 1]>,
        saved: SavedList,
        kind: Kind,
        levels: NodeLevels,
    ) -> Self {
        let sequence = NEXT_SEQUENCE.fetch_add(1, Ordering::Relaxed);
        let (saved, hooks) = (Mutex::new(Some(saved)), OnceLock::new());
        let record = Record { name, sequence, edges, outputs, saved, kind, levels, hooks };
        let node = Self(Arc::new(record));
        node.list_if_watched();
        node
    }

    /// A name such as `MulBackward0`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// A number that no other living node has.
    #[inline]
    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0) as usize
    }

    /// For each input, the node that made it and which of that node's outputs it is.
    pub fn next_functions(&self) -> Vec<(Option<Node>, usize)> {
        let pair = |edge: &Edge| (Some(edge.node.clone()), edge.output);
        self.0.edges.iter().map(|edge| edge.as_ref().map_or((None, 0), pair)).collect()
    }

    /// The leaf whose gradient this node accumulates, if it does and the leaf is alive.
    pub fn variable(&self) -> Option<Tensor> {
        if let Kind::Leaf(leaf) = &self.0.kind { leaf.upgrade().map(Tensor) } else { None }
    }

    /// The host's function, if this node was recorded for one.
    pub fn function(&self) -> Option<HostObject> {
        let Kind::Function { function, .. } = &self.0.kind else { return None };
        Some(function.clone())
    }

    /// The tensors kept for backward.
    pub fn saved_tensors(&self) -> Result<Vec<Option<Tensor>>> {
        let saved = Mode::RECORDING.within(|| self.unpack(true))?;
        ensure!(
            packed_objects(&saved).is_empty(),
            NotImplemented,
            "{}: tensors that a hook has packed can be read only in backward",
            self.name()
        );
        Ok(saved.iter().map(|value| value.tensor().cloned()).collect())
    }

    #[inline]
    pub(super) fn is_leaf(&self) -> bool {
        matches!(self.0.kind, Kind::Leaf(_))
    }

    /// The saved values, checked, and freed from the node unless `keep`.
    pub(super) fn unpack(&self, keep: bool) -> Result<SavedList> {
        let mut held = lock(&self.0.saved);
        // A node that saved no tensor can run any number of times.
        let is_small = |value: &Saved| matches!(value, Saved::Nothing | Saved::Scalar(_));
        let keep = keep || held.iter().flatten().all(is_small);
        let saved = if keep { held.clone() } else { held.take() };
        drop(held);
        let Some(mut saved) = saved else {
            bail!(
                Runtime,
                "{}: Trying to backward through the graph a second time, after its saved tensors \
                 were freed; pass retain_graph=True to the first backward",
                self.name()
            );
        };
        for value in &mut saved {
            let Saved::Tensor { tensor, version, output } = value else { continue };
            ensure!(
                tensor.version() == *version,
                Runtime,
                "{}: one of the variables needed for gradient computation has been modified by an \
                 inplace operation: a {} tensor of shape {} is at version {}; expected version \
                 {version}",
                self.name(),
                tensor.dtype(),
                ShapeText(tensor.shape()),
                tensor.version()
            );
            if let Some(output) = *output
                && Mode::current().records()
                && is_differentiable(tensor.dtype())
            {
                let whole = tensor.detach();
                whole.set_edge(Some(Edge { node: self.clone(), output: output as usize }));
                whole.copy_tangents(tensor);
                *tensor = whole;
            }
        }
        Ok(saved)
    }
}

/// How many nodes may be dropped inside one another before the rest is put off.
const DROP_DEPTH: u32 = 16;

type Remains = (Edges, Option<SavedList>, Kind);

thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
    static HAS_DEFERRED: Cell<bool> = const { Cell::new(false) };
    static DEFERRED: RefCell<Vec<Remains>> = const { RefCell::new(Vec::new()) };
}

impl Drop for Record {
    /// Bounds the recursion, whether the chain runs through edges, saved tensors or host objects.
    fn drop(&mut self) {
        let saved = self.saved.get_mut().map_or(None, Option::take);
        let kind = std::mem::replace(&mut self.kind, Kind::Leaf(Weak::new()));
        let remains = (std::mem::take(&mut self.edges), saved, kind);
        let depth = DEPTH.get();
        if depth >= DROP_DEPTH {
            // A thread that is ending has no list any more, and drops in place.
            HAS_DEFERRED.set(DEFERRED.try_with(|list| list.borrow_mut().push(remains)).is_ok());
            return;
        }
        DEPTH.set(depth + 1);
        drop(remains);
        if depth == 0 && HAS_DEFERRED.get() {
            while let Some(remains) = DEFERRED.with_borrow_mut(Vec::pop) {
                drop(remains);
            }
            HAS_DEFERRED.set(false);
        }
        DEPTH.set(depth);
    }
}
