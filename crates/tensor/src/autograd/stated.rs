//! Lets the crates above this one state a derivative.

use crate::prelude::*;

/// What the rule of [`with_rule`] is given.
pub struct RuleCall<'a> {
    pub grad: &'a Tensor,
    pub output: &'a Tensor,
    pub saved: Vec<&'a Tensor>,
    /// Whether the gradient of each input is wanted.
    pub needs: Vec<bool>,
    /// Whether the rule itself is being differentiated.
    pub is_differentiated: bool,
}

/// `output`, as a function of `inputs` whose gradients `rule` gives.
pub fn with_rule(
    name: &'static str,
    inputs: &[&Tensor],
    saved: &[&Tensor],
    output: Tensor,
    rule: impl Fn(RuleCall<'_>) -> Result<Vec<Option<Tensor>>> + Send + Sync + 'static,
) -> Result<Tensor> {
    let (input_count, saved_count) = (inputs.len(), saved.len());
    let mut derivative = Derivative::of(name, inputs.iter().copied());
    saved.iter().for_each(|&tensor| _ = derivative.save(tensor));
    derivative.save_output().jointly(output, move |pass| {
        let call = RuleCall {
            grad: pass.grad(),
            output: pass.saved(saved_count)?,
            saved: (0..saved_count).map(|slot| pass.saved(slot)).collect::<Result<_>>()?,
            needs: (0..input_count).map(|input| pass.needs(input)).collect(),
            is_differentiated: pass.is_differentiated(),
        };
        rule(call).map(Grads::from_vec)
    })
}
