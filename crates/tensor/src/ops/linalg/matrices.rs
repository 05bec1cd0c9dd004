//! The small pieces of matrix algebra that the formulas are written with.

use super::prelude::*;

pub(super) fn batched(batch: &[usize], core: &[usize]) -> Shape {
    batch.iter().chain(core).copied().collect()
}

/// The first `N` tensors.
pub(super) fn fixed<const N: usize>(tensors: Vec<Tensor>) -> [Tensor; N] {
    let mut tensors = tensors.into_iter();
    std::array::from_fn(|_| tensors.next().expect("as many results as were asked for"))
}

/// The distance from 1 to the next number of a dtype's precision.
pub(super) fn epsilon(dtype: DType) -> f64 {
    if dtype.real() == DType::F64 { f64::EPSILON } else { f64::from(f32::EPSILON) }
}

/// The gradient of an output, or zeros like it.
pub(super) fn grad_or_zeros(pass: &Pass, output: usize, like: &Tensor) -> Result<Tensor> {
    pass.grad_of(output).map_or_else(|| like.filled_like(0), |grad| Ok(grad.clone()))
}

/// Marks results whose derivative is not implemented, so that asking for it is an error.
pub(super) fn without_derivative(
    op: &'static str,
    inputs: &[&Tensor],
    outputs: Vec<Tensor>,
) -> Result<Vec<Tensor>> {
    Derivative::of("NotImplemented", inputs.iter().copied()).jointly_many(outputs, move |_| {
        bail!(NotImplemented, "{op}: the derivative is not implemented")
    })
}

impl Tensor {
    /// The numbers of rows and columns.
    pub(super) fn sides(&self) -> [usize; 2] {
        [self.shape()[self.rank() - 2], self.shape()[self.rank() - 1]]
    }

    /// The sizes before the last two.
    pub(super) fn batch(&self) -> &[usize] {
        &self.shape()[..self.rank() - 2]
    }

    /// One identity matrix with this dtype and device.
    pub(super) fn identity_matrix(&self, [rows, columns]: [usize; 2]) -> Result<Tensor> {
        Tensor::eye(rows as i64, columns as i64, self.dtype(), self.device())
    }

    /// True on the diagonal of one matrix like these.
    pub(super) fn diagonal_mask(&self) -> Result<Tensor> {
        let [rows, columns] = self.sides();
        Tensor::eye(rows as i64, columns as i64, DType::Bool, self.device())
    }

    pub(super) fn main_diagonal(&self) -> Result<Tensor> {
        self.diagonal(0, -2, -1)
    }

    /// These square matrices with `values` for their diagonals.
    pub(super) fn with_diagonal(&self, values: &Tensor) -> Result<Tensor> {
        self.diagonal_mask()?.choose(&values.unsqueeze(-2)?, self)
    }

    pub(super) fn rows(&self, start: usize, count: usize) -> Result<Tensor> {
        self.narrow(-2, start as i64, count as i64)
    }

    pub(super) fn columns(&self, start: usize, count: usize) -> Result<Tensor> {
        self.narrow(-1, start as i64, count as i64)
    }

    /// `self @ diag(factors)`.
    pub(super) fn scale_columns(&self, factors: &Tensor) -> Result<Tensor> {
        self.mul(&factors.unsqueeze(-2)?)
    }

    /// `self` times one factor for each matrix.
    pub(super) fn scale_matrices(&self, factors: &Tensor) -> Result<Tensor> {
        self.mul(&factors.unsqueeze(-1)?.unsqueeze(-1)?)
    }

    /// `selfᴴ @ other`.
    pub(super) fn adjoint_times(&self, other: &Tensor) -> Result<Tensor> {
        self.adjoint()?.matmul(other)
    }

    /// `self @ otherᴴ`.
    pub(super) fn times_adjoint(&self, other: &Tensor) -> Result<Tensor> {
        self.matmul(&other.adjoint()?)
    }

    /// `self @ inner @ selfᴴ`.
    pub(super) fn around(&self, inner: &Tensor) -> Result<Tensor> {
        self.matmul(inner)?.times_adjoint(self)
    }

    pub(super) fn plus_adjoint(&self) -> Result<Tensor> {
        self.add(&self.adjoint()?)
    }

    pub(super) fn minus_adjoint(&self) -> Result<Tensor> {
        self.sub(&self.adjoint()?)
    }

    /// The part of `other` that is orthogonal to these orthonormal columns.
    pub(super) fn reject(&self, other: &Tensor) -> Result<Tensor> {
        other.sub(&self.matmul(&self.adjoint_times(other)?)?)
    }

    pub(super) fn to_complex(&self) -> Result<Tensor> {
        self.to_dtype(complex_dtype(self.dtype().real()))
    }

    /// What PyTorch returns for a result that was not asked for.
    pub(super) fn nothing(&self, dtype: DType) -> Result<Tensor> {
        Tensor::allocate(&[0], dtype, self.device())
    }
}
