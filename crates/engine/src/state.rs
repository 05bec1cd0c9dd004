//! The engine's one lock and what it guards: the queues, the plan caches and the unfinished jobs.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ops::{Deref, DerefMut};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use rushlight_ir::{Device, Result};

use crate::devices::{self, DEVICES};
use crate::jobs::Jobs;
use crate::plan_cache::PlanCache;
use crate::queue::{Pressure, Queue};
use crate::{counters, execute, fusion, recipes};

/// Threads are dealt round this many sets of queues, so that a prefetching thread does not
/// disturb the training thread's pattern. Sharing a lane is slower, never wrong.
const LANES: usize = 15;
/// The extra lane, for calls that run at once without flushing anything else.
const SIDE_LANE: usize = LANES;

static ENGINE: LazyLock<Mutex<Engine>> = LazyLock::new(|| {
    let queues = (0..(LANES + 1) * DEVICES.len()).map(Queue::new).collect();
    Mutex::new(Engine { queues, plans: Default::default(), jobs: Jobs::default() })
});

thread_local! {
    static LANE: usize = {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        THREADS.fetch_add(1, Relaxed) % LANES
    };
    static FLUSH_IS_DUE: Cell<bool> = const { Cell::new(false) };
    static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) };
    static TO_RELEASE: RefCell<Vec<Box<dyn Any + Send + Sync>>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Engine {
    pub queues: Vec<Queue>,
    pub jobs: Jobs,
    plans: [PlanCache; DEVICES.len()],
}

fn queue_in(lane: usize, device: Device) -> usize {
    lane * DEVICES.len() + devices::index(device)
}

#[inline]
pub(crate) fn own_queue(device: Device) -> usize {
    queue_in(LANE.with(|lane| *lane), device)
}

pub(crate) fn side_queue(device: Device) -> usize {
    queue_in(SIDE_LANE, device)
}

/// The bits of all of a device's queues.
pub(crate) fn queues_of(device: Device) -> u64 {
    (0..LANES).map(|lane| 1 << queue_in(lane, device)).sum()
}

#[inline]
fn indices(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}

impl Engine {
    pub fn flush_queues(&mut self, bits: u64) {
        indices(bits).for_each(|index| self.flush_queue(index));
    }

    /// Flushes without making recipes, since the caller is about to use what the queues write.
    pub fn flush_queues_storing_all(&mut self, bits: u64) {
        indices(bits).for_each(|index| self.launch(index));
    }

    pub fn flush_queue(&mut self, index: usize) {
        if recipes::are_made() && fusion() {
            recipes::defer(&mut self.queues[index]);
        }
        self.launch(index);
    }

    /// Plans and launches a queue. A step that fails poisons its outputs, so this cannot.
    fn launch(&mut self, index: usize) {
        let (queue, device) = (&mut self.queues[index], DEVICES[index % DEVICES.len()]);
        let Some(backend) = devices::opened(device).filter(|_| !queue.batch.calls.is_empty())
        else {
            return;
        };
        counters::FLUSHES.fetch_add(1, Relaxed);
        queue.seal(fusion());
        if recipes::may_exist() {
            recipes::distrust_temporaries(queue);
        }
        let plan = self.plans[devices::index(device)].plan_for(&queue.batch, backend);
        let (storages, scalars) = queue.drain();
        if index == own_queue(device) {
            FLUSH_IS_DUE.set(false);
        }
        self.jobs.start(execute::run(plan, backend, storages, scalars));
    }

    /// Keeps a queue within its budgets.
    #[inline]
    pub fn relieve(&mut self, index: usize, device: Device) {
        match self.queues[index].pressure(device) {
            Pressure::Low => {}
            Pressure::Due => FLUSH_IS_DUE.set(true),
            Pressure::Overdue => self.flush_queue(index),
        }
    }
}

/// Runs this thread's queues.
pub fn flush() -> Result<()> {
    FLUSH_IS_DUE.set(false);
    lock().flush_queues(DEVICES.into_iter().map(|device| 1 << own_queue(device)).sum());
    Ok(())
}

/// Whether this thread should call [`flush`]. Bindings ask after each public operation, so that no
/// operation is cut in two and the host's own lock can be released meanwhile.
#[inline]
pub fn flush_is_due() -> bool {
    FLUSH_IS_DUE.get()
}

/// Notes a place that every step of a loop passes, such as the end of backward.
pub fn mark_repeatable_point() {
    let mut engine = lock();
    for device in DEVICES {
        let index = own_queue(device);
        engine.queues[index].mark_repeatable_point();
        engine.relieve(index, device);
    }
}

/// The locked engine. Fields drop in order: the lock goes before the host's objects.
pub(crate) struct Locked {
    engine: MutexGuard<'static, Engine>,
    _then: ReleaseHostObjects,
}

#[inline]
pub(crate) fn lock() -> Locked {
    let engine = ENGINE.lock().unwrap_or_else(PoisonError::into_inner);
    HOLDS_LOCK.set(true);
    Locked { engine, _then: ReleaseHostObjects }
}

impl Deref for Locked {
    type Target = Engine;

    fn deref(&self) -> &Engine {
        &self.engine
    }
}

impl DerefMut for Locked {
    fn deref_mut(&mut self) -> &mut Engine {
        &mut self.engine
    }
}

struct ReleaseHostObjects;

impl Drop for ReleaseHostObjects {
    #[inline]
    fn drop(&mut self) {
        HOLDS_LOCK.set(false);
        drop(TO_RELEASE.try_with(RefCell::take));
    }
}

/// Drops an object of the host language, whose destructor may call the engine or take the host's
/// lock, once this thread no longer holds the engine's.
pub(crate) fn release_outside_lock(object: Box<dyn Any + Send + Sync>) {
    if HOLDS_LOCK.get() {
        // This fails only while the thread is exiting, and then drops the object at once.
        let _ = TO_RELEASE.try_with(|pending| pending.borrow_mut().push(object));
    }
}
