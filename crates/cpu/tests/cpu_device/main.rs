//! Tests of the CPU device, through the interface that the engine uses.

mod accuracy;
mod allocator;
mod generator;
mod harness;
mod kernels;
mod reference;
