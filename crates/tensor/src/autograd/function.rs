//! Recording a differentiable function that is written in the host language.

use super::history::ALIASES_INPUT;
use super::hooks::HostObject;
use super::mode::Mode;
use super::node::{Edge, Edges, Kind, Node, Saved, Slot, check_savable};
use crate::batching::NodeLevels;
use crate::prelude::*;

/// A call of a custom function whose forward part the host has just run with recording off.
/// `None` stands for a value that is not a tensor.
pub struct FunctionCall {
    pub name: String,
    /// Handed back when backward reaches the node.
    pub function: HostObject,
    pub inputs: Vec<Option<Tensor>>,
    pub outputs: Vec<Option<Tensor>>,
    pub saved: Vec<Option<Tensor>>,
    /// Inputs that were written in place.
    pub dirty: Vec<Tensor>,
    /// Outputs that take no gradient.
    pub non_differentiable: Vec<Tensor>,
    /// Whether an output that got no gradient is given zeros.
    pub materialize_grads: bool,
}

impl Slot {
    /// The slot of an output that is not a tensor.
    fn placeholder() -> Self {
        Self { shape: smallvec![usize::MAX], dtype: DType::Bool, device: Device::Meta }
    }

    pub(super) fn is_placeholder(&self) -> bool {
        *self == Self::placeholder()
    }
}

fn position(list: &[Option<Tensor>], tensor: &Tensor) -> Option<usize> {
    list.iter().position(|item| item.as_ref().is_some_and(|item| item.is(tensor)))
}

impl FunctionCall {
    /// Gives the outputs that the caller should see, and the node if one was needed.
    pub fn record(self) -> Result<(Vec<Option<Tensor>>, Option<Node>)> {
        let Self { name, function, inputs, outputs, saved, dirty, non_differentiable, .. } = self;
        let is_in = |list: &[Tensor], tensor: &Tensor| list.iter().any(|item| item.is(tensor));
        let records = Mode::current().records();
        let edges: Edges =
            inputs.iter().map(|input| input.as_ref().filter(|_| records)?.edge()).collect();
        let is_needed = edges.iter().any(Option::is_some);
        for tensor in &dirty {
            ensure!(
                position(&inputs, tensor).is_some() && position(&outputs, tensor).is_some(),
                Runtime,
                "{name}: a tensor marked dirty must be both an input and an output"
            );
            if is_needed {
                tensor.check_mutable(&name)?;
                tensor.check_recordable(&name)?;
            }
        }
        // Anything but a dirty input is handed out as an alias: the host may hold the original,
        // and history on that would close a cycle through the node.
        let visible = |output: &Tensor| {
            let is_reused = is_needed || position(&inputs, output).is_some();
            if is_reused && !is_in(&dirty, output) { output.detach() } else { output.clone() }
        };
        let results: Vec<_> = outputs.iter().map(|output| output.as_ref().map(visible)).collect();
        if !is_needed {
            dirty.iter().for_each(Tensor::bump_version);
            return Ok((results, None));
        }

        let slot =
            |output: &Option<Tensor>| output.as_ref().map_or_else(Slot::placeholder, Slot::of);
        let kind = Kind::Function { function, materialize_grads: self.materialize_grads };
        let slots = outputs.iter().map(slot).collect();
        // The host's rule may depend on a batched input even where no output does.
        let levels = NodeLevels::of(inputs.iter().chain(&outputs).chain(&saved).flatten(), None);
        let node = Node::new(name.into(), edges, slots, smallvec![], kind, levels);
        let takes_grad = |output: &Tensor| {
            is_differentiable(output.dtype()) && !is_in(&non_differentiable, output)
        };
        for (index, (output, result)) in outputs.iter().zip(&results).enumerate() {
            let (Some(output), Some(result)) = (output, result) else { continue };
            let edge = takes_grad(output).then(|| Edge { node: node.clone(), output: index });
            if is_in(&dirty, output) && edge.is_some() {
                let value = output.detach();
                value.set_edge(edge);
                output.rebase(&value)?;
            } else {
                let is_alias = inputs.iter().flatten().any(|input| input.shares_storage(result));
                result.set_flag(ALIASES_INPUT, is_alias && edge.is_some());
                result.set_edge(edge);
            }
        }
        let keep = |tensor: &Tensor| {
            let is_unchanged_input = position(&inputs, tensor).is_some() && !is_in(&dirty, tensor);
            match position(&outputs, tensor).filter(|_| takes_grad(tensor) && !is_unchanged_input) {
                Some(index) => Saved::output(tensor, index),
                None => Saved::input(tensor),
            }
        };
        let saved: SmallVec<_> =
            saved.iter().map(|x| x.as_ref().map_or(Saved::Nothing, keep)).collect();
        check_savable(node.name(), &saved)?;
        *super::lock(&node.0.saved) = Some(saved);
        Ok((results, Some(node)))
    }
}
