//! Tensor files for Rushlight.
