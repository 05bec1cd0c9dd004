//! A small core with a matrix on each mode: the higher-order SVD, and Tucker's decomposition.

use super::modes::{Iteration, check_rank, decomposable_norm, mode_dot, unfold};
use super::prelude::*;

/// A tensor as `core`, multiplied along each mode by that mode's factor.
#[derive(Clone, Debug)]
pub struct Tucker {
    /// Its shape is the ranks.
    pub core: Tensor,
    /// `[size, rank]`, with orthonormal columns if they come from a decomposition.
    pub factors: Vec<Tensor>,
}

/// The first left singular vectors of one mode.
fn leading_vectors(x: &Tensor, mode: usize, count: usize) -> Result<Tensor> {
    let mut matrix = unfold(x, mode as i64)?;
    // Zero columns make the thin decomposition complete the basis.
    if let Some(missing @ 1..) = count.checked_sub(matrix.shape()[1]) {
        matrix = matrix.pad_constant(&[0, missing as i64], 0)?;
    }
    matrix.svd_masked(DEGENERACY_TOLERANCE)?.0.narrow(1, 0, count as i64)
}

/// `x` in the basis of each factor, but for one mode.
fn projected(x: &Tensor, factors: &[Tensor], skipped: Option<usize>) -> Result<Tensor> {
    let mut modes = factors.iter().enumerate().filter(|&(mode, _)| Some(mode) != skipped);
    modes.try_fold(x.clone(), |x, (mode, factor)| mode_dot(&x, &factor.adjoint()?, mode as i64))
}

impl Tucker {
    /// The higher-order SVD. `ranks` has one for each mode, or one for all; none exceeds its mode's
    /// size in the result.
    pub fn hosvd(x: &Tensor, ranks: &[i64]) -> Result<Self> {
        Self::fit(x, ranks, &Iteration { max_sweeps: 0, tolerance: 0.0 })
    }

    /// Improves on [`Tucker::hosvd`] by orthogonal iteration.
    pub fn fit(x: &Tensor, ranks: &[i64], iteration: &Iteration) -> Result<Self> {
        const OP: &str = "tucker";
        let norm = decomposable_norm(OP, x)?;
        let (given, shape) = (ShapeText(ranks), ShapeText(x.shape()));
        ensure!(
            [1, x.rank()].contains(&ranks.len()),
            Value,
            "{OP}: ranks {given} do not fit {shape}"
        );
        let start =
            |(mode, (&size, &rank))| leading_vectors(x, mode, check_rank(OP, rank)?.min(size));
        let modes = x.shape().iter().zip(ranks.iter().cycle()).enumerate();
        let factors = modes.map(start).collect::<Result<Vec<_>>>()?;
        let mut fit = Self { core: projected(x, &factors, None)?, factors };
        iteration.run(OP, x, norm, || {
            for mode in 0..x.rank() {
                let partial = projected(x, &fit.factors, Some(mode))?;
                fit.factors[mode] = leading_vectors(&partial, mode, fit.core.shape()[mode])?;
                if mode + 1 == x.rank() {
                    fit.core = mode_dot(&partial, &fit.factors[mode].adjoint()?, -1)?;
                }
            }
            fit.to_tensor()
        })?;
        Ok(fit)
    }

    /// The whole tensor.
    pub fn to_tensor(&self) -> Result<Tensor> {
        ensure!(
            self.factors.len() == self.core.rank() && self.factors.iter().all(|f| f.rank() == 2),
            Value,
            "tucker_to_tensor: a core of shape {} needs one matrix for each mode",
            ShapeText(self.core.shape())
        );
        let mut modes = self.factors.iter().zip(0..);
        modes.try_fold(self.core.clone(), |x, (factor, mode)| mode_dot(&x, factor, mode))
    }
}
