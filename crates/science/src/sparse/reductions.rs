//! Sums, counts, extremes and norms of the rows or columns of a sparse matrix.

use rushlight_ir::{DType, Result, ensure};
use rushlight_tensor::{ScatterReduction, Tensor};

use super::Csr;

/// What a reduction gives one result for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Per {
    /// Each row.
    Row,
    /// Each column.
    Column,
}

impl Csr {
    /// The line that each entry is in, how many lines there are, and how long they are.
    fn lines(&self, per: Per) -> Result<(Tensor, usize, usize)> {
        let [height, width] = self.shape();
        Ok(match per {
            Per::Row => (self.row_indices()?, height, width),
            Per::Column => (self.indices().clone(), width, height),
        })
    }

    pub(super) fn sum_within_rows(&self) -> Result<Tensor> {
        let (dtype, device, width) = (self.dtype(), self.device(), self.shape()[1]);
        if dtype.is_complex() || width > 4 * self.nnz() {
            let zeros = Tensor::zeros([self.shape()[0]], dtype, device)?;
            return zeros.index_add(0, &self.row_indices()?, &self.values);
        }
        self.matmul_dense(&Tensor::ones([width], dtype, device)?)
    }

    /// The sums. Those of integers and truth values are int64.
    pub fn sum(&self, per: Per) -> Result<Tensor> {
        let is_inexact = self.dtype().is_float() || self.dtype().is_complex();
        let values =
            if is_inexact { self.values.clone() } else { self.values.to_dtype(DType::I64)? };
        if per == Per::Row {
            return self.with_values(values)?.sum_within_rows();
        }
        let zeros = Tensor::zeros([self.shape()[1]], values.dtype(), self.device())?;
        zeros.index_add(0, self.indices(), &values)
    }

    /// How many entries are stored, as int64.
    pub fn counts(&self, per: Per) -> Result<Tensor> {
        match per {
            Per::Row => self.pattern.lengths()?.to_dtype(DType::I64),
            Per::Column => self.with_values(self.indices().ones_like()?)?.sum(per),
        }
    }

    /// The greatest elements, where those that are not stored count as zeros.
    pub fn max(&self, per: Per) -> Result<Tensor> {
        self.extremes(per, true, false)
    }

    /// The least elements, where those that are not stored count as zeros.
    pub fn min(&self, per: Per) -> Result<Tensor> {
        self.extremes(per, false, false)
    }

    /// With `stored_only`, zeros that are not stored count only in lines with no entry.
    #[doc(hidden)]
    pub fn extremes(&self, per: Per, greatest: bool, stored_only: bool) -> Result<Tensor> {
        let matrix = self.canonical()?;
        let (lines, count, length) = matrix.lines(per)?;
        ensure!(length > 0, Value, "zero-size array to reduction operation");
        let how = if greatest { ScatterReduction::Max } else { ScatterReduction::Min };
        let zeros = Tensor::zeros([count], self.dtype(), self.device())?;
        let stored = zeros.index_reduce(0, &lines, &matrix.values, how, false)?;
        if stored_only {
            return Ok(stored);
        }
        let is_beaten = if greatest { stored.lt(&zeros)? } else { stored.gt(&zeros)? };
        is_beaten.logical_and(&matrix.counts(per)?.lt(length)?)?.choose(&zeros, &stored)
    }

    /// Where in each line [`Csr::extremes`] first occurs.
    #[doc(hidden)]
    pub fn extreme_places(&self, per: Per, greatest: bool, stored_only: bool) -> Result<Tensor> {
        let matrix =
            if per == Per::Row { self.canonical()? } else { self.transpose()?.canonical()? };
        let (rows, columns) = (matrix.row_indices()?, matrix.indices().to_dtype(DType::I64)?);
        let ([height, width], device) = (matrix.shape(), self.device());
        let best = matrix.extremes(Per::Row, greatest, stored_only)?;
        let first_where = |holds: &Tensor, places: &Tensor, otherwise: &Tensor| {
            otherwise.index_reduce(
                0,
                &rows,
                &holds.choose(places, width)?,
                ScatterReduction::Min,
                true,
            )
        };
        let is_best = matrix.values.eq(&best.index_select(0, &rows)?)?;
        let nowhere = Tensor::full([height], width, DType::I64, device)?;
        let stored =
            first_where(&is_best.logical_or(&matrix.values.isnan()?)?, &columns, &nowhere)?;
        if stored_only {
            return stored.eq(width)?.choose(0, &stored);
        }
        let starts = matrix.indptr().index_select(0, &rows)?;
        let ranks = Tensor::arange_to(matrix.nnz(), device)?.sub(&starts)?;
        let gap = first_where(&columns.ne(&ranks)?, &ranks, &matrix.counts(Per::Row)?)?;
        best.eq(0)?.choose(&stored.minimum(&gap)?, &stored)
    }

    /// The absolute values of the canonical matrix, in floating point.
    pub(super) fn magnitudes(&self) -> Result<Csr> {
        let matrix = self.canonical()?;
        let is_inexact = self.dtype().is_float() || self.dtype().is_complex();
        let dtype = if is_inexact { self.dtype() } else { DType::F64 };
        matrix.with_values(matrix.values.to_dtype(dtype)?.abs()?)
    }

    /// The Frobenius norm.
    pub fn norm(&self) -> Result<Tensor> {
        root(&self.magnitudes()?.values.square()?.sum(0, false)?, 2.0)
    }

    /// The `p`-norms of the rows or columns. `p` may be zero, negative or infinite.
    pub fn norms(&self, per: Per, p: f64) -> Result<Tensor> {
        let matrix = self.magnitudes()?;
        let sum_of = |values: Tensor| matrix.with_values(values)?.sum(per);
        match p {
            0.0 => sum_of(matrix.values.ne(0)?),
            1.0 => matrix.sum(per),
            _ if p.is_infinite() => matrix.extremes(per, p > 0.0, false),
            _ if p > 0.0 => root(&sum_of(matrix.values.pow(p)?)?, p),
            _ => {
                let is_full = matrix.counts(per)?.eq(matrix.lines(per)?.2)?;
                is_full.choose(&root(&sum_of(matrix.values.pow(p)?)?, p)?, 0.0)
            }
        }
    }
}

/// The `p`th root, with a gradient of zero at zero.
fn root(sums: &Tensor, p: f64) -> Result<Tensor> {
    let is_zero = sums.eq(0)?;
    sums.masked_fill(&is_zero, 1.0)?.pow(p.recip())?.masked_fill(&is_zero, 0.0)
}
