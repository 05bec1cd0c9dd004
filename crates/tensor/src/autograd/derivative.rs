//! How an operation states its derivative.

use super::forward::{self, Jvp};
use super::mode::Mode;
use super::node::{Edge, Kind, Node, Saved, SavedList, Slot, check_savable};
use super::pass::{Formula, Rule};
use crate::batching::{Level, NodeLevels};
use crate::prelude::*;

/// An input of an operation or a value to save: a tensor, a number, or an absent one.
pub(crate) trait Argument<'a> {
    fn operand(self) -> Option<Operand<'a>>;
}

impl<'a> Argument<'a> for &'a Tensor {
    #[inline]
    fn operand(self) -> Option<Operand<'a>> {
        Some(self.into())
    }
}

impl<'a> Argument<'a> for Operand<'a> {
    #[inline]
    fn operand(self) -> Option<Operand<'a>> {
        Some(self)
    }
}

impl<'a, T: Argument<'a>> Argument<'a> for Option<T> {
    #[inline]
    fn operand(self) -> Option<Operand<'a>> {
        self?.operand()
    }
}

/// The derivative of one call of an operation, while it is being stated. See [`crate::ops`].
pub(crate) struct Derivative<'a, 'f> {
    name: &'static str,
    mode: Mode,
    /// `None` for an input that needs no derivative.
    inputs: SmallVec<[Option<&'a Tensor>; 4]>,
    is_active: bool,
    saved: SavedList,
    /// Pairs of a slot and the output to save there.
    saved_outputs: SmallVec<[(u32, u32); 2]>,
    jvp: Jvp<'f>,
    keeps_identity: bool,
    crossed: Option<Level>,
}

impl<'a, 'f> Derivative<'a, 'f> {
    /// Starts the derivative of an operation whose graph node is called `name`.
    #[inline]
    pub fn of(name: &'static str, inputs: impl IntoIterator<Item: Argument<'a>>) -> Self {
        let mut this = Self {
            name,
            mode: Mode::current(),
            inputs: SmallVec::new(),
            is_active: false,
            saved: SavedList::new(),
            saved_outputs: SmallVec::new(),
            jvp: Jvp::Transposed,
            keeps_identity: false,
            crossed: None,
        };
        for input in inputs {
            this.add_input(input.operand());
        }
        this
    }

    /// Whether either operand needs one. The cheapest operations ask before they state theirs.
    #[inline(always)]
    pub fn is_needed(a: &Operand, b: &Operand) -> bool {
        let mode = Mode::current();
        matches!(a, Operand::Tensor(a) if a.is_tracked_in(mode))
            || matches!(b, Operand::Tensor(b) if b.is_tracked_in(mode))
    }

    #[inline]
    fn add_input(&mut self, input: Option<Operand<'a>>) {
        let input = input.and_then(Operand::tensor).filter(|input| input.is_tracked_in(self.mode));
        self.is_active |= input.is_some();
        self.inputs.push(input);
    }

    /// Keeps a value in the next slot.
    #[inline]
    pub fn save<'b>(&mut self, value: impl Argument<'b>) -> &mut Self {
        if self.is_active {
            self.push_saved(value.operand());
        }
        self
    }

