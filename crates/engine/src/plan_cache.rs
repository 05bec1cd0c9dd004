//! Remembers the plan of each batch, with its programs, so that a loop plans only its first step.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rushlight_ir::{Backend, Program, Result, error};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::batch::Batch;
use crate::plan::{self, Launch};
use crate::{counters, profile, switches};

/// The calls that one generation of the cache may describe. A plan outlives one whole generation
/// in which it is not used.
const GENERATION_CALLS: usize = 40_000;
/// The calls that the long plans which were dropped and came back may describe.
const RETURNED_CALLS: usize = 400_000;
/// A step too long for a generation, such as a deep recurrence, arrives in batches of at least this.
const LONG_BATCH_CALLS: usize = 1000;
const MOST_REMEMBERED_EVICTIONS: usize = 4096;
/// What a plan costs beyond its calls, in calls.
const PLAN_OVERHEAD: usize = 8;

/// A plan's launches, each with its program; `None` borrows the CPU.
pub(crate) type Prepared = [(Launch, Result<Option<Arc<dyn Program>>>)];

#[derive(Default)]
pub(crate) struct PlanCache {
    young: FxHashMap<Arc<Batch>, Arc<Prepared>>,
    old: FxHashMap<Arc<Batch>, Arc<Prepared>>,
    /// The last hit, which a loop of one flush finds again without hashing.
    latest: Option<(Arc<Batch>, Arc<Prepared>)>,
    young_calls: usize,
    /// The hashes of long batches that were dropped.
    evicted: FxHashSet<u64>,
    /// Those that came back, with the time of their last use. They are kept apart, so that plans
    /// which are used only once cannot fill their room.
    returned: FxHashMap<Arc<Batch>, (Arc<Prepared>, u64)>,
    clock: u64,
}

impl PlanCache {
    pub fn plan_for(&mut self, batch: &Batch, backend: &dyn Backend) -> Result<Arc<Prepared>> {
        if let Some((_, plan)) = self.latest.as_ref().filter(|(key, _)| key.is_same(batch)) {
            return Ok(Arc::clone(plan));
        }
        if let Some((key, plan)) = self.young.get_key_value(batch) {
            self.latest = Some((Arc::clone(key), Arc::clone(plan)));
            return Ok(Arc::clone(plan));
        }
        self.clock += 1;
        if let Some((plan, used)) = self.returned.get_mut(batch) {
            *used = self.clock;
            return Ok(Arc::clone(plan));
        }
        let (key, plan) = match self.old.remove_entry(batch) {
            Some(entry) => entry,
            None => {
                let cached = self.young.keys().chain(self.old.keys()).chain(self.returned.keys());
                let cached = cached.map(Arc::as_ref);
                let make = || contain_panic(|| Ok(prepare(batch, backend)));
                (Arc::new(batch.clone()), profile::planning(batch, cached, backend, make)?)
            }
        };
        // A failure may pass, as when memory was short.
        if plan.iter().any(|(_, program)| program.is_err()) {
            return Ok(plan);
        }
        if long_hash(batch).is_some_and(|hash| self.evicted.remove(&hash)) {
            self.keep_returned(key, Arc::clone(&plan));
        } else {
            if self.young_calls >= GENERATION_CALLS {
                self.start_generation();
            }
            self.young_calls += batch.calls.len() + PLAN_OVERHEAD;
            self.young.insert(key, Arc::clone(&plan));
        }
        Ok(plan)
    }

    fn keep_returned(&mut self, key: Arc<Batch>, plan: Arc<Prepared>) {
        self.returned.insert(key, (plan, self.clock));
        while self.returned.keys().map(|batch| batch.calls.len()).sum::<usize>() > RETURNED_CALLS {
            let oldest = self.returned.values().map(|entry| entry.1).min();
            self.returned.retain(|_, entry| Some(entry.1) != oldest);
        }
    }

    fn start_generation(&mut self) {
        if self.evicted.len() > MOST_REMEMBERED_EVICTIONS {
            self.evicted.clear();
        }
        self.evicted.extend(self.old.keys().filter_map(|batch| long_hash(batch)));
        (self.old, self.young_calls, self.latest) = (std::mem::take(&mut self.young), 0, None);
    }
}

fn long_hash(batch: &Batch) -> Option<u64> {
    (batch.calls.len() >= LONG_BATCH_CALLS).then(|| FxBuildHasher.hash_one(batch))
}

fn prepare(batch: &Batch, backend: &dyn Backend) -> Arc<Prepared> {
    counters::PLANS.fetch_add(1, Relaxed);
    let launches = plan::plan(batch, backend.limits());
    if *switches::PRINT_PLANS {
        eprintln!("plan: {} calls in {} launches", batch.calls.len(), launches.len());
        launches.iter().for_each(|launch| eprint!("{launch}"));
    }
    let with_program = |launch: Launch| {
        let program = contain_panic(|| backend.prepare(&launch.step, &launch.sizes));
        (launch, program)
    };
    launches.into_iter().map(with_program).collect()
}

/// Turns a bug into an error of the values that it affects, leaving the engine's state whole.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied()).unwrap_or("unknown");
        Err(error!(Runtime, "internal error in Rushlight: {text}"))
    })
}
