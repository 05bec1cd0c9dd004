//! Sparse matrices on any device, with gradients in their values.
//!
//! A [`Csr`] stores compressed rows. Coordinates come in through [`Csr::from_coo`], and compressed
//! columns are the transpose's rows. Entries may be unsorted, and repeats count as their sum.

mod assembly;
mod conversion;
#[doc(hidden)]
pub mod coordinates;
mod csr;
mod elementwise;
mod products;
mod reductions;
mod scaling;
mod selection;

pub use csr::Csr;
pub use reductions::Per;
pub use scaling::Equilibrated;
