//! Patterns made of some entries or rows of another, or of the entries of two.

use std::sync::Arc;

use rushlight_engine::block_on;
use rushlight_ir::Sparse;

use super::pattern::{Order, SparsePattern, offsets_of, rows_of, run_on_indices};
use super::regrouping::{Regrouping, pick};
use crate::prelude::*;

impl SparsePattern {
    /// The entries where `keep` is true.
    pub fn filtered(self: &Arc<Self>, keep: &Tensor) -> Result<Regrouping> {
        same_device("sparse matrix", [&self.offsets, keep])?;
        let (nnz, keep) = (self.nnz(), keep.to_dtype(DType::Bool)?);
        let shape = ShapeText(keep.shape());
        ensure!(keep.shape() == [nnz], Value, "a mask of shape {shape} cannot fit {nnz} entries");
        if keep.all(0, false)?.item()?.is_nonzero() {
            return Ok(Regrouping::same(self.clone()));
        }
        let places = block_on(keep.nonzero_places())?;
        let offsets = pick(&offsets_of(&keep)?, &self.offsets)?;
        let columns = pick(&self.columns, &places)?;
        let pattern = Self::assemble(self.shape, &offsets, &columns, self.order_of_any_part())?;
        Regrouping::picked(pattern.no_longer_than(self.longest.get()), &places, nnz)
    }

    fn order_of_any_part(&self) -> Option<Order> {
        self.order.get().copied().filter(|&order| order == Order::Canonical)
    }

    /// The rows that checked indices name, in their order.
    pub fn with_rows(&self, index: &Tensor) -> Result<Regrouping> {
        let (index, shape) = (index.to_dtype(DType::I64)?, [index.numel(), self.shape[1]]);
        let starts = pick(&self.offsets, &index)?;
        let offsets = offsets_of(&pick(&self.offsets, &index.add(1)?)?.sub(&starts)?)?;
        let nnz = offsets.select(0, -1)?.item()?.to_i64();
        let nnz = Sizes::from([nnz]).resolve("sparse matrix")?[0];
        let shifts = starts.sub(&offsets.slice(0, None, Some(-1), 1)?)?;
        let entries = Tensor::arange_to(nnz, self.device())?;
        let places = pick(&shifts, &rows_of(&offsets, nnz)?)?.add(&entries)?;
        let columns = pick(&self.columns, &places)?;
        let pattern = Self::assemble(shape, &offsets, &columns, self.order_of_any_part())?;
        Regrouping::picked(pattern.no_longer_than(self.longest.get()), &places, self.nnz())
    }

    /// The entries of either of two canonical patterns of one shape, and where each is in them, as
    /// [`SparsePattern::find`] would say.
    pub fn union(&self, other: &Self) -> Result<(Arc<Self>, [Tensor; 2])> {
        same_device("sparse matrix", [&self.offsets, &other.offsets])?;
        let fits = self.nnz().saturating_add(other.nnz()) < i32::MAX as usize;
        if !(fits && self.suits_cpu_routines() && other.suits_cpu_routines()) {
            let rows = Tensor::cat(&[self.rows()?.clone(), other.rows()?.clone()], 0)?;
            let columns = Tensor::cat(&[self.columns.clone(), other.columns.clone()], 0)?;
            let both = Self::of_entries(self.shape, &rows, &columns, true)?.pattern;
            let find = |pattern: &Self| pattern.find(both.rows()?, &both.columns);
            let places = [find(self)?, find(other)?];
            return Ok((both, places));
        }
        let mut inputs = vec![&self.offsets, &self.columns, &other.offsets, &other.columns];
        let [sizes] = run_on_indices(Sparse::UnionSizes, &inputs, [self.shape[0]])?;
        let offsets = offsets_of(&sizes)?.to_dtype(DType::I32)?;
        let nnz = offsets.select(0, -1)?.item()?.to_i64() as usize;
        inputs.push(&offsets);
        let [columns, in_self, in_other] = run_on_indices(Sparse::Union, &inputs, [nnz; 3])?;
        let places = [in_self.known_below(self.nnz() + 1), in_other.known_below(other.nnz() + 1)];
        Ok((Self::assemble(self.shape, &offsets, &columns, Some(Order::Canonical))?, places))
    }
}
