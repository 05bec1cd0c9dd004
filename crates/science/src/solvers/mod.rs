//! Solvers of sparse systems and eigenproblems, and their preconditioners.
//!
//! An iterative method is a [`Task`]. [`Task::run`] finishes it; [`Task::advance`] hands back each
//! product with an [`Operator::callback`], and pauses now and then.

mod adjoint;
mod basis;
mod biconjugate;
mod cg;
mod eigen;
mod exclusion;
mod factors;
mod gmres;
mod graphs;
mod krylov_schur;
mod minres;
mod multigrid;
mod on_host;
mod operator;
mod progress;
mod ritz;
mod stationary;
mod svd;
mod system;
mod task;
mod vectors;

pub use adjoint::Adjoint;
pub use eigen::{Eigenpairs, Eigenproblem, Shift, ShiftMode};
pub use factors::{Dropping, Factors, Transposition};
pub use graphs::{colamd, maximum_matching, structural_rank};
pub use krylov_schur::{Search, Which};
pub use multigrid::{Multigrid, MultigridOptions};
pub use operator::Operator;
pub use rushlight_sparse_linalg::Ordering;
pub use svd::{Triplets, svds};
pub use system::{Method, Options, Solution, Watch, solve};
pub use task::{Call, Step, Task};
