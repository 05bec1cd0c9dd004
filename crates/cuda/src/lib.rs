//! The CUDA device of Rushlight. It needs NVIDIA's driver and NVRTC, and uses cuBLASLt, cuDNN,
//! cuSOLVER and cuFFT if they are there; all are found at run time. Internal: use the `rushlight` crate.

mod backend;
mod blas;
mod convolution;
mod driver;
mod fourier;
mod graphs;
mod heap;
mod library;
mod marks;
mod memory;
mod nvrtc;
mod program;
mod solver;
mod stream;
mod transfer;

pub use backend::{Cuda, count, libraries};
pub use driver::{CardInfo, describe, find_driver};
pub use library::add_package_folder;
pub use nvrtc::Nvrtc;
