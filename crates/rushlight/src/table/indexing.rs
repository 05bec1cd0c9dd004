//! Reading and writing through index tensors and masks.

use super::prelude::*;

ops! {
    /// The elements at `index` along `dim`, and at their own position along the others.
    gather(input: &Tensor, dim: i64, index: &Tensor; sparse_grad: bool = false) [torch method out(apart, exact)]
        => dense("gather", sparse_grad && input.requires_grad()).and_then(|()| input.gather(dim, index));
    /// Like `gather`, with broadcasting; without `dim`, from the flattened tensor.
    take_along_dim(input: &Tensor, indices: &Tensor, dim: Option<i64> = None) [torch method out] => input.take_along_dim(indices, dim);
    /// The slices along `dim` that `index` names.
    index_select(input: &Tensor, dim: i64, index: &Tensor) [torch method out(apart, exact)] => input.index_select(dim, index);
    /// The elements at `index` in the flattened tensor.
    take(input: &Tensor, index: &Tensor) [torch method out(apart, exact)] => input.take(index);
    /// The elements where `mask` is true.
    masked_select(input: &Tensor, mask: &Tensor) [torch method out(apart, exact) reads] => input.masked_select(mask);
    /// The coordinates of the nonzero elements: as rows, or as one vector for each dimension.
    nonzero(input: &Tensor) [torch method out reads] => input.nonzero();
    nonzero(input: &Tensor; as_tuple: bool) -> any [torch method reads]
        => if as_tuple { input.nonzero_by_dim().map(Output::from) } else { input.nonzero().map(Output::from) };
    /// The coordinates of the nonzero elements, as rows.
    argwhere(input: &Tensor) [torch method reads] => input.nonzero();

    /// Writes `src` at `index` along `dim`: the inverse of `gather`.
    scatter(input: &Tensor, dim: i64, index: &Tensor, src: Operand) [torch method out] => input.scatter(dim, index, src);
    scatter(input: &Tensor, dim: i64, index: &Tensor, value: Scalar) [torch method out] => input.scatter(dim, index, value);
    scatter(input: &Tensor, dim: i64, index: &Tensor, src: Operand; reduce: &str) [torch method inplace out]
        => input.scatter_reduce(dim, index, src, legacy_reduction(reduce)?, true);
    scatter(input: &Tensor, dim: i64, index: &Tensor, value: Scalar; reduce: &str) [torch method inplace out]
        => input.scatter_reduce(dim, index, value, legacy_reduction(reduce)?, true);
    /// Writes `src` at `index` along `dim`, in place.
    scatter_(input: &Tensor, dim: i64, index: &Tensor, src: Operand) [method] => input.scatter_(dim, index, src);
    scatter_(input: &Tensor, dim: i64, index: &Tensor, value: Scalar) [method] => input.scatter_(dim, index, value);
    /// Adds `src` at `index` along `dim`.
    scatter_add(input: &Tensor, dim: i64, index: &Tensor, src: &Tensor) [torch method out] => input.scatter_add(dim, index, src);
    /// Adds `src` at `index` along `dim`, in place.
    scatter_add_(input: &Tensor, dim: i64, index: &Tensor, src: &Tensor) [method] => input.scatter_add_(dim, index, src);
    /// Combines `src` into `index` along `dim` by "sum", "prod", "mean", "amax" or "amin".
    scatter_reduce(input: &Tensor, dim: i64, index: &Tensor, src: &Tensor, reduce: &str; include_self: bool = true) [torch method inplace out]
        => input.scatter_reduce(dim, index, src, reduction("scatter_reduce", reduce)?, include_self);

    /// Adds the slices of `source`, times `alpha`, to those that `index` names.
    index_add(input: &Tensor, dim: i64, index: &Tensor, source: &Tensor; alpha: Scalar = 1) [torch method out]
        => input.index_add(dim, index, &scaled(source, alpha)?);
    /// Adds the slices of `source`, times `alpha`, to those that `index` names, in place.
    index_add_(input: &Tensor, dim: i64, index: &Tensor, source: &Tensor; alpha: Scalar = 1) [method]
        => input.index_add_(dim, index, &scaled(source, alpha)?);
    /// Replaces the slices that `index` names by those of `source`.
    index_copy(input: &Tensor, dim: i64, index: &Tensor, source: &Tensor) [torch method out] => input.index_copy(dim, index, source);
    /// Replaces the slices that `index` names by those of `source`, in place.
    index_copy_(input: &Tensor, dim: i64, index: &Tensor, source: &Tensor) [method] => input.index_copy_(dim, index, source);
    /// Fills the slices that `index` names.
    index_fill(input: &Tensor, dim: i64, index: &Tensor, value: Operand) [torch method] => input.index_fill(dim, index, value);
    /// Fills the slices that `index` names, in place.
    index_fill_(input: &Tensor, dim: i64, index: &Tensor, value: Operand) [method] => input.index_fill_(dim, index, value);
    /// Combines the slices of `source` into those that `index` names.
    index_reduce(input: &Tensor, dim: i64, index: &Tensor, source: &Tensor, reduce: &str; include_self: bool = true) [torch method inplace out]
        => input.index_reduce(dim, index, source, reduction("index_reduce", reduce)?, include_self);
    /// Writes or adds `values` at `input[indices]`.
    index_put(input: &Tensor, indices: &[Option<Tensor>], values: &Tensor, accumulate: bool = false) [torch method reads]
        => input.index_put(indices, values, accumulate);
    /// Writes or adds `values` at `input[indices]`, in place.
    index_put_(input: &Tensor, indices: &[Option<Tensor>], values: &Tensor, accumulate: bool = false) [torch method reads]
        => input.index_put_(indices, values, accumulate);
    /// Writes or adds `source` at `index` in the flattened tensor.
    put(input: &Tensor, index: &Tensor, source: &Tensor, accumulate: bool = false) [torch method inplace] => input.put(index, source, accumulate);
    /// Replaces the elements where `mask` is true by those of `source`, in order.
    masked_scatter(input: &Tensor, mask: &Tensor, source: &Tensor) [torch method inplace] => input.masked_scatter(mask, source);

    /// Replaces a slice along `dim` by `src`.
    slice_scatter(input: &Tensor, src: &Tensor, dim: i64 = 0, start: Option<i64> = None, end: Option<i64> = None, step: i64 = 1) [torch method out]
        => input.with_part("slice_scatter", src, &|x| x.slice(dim, start, end, step));
    /// Replaces place `index` along `dim` by `src`.
    select_scatter(input: &Tensor, src: &Tensor, dim: i64, index: i64) [torch method]
        => input.with_part("select_scatter", src, &|x| x.select(dim, index));
    /// Replaces a diagonal by `src`.
    diagonal_scatter(input: &Tensor, src: &Tensor, offset: i64 = 0, dim1: i64 = 0, dim2: i64 = 1) [torch method]
        => input.with_part("diagonal_scatter", src, &|x| x.diagonal(offset, dim1, dim2));

    /// The rows of `weight` that `input` names.
    embedding(input: &Tensor, weight: &Tensor, padding_idx: Option<i64> = None, max_norm: Option<f64> = None, norm_type: f64 = 2.0, scale_grad_by_freq: bool = false, sparse: bool = false) [functional] => {
        dense("embedding", sparse && weight.requires_grad())?;
        if let Some(max_norm) = max_norm {
            weight.embedding_renorm_(input, max_norm, norm_type)?;
        }
        weight.embedding(input, padding_idx, scale_grad_by_freq)
    };
    embedding(weight: &Tensor, indices: &Tensor, padding_idx: i64 = -1, scale_grad_by_freq: bool = false, sparse: bool = false) [torch]
        => dense("embedding", sparse && weight.requires_grad()).and_then(|()| weight.embedding(indices, (padding_idx >= 0).then_some(padding_idx), scale_grad_by_freq));
    /// For each class number, a vector that is 1 there and otherwise 0.
    one_hot(input: &Tensor, num_classes: i64) [functional] => {
        ensure!(num_classes >= -1, Runtime, "one_hot: there cannot be {num_classes} classes");
        input.one_hot(usize::try_from(num_classes).ok())
    };
    one_hot(input: &Tensor) [functional reads] => input.one_hot(None);
    /// The sum, mean or maximum of each bag of embeddings.
    embedding_bag(input: &Tensor, weight: &Tensor, offsets: Option<&Tensor> = None, max_norm: Option<f64> = None, norm_type: f64 = 2.0, scale_grad_by_freq: bool = false, mode: &str = "mean", sparse: bool = false, per_sample_weights: Option<&Tensor> = None, include_last_offset: bool = false, padding_idx: Option<i64> = None) [functional] => {
        dense("embedding_bag", sparse && weight.requires_grad())?;
        ensure!(matches!(mode, "sum" | "mean" | "max"), Value, "embedding_bag: mode must be sum, mean or max, not {mode:?}");
        if let Some(max_norm) = max_norm {
            weight.embedding_renorm_(input, max_norm, norm_type)?;
        }
        let reduction = reduction("embedding_bag", mode)?;
        weight.embedding_bag(input, Bags { offsets, includes_end: include_last_offset, reduction, weights: per_sample_weights, padding: padding_idx, scale_by_frequency: scale_grad_by_freq })
    };
    /// A copy with `src` in the place of a strided view.
    as_strided_scatter(input: &Tensor, src: &Tensor, size: &[i64], stride: &[i64], storage_offset: Option<i64> = None) [torch method]
        => input.with_part("as_strided_scatter", src, &|x| x.as_strided(size, stride, storage_offset));
    /// The coordinates in `shape` of row-major positions.
    unravel_index(indices: &Tensor, shape: &[i64]) -> [Tensor] [torch] => indices.unravel_index(shape);
    /// The first `size` rows of `nonzero`, filled up with `fill_value`.
    nonzero_static(input: &Tensor; size: i64, fill_value: i64 = -1) [torch method out] => input.nonzero_static(size, fill_value);
}

fn dense(op: &str, sparse: bool) -> Result<()> {
    ensure!(!sparse, NotImplemented, "{op}: sparse gradients are not implemented");
    Ok(())
}

fn scaled(source: &Tensor, alpha: Scalar) -> Result<Tensor> {
    match alpha {
        Scalar::Int(1) => Ok(source.clone()),
        _ => source.mul(&Tensor::full(Sizes::default(), alpha, source.dtype(), source.device())?),
    }
}

fn reduction(op: &str, name: &str) -> Result<ScatterReduction> {
    Ok(match name {
        "sum" => ScatterReduction::Sum,
        "prod" => ScatterReduction::Prod,
        "mean" => ScatterReduction::Mean,
        "amax" | "max" => ScatterReduction::Max,
        "amin" | "min" => ScatterReduction::Min,
        _ => bail!(Runtime, "{op}: reduce must be sum, prod, mean, amax or amin, not {name:?}"),
    })
}

fn legacy_reduction(name: &str) -> Result<ScatterReduction> {
    match name {
        "add" => Ok(ScatterReduction::Sum),
        "multiply" => Ok(ScatterReduction::Prod),
        _ => bail!(Runtime, "scatter: reduce must be add or multiply, not {name:?}"),
    }
}
