//! Reductions and scans.

use super::prelude::*;

ops! {
    /// The sum over `dim`, or over everything.
    sum(input: &Tensor, dim: Option<&[i64]> = None, keepdim: bool = false; dtype: Option<DType> = None) [torch method out]
        => input.sum_as(&dim.into(), keepdim, dtype);
    /// The sum, with NaN counted as zero.
    nansum(input: &Tensor, dim: Option<&[i64]> = None, keepdim: bool = false; dtype: Option<DType> = None) [torch method out]
        => input.nansum(&dim.into(), keepdim, dtype);
    /// The mean over `dim`, or over everything.
    mean(input: &Tensor, dim: Option<&[i64]> = None, keepdim: bool = false; dtype: Option<DType> = None) [torch method out]
        => input.mean_as(&dim.into(), keepdim, dtype);
    /// The mean of the elements that are not NaN.
    nanmean(input: &Tensor, dim: Option<&[i64]> = None, keepdim: bool = false; dtype: Option<DType> = None) [torch method out]
        => input.nanmean(&dim.into(), keepdim, dtype);
    /// The product over `dim`, or over everything.
    prod(input: &Tensor, dim: Option<i64> = None, keepdim: bool = false; dtype: Option<DType> = None) [torch method out autocast(float32)]
        => input.prod_as(&dim.into(), keepdim, dtype);
    /// `log(sum(exp(input)))`, without overflow.
    logsumexp(input: &Tensor, dim: &[i64], keepdim: bool = false) [torch method special out] => input.logsumexp(dim, keepdim);
    /// The sum of a matrix's diagonal.
    trace(input: &Tensor) [torch method autocast(float32)] => input.trace();
    /// Whether every element is nonzero.
    all(input: &Tensor, dim: Option<&[i64]> = None, keepdim: bool = false) [torch method out] => match dim {
        Some([]) => input.unsqueeze(0)?.all(0, false),
        _ => input.all(dim, keepdim),
    };
    /// Whether any element is nonzero.
    any(input: &Tensor, dim: Option<&[i64]> = None, keepdim: bool = false) [torch method out] => match dim {
        Some([]) => input.unsqueeze(0)?.any(0, false),
        _ => input.any(dim, keepdim),
    };
    /// How many elements are nonzero.
    count_nonzero(input: &Tensor, dim: Option<&[i64]> = None) [torch method] => input.count_nonzero(dim);

    /// The variance; by default with Bessel's correction.
    var(input: &Tensor, dim: Option<&[i64]> = None, unbiased: bool = true, keepdim: bool = false; correction: Option<f64> = None) [torch method out]
        => input.var(dim, correction.unwrap_or(unbiased.into()), keepdim);
    var(input: &Tensor, unbiased: bool) [torch method] => input.var(Dims::ALL, unbiased.into(), false);
    /// The standard deviation; by default with Bessel's correction.
    std(input: &Tensor, dim: Option<&[i64]> = None, unbiased: bool = true, keepdim: bool = false; correction: Option<f64> = None) [torch method out]
        => input.std(dim, correction.unwrap_or(unbiased.into()), keepdim);
    std(input: &Tensor, unbiased: bool) [torch method] => input.std(Dims::ALL, unbiased.into(), false);
    /// The variance and the mean.
    var_mean(input: &Tensor, dim: Option<&[i64]> = None, unbiased: bool = true, keepdim: bool = false; correction: Option<f64> = None) -> (Tensor, Tensor) [torch]
        => Ok((input.var(dim, correction.unwrap_or(unbiased.into()), keepdim)?, input.mean(dim, keepdim)?));
    var_mean(input: &Tensor, unbiased: bool) -> (Tensor, Tensor) [torch]
        => Ok((input.var(Dims::ALL, unbiased.into(), false)?, input.mean(Dims::ALL, false)?));
    /// The standard deviation and the mean.
    std_mean(input: &Tensor, dim: Option<&[i64]> = None, unbiased: bool = true, keepdim: bool = false; correction: Option<f64> = None) -> (Tensor, Tensor) [torch]
        => Ok((input.std(dim, correction.unwrap_or(unbiased.into()), keepdim)?, input.mean(dim, keepdim)?));
    std_mean(input: &Tensor, unbiased: bool) -> (Tensor, Tensor) [torch]
        => Ok((input.std(Dims::ALL, unbiased.into(), false)?, input.mean(Dims::ALL, false)?));

    /// The greatest element: of all, along `dim` with its index, or of each pair with `other`.
    max(input: &Tensor) [torch method out] => input.max();
    max(input: &Tensor, dim: i64, keepdim: bool = false) -> (values, indices) [torch method out] => input.max_dim(dim, keepdim);
    max(input: &Tensor, other: &Tensor) [torch method out] => input.maximum(other);
    /// The least element: of all, along `dim` with its index, or of each pair with `other`.
    min(input: &Tensor) [torch method out] => input.min();
    min(input: &Tensor, dim: i64, keepdim: bool = false) -> (values, indices) [torch method out] => input.min_dim(dim, keepdim);
    min(input: &Tensor, other: &Tensor) [torch method out] => input.minimum(other);
    /// The greatest element over `dim`; ties share the gradient.
    amax(input: &Tensor, dim: Option<&[i64]> = None, keepdim: bool = false) [torch method out] => input.amax(dim, keepdim);
    /// The least element over `dim`; ties share the gradient.
    amin(input: &Tensor, dim: Option<&[i64]> = None, keepdim: bool = false) [torch method out] => input.amin(dim, keepdim);
    /// The least and the greatest element.
    aminmax(input: &Tensor; dim: Option<i64> = None, keepdim: bool = false) -> (min, max) [torch method out(exact)]
        => Ok((input.amin(dim, keepdim)?, input.amax(dim, keepdim)?));
    /// The index of the first greatest element.
    argmax(input: &Tensor, dim: Option<i64> = None, keepdim: bool = false) [torch method out] => input.argmax(dim, keepdim);
    /// The index of the first least element.
    argmin(input: &Tensor, dim: Option<i64> = None, keepdim: bool = false) [torch method out] => input.argmin(dim, keepdim);

    /// The `p`-norm of the elements over `dim`, or over everything.
    norm(input: &Tensor, p: &Value = "fro", dim: Option<&[i64]> = None, keepdim: bool = false; dtype: Option<DType> = None) [torch method out]
        => flat_or_nuclear_norm(&widened(input, dtype)?, p, dim, keepdim);
    /// The `p`-norm of the difference.
    dist(input: &Tensor, other: &Tensor, p: f64 = 2.0) [torch method] => input.sub(other)?.vector_norm(p, Dims::ALL, false);
    /// The norm of the vectors over `dim`, or of all elements.
    vector_norm(input: &Tensor, ord: f64 = 2.0, dim: Option<&[i64]> = None, keepdim: bool = false; dtype: Option<DType> = None) [linalg out]
        => widened(input, dtype)?.vector_norm(ord, dim, keepdim);
    /// The norm of the matrices over `dim`.
    matrix_norm(input: &Tensor, ord: &Value = "fro", dim: &[i64] = [-2, -1], keepdim: bool = false; dtype: Option<DType> = None) [linalg out]
        => any_matrix_norm("matrix_norm", &widened(input, dtype)?, ord, dim, keepdim);
    /// A vector norm over one dimension, or a matrix norm over two.
    linalg_norm(input: &Tensor, ord: &Value = None, dim: Option<&[i64]> = None, keepdim: bool = false; dtype: Option<DType> = None) [linalg(norm) out]
        => vector_or_matrix_norm(&widened(input, dtype)?, ord, dim, keepdim);

    /// The running sum along `dim`.
    cumsum(input: &Tensor, dim: i64; dtype: Option<DType> = None) [torch method out] => input.cumsum(dim, dtype);
    /// Replaces the elements by their running sum along `dim`.
    cumsum_(input: &Tensor, dim: i64; dtype: Option<DType> = None) [method]
        => input.update("cumsum_", |x| x.cumsum(dim, own_dtype("cumsum_", x, dtype)?));
    /// The running product along `dim`.
    cumprod(input: &Tensor, dim: i64; dtype: Option<DType> = None) [torch method out] => input.cumprod(dim, dtype);
    /// Replaces the elements by their running product along `dim`.
    cumprod_(input: &Tensor, dim: i64; dtype: Option<DType> = None) [method]
        => input.update("cumprod_", |x| x.cumprod(dim, own_dtype("cumprod_", x, dtype)?));
    /// The running maximum along `dim`, and where each was last met.
    cummax(input: &Tensor, dim: i64) -> (values, indices) [torch method out] => input.cummax(dim);
    /// The running minimum along `dim`, and where each was last met.
    cummin(input: &Tensor, dim: i64) -> (values, indices) [torch method out] => input.cummin(dim);
    /// `log(cumsum(exp(input)))`, without overflow.
    logcumsumexp(input: &Tensor, dim: i64) [torch method out] => input.logcumsumexp(dim);
    /// The `n`-th differences between neighbours along `dim`.
    diff(input: &Tensor, n: i64 = 1, dim: i64 = -1, prepend: Option<&Tensor> = None, append: Option<&Tensor> = None) [torch method out]
        => match [prepend, Some(input), append].into_iter().flatten().cloned().collect::<Vec<_>>() {
            parts if parts.len() > 1 && n != 0 => Tensor::cat(&parts, dim)?.diff(n, dim),
            _ => input.diff(n, dim),
        };
}

