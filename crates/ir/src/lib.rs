//! The plain data that Rushlight's layers share: dtypes, layouts, the kernel language, routines,
//! errors, and the trait that a device implements. Internal: use the `rushlight` crate.

mod backend;
mod device;
mod dtype;
mod error;
mod fault;
mod fft;
mod float8;
mod kernel;
mod layout;
mod linalg;
mod overlap;
mod pointwise;
mod routine;
mod scalar;
mod sparse;

pub use backend::{Backend, Binding, Buffer, Counters, Limits, Mark, Program, Reading, Step};
pub use device::Device;
pub use dtype::{Category, DType};
pub use error::{Error, ErrorKind, Result};
pub use fault::{Check, Fault};
pub use fft::{Fft, FftDivisor, FftKind};
pub use float8::Float8;
pub use kernel::{Access, Instr, Kernel, Schedule, Store, Ty, ValueId};
pub use layout::{Layout, MAX_RANK, Shape, ShapeText, Strides, broadcast_shapes};
pub use linalg::Linalg;
pub use overlap::{Footprint, View};
pub use pointwise::{BinaryOp, CompareOp, ReduceOp, UnaryOp};
pub use routine::{
    Attention, Combine, ConvPass, Precision, Routine, RoutineCall, Semiring, Window,
};
pub use scalar::Scalar;
pub use sparse::Sparse;
