//! Scientific computing on top of `Tensor`. Internal: use the `rushlight` crate.

pub mod networks;
#[cfg(feature = "sparse")]
pub mod solvers;
#[cfg(feature = "sparse")]
pub mod sparse;
