//! Elements, diagonals, rows and columns of a sparse matrix.

use rushlight_ir::{DType, Result, ShapeText, ensure};
use rushlight_tensor::Tensor;

use super::Csr;

impl Csr {
    /// Checks a vector of indices along an axis. Negative ones count from the end.
    fn resolved(&self, axis: usize, index: &Tensor) -> Result<Tensor> {
        let (size, dtype, shape) =
            (self.shape()[axis] as i64, index.dtype(), ShapeText(index.shape()));
        ensure!(
            index.rank() == 1 && (dtype.is_integer() || index.numel() == 0),
            Index,
            "indices must be a vector of integers, not {dtype} of shape {shape}"
        );
        let index = index.to_dtype(DType::I64)?;
        if index.numel() > 0 {
            for extreme in Tensor::stack(&[index.min()?, index.max()?], 0)?.to_vec::<i64>()? {
                ensure!((-size..size).contains(&extreme), Index, "index ({extreme}) out of range");
            }
        }
        index.lt(0)?.choose(&index.add(size)?, &index)?.to_device(self.device())
    }

    /// The element at each `rows[i]`, `columns[i]`.
    pub fn get(&self, rows: &Tensor, columns: &Tensor) -> Result<Tensor> {
        let (rows, columns) = (self.resolved(0, rows)?, self.resolved(1, columns)?);
        ensure!(rows.numel() == columns.numel(), Index, "numbers of rows and columns differ");
        let matrix = self.canonical()?;
        matrix.values_or_zero(&matrix.pattern.find(&rows, &columns)?)
    }

    /// A copy with `values[i]` at `rows[i]`, `columns[i]`. Of several for one place, the last wins.
    pub fn put(&self, rows: &Tensor, columns: &Tensor, values: &Tensor) -> Result<Csr> {
        let (rows, columns) = (self.resolved(0, rows)?, self.resolved(1, columns)?);
        let values = values.to(self.device(), self.dtype())?.expand([rows.numel()])?;
        let room = Self::from_coo(self.shape(), &rows, &columns, &values.detach())?;
        let [wider, _] = self.align(&room)?;
        let places = wider.pattern.find(&rows, &columns)?;
        wider.with_values(wider.values.index_copy(0, &places, &values)?)
    }

    /// The main diagonal.
    pub fn diagonal(&self) -> Result<Tensor> {
        self.diagonal_at(0)
    }

    /// The diagonal that is `offset` above the main one.
    pub fn diagonal_at(&self, offset: i64) -> Result<Tensor> {
        let [height, width] = self.shape().map(|size| size as i64);
        let offset = offset.clamp(-height, width);
        let length = (height + offset.min(0)).min(width - offset.max(0)).max(0);
        let rows = self.row_indices()?.to_dtype(DType::I64)?;
        let is_on = self.indices().sub(&rows)?.eq(offset)?;
        let sums = self.with_values(is_on.choose(&self.values, false)?)?.sum_within_rows()?;
        sums.narrow(0, (-offset).max(0), length)
    }

    /// The entries from the diagonal `lowest` to the diagonal `highest`, counted upwards.
    pub fn band(&self, lowest: i64, highest: i64) -> Result<Csr> {
        let offsets = self.indices().sub(&self.row_indices()?)?.to_dtype(DType::I64)?;
        self.filter(&offsets.ge(lowest)?.logical_and(&offsets.le(highest)?)?)
    }

    /// The rows that a vector names, in its order.
    pub fn select_rows(&self, index: &Tensor) -> Result<Csr> {
        Self::regrouped(&self.pattern.with_rows(&self.resolved(0, index)?)?, &self.values)
    }

    /// The columns that a vector names, in its order.
    pub fn select_columns(&self, index: &Tensor) -> Result<Csr> {
        self.transpose()?.select_rows(index)?.transpose()
    }

    /// `count` columns from `start` on, in time that does not grow with the width.
    pub fn narrow_columns(&self, start: usize, count: usize) -> Result<Csr> {
        let [height, width] = self.shape();
        let fits = start.checked_add(count).is_some_and(|end| end <= width);
        ensure!(fits, Index, "{count} columns from {start} on are not within {width}");
        let shifted = self.indices().sub(start)?;
        let kept = self.filter(&shifted.ge(0)?.logical_and(&shifted.lt(count)?)?)?;
        Self::new([height, count], kept.indptr().clone(), kept.indices().sub(start)?, kept.values)
    }
}
