//! The WebGPU device of Rushlight.
