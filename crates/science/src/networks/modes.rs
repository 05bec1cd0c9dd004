//! A tensor as a matrix along one of its modes, and what the decompositions share.

use rushlight_tensor::{promote_types, wrap_dim};

use super::prelude::*;
use super::svd::check_tolerance;

fn check_mode(op: &str, mode: i64, rank: usize) -> Result<usize> {
    ensure!(rank > 0, Value, "{op}: a tensor of rank 0 has no mode");
    wrap_dim(op, mode, rank)
}

/// The matrix with a row for each place along `mode`, and the other modes in row-major order.
pub fn unfold(x: &Tensor, mode: i64) -> Result<Tensor> {
    let moved = x.movedim(check_mode("unfold", mode, x.rank())?, 0)?;
    moved.reshape([moved.shape()[0], moved.shape()[1..].iter().product()])
}

/// Undoes [`unfold`] for a tensor of this shape.
pub fn fold(matrix: &Tensor, mode: i64, shape: &[i64]) -> Result<Tensor> {
    let mode = check_mode("fold", mode, shape.len())?;
    let mut moved = shape.to_vec();
    moved[..=mode].rotate_right(1);
    ensure!(
        matrix.rank() == 2 && matrix.shape()[0] as i64 == moved[0],
        Value,
        "fold: {} is not mode {mode} of {}",
        ShapeText(matrix.shape()),
        ShapeText(shape)
    );
    matrix.reshape(moved)?.movedim(0, mode)
}

/// Multiplies each line along `mode` by a matrix, or by a vector, which removes that mode.
pub fn mode_dot(x: &Tensor, factor: &Tensor, mode: i64) -> Result<Tensor> {
    let mode = check_mode("mode_dot", mode, x.rank())?;
    ensure!(
        matches!(factor.shape(), [size] | [_, size] if *size == x.shape()[mode]),
        Value,
        "mode_dot: {} is no matrix or vector that fits mode {mode} of {}",
        ShapeText(factor.shape()),
        ShapeText(x.shape())
    );
    let dtype = promote_types(x.dtype(), factor.dtype())?;
    let product = x.to_dtype(dtype)?.tensordot(&factor.to_dtype(dtype)?, &[mode as i64], &[-1])?;
    if factor.rank() == 1 { Ok(product) } else { product.movedim(-1, mode) }
}

/// Refuses what has no decomposition, and gives the Frobenius norm of the rest.
pub(super) fn decomposable_norm(op: &str, x: &Tensor) -> Result<f64> {
    let (shape, dtype) = (ShapeText(x.shape()), x.dtype());
    ensure!(
        x.rank() >= 2 && x.numel() > 0,
        Value,
        "{op}: needs two or more modes, none of them empty, but got {shape}"
    );
    ensure!(
        matches!(dtype.real(), DType::F32 | DType::F64),
        Type,
        "{op}: needs float32, float64 or complex numbers, but got {dtype}"
    );
    let norm = frobenius(x)?;
    ensure!(norm.is_finite(), LinAlg, "{op}: the tensor's norm is not finite");
    Ok(norm)
}

fn frobenius(x: &Tensor) -> Result<f64> {
    Ok(x.detach().vector_norm(2.0, Dims::ALL, false)?.item()?.to_f64())
}

pub(super) fn check_rank(op: &str, rank: i64) -> Result<usize> {
    ensure!(rank > 0, Value, "{op}: a rank must be positive, but got {rank}");
    Ok(usize::try_from(rank).unwrap_or(usize::MAX))
}

/// When an alternating fit stops.
#[derive(Clone, Copy, Debug)]
pub struct Iteration {
    /// The most sweeps over the modes.
    pub max_sweeps: usize,
    /// A sweep that changes the error by less than this share of the tensor's norm is the last.
    pub tolerance: f64,
}

impl Default for Iteration {
    fn default() -> Self {
        Self { max_sweeps: 100, tolerance: 1e-6 }
    }
}

impl Iteration {
    /// Repeats `sweep`, which gives its approximation of `x`, a tensor of this norm.
    pub(super) fn run(
        &self,
        op: &str,
        x: &Tensor,
        norm: f64,
        mut sweep: impl FnMut() -> Result<Tensor>,
    ) -> Result<()> {
        check_tolerance(op, "tol", self.tolerance)?;
        let mut before = f64::INFINITY;
        for _ in 0..self.max_sweeps {
            let error = frobenius(&sweep()?.sub(x)?)?;
            ensure!(error.is_finite(), LinAlg, "{op}: the factors are no longer finite");
            if error == 0.0 || (before - error).abs() < self.tolerance * norm {
                break;
            }
            before = error;
        }
        Ok(())
    }
}
