//! What a derivative rule is given, and how it is run.

use super::backward::nested_grad;
use super::forward::has_dual_level;
use super::mode::Mode;
use super::node::{Saved, Slot};
use crate::prelude::*;

/// A gradient for each input or output; `None` is zero.
pub(crate) type Grads = SmallVec<[Option<Tensor>; 2]>;

/// An operation written with other operations, as a function of its inputs.
type Decomposition<'a> = &'a dyn Fn(&[Option<Tensor>]) -> Result<Tensor>;

type EachRule = dyn Fn(&Pass, usize) -> Result<Tensor> + Send + Sync;
type JointRule = dyn Fn(&Pass) -> Result<Grads> + Send + Sync;

pub(super) enum Formula {
    Each(Box<EachRule>),
    Joint(Box<JointRule>),
}

pub(super) struct Rule {
    pub formula: Formula,
    /// The formula multiplies by a complex derivative, where backward wants its conjugate.
    pub conjugates: bool,
}

/// One use of a derivative rule.
pub(crate) struct Pass<'a> {
    pub(super) grads: &'a [Option<Tensor>],
    pub(super) saved: &'a [Saved],
    /// `None` for an input whose gradient is not wanted.
    pub(super) inputs: &'a [Option<&'a Slot>],
}

impl Formula {
    #[inline]
    pub fn run(&self, pass: &Pass) -> Result<Grads> {
        match self {
            Self::Joint(rule) => rule(pass),
            Self::Each(rule) => {
                let mut grads = Grads::new();
                for input in 0..pass.inputs.len() {
                    grads.push(if pass.needs(input) { Some(rule(pass, input)?) } else { None });
                }
                Ok(grads)
            }
        }
    }
}

impl Rule {
    /// The gradients of the inputs, not yet summed or cast.
    #[inline]
    pub fn vjp(&self, pass: &Pass) -> Result<Grads> {
        if !self.conjugates {
            return self.formula.run(pass);
        }
        let conjugate = |grads: &[Option<Tensor>]| -> Result<Grads> {
            grads.iter().map(|grad| grad.as_ref().map(Tensor::conj_physical).transpose()).collect()
        };
        conjugate(&self.formula.run(&Pass { grads: &conjugate(pass.grads)?, ..*pass })?)
    }
}

#[cold]
fn not_saved(slot: usize) -> Error {
    error!(Runtime, "backward: a rule asked for slot {slot}, which its operation did not save")
}

impl Pass<'_> {
    /// The gradient of the output, for an operation with one differentiable output.
    #[inline]
    pub fn grad(&self) -> &Tensor {
        self.grads.iter().flatten().next().expect("a rule runs only when a gradient has arrived")
    }

    /// The gradient of one of several outputs.
    pub fn grad_of(&self, output: usize) -> Option<&Tensor> {
        self.grads.get(output)?.as_ref()
    }

    /// Whether the gradient of this input is wanted.
    #[inline]
    pub fn needs(&self, input: usize) -> bool {
        matches!(self.inputs.get(input), Some(Some(_)))
    }

    fn slot(&self, input: usize) -> &Slot {
        self.inputs[input].expect("a rule asks only about inputs that need a gradient")
    }

    /// The shape of an input that needs a gradient.
    pub fn input_shape(&self, input: usize) -> &[usize] {
        &self.slot(input).shape
    }

    /// The dtype of an input that needs a gradient.
    pub fn input_dtype(&self, input: usize) -> DType {
        self.slot(input).dtype
    }

    /// The tensor in a slot, if one was saved.
    #[inline]
    pub fn optional(&self, slot: usize) -> Option<&Tensor> {
        self.saved.get(slot)?.tensor()
    }

    /// The tensor in a slot.
    #[inline]
    pub fn saved(&self, slot: usize) -> Result<&Tensor> {
        self.optional(slot).ok_or_else(|| not_saved(slot))
    }

    /// The tensor or number in a slot, if one was saved.
    #[inline]
    pub fn optional_operand(&self, slot: usize) -> Option<Operand<'_>> {
        match self.saved.get(slot)? {
            &Saved::Scalar(value) => Some(value.into()),
            other => other.tensor().map(Operand::Tensor),
        }
    }

    /// The tensor or number in a slot.
    #[inline]
    pub fn operand(&self, slot: usize) -> Result<Operand<'_>> {
        self.optional_operand(slot).ok_or_else(|| not_saved(slot))
    }

    /// Whether this pass is itself being differentiated. If so, the rule must be made of
    /// differentiable operations on the saved inputs and outputs.
    pub fn is_differentiated(&self) -> bool {
        let mode = Mode::current();
        mode.records() || mode.ceiling > 0 && has_dual_level()
    }

    /// The gradients found by differentiating a decomposition of the operation at `inputs`.
    pub fn through(
        &self,
        inputs: &[Option<&Tensor>],
        decomposition: Decomposition,
    ) -> Result<Grads> {
        let mode = Mode::current();
        // Each input gets a node of its own, so that one tensor may be passed twice.
        let stand_in = |(index, input): (usize, &Option<&Tensor>)| match *input {
            Some(input) if self.needs(index) => input.tracked_alias().map(Some),
            other => Ok(other.cloned()),
        };
        let (stand_ins, output) = Mode { grad: true, inference: false, ..mode }.within(|| {
            let stand_ins = inputs.iter().enumerate().map(stand_in).collect::<Result<Vec<_>>>()?;
            decomposition(&stand_ins).map(|output| (stand_ins, output))
        })?;
        let wanted = stand_ins.into_iter().enumerate();
        let wanted: Grads =
            wanted.map(|(index, input)| input.filter(|_| self.needs(index))).collect();
        nested_grad(&[(output, self.grad().clone())], &wanted)
    }
}
