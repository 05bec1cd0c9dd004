//! The backward pass, as a stepper that hands hooks and custom functions back to the host instead
//! of calling into it. The pass is an `async fn` that suspends at each such call.

use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use rushlight_engine as engine;

use super::hooks::{HostObject, Moment, RustHook};
use super::lock;
use super::mode::Mode;
use super::node::{Edge, Kind, Node, SavedList, Slot};
use super::packing::packed_objects;
use super::schedule::Schedule;
use crate::batching::{Levels, NodeLevels, levels_of, open_levels};
use crate::prelude::*;

type Tensors = Vec<Option<Tensor>>;

/// How a backward pass treats the graph.
#[derive(Clone, Copy, Debug, Default)]
pub struct BackwardOptions {
    /// Keep the saved values, so that another pass can follow.
    pub retain_graph: bool,
    /// Record the pass, so that its results can be differentiated.
    pub create_graph: bool,
    /// Give `None`, not an error, for an input that the outputs do not depend on.
    pub allow_unused: bool,
}

/// Why [`Backward::advance`] returned.
pub enum Step {
    /// The pass is over; these are the gradients asked of [`Backward::returning`].
    Done(Tensors),
    /// The host must run this, with grad mode set to `create_graph`, and pass on the reply.
    Call(Call),
    /// The queue is due a flush, and this is a good moment to look for interrupts.
    Pause,
}

/// Host code to run. An empty reply to a hook changes nothing.
pub enum Call {
    TensorHook {
        hook: HostObject,
        grad: Tensor,
    },
    Accumulated {
        hook: HostObject,
        leaf: Tensor,
    },
    PreHook {
        hook: HostObject,
        grad_outputs: Tensors,
    },
    PostHook {
        hook: HostObject,
        grad_inputs: Tensors,
        grad_outputs: Tensors,
    },
    /// The reply has the tensor that each object stands for.
    Unpack {
        objects: Vec<HostObject>,
    },
    /// The reply has a gradient for each input.
    Function {
        function: HostObject,
        grads: Tensors,
        saved: Tensors,
        needs: Vec<bool>,
    },
}

#[derive(Default)]
struct Mailbox {
    request: Option<Step>,
    reply: Tensors,
}

type Work = Pin<Box<dyn Future<Output = Result<Tensors>> + Send>>;

/// A backward pass in progress.
pub struct Backward {
    work: Option<Work>,
    mailbox: Arc<Mutex<Mailbox>>,
    create_graph: bool,
}

struct Walk {
    schedule: Schedule,
    targets: Vec<Option<Edge>>,
    /// Whether leaves collect their gradients, or else the targets' are returned.
    accumulates: bool,
    /// Part of another operation or pass, which must not be cut by a flush.
    is_nested: bool,
    /// The levels of `vmap` whose samples keep gradients of their own.
    open: Levels,
    options: BackwardOptions,
    mailbox: Arc<Mutex<Mailbox>>,
}

impl Backward {
    /// A pass that adds to the `grad` of `inputs`, or of all leaves if there are none. A missing
    /// gradient of a one-element output is 1.
    pub fn accumulating(
        outputs: &[Tensor],
        grads: &[Option<Tensor>],
        inputs: &[Tensor],
        options: BackwardOptions,
    ) -> Result<Self> {
        let (roots, targets) = (roots(outputs, grads, options)?, targets(inputs)?);
        inputs.iter().try_for_each(Tensor::retain_grad)?;
        Ok(Self::start(roots, targets, true, Some(running_levels(outputs, grads)), options))
    }

    /// A pass that gives the gradients of `inputs`, and computes only what they need.
    pub fn returning(
        outputs: &[Tensor],
        grads: &[Option<Tensor>],
        inputs: &[Tensor],
        options: BackwardOptions,
    ) -> Result<Self> {
        ensure!(!inputs.is_empty(), Runtime, "grad: `inputs` cannot be empty");
        let (roots, targets) = (roots(outputs, grads, options)?, targets(inputs)?);
        Ok(Self::start(roots, targets, false, Some(running_levels(outputs, grads)), options))
    }

