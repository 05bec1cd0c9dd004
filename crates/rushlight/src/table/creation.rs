//! New tensors: constants, ranges, and diagonal and triangular matrices.

use super::prelude::*;

ops! {
    /// A tensor with unspecified contents.
    empty(size: &[i64]; dtype: Option<DType> = None, device: Device = None, memory_format: Option<MemoryFormat> = None) [torch factory out]
        => blank(size, dtype, device).and_then(|out| match memory_format {
            Some(MemoryFormat::Contiguous) | None => Ok(out),
            Some(format) => out.empty_like(None, None, format),
        });
    /// A tensor with unspecified contents and the given strides.
    empty_strided(size: &[i64], stride: &[i64]; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => Tensor::empty_strided(size, stride, or_default(dtype), device);
    /// A tensor of zeros.
    zeros(size: &[i64]; dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::zeros(size, or_default(dtype), device);
    /// A tensor of ones.
    ones(size: &[i64]; dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::ones(size, or_default(dtype), device);
    /// A tensor filled with one value.
    full(size: &[i64], fill_value: Scalar; dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::full(size, fill_value, dtype.map_or_else(|| result_type(&[fill_value.into()]), Ok)?, device);
    /// A 0-d tensor.
    scalar_tensor(s: Scalar; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => Tensor::full(Sizes::default(), s, or_default(dtype), device);

    /// A tensor like `input`, with unspecified contents.
    empty_like(input: &Tensor; dtype: Option<DType> = None, device: Option<Device> = None, memory_format: Option<MemoryFormat> = None) [torch factory]
        => input.empty_like(dtype, device, memory_format.unwrap_or_default());
    /// A tensor like `input`, of zeros.
    zeros_like(input: &Tensor; dtype: Option<DType> = None, device: Option<Device> = None, memory_format: Option<MemoryFormat> = None) [torch factory]
        => input.empty_like(dtype, device, memory_format.unwrap_or_default())?.holding("zeros_like", 0);
    /// A tensor like `input`, of ones.
    ones_like(input: &Tensor; dtype: Option<DType> = None, device: Option<Device> = None, memory_format: Option<MemoryFormat> = None) [torch factory]
        => input.empty_like(dtype, device, memory_format.unwrap_or_default())?.holding("ones_like", 1);
    /// A tensor like `input`, filled with one value.
    full_like(input: &Tensor, fill_value: Scalar; dtype: Option<DType> = None, device: Option<Device> = None, memory_format: Option<MemoryFormat> = None) [torch factory]
        => input.empty_like(dtype, device, memory_format.unwrap_or_default())?.holding("full_like", fill_value);

    /// A tensor of this dtype and device, with unspecified contents.
    new_empty(input: &Tensor, size: &[i64]; dtype: Option<DType> = None, device: Option<Device> = None) [method factory]
        => sibling(input, size, dtype, device);
    /// A tensor of this dtype and device, with unspecified contents and the given strides.
    new_empty_strided(input: &Tensor, size: &[i64], stride: &[i64]; dtype: Option<DType> = None, device: Option<Device> = None) [method factory]
        => Tensor::empty_strided(size, stride, dtype.unwrap_or(input.dtype()), device.unwrap_or(input.device()));
    /// A tensor of this dtype and device, of zeros.
    new_zeros(input: &Tensor, size: &[i64]; dtype: Option<DType> = None, device: Option<Device> = None) [method factory]
        => sibling(input, size, dtype, device)?.holding("new_zeros", 0);
    /// A tensor of this dtype and device, of ones.
    new_ones(input: &Tensor, size: &[i64]; dtype: Option<DType> = None, device: Option<Device> = None) [method factory]
        => sibling(input, size, dtype, device)?.holding("new_ones", 1);
    /// A tensor of this dtype and device, filled with one value.
    new_full(input: &Tensor, size: &[i64], fill_value: Scalar; dtype: Option<DType> = None, device: Option<Device> = None) [method factory]
        => sibling(input, size, dtype, device)?.holding("new_full", fill_value);

    /// Evenly spaced values from `start` up to, but not including, `end`.
    arange(end: Scalar; step: Scalar = 1, dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::arange(0, end, step, dtype, device);
    arange(start: Scalar, end: Scalar, step: Scalar = 1; dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::arange(start, end, step, dtype, device);
    /// `steps` evenly spaced values from `start` to `end`.
    linspace(start: Operand, end: Operand, steps: i64; dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::linspace(bound("linspace", start)?, bound("linspace", end)?, steps, dtype, device);
    /// `steps` powers of `base`, with evenly spaced exponents from `start` to `end`.
    logspace(start: Operand, end: Operand, steps: i64, base: f64 = 10.0; dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::logspace(bound("logspace", start)?, bound("logspace", end)?, steps, base, dtype, device);
    /// The coordinates of a grid, one tensor for each vector.
    meshgrid(tensors: &[Tensor]; indexing: Option<&str> = None) -> [Tensor] [torch variadic]
        => match indexing {
            None | Some("ij" | "xy") => Tensor::meshgrid(tensors, indexing == Some("xy")),
            Some(other) => Err(error!(Runtime, "meshgrid: indexing must be \"ij\" or \"xy\", not {other:?}")),
        };
    /// Every way to take one element from each vector, as rows.
    cartesian_prod(tensors: &[Tensor]) [torch variadic] => match tensors {
        [only] => Ok(only.clone()),
        _ => Tensor::stack(&Tensor::meshgrid(tensors, false)?, -1)?.flatten(0, -2),
    };

    /// A matrix with ones on the diagonal and zeros elsewhere.
    eye(n: i64, m: Option<i64> = None; dtype: Option<DType> = None, device: Device = None) [torch factory out]
        => Tensor::eye(n, m.unwrap_or(n), or_default(dtype), device);
    /// Zeroes what lies above a diagonal of each matrix.
    tril(input: &Tensor, diagonal: i64 = 0) [torch method inplace out] => input.tril(diagonal);
    /// Zeroes what lies below a diagonal of each matrix.
    triu(input: &Tensor, diagonal: i64 = 0) [torch method inplace out] => input.triu(diagonal);
    /// The rows and columns of a matrix's lower triangle.
    tril_indices(row: i64, col: i64, offset: i64 = 0; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => Tensor::triangle_indices(row, col, offset, false, device)?.to_dtype(dtype.unwrap_or(DType::I64));
    /// The rows and columns of a matrix's upper triangle.
    triu_indices(row: i64, col: i64, offset: i64 = 0; dtype: Option<DType> = None, device: Device = None) [torch factory]
        => Tensor::triangle_indices(row, col, offset, true, device)?.to_dtype(dtype.unwrap_or(DType::I64));
    /// A matrix with a vector on a diagonal, or a diagonal of a matrix.
    diag(input: &Tensor, diagonal: i64 = 0) [torch method out] => input.diag(diagonal);
    /// A matrix with the flattened tensor on a diagonal.
    diagflat(input: &Tensor, offset: i64 = 0) [torch method] => input.flatten(0, -1)?.diag(offset);
    /// Matrices with the last dimension on a diagonal.
    diag_embed(input: &Tensor, offset: i64 = 0, dim1: i64 = -2, dim2: i64 = -1) [torch method]
        => input.diag_embed(offset, dim1, dim2);
    /// A matrix with the given matrices along its diagonal.
    block_diag(tensors: &[Tensor] = []) [torch variadic] => Tensor::block_diag(tensors);
    /// Fills the main diagonal.
    fill_diagonal_(input: &Tensor, fill_value: Scalar, wrap: bool = false) [method] => input.fill_diagonal_(fill_value, wrap);
    /// Every choice of `r` elements of a vector, as the rows of a matrix.
    combinations(input: &Tensor, r: i64 = 2, with_replacement: bool = false) [torch] => input.combinations(r, with_replacement);
}

pub(super) fn or_default(dtype: Option<DType>) -> DType {
    dtype.unwrap_or_else(default_dtype)
}

pub(super) fn blank(size: &[i64], dtype: Option<DType>, device: Device) -> Result<Tensor> {
    Tensor::empty(size, or_default(dtype), device)
}

fn sibling(
    of: &Tensor,
    size: &[i64],
    dtype: Option<DType>,
    device: Option<Device>,
) -> Result<Tensor> {
    Tensor::empty(size, dtype.unwrap_or(of.dtype()), device.unwrap_or(of.device()))
}

fn bound(op: &str, value: Operand) -> Result<Scalar> {
    match value {
        Operand::Scalar(value) => Ok(value),
        Operand::Tensor(value) if value.rank() == 0 => value.item(),
        Operand::Tensor(value) => {
            bail!(Runtime, "{op}: an end must be 0-d, not {}-d", value.rank())
        }
    }
}
