//! Keeps the GPUs' compiled kernels, in memory and on disk. Internal: use the `rushlight` crate.

mod compiler;
mod disk;
mod recent;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use compiler::{Compiler, Requested, prints_source};
pub use disk::Disk;
pub use recent::Cache;

/// A panic leaves the devices' state whole, so a poisoned lock can be used.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