    /// `open` is `None` for a pass inside a rule, which leaves `vmap` to the pass around it.
    fn start(
        roots: Vec<(Edge, Tensor)>,
        targets: Vec<Option<Edge>>,
        accumulates: bool,
        open: Option<Levels>,
        options: BackwardOptions,
    ) -> Self {
        let (is_nested, open) = (open.is_none(), open.unwrap_or_default());
        let to_all_leaves = accumulates && targets.is_empty();
        let schedule = Schedule::new(&roots, (!to_all_leaves).then_some(&targets));
        let mailbox = Arc::<Mutex<Mailbox>>::default();
        let walk = Walk {
            schedule,
            targets,
            accumulates,
            is_nested,
            open,
            options,
            mailbox: mailbox.clone(),
        };
        Self { work: Some(Box::pin(walk.run(roots))), mailbox, create_graph: options.create_graph }
    }

    /// Goes on until the host is needed. `reply` answers the last [`Step::Call`].
    pub fn advance(&mut self, reply: Vec<Option<Tensor>>) -> Result<Step> {
        let Some(work) = &mut self.work else { bail!(Runtime, "backward: the pass is over") };
        lock(&self.mailbox).reply = reply;
        let mode = Mode { grad: self.create_graph, views: false, ..Mode::current() };
        match mode.within(|| work.as_mut().poll(&mut Context::from_waker(Waker::noop()))) {
            Poll::Pending => Ok(lock(&self.mailbox).request.take().unwrap_or(Step::Pause)),
            Poll::Ready(result) => {
                self.work = None;
                result.map(Step::Done)
            }
        }
    }

    /// Runs the pass to its end, with no host but Rust.
    fn finish(mut self) -> Result<Tensors> {
        let mut reply = Vec::new();
        loop {
            match self.advance(std::mem::take(&mut reply))? {
                Step::Done(grads) => return Ok(grads),
                Step::Pause => engine::flush()?,
                Step::Call(call) => {
                    let foreign =
                        || error!(Runtime, "backward: the graph holds code of another language");
                    let Call::TensorHook { hook, grad } = call else { return Err(foreign()) };
                    let hook = hook.downcast_ref::<RustHook>().ok_or_else(foreign)?;
                    let mode = Mode { grad: self.create_graph, ..Mode::current() };
                    reply.push(mode.within(|| hook(&grad))?);
                }
            }
        }
    }
}

/// A pass that starts from batched tensors is inside their `vmap`, even if that has ended: a custom
/// function's rule may run one.
fn running_levels(outputs: &[Tensor], grads: &[Option<Tensor>]) -> Levels {
    let mut levels = open_levels();
    levels.extend(levels_of(outputs.iter().chain(grads.iter().flatten())));
    levels
}

fn roots(
    outputs: &[Tensor],
    grads: &[Option<Tensor>],
    options: BackwardOptions,
) -> Result<Vec<(Edge, Tensor)>> {
    ensure!(
        grads.is_empty() || grads.len() == outputs.len(),
        Runtime,
        "backward: got {} tensors and {} gradients",
        outputs.len(),
        grads.len()
    );
    let root = |(index, output): (usize, &Tensor)| {
        let Some(edge) = output.edge() else {
            bail!(
                Runtime,
                "backward: element {index} of tensors does not require grad and does not have a \
                 grad_fn"
            );
        };
        let shape = ShapeText(output.shape());
        let Some(Some(grad)) = grads.get(index) else {
            ensure!(
                output.numel() == 1 && output.dtype().is_float(),
                Runtime,
                "backward: grad can be implicitly created only for scalar outputs that are real, \
                 not for {} of shape {shape}",
                output.dtype()
            );
            return Ok((edge, output.filled_like(1)?));
        };
        ensure!(
            grad.shape() == output.shape()
                && grad.dtype().is_complex() == output.dtype().is_complex(),
            Runtime,
            "backward: Mismatch in shape or dtype: gradient {index} is {} of shape {}, and its \
             output is {} of shape {shape}",
            grad.dtype(),
            ShapeText(grad.shape()),
            output.dtype()
        );
        operand_device("backward", &[output.into(), grad.into()])?;
        let mode = Mode { grad: options.create_graph, ..Mode::current() };
        mode.within(|| edge.slot().conform(grad.clone())).map(|grad| (edge, grad))
    };
    outputs.iter().enumerate().map(root).collect()
}

