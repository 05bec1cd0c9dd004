//! A labelled tensor as a matrix between two groups of its indices.

use super::prelude::*;

/// A tensor with its `rows` merged into one dimension, and its `columns` into another.
pub(super) struct Matrix {
    pub values: Tensor,
    pub rows: Vec<Index>,
    pub columns: Vec<Index>,
}

pub(super) fn count(inds: &[Index]) -> usize {
    inds.iter().map(Index::dim).product()
}

impl ITensor {
    /// `rows` and `columns` are all its indices.
    pub(super) fn merged(&self, op: &str, rows: &[Index], columns: &[Index]) -> Result<Matrix> {
        let ordered = self.permuted(op, &[rows, columns].concat())?;
        let values = ordered.tensor().reshape([count(rows), count(columns)])?;
        let (rows, columns) = ordered.inds().split_at(rows.len());
        Ok(Matrix { values, rows: rows.into(), columns: columns.into() })
    }

    /// The indices that are not `rows`, if neither group is empty.
    fn columns(&self, op: &str, rows: &[Index]) -> Result<Vec<Index>> {
        self.axes(op, rows)?;
        let columns = self.other_inds(rows);
        ensure!(
            !rows.is_empty() && !columns.is_empty(),
            Value,
            "{op}: the rows {} must be some of {}, but not all",
            ShapeText(rows),
            ShapeText(self.inds())
        );
        Ok(columns)
    }

    /// The columns keep their order.
    pub(super) fn matrix(&self, op: &str, rows: &[Index]) -> Result<Matrix> {
        self.merged(op, rows, &self.columns(op, rows)?)
    }

    /// A square matrix. Columns that are the rows with other primes take the order of the rows, so
    /// that the result does not depend on how the tensor is stored.
    pub(super) fn operator(&self, op: &str, rows: &[Index]) -> Result<Matrix> {
        let mut columns = self.columns(op, rows)?;
        let (height, width) = (count(rows), count(&columns));
        ensure!(
            height == width,
            Value,
            "{op}: needs a square matrix, but {} by {} is {height} by {width}",
            ShapeText(rows),
            ShapeText(&columns)
        );
        let partner = |column: &Index| rows.iter().position(|row| row.id() == column.id());
        if columns.iter().all(|column| partner(column).is_some()) {
            columns.sort_by_key(partner);
        }
        self.merged(op, rows, &columns)
    }
}
