//! Autograd: a tensor's place in the graph, and the steps from which a host language builds
//! `backward`, hooks, custom functions and forward mode.

use std::sync::{Arc, Mutex};

use rushlight_tensor::autograd::{
    self, Backward, BackwardOptions, Call, FunctionCall, HookHandle, Node, Step,
};

use super::prelude::*;
use super::runtime::{held, hold};

ops! {
    /// The same data, outside the graph.
    detach(input: &Tensor) [torch method] => Ok(input.detach());
    /// Takes a tensor out of the graph.
    detach_(input: &Tensor) [torch method] => input.detach_();
    /// Sets whether operations on this leaf are recorded.
    requires_grad_(input: &Tensor, requires_grad: bool = true) [method] => input.set_requires_grad(requires_grad);
    /// Whether a gradient flows to this tensor.
    requires_grad(input: &Tensor) -> bool [native] => Ok(input.requires_grad());
    /// The gradient that backward passes have left here.
    grad(input: &Tensor) -> (Tensor?) [native] => Ok(input.grad());
    /// Replaces the gradient.
    set_grad(input: &Tensor, grad: Option<&Tensor>) -> None [native] => input.set_grad(grad.cloned());
    /// The same data, outside the graph and with a version counter of its own.
    data(input: &Tensor) [native] => Ok(input.data());
    /// Makes a tensor show another's data, keeping its place in the graph.
    set_data(input: &Tensor, data: &Tensor) -> None [native] => input.set_data(data);
    /// Whether no recorded operation made this tensor.
    is_leaf(input: &Tensor) -> bool [property] => Ok(input.is_leaf());
    /// Makes backward fill `grad` although this is not a leaf.
    retain_grad(input: &Tensor) -> None [method] => input.retain_grad();
    /// Whether `retain_grad` was called.
    retains_grad(input: &Tensor) -> bool [property] => Ok(input.retains_grad());
    /// Which output of its `grad_fn` this tensor is.
    output_nr(input: &Tensor) -> int [property] => Ok(input.output_nr());
    /// Whether the tensor was made in inference mode.
    is_inference(input: &Tensor) -> bool [torch method] => Ok(input.is_inference());
    /// Whether this thread records operations.
    is_grad_enabled() -> bool [torch] => Ok(autograd::is_grad_enabled());
    /// Whether this thread is in inference mode.
    is_inference_mode_enabled() -> bool [torch] => Ok(autograd::is_inference_mode());
    /// Sets whether this thread records operations, and gives the previous setting.
    swap_grad_mode(mode: bool) -> bool [native]
        => Ok(swap(autograd::is_grad_enabled, autograd::set_grad_enabled, mode));
    /// Sets the flag of inference mode alone, and gives the previous setting.
    swap_inference_mode(mode: bool) -> bool [native]
        => Ok(swap(autograd::is_inference_mode, autograd::set_inference_mode, mode));

    /// Prepares a pass that accumulates into `grad`, or else returns the gradients of `inputs`.
    start_backward(outputs: &[Tensor], grads: &[Option<Tensor>], inputs: &[Tensor], accumulate: bool, retain_graph: bool, create_graph: bool, allow_unused: bool) -> any [native] => {
        let options = BackwardOptions { retain_graph, create_graph, allow_unused };
        let start = if accumulate { Backward::accumulating } else { Backward::returning };
        start(outputs, grads, inputs, options).map(|pass| hold(Mutex::new(pass)))
    };
    /// Runs a pass until it needs the host. Gives the name of what it needs, then the particulars.
    advance_backward(pass: &Opaque, reply: &[Option<Tensor>]) -> any [native reads] => advance(pass, reply);

    /// The node that made a tensor.
    grad_fn(input: &Tensor) -> any [native] => Ok(input.grad_fn().map(describe));
    /// The nodes that receive a node's gradients, each with the number of its output.
    next_functions(node: &Opaque) -> any [native] => held::<Node>(node).map(|node| {
        let edge = |(next, output): (Option<Node>, usize)| (next.map(describe), output);
        node.next_functions().into_iter().map(edge).collect::<Vec<_>>()
    });
    /// The leaf that a node accumulates into.
    node_variable(node: &Opaque) -> (Tensor?) [native] => held(node).map(Node::variable);
    /// What a custom function saved.
    saved_tensors(node: &Opaque) -> any [native] => held(node).and_then(Node::saved_tensors);
    /// Sets whether this thread lists the tensors that are saved for backward.
    watch_saved(on: bool) -> None [native] => {
        autograd::watch_saved(on);
        Ok(())
    };
    /// The tensors saved since the last call, each after its node and its slot.
    take_saved() -> any [native] => {
        let saved = autograd::take_saved().into_iter();
        Ok(saved.map(|(node, slot, tensor)| (hold(node), slot, tensor)).collect::<Vec<_>>())
    };
    /// Keeps an object of the host in place of a saved tensor.
    pack_saved(node: &Opaque, slot: i64, packed: &Opaque) -> None [native]
        => held::<Node>(node).map(|node| node.pack(slot as usize, packed.clone()));
    /// Adds a hook that sees a tensor's gradient.
    add_tensor_hook(input: &Tensor, hook: &Opaque) -> any [native] => input.add_hook(hook.clone()).map(hold);
    /// Adds a hook that runs once a leaf's `grad` is updated.
    add_accumulated_hook(input: &Tensor, hook: &Opaque) -> any [native]
        => input.add_post_accumulate_hook(hook.clone()).map(hold);
    /// Adds a hook that runs before a node, or after it.
    add_node_hook(node: &Opaque, hook: &Opaque, before: bool) -> any [native] => held::<Node>(node).map(|node| {
        hold(if before { node.add_pre_hook(hook.clone()) } else { node.add_post_hook(hook.clone()) })
    });
    /// Removes a hook.
    remove_hook(handle: &Opaque) -> None [native] => held(handle).map(HookHandle::remove);
    /// Puts a custom function in the graph. Gives the outputs to return, and the node.
    record_function(name: &str, function: &Opaque, inputs: &[Option<Tensor>], outputs: &[Option<Tensor>], saved: &[Option<Tensor>], dirty: &[Tensor], non_differentiable: &[Tensor], materialize_grads: bool) -> any [native] => {
        let call = FunctionCall {
            name: name.to_owned(),
            function: function.clone(),
            inputs: inputs.to_vec(),
            outputs: outputs.to_vec(),
            saved: saved.to_vec(),
            dirty: dirty.to_vec(),
            non_differentiable: non_differentiable.to_vec(),
            materialize_grads,
        };
        call.record().map(|(outputs, node)| (outputs, node.map(hold)))
    };

    /// Opens a level of forward mode.
    enter_dual_level() -> int [native] => Ok(autograd::enter_dual_level());
    /// Closes the innermost level of forward mode.
    exit_dual_level(level: i64) -> None [native] => autograd::exit_dual_level(level as usize);
    /// The open levels of forward mode, outermost first.
    dual_levels() -> [int] [native] => Ok(autograd::dual_levels());
    /// A view of a tensor that carries a tangent.
    make_dual(input: &Tensor, tangent: &Tensor, level: i64) [native] => input.make_dual(tangent, level as usize);
    /// A tensor without its tangent, and the tangent.
    unpack_dual(input: &Tensor, level: i64) -> any [native] => input.unpack_dual(level as usize);
    /// A tensor's tangent.
    tangent(input: &Tensor, level: i64) -> (Tensor?) [native] => Ok(input.tangent(level as usize));
    /// Gives a tensor a tangent.
    set_tangent(input: &Tensor, tangent: &Tensor, level: i64) -> None [native] => input.set_tangent(tangent, level as usize);
}

