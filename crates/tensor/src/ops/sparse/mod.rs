//! What sparse matrices need of the engine: their patterns, and products through them.
//!
//! Work on a pattern is a routine on the CPU. On a GPU, and for indices beyond int32, it is composed
//! of sorts, scans and searches, which stay on the device and read back only sizes.

mod ordering;
mod pattern;
mod products;
mod regrouping;
mod subsets;

pub use pattern::SparsePattern;
pub use regrouping::Regrouping;
