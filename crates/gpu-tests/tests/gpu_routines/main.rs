//! The routines' shaders against the CPU device, with full limits, default limits and short
//! bindings, and on CUDA.

mod attention;
mod case;
mod conv;
mod fft;
#[path = "../harness/mod.rs"]
mod harness;
mod matmul;
mod pool;
mod rows;
mod scatter;
mod sizes;
mod special_products;
mod tensor_cores;
