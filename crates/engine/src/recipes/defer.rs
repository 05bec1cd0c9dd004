//! Chooses the held results that a flush need not store, and gives them recipes.

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use smallvec::SmallVec;

use super::{Ingredient, Marks, Pin, Recipe, marks};
use crate::batch::{Batch, Call, Operand, Work};
use crate::queue::Queue;
use crate::{Primitive, Storage};

/// The longest chain of calls in a recipe. Cooking and dropping recurse this deep.
const MAX_DEPTH: u8 = 64;
/// How many temporaries may be stored for one recipe's sake...
const MAX_TEMPORARIES: usize = 4;
/// ...and how many times its own size they may be together.
const MAX_TEMPORARY_SHARE: usize = 2;

/// Where a call's parts lie in its queue.
struct Parts {
    call: Call,
    operands: Range<usize>,
    layouts: Range<usize>,
    scalars: Range<usize>,
    /// How many bytes its last output covers.
    written_bytes: usize,
}

impl Parts {
    fn inputs<'a>(&self, batch: &'a Batch) -> impl Iterator<Item = usize> + use<'a> {
        slots(&batch.operands[self.operands.clone()][..usize::from(self.call.inputs)])
    }

    fn outputs<'a>(&self, batch: &'a Batch) -> impl Iterator<Item = usize> + use<'a> {
        slots(&batch.operands[self.operands.clone()][usize::from(self.call.inputs)..])
    }

    /// The slot that it writes, if it is cheap enough to run again.
    fn pointwise_output(&self, batch: &Batch) -> Option<usize> {
        match self.call.work {
            Work::Routine(_)
            | Work::Primitive { primitive: Primitive::Reduce(_) | Primitive::Gather, .. } => None,
            Work::Primitive { .. } => self.outputs(batch).next(),
        }
    }
}

fn slots(operands: &[Operand]) -> impl Iterator<Item = usize> {
    operands.iter().filter_map(|operand| match *operand {
        Operand::Region { slot, .. } => Some(slot as usize),
        _ => None,
    })
}

fn split(batch: &Batch) -> Vec<Parts> {
    let (mut operand, mut layout, mut scalar) = (0, 0, 0);
    let parts_of = |&call: &Call| {
        let operands = operand..operand + usize::from(call.inputs + call.outputs);
        let (first_layout, first_scalar, mut written_bytes) = (layout, scalar, 0);
        operand = operands.end;
        for &each in &batch.operands[operands.clone()] {
            if each == Operand::Scalar {
                scalar += 1;
                continue;
            }
            let dims = &batch.layouts[layout + 2..][..2 * batch.layouts[layout] as usize];
            layout += 2 + dims.len();
            if let Operand::Region { dtype, .. } = each {
                let sizes = dims.iter().step_by(2);
                written_bytes = sizes.fold(dtype.size(), |n, &size| n.wrapping_mul(size as usize));
            }
        }
        let (layouts, scalars) = (first_layout..layout, first_scalar..scalar);
        Parts { call, operands, layouts, scalars, written_bytes }
    };
    batch.calls.iter().map(parts_of).collect()
}

/// How a batch uses one slot.
#[derive(Clone, Default)]
struct Uses {
    is_held: bool,
    is_read: bool,
    /// A routine reads it, so it is stored in any case.
    feeds_routine: bool,
    /// It is written twice, or after a read.
    changes: bool,
    last_write: Option<usize>,
    /// The length of its recipe; 0 if it can have none.
    depth: u8,
    /// The stored ingredients of that recipe which nothing else holds.
    temporaries: SmallVec<[u32; MAX_TEMPORARIES]>,
    needs_recipe: bool,
}

fn survey(queue: &Queue, calls: &[Parts]) -> Vec<Uses> {
    let blank =
        |storage: &Storage| Uses { is_held: storage.is_held_elsewhere(), ..Uses::default() };
    let mut uses: Vec<Uses> = queue.storages.iter().map(blank).collect();
    for (place, parts) in calls.iter().enumerate() {
        for slot in parts.inputs(&queue.batch) {
            uses[slot].is_read = true;
            uses[slot].feeds_routine |= matches!(parts.call.work, Work::Routine(_));
        }
        for slot in parts.outputs(&queue.batch) {
            let used = &mut uses[slot];
            used.changes |= used.is_read || used.last_write.is_some();
            used.last_write = Some(place);
        }
    }
    uses
}

