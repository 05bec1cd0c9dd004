//! Delays execution and nothing else: primitives are queued in order, and when a value is needed
//! the queue is fused into few kernels and run. Internal: use the `rushlight` crate.

mod batch;
mod counters;
pub mod cuda;
mod devices;
mod enqueue;
mod execute;
mod fork;
mod head_start;
mod jobs;
mod mirror;
mod plan;
mod plan_cache;
mod primitive;
pub mod profile;
mod queue;
mod readback;
mod recipes;
mod recording;
mod replay;
mod stack;
mod state;
mod storage;
mod switches;
mod timing;

pub use counters::{Memory, Totals, count_fallback, memory, reset_peak_bytes, totals};
pub use devices::{
    GpuInfo, best_device, empty_cache, gpu_info, has_open_gpu, has_real_adapter, open_gpu,
};
pub use enqueue::{push, push_alike, push_routine};
pub use fork::{prepare_for_fork, resume_after_fork};
pub use jobs::{block_on, has_waiting_jobs, settle};
pub use mirror::HostMemory;
pub use primitive::{Input, Primitive, Region};
pub use readback::{read, synchronize, transfer};
pub use recipes::set_recipes;
pub use recording::Recording;
pub use replay::{Replay, is_retry, will_retry};
pub use rushlight_threads::{count as num_threads, set_count as set_num_threads};
pub use stack::{Level, Stack};
pub use state::{flush, flush_is_due, mark_repeatable_point};
pub use storage::{Export, Storage};
pub use switches::{fusion, set_fusion};
pub use timing::mark;
