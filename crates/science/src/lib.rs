//! Scientific computing on top of `Tensor`. Internal: use the `rushlight` crate.

pub mod networks;