fn swap(get: fn() -> bool, set: fn(bool), mode: bool) -> bool {
    let previous = get();
    set(mode);
    previous
}

/// A node's identity, its name, the host's object if it is a custom function, and its handle.
fn describe(node: Node) -> Output {
    let (id, name, function) = (node.id(), node.name().to_owned(), node.function());
    (id, name, function, Arc::new(node) as Opaque).into()
}

fn advance(pass: &Opaque, reply: &[Option<Tensor>]) -> Result<Output> {
    let Ok(mut pass) = held::<Mutex<Backward>>(pass)?.try_lock() else {
        bail!(Runtime, "backward: this pass is already running, or has failed");
    };
    Ok(match pass.advance(reply.to_vec())? {
        Step::Done(grads) => ("done", grads).into(),
        Step::Pause => ("pause", ()).into(),
        Step::Call(Call::TensorHook { hook, grad }) => ("tensor_hook", hook, grad).into(),
        Step::Call(Call::Accumulated { hook, leaf }) => ("accumulated", hook, leaf).into(),
        Step::Call(Call::PreHook { hook, grad_outputs }) => ("pre_hook", hook, grad_outputs).into(),
        Step::Call(Call::PostHook { hook, grad_inputs, grad_outputs }) => {
            ("post_hook", hook, grad_inputs, grad_outputs).into()
        }
        Step::Call(Call::Unpack { objects }) => ("unpack", objects).into(),
        Step::Call(Call::Function { function, grads, saved, needs }) => {
            ("function", function, grads, saved, needs).into()
        }
    })
}
