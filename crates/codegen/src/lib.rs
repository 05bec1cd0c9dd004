//! Prints Rushlight's kernels and routines as GPU source text. It knows no driver: a step is
//! lowered to plain data, which says what to compile, bind and dispatch.

mod aliasing;
mod dispatch;
mod library;
mod shader;
mod target;

pub use dispatch::{Dispatch, Lowered, Memory, Window, entry_point};
pub use shader::{Name, Shader, Template};
pub use target::Target;
