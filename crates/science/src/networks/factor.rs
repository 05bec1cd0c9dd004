//! Triangular factorisations, solutions and pseudoinverses between groups of indices.

use rushlight_tensor::{Cutoff, QrMode, promote_types};

use super::matrix::count;
use super::prelude::*;
use super::svd::check_tolerance;

impl ITensor {
    /// An isometry from `rows` to a link, and an upper triangle from there to the other indices.
    pub fn qr(&self, rows: &[Index]) -> Result<[Self; 2]> {
        let matrix = self.matrix("qr", rows)?;
        let (q, r) = matrix.values.qr(QrMode::Reduced)?;
        let link = &[Index::link(r.shape()[0], "qr")?];
        Ok([
            Self::reshaped(&q, &[&matrix.rows, link])?,
            Self::reshaped(&r, &[link, &matrix.columns])?,
        ])
    }

    /// A permutation of `rows`, a unit lower triangle and an upper triangle, which contract to this.
    pub fn lu(&self, rows: &[Index]) -> Result<[Self; 3]> {
        let matrix = self.matrix("lu", rows)?;
        let (p, l, u) = matrix.values.lu(true)?;
        let pivoted = &[Index::link(l.shape()[0], "pivoted")?];
        let link = &[Index::link(l.shape()[1], "lu")?];
        Ok([
            Self::reshaped(&p, &[&matrix.rows, pivoted])?,
            Self::reshaped(&l, &[pivoted, link])?,
            Self::reshaped(&u, &[link, &matrix.columns])?,
        ])
    }

    /// The lower triangle, from `rows` to a link, whose product with its adjoint is this.
    pub fn cholesky(&self, rows: &[Index]) -> Result<Self> {
        let matrix = self.operator("cholesky", rows)?;
        let link = [Index::link(count(rows), "cholesky")?];
        Self::reshaped(&matrix.values.cholesky(false)?, &[&matrix.rows, &link])
    }

    /// The pseudoinverse, which has the other indices first and then `rows`. Singular values up to
    /// `rcond` times the largest count as 0.
    pub fn pinv(&self, rows: &[Index], rcond: f64) -> Result<Self> {
        check_tolerance("pinv", "rcond", rcond)?;
        let matrix = self.matrix("pinv", rows)?;
        let inverse = matrix.values.pinv(Cutoff { atol: None, rtol: Some(rcond.into()) }, false)?;
        Self::reshaped(&inverse, &[&matrix.columns, &matrix.rows])
    }
}

/// The `x` whose contraction with `a` is `b`. The `rows` of `a` are by default the indices that it
/// shares with `b`. `x` has the other indices of `a`, then those of `b`.
pub fn solve(a: &ITensor, b: &ITensor, rows: Option<&[Index]>) -> Result<ITensor> {
    let shared = Vec::from_iter(a.inds().iter().filter(|own| b.inds().contains(own)).cloned());
    let rows = rows.unwrap_or(&shared);
    let (left, right) = (a.operator("solve", rows)?, b.merged("solve", rows, &b.other_inds(rows))?);
    let dtype = promote_types(left.values.dtype(), right.values.dtype())?;
    let x = left.values.to_dtype(dtype)?.solve(&right.values.to_dtype(dtype)?, true)?;
    ITensor::reshaped(&x, &[&left.columns, &right.columns])
}
