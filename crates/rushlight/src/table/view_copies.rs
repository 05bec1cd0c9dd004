//! The views again, as copies.

use super::prelude::*;

ops! {
    /// A contiguous copy.
    alias_copy(input: &Tensor) [torch out] => dense(input);
    /// `detach`, as a copy.
    detach_copy(input: &Tensor) [torch out] => dense(&input.detach());
    /// `view`, as a copy.
    view_copy(input: &Tensor, size: &[i64]) [torch out] => dense(&input.reshape(size)?);
    view_copy(input: &Tensor, dtype: DType) [torch out] => dense(&input.view_dtype(dtype)?);
    /// `view_as_real`, as a copy.
    view_as_real_copy(input: &Tensor) [torch out] => dense(&input.view_as_real()?);
    /// `view_as_complex`, as a copy.
    view_as_complex_copy(input: &Tensor) [torch out] => dense(&input.view_as_complex()?);
    /// `expand`, as a copy.
    expand_copy(input: &Tensor, size: &[i64]) [torch out] => dense(&input.expand(size)?);
    /// `squeeze`, as a copy.
    squeeze_copy(input: &Tensor, dim: Option<&[i64]> = None) [torch out] => dense(&input.squeeze(dim)?);
    /// `unsqueeze`, as a copy.
    unsqueeze_copy(input: &Tensor, dim: i64) [torch out] => dense(&input.unsqueeze(dim)?);
    /// `transpose`, as a copy.
    transpose_copy(input: &Tensor, dim0: i64, dim1: i64) [torch out] => dense(&input.transpose(dim0, dim1)?);
    /// `t`, as a copy.
    t_copy(input: &Tensor) [torch out] => dense(&input.t()?);
    /// `permute`, as a copy.
    permute_copy(input: &Tensor, dims: &[i64]) [torch out] => dense(&input.permute(dims)?);
    /// `select`, as a copy.
    select_copy(input: &Tensor, dim: i64, index: i64) [torch out] => dense(&input.select(dim, index)?);
    /// A slice along `dim`, as a copy.
    slice_copy(input: &Tensor, dim: i64 = 0, start: Option<i64> = None, end: Option<i64> = None, step: i64 = 1) [torch out]
        => dense(&input.slice(dim, start, end, step)?);
    /// `diagonal`, as a copy.
    diagonal_copy(input: &Tensor, offset: i64 = 0, dim1: i64 = 0, dim2: i64 = 1) [torch out] => dense(&input.diagonal(offset, dim1, dim2)?);
    /// `Tensor.unfold`, as a copy.
    unfold_copy(input: &Tensor, dimension: i64, size: i64, step: i64) [torch out] => dense(&input.unfold(dimension, size, step)?);
    /// `as_strided`, as a copy.
    as_strided_copy(input: &Tensor, size: &[i64], stride: &[i64], storage_offset: Option<i64> = None) [torch out]
        => dense(&input.as_strided(size, stride, storage_offset)?);
    /// `split`, as copies.
    split_copy(input: &Tensor, split_size: i64, dim: i64 = 0) -> [Tensor] [torch out] => all_dense(input.split(split_size, dim)?);
    /// `split_with_sizes`, as copies.
    split_with_sizes_copy(input: &Tensor, split_sizes: &[i64], dim: i64 = 0) -> [Tensor] [torch out]
        => all_dense(input.split_with_sizes(split_sizes, dim)?);
    /// `unbind`, as copies.
    unbind_copy(input: &Tensor, dim: i64 = 0) -> [Tensor] [torch out] => all_dense(input.unbind(dim)?);
}

fn dense(view: &Tensor) -> Result<Tensor> {
    view.copy_in(MemoryFormat::Contiguous)
}

fn all_dense(views: Vec<Tensor>) -> Result<Vec<Tensor>> {
    views.iter().map(dense).collect()
}
