//! Queues a recipe again when its result is used, and saves pinned bytes from being overwritten.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rushlight_ir::{DType, Layout};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Ingredient, Marks, Recipe, marks};
use crate::state::{self, Engine};
use crate::storage::WeakStorage;
use crate::{Input, Primitive, Region, Storage};

/// Makes sure that `storage` has its bytes, or will have them after the next flush.
pub(crate) fn want(engine: &mut Engine, storage: &Storage) {
    marks(storage).add(Marks::WANTED);
    Kitchen { engine, scratch: FxHashMap::default() }.serve(storage);
}

/// Comes before a call on `storage` is queued, or before the host can write to it.
#[inline]
pub(crate) fn before_using(engine: &mut Engine, storage: &Storage, writes: bool) {
    // Storing what has once been needed again keeps a loop's state from trailing its whole past.
    if marks(storage).any(Marks::SUSPECTED) {
        want(engine, storage);
    }
    if !writes {
        return;
    }
    let marks = marks(storage);
    if marks.any(Marks::PINNED) {
        unpin(engine, storage);
    }
    if marks.any(Marks::SUSPECTED | Marks::PINNED) || storage.usage().is_resident.load(Relaxed) {
        marks.add(Marks::VOLATILE);
    }
}

fn unpin(engine: &mut Engine, storage: &Storage) {
    let Some(pin) = std::mem::take(&mut storage.contents().role.pin).upgrade() else { return };
    let copy = Storage::temporary(storage.device(), storage.bytes());
    let dtype = if storage.bytes().is_multiple_of(4) { DType::I32 } else { DType::U8 };
    let layout = &Layout::contiguous(&[storage.bytes() / dtype.size()]);
    let [from, to] = [storage, &copy].map(|storage| Region { storage, dtype, layout });
    let own = queue_for(engine, storage, [storage]);
    engine.queues[own].push(Primitive::Copy, dtype, &[Input::Region(from)], to);
    *pin.storage() = copy;
}

/// This thread's queue on the device of `target`, after other threads' writes to `inputs` have run.
fn queue_for<'a>(
    engine: &mut Engine,
    target: &Storage,
    inputs: impl IntoIterator<Item = &'a Storage>,
) -> usize {
    let own = state::own_queue(target.device());
    for usage in inputs.into_iter().map(Storage::usage) {
        if usage.has_pending_write.load(Relaxed) {
            let others = usage.queues.load(Relaxed) & !state::own_lane();
            engine.flush_queues_storing_all(target.device(), others);
        }
    }
    own
}

struct Kitchen<'a> {
    engine: &'a mut Engine,
    /// The results of recipes whose own storages are gone. Holding a recipe keeps its key unique.
    scratch: FxHashMap<*const Recipe, (Arc<Recipe>, Storage)>,
}

impl Kitchen<'_> {
    fn serve(&mut self, storage: &Storage) {
        if marks(storage).any(Marks::DEFERRED) {
            marks(storage).remove(Marks::DEFERRED);
            let recipe = storage.contents().role.recipe.take();
            recipe.inspect(|recipe| self.cook(recipe, storage));
        }
    }

    fn cook(&mut self, recipe: &Recipe, target: &Storage) {
        let inputs: SmallVec<[Storage; 3]> =
            recipe.ingredients.iter().map(|each| self.fetch(each, target)).collect();
        let own = queue_for(self.engine, target, &inputs);
        let Recipe { call, operands, layouts, scalars, .. } = recipe;
        self.engine.queues[own].push_encoded(*call, operands, layouts, scalars, &inputs, target);
    }

    fn fetch(&mut self, ingredient: &Ingredient, target: &Storage) -> Storage {
        let recipe = match ingredient {
            Ingredient::Stored(pin) => return pin.storage().clone(),
            Ingredient::Made(recipe) => recipe,
        };
        let own = recipe.result.as_ref().and_then(WeakStorage::upgrade);
        if let Some(own) = own.filter(|own| !marks(own).any(Marks::VOLATILE)) {
            self.serve(&own);
            return own;
        }
        if let Some((_, made)) = self.scratch.get(&Arc::as_ptr(recipe)) {
            return made.clone();
        }
        let made = Storage::temporary(target.device(), recipe.bytes);
        self.cook(recipe, &made);
        self.scratch.insert(Arc::as_ptr(recipe), (Arc::clone(recipe), made.clone()));
        made
    }
}
