//! What the engine asks of a device: allocate, upload, prepare, launch, read.

use std::any::Any;
use std::ops::Range;
use std::pin::Pin;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::{Kernel, Result, RoutineCall};

/// One launch's worth of work, with its sizes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Kernel(Kernel),
    Routine(RoutineCall),
}

/// Memory of a device, which goes back to its pool when dropped. Work that was launched on it
/// before the drop still completes.
pub trait Buffer: Any + Send + Sync {
    /// Where the bytes are, if the host can address them.
    fn host_address(&self) -> Option<NonNull<u8>> {
        None
    }

    /// Where the bytes are on a CUDA card.
    fn device_address(&self) -> Option<u64> {
        None
    }
}

/// A buffer as a launch sees it. No two bindings of a launch share bytes that it writes.
#[derive(Clone, Copy)]
pub struct Binding<'a> {
    pub buffer: &'a dyn Buffer,
    /// The size that was asked of `allocate`.
    pub bytes: usize,
}

/// A step made ready for one device. Plans keep it and launch it many times.
pub trait Program: Send + Sync {
    /// Runs the step, or queues it behind all earlier work of the device. Never blocks in wasm.
    /// A `NotImplemented` error declines these values, and the step then borrows the CPU.
    fn launch(&self, bindings: &[Binding<'_>], scalars: &[u64]) -> Result<()>;
}

/// Bytes on their way to the host. Native code may block inside `poll`.
pub type Reading = Pin<Box<dyn Future<Output = Result<Vec<u8>>> + Send>>;

/// A moment in a device's work, on the device's own clock.
pub trait Mark: Any + Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn wait(&self) -> Result<()>;

    /// Waits for both marks, which are of one device.
    fn seconds_since(&self, earlier: &dyn Mark) -> Result<f64>;
}

/// What the fuser must respect on a device.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The most buffers that one kernel may touch.
    pub max_buffers: usize,
    /// The most primitives that one kernel may hold.
    pub max_primitives: usize,
    /// A kernel of several passes keeps each row on one worker, so it needs this many rows...
    pub min_parallel_rows: usize,
    /// ...unless its rows are no longer than this.
    pub max_serial_row: usize,
    /// A tensor above this size could never be allocated, and is refused when it is made.
    pub max_tensor_bytes: usize,
    /// Whether it works without taking the host's time, so that starting it early pays.
    pub runs_beside_host: bool,
}

/// Running totals of a device's work.
#[derive(Clone, Copy, Debug, Default)]
pub struct Counters {
    /// Programs handed to a compiler.
    pub compiles: u64,
    /// Bytes kept from the system, in use or pooled.
    pub reserved_bytes: usize,
}

/// A device's driver. All calls take effect in the order in which they are made.
pub trait Backend: Send + Sync {
    fn limits(&self) -> &Limits;

    /// At least `bytes` (above 0) of unspecified content, or an `OutOfMemory` error.
    fn allocate(&self, bytes: usize) -> Result<Box<dyn Buffer>>;

    /// Writes `data` over a buffer that was allocated for so many bytes.
    fn upload(&self, buffer: &dyn Buffer, data: &[u8]) -> Result<()>;

    /// Makes a program for buffers of the given sizes, compiling only code that is not cached.
    /// `None` says that the device cannot run the step, which then borrows the CPU.
    fn prepare(&self, step: &Step, buffer_bytes: &[usize]) -> Result<Option<Arc<dyn Program>>>;

    /// Starts what was launched so far. Native code waits here if too much is unfinished. What has
    /// to be compiled may be kept back until a read, so that more is compiled at once.
    fn submit(&self) -> Result<()>;

    /// Copies out a range of bytes, at any alignment, as it is after the work launched so far; the
    /// buffer may be dropped at once. Reports, once, a [`crate::Fault`] of that work.
    fn read(&self, buffer: &dyn Buffer, range: Range<usize>) -> Reading;

    /// Resolves, with no bytes, when the work launched so far is done. Faults are as for `read`.
    fn finish(&self) -> Reading;

    /// Marks the end of the work launched so far. `None` if the device has no clock of its own.
    fn mark(&self) -> Result<Option<Box<dyn Mark>>> {
        Ok(None)
    }

    /// Gives pooled memory back to the system.
    fn empty_cache(&self);

    fn counters(&self) -> Counters;
}
