//! Sparse arrays of any rank, as checked int64 `indices: [rank, nnz]`. Each value may be an array.

use rushlight_ir::{DType, Result, ShapeText, bail};
use rushlight_tensor::{Regrouping, ScatterReduction, SparsePattern, Tensor};

/// The row-major place of each entry, and how many places there are.
pub fn places(indices: &Tensor, sizes: &[usize]) -> Result<(Tensor, u64)> {
    let count = sizes.iter().try_fold(1i64, |count, &size| count.checked_mul(size as i64));
    let Some(count) = count else {
        bail!(Runtime, "numel: a sparse array of shape {} is too large", ShapeText(sizes));
    };
    let mut places = Tensor::zeros([indices.size(1)?], DType::I64, indices.device())?;
    for (dim, &size) in sizes.iter().enumerate() {
        places = places.mul(size)?.add(&indices.select(0, dim as i64)?)?;
    }
    Ok((places, count as u64))
}

/// The indices in row-major order without repeats, and how to sum values to go with them.
pub fn coalesce(indices: &Tensor, sizes: &[usize]) -> Result<(Tensor, Regrouping)> {
    // The places are folded into a matrix whose rows have a few entries each, whatever the sizes.
    let (places, count) = places(indices, sizes)?;
    let wanted_rows = (places.numel() as u64 / 4).max(1);
    let width = count.div_ceil(wanted_rows).next_power_of_two().min(1 << (usize::BITS - 2));
    let shape = [count.div_ceil(width) as usize, width as usize];
    let rows = places.bitwise_right_shift(i64::from(width.ilog2()))?;
    let how =
        SparsePattern::of_entries(shape, &rows, &places.bitwise_and(width as i64 - 1)?, true)?;
    Ok((how.relabel(&indices.t()?)?.t()?.contiguous()?, how))
}

/// Where each of `wanted` is among coalesced `indices`, or else their number.
pub fn find(indices: &Tensor, sizes: &[usize], wanted: &Tensor) -> Result<Tensor> {
    let (known, wanted) = (places(indices, sizes)?.0, places(wanted, sizes)?.0);
    let guesses = known.searchsorted(&wanted, false)?;
    let found = known.pad_constant(&[0, 1], -1)?.index_select(0, &guesses)?.eq(&wanted)?;
    found.choose(&guesses, known.numel())
}

/// The softmax, or its logarithm, among the values whose `indices` are equal.
pub fn softmax(indices: &Tensor, sizes: &[usize], values: &Tensor, log: bool) -> Result<Tensor> {
    let (mut groups, mut count) = places(indices, sizes)?;
    if count > 4 * groups.numel() as u64 {
        let (distinct, _) = coalesce(indices, sizes)?;
        (groups, count) = (find(&distinct, sizes, indices)?, distinct.size(1)? as u64);
    }
    let x = values.to_dtype(values.dtype().widened())?;
    let mut shape = x.shape().to_vec();
    shape.splice(..x.rank().min(1), [count as usize]);
    let zeros = Tensor::zeros(&shape[..], x.dtype(), x.device())?;
    let peaks = zeros.index_reduce(0, &groups, &x.detach(), ScatterReduction::Max, false)?;
    let shifted = x.sub(&peaks.index_select(0, &groups)?)?;
    let weights = shifted.exp()?;
    let totals = zeros.index_add(0, &groups, &weights)?.index_select(0, &groups)?;
    let out = if log { shifted.sub(&totals.log()?)? } else { weights.div(&totals)? };
    out.to_dtype(values.dtype())
}