/// The depth and the temporaries of a recipe for the call at `place`, if it can have one.
fn weigh(
    queue: &Queue,
    uses: &[Uses],
    (place, parts): (usize, &Parts),
    output: usize,
) -> Option<(u8, SmallVec<[u32; MAX_TEMPORARIES]>)> {
    let (storage, used) = (&queue.storages[output], &uses[output]);
    let is_stored = (used.is_held && used.feeds_routine)
        || marks(storage).any(Marks::WANTED | Marks::VOLATILE)
        || storage.usage().is_resident.load(Relaxed);
    // A result that nothing has consumed was made to be used later.
    if is_stored || !used.is_read || used.changes || parts.written_bytes != storage.bytes() {
        return None;
    }
    let (mut depth, mut temporaries) = (0, SmallVec::new());
    for slot in parts.inputs(&queue.batch) {
        let (input, source) = (&uses[slot], &queue.storages[slot]);
        let is_steady = input.last_write.is_none_or(|written| written < place)
            && !marks(source).any(Marks::VOLATILE)
            && !source.is_exported();
        if !is_steady {
            return None;
        }
        depth = depth.max(input.depth);
        let own = (input.depth == 0 && !input.is_held).then_some(slot as u32);
        for temporary in input.temporaries.iter().copied().chain(own) {
            if !temporaries.contains(&temporary) {
                temporaries.push(temporary);
            }
        }
    }
    let size = |&slot: &u32| queue.storages[slot as usize].bytes();
    let kept = temporaries.iter().map(size).fold(0, usize::saturating_add);
    let is_light =
        temporaries.len() <= MAX_TEMPORARIES && kept / MAX_TEMPORARY_SHARE <= storage.bytes();
    (depth < MAX_DEPTH && is_light).then_some((depth + 1, temporaries))
}

fn pin(storage: &Storage) -> Arc<Pin> {
    let role = &mut storage.contents().role;
    role.pin.upgrade().unwrap_or_else(|| {
        let pin = Arc::new(Pin(Mutex::new(storage.clone())));
        role.pin = Arc::downgrade(&pin);
        marks(storage).add(Marks::PINNED);
        pin
    })
}

/// Whether any result is held but that of the last call, which no later call can have consumed.
fn may_hold_consumed(queue: &Queue) -> bool {
    let last = slots(&queue.batch.operands[queue.batch.operands.len() - 1..]).next();
    queue.storages.iter().enumerate().any(|(slot, storage)| {
        let usage = storage.usage();
        let is_new_result =
            usage.has_pending_write.load(Relaxed) && !usage.is_resident.load(Relaxed);
        is_new_result && storage.is_held_elsewhere() && Some(slot) != last
    })
}

/// Gives recipes to results of a queue that is about to run, and puts temporaries in their slots.
pub(crate) fn defer(queue: &mut Queue) {
    if queue.batch.calls.len() < 2 || !may_hold_consumed(queue) {
        return;
    }
    let calls = split(&queue.batch);
    let mut uses = survey(queue, &calls);
    let mut candidates = Vec::new();
    for (place, parts) in calls.iter().enumerate() {
        if let Some(output) = parts.pointwise_output(&queue.batch)
            && let Some(weight) = weigh(queue, &uses, (place, parts), output)
        {
            (uses[output].depth, uses[output].temporaries) = weight;
            candidates.push((parts, output));
        }
    }
    for &(parts, output) in candidates.iter().rev() {
        uses[output].needs_recipe |= uses[output].is_held;
        if uses[output].needs_recipe {
            parts.inputs(&queue.batch).for_each(|slot| uses[slot].needs_recipe = true);
        }
    }

    let mut recipes: Vec<Option<Arc<Recipe>>> = vec![None; uses.len()];
    for (parts, output) in candidates.into_iter().filter(|&(_, slot)| uses[slot].needs_recipe) {
        let ingredient = |slot: usize| match &recipes[slot] {
            Some(recipe) => Ingredient::Made(Arc::clone(recipe)),
            None => Ingredient::Stored(pin(&queue.storages[slot])),
        };
        let recipe = Arc::new(Recipe {
            call: parts.call,
            operands: SmallVec::from_slice(&queue.batch.operands[parts.operands.clone()]),
            layouts: SmallVec::from_slice(&queue.batch.layouts[parts.layouts.clone()]),
            scalars: SmallVec::from_slice(&queue.scalars[parts.scalars.clone()]),
            ingredients: parts.inputs(&queue.batch).map(ingredient).collect(),
            bytes: parts.written_bytes,
            result: uses[output].is_held.then(|| queue.storages[output].downgrade()),
        });
        if uses[output].is_held {
            let storage = queue.replace_by_temporary(output);
            storage.contents().role.recipe = Some(Arc::clone(&recipe));
            marks(&storage).add(Marks::DEFERRED | Marks::SUSPECTED);
        }
        recipes[output] = Some(recipe);
    }
}

/// A sealed queue may never store its temporaries, or may reuse their memory. Until its job has
/// run they still exist, and a recipe must not mistake them for its result.
pub(crate) fn distrust_temporaries(queue: &Queue) {
    let slots = queue.storages.iter().zip(&queue.batch.slots);
    slots.filter(|(_, slot)| !slot.is_held).for_each(|(each, _)| marks(each).add(Marks::VOLATILE));
}