fn targets(inputs: &[Tensor]) -> Result<Vec<Option<Edge>>> {
    let edges: Vec<_> = inputs.iter().map(Tensor::edge).collect();
    if let Some(index) = edges.iter().position(Option::is_none) {
        bail!(
            Runtime,
            "grad: One of the differentiated Tensors does not require grad: input {index}"
        );
    }
    Ok(edges)
}

impl Walk {
    async fn run(mut self, roots: Vec<(Edge, Tensor)>) -> Result<Tensors> {
        let mut found = vec![None; self.targets.len()];
        let is_reached = |edge: &Edge| self.schedule.find(&edge.node).is_some();
        let unused = self.targets.iter().position(|edge| !edge.as_ref().is_some_and(is_reached));
        self.check_used(unused)?;
        for (edge, grad) in roots {
            if let Some(task) = self.schedule.find(&edge.node) {
                self.deliver(&NodeLevels::default(), task, &edge, grad)?;
            }
        }
        for task in std::mem::take(&mut self.schedule.order) {
            self.run_task(task, &mut found).await?;
            // By now the gradients that the node consumed are gone, and need not be stored.
            if !self.is_nested && engine::flush_is_due() {
                self.ask(Step::Pause).await;
            }
        }
        if !self.is_nested {
            engine::mark_repeatable_point();
        }
        self.check_used(found.iter().position(Option::is_none))?;
        Ok(found)
    }

    async fn run_task(&mut self, task: usize, found: &mut Tensors) -> Result<()> {
        let entry = &mut self.schedule.tasks[task];
        let (node, runs, is_target) = (entry.node.clone(), entry.runs, entry.is_target);
        let mut grads = std::mem::take(&mut entry.grads);
        if node.has_hooks() {
            self.run_tensor_hooks(&node, &mut grads).await?;
        }
        if is_target && !self.accumulates {
            for (edge, found) in self.targets.iter().zip(found) {
                if let Some(edge) = edge.as_ref().filter(|edge| edge.node.id() == node.id()) {
                    *found = grads.get(edge.output).cloned().flatten();
                }
            }
        }
        if !(runs || self.accumulates && node.is_leaf()) {
            return Ok(());
        }
        let _profiled;
        let results = match &node.0.kind {
            Kind::Rule(_) if !node.has_hooks() => {
                _profiled = engine::profile::scope(node.name(), node.0.sequence);
                self.run_rule(task, &node, &grads, node.unpack(self.options.retain_graph)?)?
            }
            _ => self.run_with_host(task, &node, grads).await?,
        };
        self.pass_on(task, &node, results)
    }

    fn check_used(&self, unused: Option<usize>) -> Result<()> {
        match unused.filter(|_| !self.accumulates && !self.options.allow_unused) {
            Some(index) => bail!(
                Runtime,
                "grad: The differentiated Tensor at index {index} appears to not have been used in \
                 the graph; set allow_unused=True if that is intended"
            ),
            None => Ok(()),
        }
    }

    /// Suspends the pass until the host has dealt with `request`.
    async fn ask(&self, request: Step) -> Tensors {
        let mut request = Some(request);
        let exchange = |_: &mut Context| {
            let mut mailbox = lock(&self.mailbox);
            mailbox.request = request.take();
            match mailbox.request {
                Some(_) => Poll::Pending,
                None => Poll::Ready(std::mem::take(&mut mailbox.reply)),
            }
        };
        std::future::poll_fn(exchange).await
    }

    /// A node's saved values, with those that the host keeps fetched from it.
    async fn unpack(&self, node: &Node, mode: Mode) -> Result<SavedList> {
        let mut saved = mode.within(|| node.unpack(self.options.retain_graph))?;
        let objects = packed_objects(&saved);
        if !objects.is_empty() {
            let tensors = self.ask(Step::Call(Call::Unpack { objects })).await;
            mode.within(|| node.restore(&mut saved, tensors))?;
        }
        Ok(saved)
    }

