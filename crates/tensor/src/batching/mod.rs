//! `vmap`: runs a function, written for one sample, on a whole batch at once.
//!
//! Batching is a property of the *storage*. A batched tensor has one sample's shape and strides,
//! and its storage stands for a stack of samples. So views, checks and derivative rules never
//! learn of the batch. Only what queues work does: it puts the batch's dimensions in front of
//! every operand, and queues one primitive or routine as usual.
//!
//! A new result starts unbatched, and becomes a stack when a batched value is first written to it.
//! That is refused for a storage that is older than the `vmap`, which has no room for the samples.

mod gradients;
mod levels;
mod primitives;
mod routines;
mod samples;
mod transform;

pub(crate) use gradients::NodeLevels;
pub use levels::Randomness;
pub(crate) use levels::{Levels, levels_of, levels_that_draw};
#[doc(hidden)]
pub use levels::{enter_level, exit_level, open_levels};
pub(crate) use routines::run_on_all_samples;
#[doc(hidden)]
pub use rushlight_engine::Level;
pub use transform::vmap;
