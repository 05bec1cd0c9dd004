//! Approximate singular value decompositions, from a random sample of a matrix's range.

use super::prelude::*;
use super::qr::QrMode;

/// More steps than this gain nothing in double precision unless the spectrum is flat.
const MOST_POWER_STEPS: i64 = 10_000;

blocking! {
    /// `(u, s, v)` of at most `rank` columns with `self` near `u diag(s) vᴴ`, by Halko, Martinsson
    /// and Tropp's method with so many `power_steps`.
    svd_lowrank(rank: i64, power_steps: i64) -> (Tensor, Tensor, Tensor) = svd_lowrank_async;
    /// [`Tensor::svd_lowrank`] of samples in rows, less their mean if `center`. The columns of `v`
    /// are the principal directions. By default there are six.
    pca_lowrank(rank: Option<i64>, center: bool, power_steps: i64) -> (Tensor, Tensor, Tensor) = pca_lowrank_async;
}

impl Tensor {
    /// [`Tensor::svd_lowrank`], for hosts that cannot wait for a GPU.
    pub async fn svd_lowrank_async(
        &self,
        rank: i64,
        power_steps: i64,
    ) -> Result<(Tensor, Tensor, Tensor)> {
        let op = "svd_lowrank";
        check_matrices(op, self)?;
        ensure!(
            rank >= 0 && (0..=MOST_POWER_STEPS).contains(&power_steps),
            Value,
            "{op}: needs q >= 0 and niter from 0 to {MOST_POWER_STEPS}, not {rank} and {power_steps}"
        );
        let is_wide = self.sides()[0] < self.sides()[1];
        let tall = if is_wide { self.adjoint()? } else { self.clone() };
        let columns = tall.sides()[1];
        let probe = [columns, columns.min(rank as usize)];
        let probe = Tensor::allocate(&probe, self.dtype(), self.device())?;
        probe.normal_(0.0, 1.0, None)?;
        let span = |x: Tensor| x.qr(QrMode::Reduced).map(|(q, _)| q);
        let mut basis = span(tall.matmul(&probe)?)?;
        for _ in 0..power_steps {
            basis = span(tall.matmul(&span(tall.adjoint_times(&basis)?)?)?)?;
        }
        let (u, values, vh) = basis.adjoint_times(&tall)?.svd_as(op, false, None).await?;
        let (u, v) = (basis.matmul(&u)?, vh.adjoint()?);
        Ok(if is_wide { (v, values, u) } else { (u, values, v) })
    }

    /// [`Tensor::pca_lowrank`], for hosts that cannot wait for a GPU.
    pub async fn pca_lowrank_async(
        &self,
        rank: Option<i64>,
        center: bool,
        power_steps: i64,
    ) -> Result<(Tensor, Tensor, Tensor)> {
        check_matrices("pca_lowrank", self)?;
        let most = self.sides()[0].min(self.sides()[1]) as i64;
        let rank = rank.unwrap_or(most.min(6));
        ensure!((0..=most).contains(&rank), Value, "pca_lowrank: q={rank} is not from 0 to {most}");
        let samples = if center { self.sub(&self.mean(-2, true)?)? } else { self.clone() };
        samples.svd_lowrank_async(rank, power_steps).await
    }
}
