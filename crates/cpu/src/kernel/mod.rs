//! The kernel interpreter.
//!
//! A kernel's grid is cut into blocks that stay in the cache (`tiling`). Its code becomes a list
//! of operations on whole blocks (`lower`), which share a few registers (`registers`). A launch
//! deals the blocks out to threads (`launch`), and each runs the list on its blocks (`machine`),
//! reaching memory through `walk`.

mod combine;
mod launch;
mod lower;
mod machine;
mod program;
mod registers;
mod tiling;
mod walk;

pub use lower::lower;
