//! Keeps the engine usable in both processes after `fork`.

use std::cell::RefCell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use rushlight_ir::Device;

use crate::state::{self, Locked};

static GPU_USED: AtomicBool = AtomicBool::new(false);
static GPU_INHERITED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HELD_ACROSS_FORK: RefCell<Option<Locked>> = const { RefCell::new(None) };
}

pub(crate) fn note_gpu_use() {
    GPU_USED.store(true, Relaxed);
}

/// Whether the GPU driver was loaded by a parent process. It must then never be called.
pub(crate) fn gpu_is_inherited() -> bool {
    GPU_INHERITED.load(Relaxed)
}

/// Runs the CPU's queues, so that both processes do not, and stops other threads from queueing.
/// The same thread must call [`resume_after_fork`] next.
pub fn prepare_for_fork() {
    let mut engine = state::lock();
    engine.flush_queues(Device::Cpu, state::ALL_LANES);
    HELD_ACROSS_FORK.set(Some(engine));
}

pub fn resume_after_fork(in_child: bool) {
    if in_child {
        rushlight_threads::reset_after_fork();
        GPU_INHERITED.store(GPU_USED.load(Relaxed), Relaxed);
    }
    HELD_ACROSS_FORK.take();
}
