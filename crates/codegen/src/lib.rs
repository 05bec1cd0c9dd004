//! Prints Rushlight's kernels and routines as GPU source text. It knows no driver: a step is
//! lowered to plain data, which says what to compile, bind and dispatch.

mod aliasing;
#[cfg(feature = "cuda")]
mod cuda;
mod dispatch;
mod fault;
mod kernel;
mod library;
mod routines;
mod shader;
mod target;

use rushlight_ir::Step;

#[cfg(feature = "cuda")]
pub use cuda::CudaSource;
pub use dispatch::{Dispatch, Lowered, Memory, Window, entry_point};
pub use fault::{FAULT_BYTES, decode_fault};
pub use kernel::RESERVED_BINDINGS;
pub use shader::{Name, Shader, Template};
pub use target::Target;

/// The dispatches that run a step on buffers of the given sizes, or `None` if the target cannot.
pub fn lower(step: &Step, buffer_bytes: &[usize], target: &Target) -> Option<Lowered> {
    match step {
        Step::Kernel(kernel) => kernel::lower(kernel, buffer_bytes, target, Lowered::default()),
        Step::Routine(call) => routines::lower(call, buffer_bytes, target),
    }
}
