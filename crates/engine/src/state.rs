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
use crate::recording::InProgress;
use crate::{counters, execute, fusion, profile, recipes};

/// Threads are dealt round this many sets of queues, so that a prefetching thread does not
/// disturb the training thread's pattern. Sharing a lane is slower, never wrong.
const LANES: usize = 15;
/// The last of them, which only a thread that is recording uses.
const RECORDING_LANE: usize = LANES - 1;
/// The extra lane, for calls that run at once without flushing anything else.
const SIDE_LANE: usize = LANES;
/// One bit for each lane that threads use.
pub(crate) const ALL_LANES: u64 = (1 << LANES) - 1;

static ENGINE: LazyLock<Mutex<Engine>> = LazyLock::new(|| {
    let queues = DEVICES.iter().flat_map(|_| (0..=LANES).map(Queue::new)).collect();
    Mutex::new(Engine { queues, plans: Default::default(), jobs: Jobs::default(), recording: None })
});

thread_local! {
    static LANE: Cell<usize> = {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        Cell::new(THREADS.fetch_add(1, Relaxed) % RECORDING_LANE)
    };
    static FLUSH_IS_DUE: Cell<bool> = const { Cell::new(false) };
    static HOLDS_LOCK: Cell<bool> = const { Cell::new(false) };
    static TO_RELEASE: RefCell<Vec<Box<dyn Any + Send + Sync>>> = const { RefCell::new(Vec::new()) };
}

pub(crate) struct Engine {
    pub queues: Vec<Queue>,
    pub jobs: Jobs,
    pub recording: Option<InProgress>,
    plans: [PlanCache; DEVICES.len()],
}

fn queue_in(lane: usize, device: Device) -> usize {
    devices::index(device) * (LANES + 1) + lane
}

/// The bit of this thread's lane.
#[inline]
pub(crate) fn own_lane() -> u64 {
    1 << LANE.get()
}

#[inline]
pub(crate) fn own_queue(device: Device) -> usize {
    queue_in(LANE.get(), device)
}

/// Moves this thread to the lane for recording, or back to `usual`. Gives the lane that it left.
pub(crate) fn change_lane(usual: Option<usize>) -> usize {
    LANE.replace(usual.unwrap_or(RECORDING_LANE))
}

pub(crate) fn side_queue(device: Device) -> usize {
    queue_in(SIDE_LANE, device)
}

#[inline]
fn queues_in(device: Device, mut lanes: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (lanes != 0).then(|| lanes.trailing_zeros() as usize)?;
        lanes &= lanes - 1;
        Some(queue_in(lowest, device))
    })
}

impl Engine {
    pub fn flush_queues(&mut self, device: Device, lanes: u64) {
        queues_in(device, lanes).for_each(|index| self.flush_queue(index));
    }

    /// Flushes without making recipes, since the caller is about to use what the queues write.
    pub fn flush_queues_storing_all(&mut self, device: Device, lanes: u64) {
        queues_in(device, lanes).for_each(|index| self.launch(index));
    }

    pub fn flush_queue(&mut self, index: usize) {
        if recipes::are_made() && fusion() {
            recipes::defer(&mut self.queues[index]);
        }
        self.launch(index);
    }

    /// Plans and launches a queue. A step that fails poisons its outputs, so this cannot.
    fn launch(&mut self, index: usize) {
        let (queue, device) = (&mut self.queues[index], DEVICES[index / (LANES + 1)]);
        let Some(backend) = devices::opened(device).filter(|_| !queue.batch.calls.is_empty())
        else {
            return;
        };
        counters::FLUSHES.fetch_add(1, Relaxed);
        profile::note_flush(index, device, queue);
        queue.seal(fusion());
        if recipes::may_exist() {
            recipes::distrust_temporaries(queue);
        }
        if index == own_queue(device) {
            FLUSH_IS_DUE.set(false);
        }
        let plans = &mut self.plans[devices::index(device)];
        if let Some(recording) = self.recording.as_mut().filter(|active| active.queue == index) {
            return recording.take(queue, |batch| plans.plan_for(batch, backend));
        }
        let plan = plans.plan_for(&queue.batch, backend);
        let (storages, scalars) = queue.drain();
        self.jobs.start(execute::run(plan, backend, storages, scalars));
    }

    /// Notes that this thread is about to wait for a device, which leaves that idle.
    pub fn note_wait(&mut self, device: Device) {
        self.queues[own_queue(device)].head_start.note_wait();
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
    let mut engine = lock();
    devices::all_opened().for_each(|(device, _)| engine.flush_queue(own_queue(device)));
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
    for (device, _) in devices::all_opened() {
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
