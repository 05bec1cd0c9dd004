//! Linear algebra, batched over leading dimensions, for real and complex matrices.
//!
//! An operation that can fail on its values has to read them. It is written as `name_async`, and
//! `blocking!` gives it its plain name. Derivative rules never wait, so they use the unchecked forms.

/// Defines methods that wait for their `async` twins.
macro_rules! blocking {
    ($(
        $(#[$doc:meta])*
        $name:ident($($argument:ident: $type:ty),*) -> $result:ty = $twin:ident;
    )+) => {
        impl Tensor {$(
            $(#[$doc])*
            pub fn $name(&self, $($argument: $type),*) -> Result<$result> {
                rushlight_engine::block_on(self.$twin($($argument),*))
            }
        )+}
    };
}

mod banded;
mod checks;
mod cholesky;
mod determinant;
mod eigen;
mod exponential;
mod functions;
mod gaps;
mod launch;
mod ldl;
mod least_squares;
mod low_rank;
mod lu;
mod matrices;
mod polar;
mod products;
mod qr;
mod reflectors;
mod schur;
mod series;
mod solve;
mod svd;
mod triangular;

pub use least_squares::{Cutoff, LeastSquares, LstsqDriver};
pub use qr::QrMode;
pub use schur::GeneralizedEigen;
pub use series::Basis;

/// What the files here import.
mod prelude {
    pub(super) use rushlight_ir::Linalg;

    pub(super) use super::checks::*;
    pub(super) use super::launch::{Made, launch, launch_for};
    pub(super) use super::matrices::*;
    pub(super) use crate::prelude::*;
}
