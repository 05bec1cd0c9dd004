//! Scales the rows and columns of a sparse matrix to one size.

use rushlight_ir::Result;
use rushlight_tensor::Tensor;

use super::{Csr, Per};

/// `matrix` is `diag(row_scales) A diag(column_scales)`.
#[derive(Clone, Debug)]
pub struct Equilibrated {
    /// The scaled matrix.
    pub matrix: Csr,
    /// What each row was multiplied by.
    pub row_scales: Tensor,
    /// What each column was multiplied by.
    pub column_scales: Tensor,
}

impl Csr {
    /// Scales the rows and then the columns, so that the greatest magnitude in each is 1. A row or
    /// column of zeros gets the scale 1.
    pub fn equilibrate(&self) -> Result<Equilibrated> {
        let scales = |matrix: &Csr, per| {
            let sizes = matrix.norms(per, f64::INFINITY)?;
            sizes.masked_fill(&sizes.eq(0)?, 1.0)?.reciprocal()
        };
        let row_scales = scales(self, Per::Row)?;
        let by_rows = self.canonical()?.mul_dense(&row_scales.unsqueeze(1)?)?;
        let column_scales = scales(&by_rows, Per::Column)?;
        Ok(Equilibrated { matrix: by_rows.mul_dense(&column_scales)?, row_scales, column_scales })
    }
}
