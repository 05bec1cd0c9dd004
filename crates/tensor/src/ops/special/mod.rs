//! Special functions, as pointwise formulas that fuse and run on every device. A formula computes
//! all of its branches, and then chooses.

mod bessel;
mod coefficients;
mod exact;
mod formula;
mod gamma;
mod incomplete_gamma;
mod normal;
mod polynomials;
mod sampling;
#[cfg(feature = "science")]
mod scipy;
mod series;

pub use bessel::Bessel;
#[cfg(feature = "science")]
pub(super) use formula::{Term, roomy};
pub use gamma::zeta;
pub use incomplete_gamma::{gammainc, gammaincc};
pub use normal::xlog1py;
pub use polynomials::Polynomial;