    /// Keeps a value in the next slot only if one of `inputs` needs a gradient.
    #[inline]
    pub fn save_for<'b>(&mut self, inputs: &[usize], value: impl Argument<'b>) -> &mut Self {
        if self.is_active {
            let is_needed =
                inputs.iter().any(|&input| matches!(self.inputs.get(input), Some(Some(_))));
            self.push_saved(value.operand().filter(|_| is_needed));
        }
        self
    }

    fn push_saved(&mut self, value: Option<Operand>) {
        self.saved.push(match value {
            None => Saved::Nothing,
            Some(Operand::Scalar(value)) => Saved::Scalar(value),
            Some(Operand::Tensor(tensor)) => Saved::input(tensor),
        });
    }

    /// Keeps the output in the next slot.
    #[inline]
    pub fn save_output(&mut self) -> &mut Self {
        self.save_output_at(0)
    }

    /// Keeps one of several outputs in the next slot.
    #[inline]
    pub fn save_output_at(&mut self, output: usize) -> &mut Self {
        if self.is_active {
            self.saved_outputs.push((self.saved.len() as u32, output as u32));
            self.saved.push(Saved::Nothing);
        }
        self
    }

    /// Says that the rule multiplies each element by the derivative there. It then serves forward
    /// mode as it is, and complex numbers if the operation is holomorphic.
    #[inline]
    pub fn pointwise(&mut self) -> &mut Self {
        self.jvp = Jvp::Pointwise;
        self
    }

    /// Says that the operation is linear: `apply` maps a tangent for each input to the output's.
    /// It is used when every input has a tangent.
    #[inline]
    pub fn linear(&mut self, apply: &'f dyn Fn(&[Tensor]) -> Result<Tensor>) -> &mut Self {
        self.jvp = Jvp::Linear(apply);
        self
    }

    /// Says that the history belongs on the very tensors passed as outputs, even views.
    #[inline]
    pub fn on_views(&mut self) -> &mut Self {
        self.keeps_identity = true;
        self
    }

    /// Says that the operation enters or leaves a level of `vmap`.
    pub fn crossing(&mut self, level: Level) -> &mut Self {
        self.crossed = Some(level);
        self
    }

    /// Finishes with a rule that is called for each input that needs a gradient.
    #[inline]
    pub fn each(
        &mut self,
        out: Tensor,
        rule: impl Fn(&Pass, usize) -> Result<Tensor> + Send + Sync + 'static,
    ) -> Result<Tensor> {
        if self.is_active { self.attach_one(out, Formula::Each(Box::new(rule))) } else { Ok(out) }
    }

    /// Finishes with a rule that gives the gradients of all inputs at once.
    #[inline]
    pub fn jointly(
        &mut self,
        out: Tensor,
        rule: impl Fn(&Pass) -> Result<Grads> + Send + Sync + 'static,
    ) -> Result<Tensor> {
        if self.is_active { self.attach_one(out, Formula::Joint(Box::new(rule))) } else { Ok(out) }
    }

    /// As [`Derivative::jointly`], for several outputs. Integer outputs get no gradient.
    pub fn jointly_many(
        &mut self,
        mut outputs: Vec<Tensor>,
        rule: impl Fn(&Pass) -> Result<Grads> + Send + Sync + 'static,
    ) -> Result<Vec<Tensor>> {
        if self.is_active {
            self.attach(&mut outputs, Formula::Joint(Box::new(rule)))?;
        }
        Ok(outputs)
    }

    fn attach_one(&mut self, mut out: Tensor, formula: Formula) -> Result<Tensor> {
        self.attach(std::slice::from_mut(&mut out), formula)?;
        Ok(out)
    }

    fn attach(&mut self, outputs: &mut [Tensor], formula: Formula) -> Result<()> {
        if !outputs.iter().any(|out| is_differentiable(out.dtype())) {
            return Ok(());
        }
        if !self.keeps_identity {
            // The value may be an input, or a view of some intermediate that has no history.
            let shared = outputs.iter_mut().filter(|out| out.handles() > 1 || !out.is_plain());
            shared.for_each(|out| *out = out.detach());
        }
        let mut saved = std::mem::take(&mut self.saved);
        for &(slot, output) in &self.saved_outputs {
            saved[slot as usize] = Saved::output(&outputs[output as usize], output as usize);
        }
        let conjugates = matches!(self.jvp, Jvp::Pointwise) && outputs[0].dtype().is_complex();
        let rule = Rule { formula, conjugates };
        let is_dual = self.mode.ceiling > 0 && self.inputs.iter().flatten().any(|x| x.is_dual());
        let for_tangents = is_dual.then(|| saved.clone());

        let records = self.mode.records();
        let edges = self.inputs.iter().map(|input| input.filter(|_| records)?.edge()).collect();
        let slots = outputs.iter().map(Slot::of).collect();
        if records {
            check_savable(self.name, &saved)?;
        }
        let levels = NodeLevels::of(&*outputs, self.crossed);
        let node = Node::new(self.name.into(), edges, slots, saved, Kind::Rule(rule), levels);
        if !is_dual && let [out] = outputs {
            out.set_first_edge(Edge { node, output: 0 });
            return Ok(());
        }
        if node.0.edges.iter().any(Option::is_some) {
            for (output, out) in outputs.iter_mut().enumerate() {
                if is_differentiable(out.dtype()) {
                    out.set_first_edge(Edge { node: node.clone(), output });
                }
            }
        }
        match (for_tangents, &node.0.kind) {
            (Some(saved), Kind::Rule(rule)) => {
                forward::carry(self.jvp, rule, &self.inputs, &saved, outputs)
            }
            _ => Ok(()),
        }
    }
}
