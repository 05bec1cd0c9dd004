//! Tensors with labelled dimensions, networks of them, and low-rank decompositions.
//!
//! Everything is made of ordinary tensor operations, so it runs on every device and has
//! derivatives.

mod contract;
mod cp;
mod eigen;
mod extrema;
mod factor;
mod index;
mod itensor;
mod matrix;
mod modes;
mod random;
mod svd;
mod train;
mod tucker;

pub use contract::{ContractOptions, contract, contraction_sequence, kron};
pub use cp::Cp;
pub use eigen::Eigen;
pub use extrema::{Reduce, reduce};
pub use factor::solve;
pub use index::Index;
pub use itensor::ITensor;
pub use modes::{Iteration, fold, mode_dot, unfold};
pub use random::Distribution;
pub use svd::{Cutoff, Svd, Truncation};
pub use train::{tensor_train, tt_to_tensor};
pub use tucker::Tucker;

/// Values that differ by no more than this share of the largest count as equal in gradients.
pub const DEGENERACY_TOLERANCE: f64 = 1e-10;

/// What each file imports.
mod prelude {
    pub(super) use rushlight_ir::{DType, Device, Result, ShapeText, bail, ensure, error};
    pub(super) use rushlight_tensor::{Dims, Tensor};

    pub(super) use super::{DEGENERACY_TOLERANCE, ITensor, Index};
}
