//! The op table: every operation that a host language offers, one entry each, one file to a family.
//!
//! ```text
//! /// One line of documentation.
//! name(input: &Tensor, dim: i64 = -1; keyword_only: bool = false) -> (named, results) [flags] => body;
//! ```
//!
//! Entries with the same name are overloads, tried in order. `docs/adding-an-op.md` lists the
//! parameter types, results and flags.

use crate::dispatch::Entry;

/// What a family's file needs.
mod prelude {
    pub(super) use rushlight_ir::{DType, Device, Result, Scalar, Shape, bail, ensure, error};
    pub(super) use rushlight_tensor::*;

    pub(super) use crate::dispatch::{Opaque, Output, Value, ops};
}

/// A body in which `?` can be used.
#[cfg(feature = "sparse")]
macro_rules! attempt {
    ($result:expr) => {
        (|| -> Result<_> { Ok($result) })()
    };
}

macro_rules! families {
    ($($(#[$only:meta])* $family:ident,)+) => {
        $($(#[$only])* mod $family;)+

        /// Each family's name and entries.
        pub static FAMILIES: &[(&str, &[Entry])] = &[$($(#[$only])* (stringify!($family), $family::ENTRIES)),+];
    };
}

families! {
    arithmetic,
    #[cfg(feature = "arrays")]
    arrays,
    attributes,
    comparison,
    conversion,
    creation,
    cuda,
    elementary,
    activations,
    convolutions,
    #[cfg(feature = "fft")]
    fourier,
    gradients,
    #[cfg(feature = "linalg")]
    linalg,
    #[cfg(feature = "linalg")]
    scipy_linalg,
    losses,
    #[cfg(feature = "low-level")]
    low_level,
    #[cfg(feature = "sparse")]
    matrix_files,
    #[cfg(feature = "networks")]
    networks,
    normalization,
    optimizers,
    pooling,
    products,
    #[cfg(not(target_arch = "wasm32"))]
    profiling,
    recurrent,
    indexing,
    joining,
    random,
    reductions,
    runtime,
    #[cfg(feature = "science")]
    sampling,
    #[cfg(feature = "science")]
    science,
    #[cfg(feature = "sparse")]
    solvers,
    sorting,
    #[cfg(feature = "sparse")]
    sparse,
    transforms,
    special,
    #[cfg(feature = "special-products")]
    special_products,
    statistics,
    tapers,
    view_copies,
    views,
    vision,
    older_spellings,
}
