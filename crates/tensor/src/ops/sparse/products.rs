//! Products through a sparse pattern. Each one's derivatives are made of the others.

use std::sync::Arc;

use rushlight_ir::{Routine, Sparse};

use super::pattern::{SparsePattern, offsets_of, run_on_indices};
use super::regrouping::pick;
use crate::ops::selection::Selection;
use crate::prelude::*;

impl SparsePattern {
    /// The matrix with these `values`, times `dense: [columns, k]`.
    pub fn product(self: &Arc<Self>, values: &Tensor, dense: &Tensor) -> Result<Tensor> {
        same_device("sparse matmul", [&self.offsets, values, dense])?;
        let dtype = promote_types(values.dtype(), dense.dtype())?;
        let real = working_dtype(dtype);
        if !dtype.is_complex() {
            let out = self.real_product(&values.to_dtype(real)?, &dense.to_dtype(real)?)?;
            return out.to_dtype(dtype);
        }
        let (pairs, shape) =
            (as_pairs(&dense.to_dtype(dtype)?)?, [self.shape[0], dense.shape()[1], 2]);
        let times = |part: &Tensor| self.real_product(&part.to_dtype(real)?, &pairs)?.view(shape);
        if !values.dtype().is_complex() {
            return times(values)?.view_as_complex();
        }
        let values = values.resolve_conj()?;
        let (by_real, by_imag) = (times(&values.real()?)?, times(&values.imag()?)?);
        Tensor::complex(
            &by_real.select(2, 0)?.sub(&by_imag.select(2, 1)?)?,
            &by_real.select(2, 1)?.add(&by_imag.select(2, 0)?)?,
        )
    }

    /// Whether a routine can multiply these, rather than a gather and a scatter.
    fn has_routine_for(&self, a: &Tensor, b: &Tensor) -> bool {
        let has_dtype = a.dtype().is_float() || self.device() == Device::Cpu;
        self.is_narrow() && has_dtype && !a.is_batched() && !b.is_batched()
    }

    fn real_product(self: &Arc<Self>, values: &Tensor, dense: &Tensor) -> Result<Tensor> {
        let shape = [self.shape[0], dense.shape()[1]];
        if !self.has_routine_for(values, dense) || self.nnz() == 0 || shape[1] == 0 {
            let terms = pick(dense, &self.columns)?.mul(&values.unsqueeze(1)?)?;
            return Selection::slices(&shape, 0, self.rows()?).spread(&terms, &shape);
        }
        let out = Tensor::allocate(&shape, values.dtype(), self.device())?;
        untracked(|| {
            let routine = Routine::Sparse(Sparse::Product { longest: self.longest_row() });
            let (values, dense) = (values.contiguous()?, dense.contiguous()?);
            run_routine(routine, &[&values, &self.offsets, &self.columns, &dense], &[&out])
        })?;
        let pattern = self.clone();
        Derivative::of("SparseAddmmBackward0", [values, dense])
            .save_for(&[0], dense)
            .save_for(&[1], values)
            .each(out, move |pass, input| match input {
                0 => pattern.real_sampled(pass.grad(), pass.saved(0)?),
                _ => pattern.transposed_product(pass.saved(1)?, pass.grad()),
            })
    }

    fn transposed_product(&self, values: &Tensor, dense: &Tensor) -> Result<Tensor> {
        let transposed = self.transposed()?;
        transposed.pattern.real_product(&transposed.apply(values)?, dense)
    }

    /// The elements of `a bᵀ` at the entries, for `a: [rows, k]` and `b: [columns, k]`.
    pub fn sampled(self: &Arc<Self>, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        same_device("sampled matmul", [&self.offsets, a, b])?;
        let dtype = promote_types(a.dtype(), b.dtype())?;
        if !dtype.is_complex() {
            let real = working_dtype(dtype);
            return self.real_sampled(&a.to_dtype(real)?, &b.to_dtype(real)?)?.to_dtype(dtype);
        }
        let (a, b) = (as_pairs(&a.to_dtype(dtype)?)?, b.to_dtype(dtype)?.resolve_conj()?);
        let swapped = Tensor::complex(&b.imag()?, &b.real()?)?;
        let part = |b: &Tensor| self.real_sampled(&a, &as_pairs(b)?);
        Tensor::complex(&part(&b.conj()?)?, &part(&swapped)?)
    }

