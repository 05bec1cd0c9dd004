//! The CPU device of Rushlight: an allocator, and an interpreter that runs kernels block by block
//! with one SIMD loop for each instruction. Internal: use the `rushlight` crate.

mod device;
mod isa;
mod kernel;
mod loops;
mod math;
mod pool;

pub use device::{Cpu, host_buffer};
