//! Remembers the plan of each batch, with its programs, so that a loop plans only its first step.

use std::hash::BuildHasher;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rushlight_ir::{Backend, Program, Result, error};
use rustc_hash::{FxBuildHasher, FxHashMap};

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
/// For so many generations a long plan may come back, or lie unused once it has. Without this
/// limit, plans that recur by chance would creep into the room over hours.
const PATIENCE: u64 = 16;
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
    /// The hashes of long batches that were dropped, and in which generation.
    evicted: FxHashMap<u64, u64>,
    /// Those that came back, with the generation of their last use. They are kept apart, so that
    /// plans which are used only once cannot fill their room.
    returned: FxHashMap<Arc<Batch>, (Arc<Prepared>, u64)>,
    /// Whether the last plan that was not young is one of those.
    follows_returned: bool,
    generation: u64,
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
        if let Some((plan, used)) = self.returned.get_mut(batch) {
            (*used, self.follows_returned) = (self.generation, true);
            return Ok(Arc::clone(plan));
        }
        let aged = self.old.remove_entry(batch);
        // The rest of a long step joins its start. Left here, it would turn generations for ever.
        let continues_step = self.follows_returned && aged.is_some();
        let (key, plan) = match aged {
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
        let has_returned = |hash| continues_step || self.evicted.contains_key(&hash);
        self.follows_returned = long_hash(batch).is_some_and(has_returned)
            && self.returned_calls() + batch.calls.len() <= RETURNED_CALLS;
        if self.follows_returned {
            self.returned.insert(key, (Arc::clone(&plan), self.generation));
        } else {
            if self.young_calls >= GENERATION_CALLS {
                self.start_generation();
            }
            self.young_calls += batch.calls.len() + PLAN_OVERHEAD;
            self.young.insert(key, Arc::clone(&plan));
        }
        Ok(plan)
    }

    fn returned_calls(&self) -> usize {
        self.returned.keys().map(|batch| batch.calls.len()).sum()
    }

    fn start_generation(&mut self) {
        self.generation += 1;
        let now = self.generation;
        self.evicted.retain(|_, dropped| now - *dropped <= PATIENCE);
        self.returned.retain(|_, (_, used)| now - *used <= PATIENCE);
        self.evicted.extend(self.old.keys().filter_map(|batch| Some((long_hash(batch)?, now))));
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