    fn run_rule(
        &self,
        task: usize,
        node: &Node,
        grads: &[Option<Tensor>],
        saved: SavedList,
    ) -> Result<Grads> {
        let Kind::Rule(rule) = &node.0.kind else { return Ok(Grads::new()) };
        if grads.iter().all(Option::is_none) {
            return Ok(Grads::new());
        }
        let mut inputs = SmallVec::<[Option<&Slot>; 4]>::new();
        for (input, edge) in node.0.edges.iter().enumerate() {
            inputs.push(self.schedule.child(task, input).and(edge.as_ref()).map(Edge::slot));
        }
        rule.vjp(&Pass { grads, saved: &saved, inputs: &inputs })
    }

    fn pass_on(&mut self, task: usize, node: &Node, results: Grads) -> Result<()> {
        for (input, (edge, grad)) in node.0.edges.iter().zip(results).enumerate() {
            let (Some(edge), Some(grad)) = (edge, grad) else { continue };
            let Some(child) = self.schedule.child(task, input) else { continue };
            ensure!(
                broadcasts_to(&edge.slot().shape, grad.shape()),
                Runtime,
                "Function {} returned an invalid gradient at index {input}: got shape {} but \
                 expected one compatible with {}",
                node.name(),
                ShapeText(grad.shape()),
                ShapeText(&edge.slot().shape)
            );
            self.deliver(&node.0.levels, child, edge, edge.slot().conform(grad)?)?;
        }
        Ok(())
    }

    #[inline]
    fn deliver(&mut self, from: &NodeLevels, task: usize, edge: &Edge, grad: Tensor) -> Result<()> {
        let to = &edge.node.0.levels;
        let grad = if self.is_nested { grad } else { from.hand_over(grad, to, &self.open)? };
        self.schedule.deliver(task, edge, grad)
    }

    async fn run_tensor_hooks(&self, node: &Node, grads: &mut Grads) -> Result<()> {
        for (output, grad) in grads.iter_mut().enumerate() {
            let Some(grad) = grad else { continue };
            for hook in node.hooks_at(Moment::Gradient(output)) {
                let call = Call::TensorHook { hook, grad: grad.clone() };
                if let Some(new) = self.ask(Step::Call(call)).await.pop().flatten() {
                    check_replacement(grad, &new)?;
                    *grad = new;
                }
            }
        }
        let retained = lock(node.hooks()).retained.clone();
        for (output, tensor) in retained {
            if let (Some(tensor), Some(Some(grad))) = (tensor.upgrade(), grads.get(output)) {
                Tensor(tensor).accumulate(node, grad.clone())?;
            }
        }
        Ok(())
    }

    /// Runs a node that has hooks, accumulates, or is the host's own function.
    async fn run_with_host(&self, task: usize, node: &Node, mut grads: Grads) -> Result<Grads> {
        let hooks_at = |moment| if node.has_hooks() { node.hooks_at(moment) } else { Vec::new() };
        grads.resize(node.0.outputs.len(), None);
        for hook in hooks_at(Moment::BeforeNode) {
            let call = Call::PreHook { hook, grad_outputs: grads.to_vec() };
            replace_all(&mut grads, self.ask(Step::Call(call)).await)?;
        }
        let after = hooks_at(Moment::AfterNode);
        let grad_outputs = if after.is_empty() { Vec::new() } else { grads.to_vec() };
        let mut results = match &node.0.kind {
            Kind::Rule(_) => {
                let saved = self.unpack(node, Mode::current()).await?;
                let _profiled = engine::profile::scope(node.name(), node.0.sequence);
                self.run_rule(task, node, &grads, saved)?
            }
            Kind::Function { function, materialize_grads } => {
                self.run_function(task, node, function, *materialize_grads, grads).await?
            }
            Kind::Leaf(_) => {
                if let Some(leaf) = node.variable().filter(Tensor::requires_grad)
                    && let Some(grad) = grads[0].take()
                {
                    leaf.accumulate(node, grad)?;
                    for hook in hooks_at(Moment::Accumulated) {
                        self.ask(Step::Call(Call::Accumulated { hook, leaf: leaf.clone() })).await;
                    }
                }
                Grads::new()
            }
        };
        for hook in after {
            results.resize(node.0.edges.len(), None);
            for (edge, result) in node.0.edges.iter().zip(&mut results) {
                let pair = edge.as_ref().zip(result.take());
                *result = pair.map(|(edge, grad)| edge.slot().conform(grad)).transpose()?;
            }
            let (grad_inputs, grad_outputs) = (results.to_vec(), grad_outputs.clone());
            let call = Call::PostHook { hook, grad_inputs, grad_outputs };
            replace_all(&mut results, self.ask(Step::Call(call)).await)?;
        }
        Ok(results)
    }