    fn real_sampled(self: &Arc<Self>, a: &Tensor, b: &Tensor) -> Result<Tensor> {
        let rows = self.rows()?;
        if !self.has_routine_for(a, b) || self.nnz() == 0 || a.numel() == 0 {
            return pick(a, rows)?.mul(&pick(b, &self.columns)?)?.sum(1, false);
        }
        let out = Tensor::allocate(&[self.nnz()], a.dtype(), self.device())?;
        untracked(|| {
            let inputs = [&a.contiguous()?, &b.contiguous()?, rows, &self.columns];
            run_routine(Routine::Sparse(Sparse::Sampled), &inputs, &[&out])
        })?;
        let pattern = self.clone();
        Derivative::of("SparseSampledAddmmBackward0", [a, b])
            .save_for(&[0], b)
            .save_for(&[1], a)
            .each(out, move |pass, input| match input {
                0 => pattern.real_product(pass.grad(), pass.saved(0)?),
                _ => pattern.transposed_product(pass.grad(), pass.saved(1)?),
            })
    }

    /// The product of two sparse matrices. It has no repeats, but its rows may be unsorted.
    pub fn chain(
        &self,
        values: &Tensor,
        other: &Self,
        other_values: &Tensor,
    ) -> Result<(Arc<Self>, Tensor)> {
        same_device("sparse matmul", [values, other_values])?;
        let dtype = promote_types(values.dtype(), other_values.dtype())?;
        let working = if dtype.is_complex() { dtype } else { working_dtype(dtype) };
        let (a, b) = (values.to_dtype(working)?, other_values.to_dtype(working)?);
        let (pattern, values) = match self.chain_by_rows(&a, other, &b)? {
            Some(product) => product,
            None => self.chain_by_terms(&a, other, &b)?,
        };
        Ok((pattern, values.to_dtype(dtype)?))
    }

    /// Lists every term, then sorts and sums them. That has derivatives, and runs on any device.
    fn chain_by_terms(&self, a: &Tensor, other: &Self, b: &Tensor) -> Result<(Arc<Self>, Tensor)> {
        let expanded = other.with_rows(&self.columns)?;
        let (terms, shape) = (&expanded.pattern, [self.shape[0], other.shape[1]]);
        let values = pick(a, terms.rows()?)?.mul(&expanded.apply(b)?)?;
        let offsets = pick(&terms.offsets, &self.offsets)?;
        let merged = Self::assemble(shape, &offsets, &terms.columns, None)?.canonical()?;
        Ok((merged.pattern.clone(), merged.apply(&values)?))
    }

    fn chain_by_rows(
        &self,
        a: &Tensor,
        other: &Self,
        b: &Tensor,
    ) -> Result<Option<(Arc<Self>, Tensor)>> {
        let (height, width) = (self.shape[0], other.shape[1]);
        let is_plain = |x: &Tensor| !x.is_tracked() && !x.is_batched();
        // Each thread keeps a word for each column.
        let is_affordable = width / 16 <= (self.nnz() + other.nnz()).max(1 << 16);
        let suits = self.suits_cpu_routines() && other.suits_cpu_routines();
        if !(suits && is_affordable && is_plain(a) && is_plain(b)) {
            return Ok(None);
        }
        let [of_a, of_b] = [self, other].map(|x| [&x.offsets, &x.columns]);
        let [sizes] =
            run_on_indices(Sparse::ChainSizes { width }, &[of_a, of_b].concat(), [height])?;
        let offsets = offsets_of(&sizes)?;
        let nnz = offsets.select(0, -1)?.item()?.to_i64();
        if nnz == 0 || nnz >= i32::MAX.into() {
            return Ok(None);
        }
        let (offsets, nnz) = (offsets.to_dtype(DType::I32)?, nnz as usize);
        let columns = Tensor::allocate(&[nnz], DType::I32, Device::Cpu)?;
        let times = |a: &Tensor, b: &Tensor| {
            let (a, b) = (a.contiguous()?, b.contiguous()?);
            let out = Tensor::allocate(&[nnz], a.dtype(), Device::Cpu)?;
            let inputs = [&a, of_a[0], of_a[1], &b, of_b[0], of_b[1], &offsets];
            run_routine(Routine::Sparse(Sparse::Chain { width }), &inputs, &[&out, &columns])?;
            Ok::<_, Error>(out)
        };
        let values = if a.dtype().is_complex() {
            let (a, b) = (a.resolve_conj()?, b.resolve_conj()?);
            let [ar, ai, br, bi] = [a.real()?, a.imag()?, b.real()?, b.imag()?];
            let real = times(&ar, &br)?.sub(&times(&ai, &bi)?)?;
            Tensor::complex(&real, &times(&ar, &bi)?.add(&times(&ai, &br)?)?)?
        } else {
            times(a, b)?
        };
        Ok(Some((Self::assemble([height, width], &offsets, &columns, None)?, values)))
    }
}

/// The real dtype in which products of `dtype` are summed.
fn working_dtype(dtype: DType) -> DType {
    if dtype.is_float() || dtype.is_complex() { dtype.real().widened() } else { DType::I64 }
}

/// A complex matrix as a real one with twice the columns.
fn as_pairs(x: &Tensor) -> Result<Tensor> {
    x.resolve_conj()?.view_as_real()?.flatten(1, 2)
}
