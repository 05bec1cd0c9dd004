//! The CPU thread pool of Rushlight. Internal: use the `rushlight` crate.

#[cfg(not(target_family = "wasm"))]
mod pool;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

const MAX_THREADS: usize = if cfg!(target_family = "wasm") { 1 } else { 256 };

/// Zero until it is first asked for or set.
static COUNT: AtomicUsize = AtomicUsize::new(0);

/// Calls `work` once with each index below `tasks`, on any of the threads, and returns when all
/// are done. Each thread starts on its own run of neighbouring indices, the same from call to call,
/// and then takes from the others. A call made while another is running does its work alone.
///
/// If `work` panics, the panic continues in the caller once no task is running.
pub fn for_each(tasks: usize, work: &(dyn Fn(usize) + Sync)) {
    #[cfg(not(target_family = "wasm"))]
    if tasks > 1 && count() > 1 && pool::try_share(tasks, count(), work) {
        return;
    }
    (0..tasks).for_each(work);
}

/// How many threads share work, the caller included. Unless set, it is `RUSHLIGHT_NUM_THREADS`,
/// else `OMP_NUM_THREADS`, else the number of available cores.
#[inline]
pub fn count() -> usize {
    if COUNT.load(Relaxed) == 0 {
        let _ = COUNT.compare_exchange(0, default_count(), Relaxed, Relaxed);
    }
    COUNT.load(Relaxed)
}

/// Sets [`count`], to at least 1 and at most 256.
pub fn set_count(threads: usize) {
    COUNT.store(threads.clamp(1, MAX_THREADS), Relaxed);
}

/// Forgets the workers, which a forked child does not inherit. New ones start when needed.
pub fn reset_after_fork() {
    #[cfg(not(target_family = "wasm"))]
    pool::forget();
}

#[cold]
fn default_count() -> usize {
    // OpenMP allows a list, with one count for each level of nesting.
    let read = |name| std::env::var(name).ok()?.split(',').next()?.trim().parse().ok();
    ["RUSHLIGHT_NUM_THREADS", "OMP_NUM_THREADS"]
        .into_iter()
        .find_map(|name| read(name).filter(|&threads: &usize| threads > 0))
        .unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
        .min(MAX_THREADS)
}
