//! Sparse matrices from coordinates and from dense ones, and back.

use rushlight_ir::{Result, ShapeText, bail};
use rushlight_tensor::{SparsePattern, Tensor};

use super::Csr;

impl Csr {
    /// The canonical matrix with `values[i]` at `rows[i]`, `columns[i]`. Repeats are summed.
    pub fn from_coo(
        shape: [usize; 2],
        rows: &Tensor,
        columns: &Tensor,
        values: &Tensor,
    ) -> Result<Csr> {
        SparsePattern::check_coordinates(&shape, &[rows, columns])?;
        Self::regrouped(&SparsePattern::of_entries(shape, rows, columns, true)?, values)
    }

    /// The elements of a matrix that are not zero.
    pub fn from_dense(dense: &Tensor) -> Result<Csr> {
        let &[height, width] = dense.shape() else {
            bail!(Value, "a sparse matrix must be 2-D, not of shape {}", ShapeText(dense.shape()));
        };
        let places = dense.nonzero_by_dim()?;
        let pattern = SparsePattern::of_ordered([height, width], &places[0], &places[1])?;
        let flat = places[0].mul(width)?.add(&places[1])?;
        Self::from_pattern(pattern, dense.flatten(0, 1)?.index_select(0, &flat)?)
    }

    /// The matrix with all of its zeros.
    pub fn to_dense(&self) -> Result<Tensor> {
        let zeros = Tensor::zeros(self.shape(), self.dtype(), self.device())?;
        let places = [Some(self.row_indices()?), Some(self.indices().clone())];
        zeros.index_put(&places, &self.values, true)
    }
}
