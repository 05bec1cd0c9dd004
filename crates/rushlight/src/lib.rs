//! Tensors with autograd and automatic fusion, on the CPU and on any GPU.
//!
//! Operations follow PyTorch's names and semantics, views and in-place writes included. A call
//! checks its arguments and joins a queue; reading a value fuses the queue into few kernels and
//! runs them. Mistakes come back as an [`Error`] at the call.
//!
//! ```
//! use rushlight::{Device, Tensor};
//!
//! let x = Tensor::from_slice(&[1.0f32, 2.0, 3.0, 4.0], [2, 2], Device::Cpu)?;
//! let y = x.mul(&x)?.add(1.0)?; // Nothing has run yet.
//! assert_eq!(y.to_vec::<f32>()?, [2.0, 5.0, 10.0, 17.0]); // One kernel runs here.
//! assert!(x.view([3]).is_err());
//! # Ok::<(), rushlight::Error>(())
//! ```
//!
//! # Gradients
//!
//! ```
//! use rushlight::{Device, Dims, Tensor, no_grad};
//!
//! // Fits y = w * x by gradient descent.
//! let x = Tensor::from_slice(&[1.0f32, 2.0, 3.0], [3], Device::Cpu)?;
//! let y = x.mul(2.0)?;
//! let w = Tensor::from_slice(&[0.0f32], [1], Device::Cpu)?.with_grad()?;
//! for _ in 0..50 {
//!     w.set_grad(None)?;
//!     x.mul(&w)?.sub(&y)?.square()?.mean(Dims::ALL, false)?.backward()?;
//!     let grad = w.grad().expect("backward has filled it");
//!     no_grad(|| w.sub_(&grad.mul(0.1)?))?;
//! }
//! assert!((w.item()?.to_f64() - 2.0).abs() < 1e-4);
//! # Ok::<(), rushlight::Error>(())
//! ```
//!
//! # Kernels of your own
//!
//! A formula of tensor operations becomes one kernel, on every device, and
//! [`autograd::with_rule`] gives it a gradient of your choice. Shader source is not accepted.
//!
//! ```
//! use rushlight::{Device, Dims, Result, Tensor, autograd::with_rule, no_grad};
//!
//! /// Rounds to quarters, and lets the gradient straight through.
//! fn quantize(x: &Tensor) -> Result<Tensor> {
//!     let rounded = no_grad(|| x.mul(4.0)?.add(0.5)?.floor()?.div(4.0))?;
//!     with_rule("Quantize", &[x], &[], rounded, |call| Ok(vec![Some(call.grad.clone())]))
//! }
//!
//! let x = Tensor::from_slice(&[0.3f32, 0.7], [2], Device::Cpu)?.with_grad()?;
//! let y = quantize(&x)?;
//! y.sum(Dims::ALL, false)?.backward()?;
//! assert_eq!(y.to_vec::<f32>()?, [0.25, 0.75]);
//! assert_eq!(x.grad().expect("backward has filled it").to_vec::<f32>()?, [1.0, 1.0]);
//! # Ok::<(), rushlight::Error>(())
//! ```
//!
//! # Sparse matrices
//!
//! With the `sparse` feature, on by default:
//!
//! ```
//! use rushlight::sparse::Csr;
//! use rushlight::{Device, Dims, Tensor};
//!
//! let rows = Tensor::from_slice(&[1, 0, 1], [3], Device::Cpu)?;
//! let columns = Tensor::from_slice(&[0, 1, 0], [3], Device::Cpu)?;
//! let values = Tensor::from_slice(&[1.0f32, 2.0, 3.0], [3], Device::Cpu)?.with_grad()?;
//! let matrix = Csr::from_coo([2, 2], &rows, &columns, &values)?; // Repeats are summed.
//! let y = matrix.matmul_dense(&Tensor::from_slice(&[10.0f32, 1.0], [2], Device::Cpu)?)?;
//! assert_eq!(y.to_vec::<f32>()?, [2.0, 40.0]);
//! y.sum(Dims::ALL, false)?.backward()?;
//! assert_eq!(values.grad().expect("backward has filled it").to_vec::<f32>()?, [10.0, 1.0, 10.0]);
//! # Ok::<(), rushlight::Error>(())
//! ```
//!
//! # Devices
//!
//! [`best_device`] is a real GPU if there is one, and otherwise the CPU. The `webgpu` feature, on by
//! default, reaches GPUs through Vulkan, Metal or Direct3D 12.
//!
//! ```
//! use rushlight::{Tensor, best_device};
//!
//! let x = Tensor::from_slice(&[1.0f32, 2.0, 3.0, 4.0], [2, 2], best_device())?;
//! assert_eq!(x.matmul(&x.t()?)?.to_vec::<f32>()?, [5.0, 11.0, 11.0, 25.0]);
//! # Ok::<(), rushlight::Error>(())
//! ```

#[doc(hidden)]
pub mod dispatch;
#[doc(hidden)]
pub mod dlpack;
#[doc(hidden)]
pub mod foreign;
#[doc(hidden)]
pub mod table;

pub use rushlight_engine::{best_device, flush, num_threads, set_num_threads};
pub use rushlight_formats::{matrix_market, safetensors};
pub use rushlight_ir::{Category, DType, Device, Error, ErrorKind, Result, Scalar};
#[cfg(feature = "networks")]
pub use rushlight_science::networks;
#[cfg(feature = "sparse")]
pub use rushlight_science::{solvers, sparse};
pub use rushlight_tensor::autograd::no_grad;
pub use rushlight_tensor::*;

// For the bindings.
#[doc(hidden)]
pub use {
    rushlight_engine as engine,
    rushlight_ir::{Layout, bail, ensure, error},
};
