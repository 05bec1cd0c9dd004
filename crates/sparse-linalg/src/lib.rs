//! Sparse factorisations, orderings and coarsening on the CPU, in double precision. No public
//! function is generic, so all of this compiles once. Internal: use the `rushlight` crate.

mod analysis;
mod coarsening;
mod factors;
mod frontal_lu;
mod frontal_qr;
mod fronts;
mod incomplete;
mod left_looking;
mod lines;
mod matching;
mod number;
mod ordering;

pub use analysis::{LuAnalysis, QrAnalysis};
pub use coarsening::interpolation;
pub use factors::{Factorization, triangular};
pub use incomplete::{incomplete_cholesky, incomplete_lu_by_level, incomplete_lu_by_size};
pub use lines::{Lines, Matrix, NONE, Pattern};
pub use matching::maximum_matching;
pub use ordering::{Ordering, colamd};
