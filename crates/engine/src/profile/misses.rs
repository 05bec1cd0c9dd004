//! Why a batch missed the plan cache: how it differs from the cached batch that is most like it.

use crate::batch::{Batch, Operand};

const CAUSES: [&str; 5] = [
    "these operations are new",
    "the operations are known, but their dtypes or the tensors that they share are new",
    "the operations are known, but a shape, stride or offset is new",
    "the operations are known, but other results are kept, or were computed before",
    "the operations are known, but an option of theirs is new",
];

/// The first call with an operand for which `differs`, given that operand's position in the batch.
fn first_call(batch: &Batch, mut differs: impl FnMut(usize, Operand) -> bool) -> Option<usize> {
    let mut operands = batch.operands.iter().enumerate();
    batch.calls.iter().position(|call| {
        let mut own = operands.by_ref().take(usize::from(call.inputs + call.outputs));
        own.any(|(place, &operand)| differs(place, operand))
    })
}

/// An index into `CAUSES` and the first call that differs. Both are greater for a closer batch.
fn difference(batch: &Batch, other: &Batch) -> (usize, usize) {
    if batch.calls != other.calls {
        let shared = batch.calls.iter().zip(&other.calls).take_while(|(a, b)| a == b).count();
        return (0, shared.min(batch.calls.len() - 1));
    }
    if let Some(call) = first_call(batch, |place, operand| operand != other.operands[place]) {
        return (1, call);
    }
    let mut layouts = batch.decoded_layouts().zip(other.decoded_layouts());
    let has_new_layout = |_, operand: Operand| {
        operand != Operand::Scalar && layouts.next().is_some_and(|(a, b)| a != b)
    };
    if let Some(call) = first_call(batch, has_new_layout) {
        return (2, call);
    }
    let has_new_slot = |_, operand: Operand| match operand {
        Operand::Region { slot, .. } => batch.slots[slot as usize] != other.slots[slot as usize],
        _ => false,
    };
    first_call(batch, has_new_slot).map_or((4, 0), |call| (3, call))
}

pub(super) fn explain<'a>(
    batch: &Batch,
    cached: impl Iterator<Item = &'a Batch>,
) -> (&'static str, usize) {
    let (cause, call) = cached.map(|other| difference(batch, other)).max().unwrap_or((0, 0));
    (CAUSES[cause], call)
}