/// The order of a norm; `None` for the default, Frobenius's.
fn order(op: &str, value: &Value) -> Result<Option<f64>> {
    match value {
        Value::None => Ok(None),
        Value::Scalar(order) => Ok(Some(order.to_f64())),
        Value::Tensor(order) => Ok(Some(order.item()?.to_f64())),
        Value::Text(name) if name == "fro" => Ok(None),
        Value::Text(name) if name == "nuc" => {
            bail!(NotImplemented, "{op}: the nuclear norm needs singular values")
        }
        Value::Text(name) => bail!(Runtime, "{op}: there is no norm of order {name:?}"),
        other => {
            bail!(Type, "{op}: the order must be a number or a str, not {}", other.type_name())
        }
    }
}

fn widened(input: &Tensor, dtype: Option<DType>) -> Result<Tensor> {
    let (from, to) = (input.dtype(), dtype.unwrap_or(input.dtype()));
    let is_lossless = from.category() == to.category() && promote_types(from, to)? == to;
    ensure!(is_lossless, Runtime, "norm: cannot compute the norm of {from} values as {to}");
    input.to_dtype(to)
}

fn is_nuclear(ord: &Value) -> bool {
    matches!(ord, Value::Text(name) if name == "nuc")
}

/// A matrix norm, whether or not it needs singular values.
pub(super) fn any_matrix_norm(op: &str, x: &Tensor, ord: &Value, dims: &[i64], keepdim: bool) -> Result<Tensor> {
    #[cfg(feature = "linalg")]
    if let &[rows, columns] = dims {
        let order = if is_nuclear(ord) { None } else { order(op, ord)? };
        if is_nuclear(ord) || order.is_some_and(|order| order.abs() == 2.0) {
            return x.singular_norm(order, [rows, columns], keepdim);
        }
    }
    ensure!(dims.len() == 2, Runtime, "{op}: needs two dimensions, not {}", dims.len());
    x.matrix_norm(order(op, ord)?, dims, keepdim)
}

