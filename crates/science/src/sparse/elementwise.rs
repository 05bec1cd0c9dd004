//! Arithmetic between the elements of a sparse matrix and those of another matrix.

use std::sync::Arc;

use rushlight_ir::{DType, Result, ShapeText, ensure};
use rushlight_tensor::Tensor;

use super::Csr;

impl Csr {
    /// Both matrices with the same canonical entries: those that either has.
    pub fn align(&self, other: &Csr) -> Result<[Csr; 2]> {
        let (left, right) = (self.shape(), other.shape());
        let (a, b) = (ShapeText(&left), ShapeText(&right));
        ensure!(left == right, Value, "inconsistent shapes {a} and {b}");
        let (a, b) = (self.canonical()?, other.canonical()?);
        if Arc::ptr_eq(&a.pattern, &b.pattern) {
            return Ok([a, b]);
        }
        let (pattern, [in_a, in_b]) = a.pattern.union(&b.pattern)?;
        let a = Csr { pattern: pattern.clone(), values: a.values_or_zero(&in_a)? };
        Ok([a, Csr { pattern, values: b.values_or_zero(&in_b)? }])
    }

    /// The values at these places, where `nnz` stands for zero.
    pub(super) fn values_or_zero(&self, places: &Tensor) -> Result<Tensor> {
        self.values.pad_constant(&[0, 1], 0)?.index_select(0, places)
    }

    fn zip(&self, other: &Csr, op: fn(&Tensor, &Tensor) -> Result<Tensor>) -> Result<Csr> {
        let [a, b] = self.align(other)?;
        a.with_values(op(&a.values, &b.values)?)
    }

    /// The sum, with an entry wherever either matrix has one.
    pub fn add(&self, other: &Csr) -> Result<Csr> {
        self.zip(other, |a, b| a.add(b))
    }

    /// The difference, with an entry wherever either matrix has one.
    pub fn sub(&self, other: &Csr) -> Result<Csr> {
        self.zip(other, |a, b| a.sub(b))
    }

    /// The products of the elements, with an entry wherever both matrices have one.
    pub fn mul(&self, other: &Csr) -> Result<Csr> {
        let marks = |x: &Csr| x.with_values(Tensor::ones([x.nnz()], DType::Bool, x.device())?);
        let in_both = marks(self)?.zip(&marks(other)?, |a, b| a.logical_and(b))?;
        self.zip(other, |a, b| a.mul(b))?.filter(&in_both.values)
    }

    /// For each entry, the element there of a dense tensor that broadcasts to this shape.
    pub fn gather(&self, dense: &Tensor) -> Result<Tensor> {
        let shape = self.shape();
        let sizes = dense.shape().iter().rev().zip(shape.iter().rev());
        let fits = dense.rank() <= 2 && sizes.into_iter().all(|(a, b)| a == b || *a == 1);
        let (a, b) = (ShapeText(&shape), ShapeText(dense.shape()));
        ensure!(fits, Value, "inconsistent shapes {a} and {b}");
        let flat = dense.flatten(0, -1)?;
        match *dense.shape() {
            [] | [1] | [1, 1] => flat.expand([self.nnz()]),
            [_] | [1, _] => flat.index_select(0, self.indices()),
            [_, 1] => flat.index_select(0, &self.row_indices()?),
            _ => {
                let starts = self.row_indices()?.to_dtype(DType::I64)?.mul(shape[1])?;
                flat.index_select(0, &starts.add(self.indices())?)
            }
        }
    }

    /// The entries times a dense tensor that broadcasts: a column scales rows, and a row columns.
    pub fn mul_dense(&self, dense: &Tensor) -> Result<Csr> {
        self.with_values(self.values.mul(&self.gather(dense)?)?)
    }

    /// The entries where `keep`, which has one element for each, is not zero.
    pub fn filter(&self, keep: &Tensor) -> Result<Csr> {
        Self::regrouped(&self.pattern.filtered(keep)?, &self.values)
    }

    /// Without the stored zeros.
    pub fn pruned(&self) -> Result<Csr> {
        self.filter(&self.values)
    }
}
