//! Forms that PyTorch has deprecated, but that older programs use. They are tried after the others.

use super::prelude::*;

ops! {
    add(input: &Tensor, alpha: Scalar, other: &Tensor) [torch method inplace] => input.add_scaled(other, alpha);
    sub(input: &Tensor, alpha: Scalar, other: &Tensor) [torch method inplace] => input.sub_scaled(other, alpha);
    addcmul(input: &Tensor, value: Scalar, tensor1: &Tensor, tensor2: &Tensor) [torch method inplace] => input.addcmul(tensor1, tensor2, value);
    addcdiv(input: &Tensor, value: Scalar, tensor1: &Tensor, tensor2: &Tensor) [torch method inplace] => input.addcdiv(tensor1, tensor2, value);
    addmm(input: &Tensor, beta: Scalar, alpha: Scalar, mat1: &Tensor, mat2: &Tensor) [method inplace] => input.addmm(mat1, mat2, beta, alpha);
    addmm(beta: Scalar, input: &Tensor, alpha: Scalar, mat1: &Tensor, mat2: &Tensor) [torch] => input.addmm(mat1, mat2, beta, alpha);
    /// `arange`, with `end` included, and in the default dtype.
    range(start: f64, end: f64, step: f64 = 1.0; dtype: Option<DType> = None, device: Device = None) [torch factory] => {
        let last = ((end - start) / step).floor();
        ensure!(last >= 0.0 && last.is_finite(), Runtime, "range: cannot go from {start} to {end} in steps of {step}");
        Tensor::arange(start, start + (last + 0.5) * step, step, Some(dtype.unwrap_or_else(default_dtype)), device)
    };
    /// `reshape`.
    resize(input: &Tensor, sizes: &[i64]) [method] => input.reshape(sizes);
    /// `reshape_as`.
    resize_as(input: &Tensor, tensor: &Tensor) [method] => input.reshape(tensor.shape());
}
