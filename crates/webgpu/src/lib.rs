//! The WebGPU device of Rushlight: buffers, launches and read-back on `wgpu`. The shaders come
//! from `rushlight-codegen`. Internal: use the `rushlight` crate.

mod adapter;
mod backend;
mod context;
mod errors;
mod marks;
mod pipelines;
mod pool;
mod program;
mod readback;
mod stream;

pub use adapter::{GpuInfo, describe, open, open_with_binding_limit, open_with_default_limits};
pub use backend::WebGpu;
