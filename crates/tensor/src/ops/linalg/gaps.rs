//! The divisions by gaps between singular values or eigenvalues in their vectors' derivatives.

use super::prelude::*;

/// Divides by what is made of some values, leaving out each term whose divisor is too small.
pub(super) struct Gaps {
    row: Tensor,
    column: Tensor,
    /// For each matrix, the largest divisor that is left out.
    least: Option<Tensor>,
}

impl Gaps {
    /// `tolerance` is relative to the largest absolute value, or to 1 if all are 0.
    pub fn of(values: &Tensor, tolerance: Option<f64>) -> Result<Self> {
        let row = values.unsqueeze(-2)?;
        let least = |tolerance: f64| {
            let largest = row.detach().abs()?.amax(-1, true)?;
            largest.masked_fill(&largest.eq(0)?, 1)?.mul(tolerance)
        };
        let least = tolerance.filter(|_| values.numel() > 0).map(least).transpose()?;
        Ok(Self { row, column: values.unsqueeze(-1)?, least })
    }

    /// `x[i, j] / (values[j] - values[i])`, and 0 on the diagonal.
    pub fn over_differences(&self, x: &Tensor) -> Result<Tensor> {
        self.divide(x, &self.row.sub(&self.column)?, Some(x.diagonal_mask()?))
    }

    /// `x[i, j] / (values[j] + values[i])`, for a skew `x`, whose diagonal is 0 if it is real.
    pub fn over_sums(&self, x: &Tensor) -> Result<Tensor> {
        let diagonal = (!x.dtype().is_complex()).then(|| x.diagonal_mask()).transpose()?;
        self.divide(x, &self.row.add(&self.column)?, diagonal)
    }

    /// `x[i, j] / values[j]`.
    pub fn over_values(&self, x: &Tensor) -> Result<Tensor> {
        self.divide(x, &self.row, None)
    }

    fn divide(&self, x: &Tensor, divisor: &Tensor, mut left_out: Option<Tensor>) -> Result<Tensor> {
        if let Some(least) = &self.least {
            let small = divisor.detach().abs()?.le(least)?;
            left_out = Some(left_out.map_or(Ok(small.clone()), |other| other.logical_or(&small))?);
        }
        match left_out {
            Some(mask) => mask.choose(0, &x.div(&mask.choose(1, divisor)?)?),
            None => x.div(divisor),
        }
    }
}

pub(super) fn check_tolerance(op: &str, tolerance: f64) -> Result<()> {
    ensure!(
        tolerance >= 0.0,
        Value,
        "{op}: the tolerance must not be negative, but is {tolerance}"
    );
    Ok(())
}
