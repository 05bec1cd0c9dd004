//! Compiles each kernel once.
//!
//! Compiling is put off until a result is needed, and then done for all that have been asked for at
//! once, on all cores.

use std::hash::Hash;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use rushlight_ir::{Error, Result, error};

use crate::{Cache, lock};

/// Some drivers' compilers recurse deeply.
const STACK_BYTES: usize = 16 << 20;

/// A kernel that has been asked for.
pub type Requested<V> = Arc<OnceLock<Result<V>>>;

pub struct Compiler<K, V> {
    cache: Mutex<Cache<K, Requested<V>>>,
    /// Stays locked while they are compiled.
    waiting: Mutex<Vec<(K, Requested<V>)>>,
    compiles: AtomicU64,
}

/// Whether `RUSHLIGHT_DEBUG` asks for each new kernel's source.
pub fn prints_source() -> bool {
    std::env::var("RUSHLIGHT_DEBUG").is_ok_and(|topics| topics.contains("source"))
}

impl<K: Clone + Eq + Hash, V> Default for Compiler<K, V> {
    fn default() -> Self {
        Self { cache: Mutex::new(Cache::new(2048)), waiting: Mutex::default(), compiles: 0.into() }
    }
}

impl<K: Clone + Eq + Hash + Send + Sync, V: Send + Sync> Compiler<K, V> {
    /// How many requests were not answered from memory.
    pub fn compiles(&self) -> u64 {
        self.compiles.load(Relaxed)
    }

    pub fn request(&self, key: K) -> Requested<V> {
        let mut cache = lock(&self.cache);
        cache.get(&key).unwrap_or_else(|| {
            let requested = Requested::default();
            self.compiles.fetch_add(1, Relaxed);
            lock(&self.waiting).push((key.clone(), requested.clone()));
            cache.insert(key, requested.clone());
            requested
        })
    }

    pub fn get<'a>(
        &self,
        requested: &'a Requested<V>,
        compile: impl Fn(&K) -> Result<V> + Sync,
    ) -> Result<&'a V> {
        if requested.get().is_none() {
            self.compile_waiting(&compile);
        }
        let abandoned = || Err(error!(Runtime, "the GPU's compiler crashed"));
        requested.get_or_init(abandoned).as_ref().map_err(Error::clone)
    }

    fn compile_waiting(&self, compile: &(dyn Fn(&K) -> Result<V> + Sync)) {
        let mut waiting = lock(&self.waiting);
        let (jobs, next) = (std::mem::take(&mut *waiting), AtomicUsize::new(0));
        let work = || {
            while let Some((key, requested)) = jobs.get(next.fetch_add(1, Relaxed)) {
                requested.get_or_init(|| compile(key));
            }
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        if cfg!(target_arch = "wasm32") || cores.min(jobs.len()) < 2 {
            work();
        } else {
            std::thread::scope(|scope| {
                for _ in 1..cores.min(jobs.len()) {
                    // If a thread cannot be started, the others do its share.
                    let _ = std::thread::Builder::new()
                        .stack_size(STACK_BYTES)
                        .spawn_scoped(scope, work);
                }
                work();
            });
        }
    }
}
