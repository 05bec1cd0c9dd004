//! The routines' shaders against the CPU device, with full limits, default limits and short
//! bindings.

mod attention;
mod case;
mod conv;
#[cfg(feature = "fft")]
mod fft;
#[path = "../harness/mod.rs"]
mod harness;
mod matmul;
mod pool;
mod rows;
mod scatter;
mod sizes;
