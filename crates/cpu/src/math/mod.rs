//! Elementary functions without branches or tables, so that loops over them vectorise.
//!
//! Each is within a few units in the last place, with or without fused multiply-add. The float32
//! polynomials are minimax fits of the stated function; the float64 ones are its Taylor series.

pub mod circular;
pub mod error_function;
pub mod exponential;
pub mod float;
pub mod halves;
pub mod logarithm;
