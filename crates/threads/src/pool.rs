//! The workers, and how they claim the tasks of the one running job.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use crate::MAX_THREADS;

/// How long an idle worker stays awake: enough to bridge the host's work between two launches.
const PATIENCE: Duration = Duration::from_millis(2);
/// Polls between two offers of the core to other threads.
const POLLS: usize = 256;

static POOL: AtomicPtr<Pool> = AtomicPtr::new(null_mut());

struct Job<'a> {
    work: &'a (dyn Fn(usize) + Sync),
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// One thread's place, on cache lines of its own. Seat 0 is the caller's.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    /// The unclaimed tasks: the first in the low half, the end in the high half.
    tasks: AtomicU64,
    /// Counts the jobs offered to this seat.
    offers: AtomicUsize,
    parked: AtomicBool,
}

impl Seat {
    /// The owner takes from the front and the others from the back, so runs stay together.
    fn claim(&self, own: bool) -> Option<usize> {
        let take = |run: u64| {
            ((run as u32) < (run >> 32) as u32).then(|| if own { run + 1 } else { run - (1 << 32) })
        };
        let run = self.tasks.fetch_update(AcqRel, Relaxed, take).ok()?;
        Some(if own { run as u32 as usize } else { (run >> 32) as usize - 1 })
    }
}

struct Pool {
    seats: Vec<Seat>,
    /// Locked by the caller whose job is running.
    workers: Mutex<Vec<Thread>>,
    job: AtomicPtr<Job<'static>>,
    seats_in_use: AtomicUsize,
    unfinished: AtomicUsize,
}

/// Runs the tasks on up to `threads` threads. Does nothing and returns false if the pool is busy.
pub fn try_share(tasks: usize, threads: usize, work: &(dyn Fn(usize) + Sync)) -> bool {
    let pool = Pool::get();
    let (Ok(_), Ok(mut workers)) = (u32::try_from(tasks), pool.workers.try_lock()) else {
        return false;
    };
    pool.hire(&mut workers, threads.min(tasks) - 1);
    let threads = threads.min(tasks).min(workers.len() + 1);

    let job = Job { work, panic: Mutex::new(None) };
    pool.job.store((&raw const job).cast_mut().cast(), Relaxed);
    pool.seats_in_use.store(threads, Relaxed);
    pool.unfinished.store(tasks, Relaxed);
    let bound = |seat: usize| (tasks as u64 * seat as u64).div_ceil(threads as u64);
    for (index, seat) in pool.seats[..threads].iter().enumerate() {
        seat.tasks.store(bound(index) | bound(index + 1) << 32, Release);
    }
    for (seat, worker) in pool.seats[1..threads].iter().zip(workers.iter()) {
        seat.offers.fetch_add(1, SeqCst);
        if seat.parked.load(SeqCst) {
            worker.unpark();
        }
    }
    pool.drain(0);
    while !poll(|| pool.unfinished.load(Acquire) == 0) {
        thread::yield_now();
    }
    drop(workers);
    if let Some(panic) = job.panic.into_inner().unwrap_or_else(PoisonError::into_inner) {
        resume_unwind(panic);
    }
    true
}

/// Abandons the pool, whose lock may be held by a thread that no longer exists.
pub fn forget() {
    POOL.store(null_mut(), Release);
}

fn poll(ready: impl Fn() -> bool) -> bool {
    (0..POLLS).any(|_| {
        ready() || {
            std::hint::spin_loop();
            false
        }
    })
}

impl Pool {
    fn get() -> &'static Self {
        loop {
            // SAFETY: the pointer is null or comes from `Box::leak`.
            if let Some(pool) = unsafe { POOL.load(Acquire).as_ref() } {
                return pool;
            }
            let pool = Box::leak(Box::new(Self {
                seats: (0..MAX_THREADS).map(|_| Seat::default()).collect(),
                workers: Mutex::default(),
                job: AtomicPtr::default(),
                seats_in_use: AtomicUsize::new(0),
                unfinished: AtomicUsize::new(0),
            }));
            let _ = POOL.compare_exchange(null_mut(), pool, AcqRel, Acquire);
        }
    }

    /// Starts workers until there are `wanted`, or the system refuses.
    fn hire(&'static self, workers: &mut Vec<Thread>, wanted: usize) {
        while workers.len() < wanted {
            let seat = workers.len() + 1;
            let builder = thread::Builder::new().name(format!("rushlight-{seat}"));
            match builder.spawn(move || self.serve(seat)) {
                Ok(worker) => workers.push(worker.thread().clone()),
                Err(_) => return,
            }
        }
    }

    fn serve(&self, index: usize) {
        let seat = &self.seats[index];
        let mut seen = 0;
        loop {
            let offered = || seat.offers.load(SeqCst) != seen;
            let idle_since = Instant::now();
            while !poll(offered) {
                if idle_since.elapsed() < PATIENCE {
                    thread::yield_now();
                    continue;
                }
                seat.parked.store(true, SeqCst);
                if !offered() {
                    thread::park();
                }
                seat.parked.store(false, SeqCst);
            }
            seen = seat.offers.load(SeqCst);
            self.drain(index);
        }
    }

    /// Runs tasks until none is left to claim.
    fn drain(&self, own: usize) {
        let seats = self.seats_in_use.load(Relaxed);
        if own >= seats {
            return;
        }
        let mut done = 0;
        for index in (own..seats).chain(0..own) {
            while let Some(task) = self.seats[index].claim(index == own) {
                // SAFETY: the job is published before its tasks, and its caller keeps it alive
                // until every claimed task, this one included, is subtracted from `unfinished`.
                let job = unsafe { &*self.job.load(Relaxed) };
                if let Err(panic) = catch_unwind(AssertUnwindSafe(|| (job.work)(task))) {
                    job.panic.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(panic);
                }
                done += 1;
            }
        }
        if done > 0 {
            self.unfinished.fetch_sub(done, Release);
        }
    }
}
