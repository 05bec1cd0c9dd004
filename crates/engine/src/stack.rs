//! Storages that stand for one sample of a batch, as inside `vmap`. Such a storage has no bytes of
//! its own: it names a stack of samples in another. The engine only keeps this record, and refuses
//! to run anything on it; `rushlight_tensor` turns each call into one on the whole stack.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use rushlight_ir::{Error, error};

use crate::Storage;

static EPOCH: AtomicU64 = AtomicU64::new(0);
static LIVING: AtomicUsize = AtomicUsize::new(0);

/// One call of `vmap`. Later calls, and so inner ones, sort last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Level {
    /// Storages made since the level began have at least this epoch.
    pub epoch: u64,
    /// The number of samples.
    pub size: usize,
}

impl Level {
    pub fn begin(size: usize) -> Self {
        Self { epoch: EPOCH.fetch_add(1, Relaxed) + 1, size }
    }
}

#[inline]
pub(crate) fn current_epoch() -> u64 {
    EPOCH.load(Relaxed)
}

/// Where the samples of a storage are. The lowest of them starts at byte 0 of `within`.
pub struct Stack {
    /// It may stand for a sample itself, of other levels.
    pub within: Storage,
    /// How many bytes apart the samples of each level are.
    pub steps: Vec<(Level, isize)>,
    /// Whether `within` was made for these samples, and holds nothing else.
    pub is_own: bool,
    _counted: Counted,
}

struct Counted;

impl Stack {
    pub fn new(within: Storage, steps: Vec<(Level, isize)>, is_own: bool) -> Self {
        LIVING.fetch_add(1, Relaxed);
        Self { within, steps, is_own, _counted: Counted }
    }

    /// Whether there is any, so that programs without `vmap` need ask no storage.
    #[inline]
    pub fn any_exists() -> bool {
        LIVING.load(Relaxed) > 0
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        LIVING.fetch_sub(1, Relaxed);
    }
}

#[cold]
pub(crate) fn has_no_single_value() -> Error {
    error!(
        Runtime,
        "vmap: this tensor has a value for each sample, so it cannot be read (by item, tolist, \
         numpy, or data-dependent control flow) or decide a shape (as in nonzero, unique, or \
         indexing by a mask). Use `where` in place of a branch, and return from the mapped \
         function whatever is needed outside it"
    )
}
