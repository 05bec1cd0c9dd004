//! Orders the entries of a pattern: grouping by rows, transposing, sorting and merging repeats.

use std::sync::Arc;

use rushlight_engine::{block_on, is_retry};
use rushlight_ir::Sparse;

use super::pattern::{
    Order, SparsePattern, bounds, index_dtype, neighbours, offsets_of, read_all, run_on_indices,
};
use super::regrouping::{Regrouping, pick};
use crate::prelude::*;

impl SparsePattern {
    /// The pattern of entries whose coordinates have been checked. With `canonical`, rows are sorted
    /// and repeats are summed; without it, each row keeps the order that its entries had.
    pub fn of_entries(
        shape: [usize; 2],
        rows: &Tensor,
        columns: &Tensor,
        canonical: bool,
    ) -> Result<Regrouping> {
        let dtype = index_dtype(shape, rows.numel());
        let own = |index: &Tensor| index.detach().to_dtype(dtype)?.contiguous();
        let (rows, columns) = (own(rows)?, own(columns)?);
        if !canonical {
            return Self::grouped(shape, &rows, &columns, None);
        }
        let ordered = match rows.device() {
            Device::Cpu => Self::grouped(shape, &rows, &columns, None)?,
            _ => Self::sorted_by_keys(shape, &rows, &columns)?,
        };
        let merged = ordered.pattern.canonical()?;
        ordered.then(merged)
    }

    /// The pattern of checked entries that are in row-major order, without repeats.
    pub fn of_ordered(shape: [usize; 2], rows: &Tensor, columns: &Tensor) -> Result<Arc<Self>> {
        let offsets = offsets_of_sorted(rows, shape[0])?;
        Self::assemble(shape, &offsets, &columns.copy()?, Some(Order::Canonical))
    }

    fn grouped(
        shape: [usize; 2],
        rows: &Tensor,
        columns: &Tensor,
        order: Option<Order>,
    ) -> Result<Regrouping> {
        let nnz = rows.numel();
        let is_narrow = index_dtype(shape, nnz) == DType::I32;
        let [offsets, places, columns] = if rows.device() == Device::Cpu && is_narrow && nnz > 0 {
            run_on_indices(Sparse::Group, &[rows, columns], [shape[0] + 1, nnz, nnz])?
        } else {
            let (rows, places) = rows.sort(0, false)?;
            [offsets_of_sorted(&rows, shape[0])?, places.clone(), pick(columns, &places)?]
        };
        Regrouping::picked(Self::assemble(shape, &offsets, &columns, order)?, &places, nnz)
    }

    fn sorted_by_keys(shape: [usize; 2], rows: &Tensor, columns: &Tensor) -> Result<Regrouping> {
        let size = (shape[0] as u64).checked_mul(shape[1] as u64).filter(|&size| size < 1 << 63);
        let places = if let Some(size) = size {
            let dtype = if size < 1 << 31 { DType::I32 } else { DType::I64 };
            rows.to_dtype(dtype)?.mul(shape[1])?.add(columns)?.argsort(0, false)?
        } else {
            let by_column = columns.argsort(0, false)?;
            pick(&by_column, &pick(rows, &by_column)?.argsort(0, false)?)?
        };
        let offsets = offsets_of_sorted(&pick(rows, &places)?, shape[0])?;
        let pattern = Self::assemble(shape, &offsets, &pick(columns, &places)?, None)?;
        Regrouping::picked(pattern, &places, rows.numel())
    }

    /// The transpose, whose rows are sorted.
    pub fn transposed(&self) -> Result<&Regrouping> {
        if let Some(transposed) = self.transposed.get() {
            return Ok(transposed);
        }
        let order = self.order.get().copied().filter(|&order| order != Order::Unsorted);
        let shape = [self.shape[1], self.shape[0]];
        let transposed = Self::grouped(shape, &self.columns, self.rows()?, order)?;
        Ok(self.transposed.get_or_init(|| transposed))
    }

