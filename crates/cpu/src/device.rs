//! The CPU as a [`Backend`]. Everything it is asked to do is done before the call returns.

use std::future::ready;
use std::ops::Range;
use std::ptr::NonNull;
use std::sync::Arc;

use rushlight_ir::{
    Backend, Binding, Buffer, Counters, Limits, Program, Reading, Result, RoutineCall, Step, error,
};
use smallvec::SmallVec;

use crate::isa::Isa;
use crate::kernel;
use crate::pool::{self, Pool};

/// The CPU device.
pub struct Cpu {
    isa: Isa,
    limits: Limits,
    pool: Arc<Pool>,
}

impl Cpu {
    pub fn new() -> Self {
        let limits = Limits {
            max_buffers: 1024,
            max_primitives: 1024,
            // Long rows are split among threads in every pass.
            min_parallel_rows: 1,
            max_serial_row: usize::MAX,
            max_tensor_bytes: pool::largest_possible(),
            runs_beside_host: false,
        };
        Self { isa: Isa::widest(), limits, pool: Arc::default() }
    }

    /// A device for each instruction set that this processor has, so that tests reach them all.
    pub fn for_each_instruction_set() -> Vec<Self> {
        Isa::available().into_iter().map(|isa| Self { isa, ..Self::new() }).collect()
    }
}

impl Default for Cpu {
    fn default() -> Self {
        Self::new()
    }
}

fn out_of_memory(bytes: usize) -> rushlight_ir::Error {
    error!(OutOfMemory, "cpu: out of memory: cannot allocate {bytes} bytes")
}

impl Backend for Cpu {
    fn limits(&self) -> &Limits {
        &self.limits
    }

    fn allocate(&self, bytes: usize) -> Result<Box<dyn Buffer>> {
        Ok(Box::new(self.pool.allocate(bytes).ok_or_else(|| out_of_memory(bytes))?))
    }

    fn upload(&self, buffer: &dyn Buffer, data: &[u8]) -> Result<()> {
        // SAFETY: the buffer was just allocated for this data, so it has room and no other user.
        unsafe { address(buffer)?.copy_from_nonoverlapping(data.as_ptr(), data.len()) };
        Ok(())
    }

    fn prepare(&self, step: &Step, _buffer_bytes: &[usize]) -> Result<Option<Arc<dyn Program>>> {
        Ok(Some(match step {
            Step::Kernel(kernel) => Arc::new(kernel::lower(kernel, self.isa)?),
            Step::Routine(call) => Arc::new(Routine(call.clone())),
        }))
    }

    fn submit(&self) -> Result<()> {
        Ok(())
    }

    fn read(&self, buffer: &dyn Buffer, range: Range<usize>) -> Reading {
        Box::pin(ready(address(buffer).and_then(|start| {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(range.len()).map_err(|_| out_of_memory(range.len()))?;
            // SAFETY: the engine asks for bytes of the buffer, and launches nothing meanwhile.
            let source = unsafe { std::slice::from_raw_parts(start.add(range.start), range.len()) };
            bytes.extend_from_slice(source);
            Ok(bytes)
        })))
    }

    fn finish(&self) -> Reading {
        Box::pin(ready(Ok(Vec::new())))
    }

    fn empty_cache(&self) {
        self.pool.release_unused();
    }

    fn counters(&self) -> Counters {
        // Kernels are interpreted, so nothing is ever compiled.
        Counters { compiles: 0, reserved_bytes: self.pool.reserved_bytes() }
    }
}

pub(crate) fn address(buffer: &dyn Buffer) -> Result<*mut u8> {
    let address = buffer.host_address().map(NonNull::as_ptr);
    address.ok_or_else(|| error!(Runtime, "cpu: was given a buffer of another device"))
}

struct Routine(RoutineCall);

impl Program for Routine {
    fn launch(&self, bindings: &[Binding<'_>], _scalars: &[u64]) -> Result<()> {
        let addresses = bindings.iter().map(|binding| address(binding.buffer));
        let addresses = addresses.collect::<Result<SmallVec<[_; 12]>>>()?;
        #[cfg(feature = "linalg")]
        if let rushlight_ir::Routine::Linalg(method) = self.0.routine {
            // SAFETY: as below.
            return unsafe { rushlight_linalg::run(method, &self.0, &addresses) };
        }
        // SAFETY: the call's views lie within these bindings, which outlive the launch.
        unsafe { rushlight_routines::run(&self.0, &addresses) }
    }
}

struct HostBuffer(usize);

impl Buffer for HostBuffer {
    fn host_address(&self) -> Option<NonNull<u8>> {
        NonNull::new(std::ptr::with_exposed_provenance_mut(self.0))
    }
}

/// A buffer over memory that the host owns. Dropping it frees nothing.
///
/// # Safety
/// For as long as the buffer is used, `address` is aligned for its elements, and good for as many
/// bytes as its bindings and reads claim.
pub unsafe fn host_buffer(address: NonNull<u8>) -> Box<dyn Buffer> {
    Box::new(HostBuffer(address.as_ptr().expose_provenance()))
}
