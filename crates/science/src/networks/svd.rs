//! The truncated singular value decomposition.

use std::slice;

use super::prelude::*;

/// Which singular values are too small to keep.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cutoff {
    /// Those below this.
    Absolute(f64),
    /// The smallest, as long as their squares are at most this share of the sum of all squares.
    Relative(f64),
}

/// What [`ITensor::svd`] drops. One value is always kept.
#[derive(Clone, Copy, Debug)]
pub struct Truncation {
    /// Applied first.
    pub cutoff: Cutoff,
    /// The most values to keep.
    pub maxdim: usize,
    /// Gradients leave out each term that divides by a singular value, or by a sum or difference of
    /// two, that is at most this share of the largest.
    pub degeneracy_tol: f64,
}

impl Default for Truncation {
    fn default() -> Self {
        let (cutoff, degeneracy_tol) = (Cutoff::Absolute(0.0), DEGENERACY_TOLERANCE);
        Self { cutoff, maxdim: usize::MAX, degeneracy_tol }
    }
}

/// Factors whose contraction is the nearest tensor of their rank.
#[derive(Clone, Debug)]
pub struct Svd {
    /// The rows, then a link.
    pub u: ITensor,
    /// A diagonal matrix between the two links.
    pub s: ITensor,
    /// A link, then the columns. It is already conjugated.
    pub v: ITensor,
    /// The diagonal of `s`, from the largest.
    pub values: Tensor,
    /// The sum of the squares of the values that were dropped.
    pub truncation_error: f64,
}

pub(super) fn check_tolerance(op: &str, name: &str, value: f64) -> Result<()> {
    ensure!(value >= 0.0, Value, "{op}: {name} must not be negative, but is {value}");
    Ok(())
}

impl Truncation {
    /// How many of the values, which fall, stay.
    fn kept(&self, values: &[f64]) -> usize {
        let count = match self.cutoff {
            Cutoff::Absolute(least) => values.partition_point(|&value| value >= least),
            Cutoff::Relative(share) => {
                // Scaled, so that no square overflows or vanishes.
                let largest = values[0].max(f64::MIN_POSITIVE);
                let squares = values.iter().rev().map(|value| (value / largest).powi(2));
                let mut allowance = share * squares.clone().sum::<f64>();
                let dropped = squares.take_while(|square| {
                    allowance -= square;
                    allowance >= 0.0
                });
                values.len() - dropped.count()
            }
        };
        count.clamp(1, self.maxdim)
    }

    /// `u`, the values and `vh` of a matrix that is not empty, and the truncation error.
    pub(super) fn apply(&self, op: &str, matrix: &Tensor) -> Result<([Tensor; 3], f64)> {
        let (Cutoff::Absolute(cutoff) | Cutoff::Relative(cutoff)) = self.cutoff;
        check_tolerance(op, "the cutoff", cutoff)?;
        check_tolerance(op, "degeneracy_tol", self.degeneracy_tol)?;
        ensure!(self.maxdim > 0, Value, "{op}: must keep at least one value");
        let (u, s, vh) = matrix.svd_masked(self.degeneracy_tol)?;
        let values = Vec::from_iter(s.to_scalars()?.into_iter().map(|value| value.to_f64()));
        ensure!(values.iter().all(|s| s.is_finite()), LinAlg, "{op}: the input is not finite");
        let kept = self.kept(&values);
        let error = values[kept..].iter().rev().fold(0.0, |sum, value| sum + value * value);
        let cut = |factor: &Tensor, dim| factor.narrow(dim, 0, kept as i64);
        Ok(([cut(&u, 1)?, cut(&s, 0)?, cut(&vh, 0)?], error))
    }
}

impl ITensor {
    /// The singular value decomposition between `rows` and the other indices.
    pub fn svd(&self, rows: &[Index], truncation: &Truncation) -> Result<Svd> {
        let matrix = self.matrix("svd", rows)?;
        let ([u, values, vh], truncation_error) = truncation.apply("svd", &matrix.values)?;
        let (left, right) = (Index::link(values.numel(), "u")?, Index::link(values.numel(), "v")?);
        Ok(Svd {
            u: Self::reshaped(&u, &[&matrix.rows, slice::from_ref(&left)])?,
            v: Self::reshaped(&vh, &[slice::from_ref(&right), &matrix.columns])?,
            s: Self::new(values.diag(0)?, vec![left, right])?,
            values,
            truncation_error,
        })
    }
}
