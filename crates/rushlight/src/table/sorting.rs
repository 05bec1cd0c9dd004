//! Sorting, searching and counting.

use super::prelude::*;

ops! {
    /// The sorted values along `dim`, and their indices. Every sort is stable.
    sort(input: &Tensor, dim: i64 = -1, descending: bool = false; stable: Option<bool> = None) -> (values, indices) [torch method out]
        => { let _always = stable; input.sort(dim, descending) };
    /// The indices that sort the values along `dim`. Every sort is stable.
    argsort(input: &Tensor, dim: i64 = -1, descending: bool = false; stable: Option<bool> = None) [torch method out]
        => { let _always = stable; input.argsort(dim, descending) };
    /// The values, sorted along the first dimension.
    msort(input: &Tensor) [torch method out] => Ok(input.sort(0, false)?.0);
    /// The `k` largest or smallest values along `dim`, always in order, and their indices.
    topk(input: &Tensor, k: i64, dim: i64 = -1, largest: bool = true, sorted: bool = true) -> (values, indices) [torch method out]
        => { let _always = sorted; input.topk(k, dim, largest) };
    /// The `k`-th smallest value along `dim`, and its index.
    kthvalue(input: &Tensor, k: i64, dim: i64 = -1, keepdim: bool = false) -> (values, indices) [torch method out(apart, exact)]
        => input.kthvalue(k, dim, keepdim);
    /// The lower median: of all elements, or along `dim` with its index.
    median(input: &Tensor) [torch method] => input.median(false);
    median(input: &Tensor, dim: i64, keepdim: bool = false) -> (values, indices) [torch method out] => input.median_dim(dim, keepdim, false);
    /// The lower median of the elements that are not NaN.
    nanmedian(input: &Tensor) [torch method] => input.median(true);
    nanmedian(input: &Tensor, dim: i64, keepdim: bool = false) -> (values, indices) [torch method out] => input.median_dim(dim, keepdim, true);
    /// The most frequent value along `dim`, and an index of it.
    mode(input: &Tensor, dim: i64 = -1, keepdim: bool = false) -> (values, indices) [torch method out] => input.mode(dim, keepdim);
    /// The quantiles `q` along `dim`, or of all elements.
    quantile(input: &Tensor, q: Operand, dim: Option<i64> = None, keepdim: bool = false; interpolation: &str = "linear") [torch method out reads autocast(float32)]
        => input.quantile(&fractions(q, input)?, dim, keepdim, between(interpolation)?, false);
    /// The quantiles `q` of the elements that are not NaN.
    nanquantile(input: &Tensor, q: Operand, dim: Option<i64> = None, keepdim: bool = false; interpolation: &str = "linear") [torch method out reads autocast(float32)]
        => input.quantile(&fractions(q, input)?, dim, keepdim, between(interpolation)?, true);

    /// Where each value would go in its sorted row.
    searchsorted(sorted_sequence: &Tensor, input: Operand; out_int32: bool = false, right: bool = false, side: Option<&str> = None, sorter: Option<&Tensor> = None) [torch out]
        => match sorter {
            Some(order) => search(&sorted_sequence.gather(-1, order)?, input, is_right(right, side)?, out_int32),
            None => search(sorted_sequence, input, is_right(right, side)?, out_int32),
        };
    /// The bucket that each value falls in, given the buckets' sorted boundaries.
    bucketize(input: Operand, boundaries: &Tensor; out_int32: bool = false, right: bool = false) [torch out] => {
        ensure!(boundaries.rank() == 1, Runtime, "bucketize: boundaries must be 1-D, not {}-D", boundaries.rank());
        search(boundaries, input, right, out_int32)
    };
    /// Whether each element is among the test elements.
    isin(elements: Operand, test_elements: Operand; assume_unique: bool = false, invert: bool = false) [torch out] => {
        let _only_a_hint = assume_unique;
        let Some(model) = elements.tensor().or(test_elements.tensor()) else {
            bail!(Type, "isin: one of the arguments must be a tensor");
        };
        beside(elements, model)?.isin(&beside(test_elements, model)?)?.ne(invert)
    };

    /// The distinct values, always sorted, and on request the inverse mapping and the counts.
    unique(input: &Tensor, sorted: bool = true, return_inverse: bool = false, return_counts: bool = false, dim: Option<i64> = None) -> any [torch method reads]
        => { let _always = sorted; Ok(requested(input.unique(dim, false)?, return_inverse, return_counts)) };
    /// One of each run of equal values, and on request the inverse mapping and the counts.
    unique_consecutive(input: &Tensor, return_inverse: bool = false, return_counts: bool = false, dim: Option<i64> = None) -> any [torch method reads]
        => Ok(requested(input.unique(dim, true)?, return_inverse, return_counts));
    /// How often each of 0, 1, ... occurs, or the total of its weights.
    bincount(input: &Tensor, weights: Option<&Tensor> = None, minlength: i64 = 0) [torch method reads] => input.bincount(weights, minlength);
}

/// A tensor, or a number as a 0-d tensor of the dtype that it would have beside `model`.
fn beside(value: Operand, model: &Tensor) -> Result<Tensor> {
    match value {
        Operand::Tensor(tensor) => Ok(tensor.clone()),
        Operand::Scalar(number) => {
            Tensor::scalar(number, result_type(&[model.into(), value])?, model.device())
        }
    }
}

fn fractions(q: Operand, input: &Tensor) -> Result<Tensor> {
    match q {
        Operand::Tensor(q) => Ok(q.clone()),
        Operand::Scalar(q) => Tensor::scalar(q, input.dtype(), Device::Cpu),
    }
}

fn between(name: &str) -> Result<Interpolation> {
    Ok(match name {
        "linear" => Interpolation::Linear,
        "lower" => Interpolation::Lower,
        "higher" => Interpolation::Higher,
        "midpoint" => Interpolation::Midpoint,
        "nearest" => Interpolation::Nearest,
        _ => bail!(Runtime, "quantile: there is no interpolation {name:?}"),
    })
}

fn is_right(right: bool, side: Option<&str>) -> Result<bool> {
    match side {
        None => Ok(right),
        Some("right") => Ok(true),
        Some("left") if !right => Ok(false),
        Some(side) => bail!(Runtime, "searchsorted: side cannot be {side:?} with right={right}"),
    }
}

fn search(rows: &Tensor, values: Operand, right: bool, int32: bool) -> Result<Tensor> {
    let places = rows.searchsorted(&beside(values, rows)?, right)?;
    if int32 { places.to_dtype(DType::I32) } else { Ok(places) }
}

fn requested(unique: Unique, inverse: bool, counts: bool) -> Output {
    match (inverse, counts) {
        (false, false) => unique.values.into(),
        (true, false) => (unique.values, unique.inverse).into(),
        (false, true) => (unique.values, unique.counts).into(),
        (true, true) => (unique.values, unique.inverse, unique.counts).into(),
    }
}
