//! Products of one-byte numbers, over semirings, and with two of every four weights.

use super::prelude::*;

ops! {
    /// `input @ mat2 * scale_a * scale_b + bias` for matrices of 8-bit floats, summed in float32.
    _scaled_mm(input: &Tensor, mat2: &Tensor, scale_a: &Tensor, scale_b: &Tensor, bias: Option<&Tensor> = None, scale_result: Option<&Tensor> = None, out_dtype: Option<DType> = None, use_fast_accum: bool = false)
        [torch out(exact)] => input.scaled_mm(mat2, scale_a, scale_b, ScaledMmOptions { bias, scale_result, out_dtype, use_fast_accum });
    /// The exact int32 product of two int8 matrices.
    _int_mm(input: &Tensor, mat2: &Tensor) [torch out(exact)] => input.int_mm(mat2);
    /// The matrix product over `min_plus`, `max_plus`, `max_min`, `min_max`, `or_and` or `plus_max`.
    semiring_matmul(a: &Tensor, b: &Tensor, semiring: &str) [torch method out] => a.semiring_matmul(b, semiring.parse()?);
    /// Zeroes the two of least magnitude in every four elements along the last dimension.
    prune_2_4(input: &Tensor) [private] => input.prune_2_4();
    /// The values and metadata of a pruned matrix.
    compress_2_4(input: &Tensor) -> (Tensor, Tensor) [private]
        => SemiStructured::compress(input).map(|matrix| (matrix.values().clone(), matrix.metadata().clone()));
    /// The dense matrix of these values and metadata.
    expand_2_4(values: &Tensor, metadata: &Tensor) [private] => SemiStructured::from_parts(values, metadata)?.to_dense();
    /// The elements of `dense` at the places of these values.
    sample_2_4(values: &Tensor, metadata: &Tensor, dense: &Tensor) [private]
        => SemiStructured::from_parts(values, metadata)?.values_of(dense);
    /// `linear`, for a weight, or its transpose, that is given as values and metadata.
    linear_2_4(input: &Tensor, values: &Tensor, metadata: &Tensor, bias: Option<&Tensor>, transposed: bool)
        [private autocast(lower)] => SemiStructured::from_parts(values, metadata)?.linear(input, bias, transposed);
}
