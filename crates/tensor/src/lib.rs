//! Tensors, autograd and the operations. Internal: use the `rushlight` crate.

mod alike;
mod arguments;
pub mod autograd;
pub mod batching;
mod body;
mod host;
mod ops;
mod prelude;
mod promotion;
mod queue;
mod strides;
mod tensor;

#[doc(hidden)]
pub use arguments::wrap_dim;
pub use arguments::{Dims, MemoryFormat, Operand, Sizes};
pub use host::{Element, room_for};
pub use ops::*;
pub use promotion::{can_cast, default_dtype, promote_types, result_type, set_default_dtype};
pub use tensor::Tensor;