    fn order(&self) -> Result<Order> {
        if let Some(&order) = self.order.get() {
            return Ok(order);
        }
        if self.nnz() < 2 {
            return Ok(Order::Canonical);
        }
        let ([above, row], [left, column]) =
            (neighbours(self.rows()?)?, neighbours(&self.columns)?);
        let least_step = above.eq(&row)?.choose(&column.sub(&left)?, 1)?.min()?;
        let [_, longest] = bounds(&self.lengths()?)?;
        let [least_step, longest] = read_all(&[least_step, longest])?;
        let order = match least_step {
            ..0 => Order::Unsorted,
            0 => Order::SortedWithRepeats,
            1.. => Order::Canonical,
        };
        // A call that is run again must make the same reads again.
        if !is_retry() {
            let _ = (self.order.set(order), self.longest.set(longest as usize));
        }
        Ok(order)
    }

    /// Whether no row has a column after a greater one.
    pub fn is_sorted(&self) -> Result<bool> {
        Ok(self.order()? != Order::Unsorted)
    }

    /// Whether the rows are sorted and have no repeats.
    pub fn is_canonical(&self) -> Result<bool> {
        Ok(self.order()? == Order::Canonical)
    }

    /// With sorted rows, in which repeats keep their order.
    pub fn sorted(self: &Arc<Self>) -> Result<Regrouping> {
        let order = self.order()?;
        if order != Order::Unsorted {
            return Ok(Regrouping::same(match self.order.get() {
                Some(_) => self.clone(),
                None => Self::assemble(self.shape, &self.offsets, &self.columns, Some(order))?
                    .no_longer_than(self.longest.get()),
            }));
        }
        if !self.suits_cpu_routines() {
            return Self::sorted_by_keys(self.shape, self.rows()?, &self.columns);
        }
        let (nnz, inputs) = (self.nnz(), [&self.offsets, &self.columns]);
        let [places, columns, distinct] =
            run_on_indices(Sparse::SortRows, &inputs, [nnz, nnz, self.shape[0]])?;
        let has_repeats = distinct.sum(0, false)?.item()?.to_i64() < nnz as i64;
        let order = if has_repeats { Order::SortedWithRepeats } else { Order::Canonical };
        let pattern = Self::assemble(self.shape, &self.offsets, &columns, Some(order))?;
        Regrouping::picked(pattern.no_longer_than(self.longest.get()), &places, nnz)
    }

    /// With sorted rows, and repeats summed.
    pub fn canonical(self: &Arc<Self>) -> Result<Regrouping> {
        if let Some(canonical) = self.canonical.get() {
            return Ok(canonical.clone());
        }
        let mut result = self.sorted()?;
        if !result.pattern.is_canonical()? {
            let merged = result.pattern.merged()?;
            result = result.then(merged)?;
        }
        if !Arc::ptr_eq(self, &result.pattern) && !is_retry() {
            let _ = self.canonical.set(result.clone());
        }
        Ok(result)
    }

    /// Sums the repeats of a sorted pattern.
    fn merged(&self) -> Result<Regrouping> {
        let ([above, row], [left, column]) =
            (neighbours(self.rows()?)?, neighbours(&self.columns)?);
        let differs = above.ne(&row)?.logical_or(&left.ne(&column)?)?;
        let (is_first, nnz) = (differs.pad_constant(&[1, 0], true)?, self.nnz());
        let firsts = block_on(is_first.nonzero_places())?;
        let (offsets, columns) =
            (pick(&offsets_of(&is_first)?, &self.offsets)?, pick(&self.columns, &firsts)?);
        let pattern = Self::assemble(self.shape, &offsets, &columns, Some(Order::Canonical))?;
        let (starts, entries) =
            (firsts.pad_constant(&[0, 1], nnz)?, Tensor::arange_to(nnz, self.device())?);
        let runs = Self::assemble([firsts.numel(), nnz], &starts, &entries, None)?;
        let longest = self.longest.get();
        Ok(Regrouping::summed(pattern.no_longer_than(longest), runs.no_longer_than(longest)))
    }
}

fn offsets_of_sorted(rows: &Tensor, count: usize) -> Result<Tensor> {
    let all = Tensor::arange_to(count.saturating_add(1), rows.device())?;
    rows.count_preceding(&all, false)
}