fn flat_or_nuclear_norm(x: &Tensor, p: &Value, dim: Option<&[i64]>, keepdim: bool) -> Result<Tensor> {
    if is_nuclear(p) {
        return any_matrix_norm("norm", x, p, dim.unwrap_or(&Vec::from_iter(0..x.rank() as i64)), keepdim);
    }
    x.vector_norm(order("norm", p)?.unwrap_or(2.0), dim, keepdim)
}

fn vector_or_matrix_norm(
    x: &Tensor,
    ord: &Value,
    dim: Option<&[i64]>,
    keepdim: bool,
) -> Result<Tensor> {
    match dim.map_or(x.rank(), <[i64]>::len) {
        _ if ord.is_none() && dim.is_none() => x.vector_norm(2.0, dim, keepdim),
        1 if !matches!(ord, Value::Text(_)) => x.vector_norm(order("linalg.norm", ord)?.unwrap_or(2.0), dim, keepdim),
        2 => any_matrix_norm("linalg.norm", x, ord, dim.unwrap_or(&[0, 1]), keepdim),
        count => {
            bail!(Runtime, "linalg.norm: there is no norm of this order over {count} dimensions")
        }
    }
}

fn own_dtype(op: &str, x: &Tensor, dtype: Option<DType>) -> Result<Option<DType>> {
    let (own, asked) = (x.dtype(), dtype.unwrap_or(x.dtype()));
    ensure!(own == asked, Runtime, "{op}: cannot write {asked} results into {own}");
    Ok(Some(own))
}
