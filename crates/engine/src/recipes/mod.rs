//! For hosts that free handles late, where a live handle does not prove that a value is wanted.
//!
//! At a flush, a pointwise result that a later call has consumed is treated as a temporary although
//! it is held. Its storage gets a [`Recipe`] instead of bytes, and if it is ever used again, the
//! recipe's calls are queued again and the result is kept. Recipes start from [`Pin`]s: stored
//! values, which are copied aside before their first overwrite and never pinned after it.

mod cook;
mod defer;

use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use smallvec::SmallVec;

pub(crate) use cook::{before_using, want};
pub(crate) use defer::{defer, distrust_temporaries};

use crate::Storage;
use crate::batch::{Call, Operand};
use crate::storage::WeakStorage;

static IS_ON: AtomicBool = AtomicBool::new(false);
static WAS_EVER_ON: AtomicBool = AtomicBool::new(false);

/// Says whether handles may outlive their last use, as under a tracing collector.
pub fn set_recipes(on: bool) {
    WAS_EVER_ON.fetch_or(on, Relaxed);
    IS_ON.store(on, Relaxed);
}

#[inline]
pub(crate) fn are_made() -> bool {
    IS_ON.load(Relaxed)
}

#[inline]
pub(crate) fn may_exist() -> bool {
    WAS_EVER_ON.load(Relaxed)
}

/// Whether reading `storage` must go through [`before_using`].
#[inline]
pub(crate) fn is_suspected(storage: &Storage) -> bool {
    marks(storage).any(Marks::SUSPECTED)
}

/// One queued call, in the encoding of a batch, that wrote all of a storage.
pub(crate) struct Recipe {
    call: Call,
    /// Their slots mean nothing here.
    operands: SmallVec<[Operand; 4]>,
    layouts: SmallVec<[isize; 18]>,
    scalars: SmallVec<[u64; 2]>,
    /// One for each input that is a region.
    ingredients: SmallVec<[Ingredient; 2]>,
    bytes: usize,
    /// The storage that it was made for, if that had a handle.
    result: Option<WeakStorage>,
}

enum Ingredient {
    Stored(Arc<Pin>),
    Made(Arc<Recipe>),
}

/// Holds the bytes that a storage had when it was pinned: the storage itself, or else a copy.
pub(crate) struct Pin(Mutex<Storage>);

impl Pin {
    fn storage(&self) -> MutexGuard<'_, Storage> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A storage's part in recipes.
#[derive(Default)]
pub(crate) struct Role {
    /// What stands for its bytes.
    recipe: Option<Arc<Recipe>>,
    pin: Weak<Pin>,
}

/// What has happened to a storage. Changed only under the engine's lock.
#[derive(Default)]
pub(crate) struct Marks(AtomicU8);

impl Marks {
    /// It has a recipe, and no bytes.
    const DEFERRED: u8 = 1;
    /// It has or had a recipe.
    const SUSPECTED: u8 = 2;
    /// It is known to be needed, so it is stored.
    const WANTED: u8 = 4;
    const PINNED: u8 = 8;
    /// Its first value is gone, so no recipe may rely on it.
    const VOLATILE: u8 = 16;

    fn any(&self, marks: u8) -> bool {
        self.0.load(Relaxed) & marks != 0
    }

    fn add(&self, marks: u8) {
        self.0.store(self.0.load(Relaxed) | marks, Relaxed);
    }

    fn remove(&self, marks: u8) {
        self.0.store(self.0.load(Relaxed) & !marks, Relaxed);
    }
}

fn marks(storage: &Storage) -> &Marks {
    &storage.usage().marks
}