    async fn run_function(
        &self,
        task: usize,
        node: &Node,
        function: &HostObject,
        materialize_grads: bool,
        grads: Grads,
    ) -> Result<Grads> {
        let saved = self.unpack(node, Mode::RECORDING).await?;
        let saved = saved.into_iter().map(|value| value.tensor().cloned()).collect();
        let mut grads = grads.into_vec();
        for (grad, slot) in grads.iter_mut().zip(&node.0.outputs) {
            if materialize_grads && grad.is_none() && !slot.is_placeholder() {
                *grad = Some(slot.zeros()?);
            }
        }
        let count = node.0.edges.len();
        let needs = (0..count).map(|input| self.schedule.child(task, input).is_some()).collect();
        let call = Call::Function { function: function.clone(), grads, saved, needs };
        let reply = self.ask(Step::Call(call)).await;
        ensure!(
            reply.len() >= count && reply[count..].iter().all(Option::is_none),
            Runtime,
            "function {} returned an incorrect number of gradients (expected {count}, got {})",
            node.name(),
            reply.len()
        );
        Ok(reply.into())
    }
}

fn check_replacement(old: &Tensor, new: &Tensor) -> Result<()> {
    ensure!(
        Slot::of(old) == Slot::of(new),
        Runtime,
        "a hook has changed a {} gradient of shape {} on {} into a {} one of shape {} on {}",
        old.dtype(),
        ShapeText(old.shape()),
        old.device(),
        new.dtype(),
        ShapeText(new.shape()),
        new.device()
    );
    Ok(())
}

fn replace_all(grads: &mut Grads, reply: Tensors) -> Result<()> {
    if reply.is_empty() {
        return Ok(());
    }
    let (expected, got) = (grads.len(), reply.len());
    ensure!(expected == got, Runtime, "a hook returned {got} gradients, but expected {expected}");
    for (old, new) in grads.iter().zip(&reply) {
        match (old, new) {
            (Some(old), Some(new)) => check_replacement(old, new)?,
            (None, Some(_)) => bail!(Runtime, "a hook cannot replace a None gradient by a tensor"),
            _ => {}
        }
    }
    *grads = reply.into();
    Ok(())
}

/// The gradients of `inputs` for pairs of an output and its gradient, inside another rule.
pub(super) fn nested_grad(seeds: &[(Tensor, Tensor)], inputs: &[Option<Tensor>]) -> Result<Grads> {
    let mut roots = Vec::new();
    for (output, grad) in seeds {
        if let Some(edge) = output.edge() {
            let grad = edge.slot().conform(grad.clone())?;
            roots.push((edge, grad));
        }
    }
    let targets = inputs.iter().map(|input| input.as_ref()?.edge()).collect();
    let create_graph = Mode::current().records();
    let options = BackwardOptions { retain_graph: create_graph, create_graph, allow_unused: true };
    Ok(Backward::start(roots, targets, false, None, options).finish()?.into())
}

/// Adds the gradients of `outputs`, weighted by `grads`, to the `grad` of every leaf. `grads` may
/// be empty if each output has one element.
pub fn backward(
    outputs: &[Tensor],
    grads: &[Option<Tensor>],
    options: BackwardOptions,
) -> Result<()> {
    Backward::accumulating(outputs, grads, &[], options)?.finish().map(drop)
}

/// As [`backward`], but returns the gradients of `inputs` and leaves every `grad` alone.
pub fn grad(
    outputs: &[Tensor],
    grads: &[Option<Tensor>],
    inputs: &[Tensor],
    options: BackwardOptions,
) -> Result<Vec<Option<Tensor>>> {
    Backward::returning(outputs, grads, inputs, options)?.finish()
}

impl Tensor {
    /// Adds the gradient of this one-element tensor to the `grad` of every leaf it depends on.
    pub fn backward(&self) -> Result<()> {
        backward(std::slice::from_ref(self), &[], BackwardOptions::default())
    }
}
