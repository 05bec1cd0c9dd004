//! Checks of the shapes and dtypes of matrices, and of what a routine reports about their values.

use super::prelude::*;
use crate::ops::product::same_dtype;

pub(super) fn check_rank(op: &str, a: &Tensor) -> Result<()> {
    let shape = ShapeText(a.shape());
    ensure!(a.rank() >= 2, Runtime, "{op}: needs at least 2 dimensions, but got shape {shape}");
    Ok(())
}

/// Matrices of float32, float64 or their complex dtypes.
pub(super) fn check_matrices(op: &str, a: &Tensor) -> Result<()> {
    check_rank(op, a)?;
    let dtype = a.dtype();
    ensure!(
        matches!(dtype.real(), DType::F32 | DType::F64),
        Runtime,
        "{op}: expected float32, float64, complex64 or complex128, but got {dtype}"
    );
    Ok(())
}

pub(super) fn check_square_shape(op: &str, a: &Tensor) -> Result<()> {
    check_rank(op, a)?;
    let [rows, columns] = a.sides();
    ensure!(rows == columns, Runtime, "{op}: needs square matrices, but got {rows} by {columns}");
    Ok(())
}

pub(super) fn check_square(op: &str, a: &Tensor) -> Result<()> {
    check_square_shape(op, a)?;
    check_matrices(op, a)
}

/// Matrices `b` that can stand beside `a`: of its dtype and device, with a batch that broadcasts.
pub(super) fn check_companion(op: &str, a: &Tensor, b: &Tensor) -> Result<()> {
    check_rank(op, b)?;
    same_dtype(op, a, [b])?;
    same_device(op, [a, b])?;
    broadcast(op, a.batch(), b.batch()).map(drop)
}

/// The square system `a x = b` if `left`, else `x a = b`.
pub(super) fn check_system(op: &str, a: &Tensor, b: &Tensor, left: bool) -> Result<()> {
    check_square(op, a)?;
    check_companion(op, a, b)?;
    ensure!(
        b.sides()[usize::from(!left)] == a.sides()[0],
        Runtime,
        "{op}: shapes {} and {} do not fit the equation {}",
        ShapeText(a.shape()),
        ShapeText(b.shape()),
        if left { "AX = B" } else { "XA = B" }
    );
    Ok(())
}

/// Whether a right-hand side is one vector, or one for each matrix.
pub(super) fn is_vector_side(a: &Tensor, b: &Tensor) -> bool {
    b.rank() == 1 || b.shape() == &a.shape()[..a.rank() - 1]
}

/// One int32 pivot for each step of a factorisation. Values on the CPU are checked too, as they are
/// at hand; on a GPU a bad one gives NaN.
pub(super) fn check_pivots(
    op: &str,
    factors: &Tensor,
    pivots: &Tensor,
    signed: bool,
) -> Result<()> {
    let ([rows, columns], dtype) = (factors.sides(), pivots.dtype());
    ensure!(dtype == DType::I32, Runtime, "{op}: pivots must be int32, but got {dtype}");
    same_device(op, [factors, pivots])?;
    let expected = batched(factors.batch(), &[rows.min(columns)]);
    let (given, wanted) = (ShapeText(pivots.shape()), ShapeText(&expected));
    ensure!(
        pivots.shape() == &expected[..],
        Runtime,
        "{op}: pivots have shape {given}, not {wanted}"
    );
    if pivots.device() == Device::Cpu {
        let row_of =
            |pivot: i32| if signed { pivot.unsigned_abs() as usize } else { pivot as usize };
        let values = pivots.detach().all_samples()?.to_vec::<i32>()?;
        if let Some(bad) = values.iter().find(|&&pivot| !(1..=rows).contains(&row_of(pivot))) {
            bail!(Runtime, "{op}: pivots count rows from 1 to {rows}, but one is {bad}");
        }
    }
    Ok(())
}

/// What a nonzero `info` means.
#[derive(Clone, Copy)]
pub(super) enum Failure {
    Singular,
    NotPositive,
    NotConverged,
}

/// Raises for the first matrix whose `info` is not zero.
pub(super) async fn check_info(op: &str, info: &Tensor, failure: Failure) -> Result<()> {
    if info.device() == Device::Meta {
        return Ok(());
    }
    let values = info.detach().all_samples()?.read_vec::<i32>().await?;
    let Some((index, info)) = values.iter().enumerate().find(|(_, info)| **info != 0) else {
        return Ok(());
    };
    let place = if values.len() > 1 { format!("(Batch element {index}): ") } else { String::new() };
    let cause = match failure {
        Failure::Singular => format!("the matrix is singular: diagonal element {info} is zero"),
        Failure::NotPositive => format!(
            "the matrix is not positive-definite: its leading minor of order {info} is not positive"
        ),
        Failure::NotConverged => {
            "the algorithm failed to converge; check the matrix for infs or NaNs".into()
        }
    };
    bail!(LinAlg, "{op}: {place}{cause}")
}

/// Raises if a triangular matrix has a zero on its diagonal.
pub(super) async fn check_diagonal(op: &str, triangle: &Tensor) -> Result<()> {
    if triangle.numel() == 0 {
        return Ok(());
    }
    let zeros = triangle.detach().main_diagonal()?.eq(0)?.to_dtype(DType::I32)?;
    let (found, place) = zeros.max_dim(-1, false)?;
    check_info(op, &place.add(1)?.to_dtype(DType::I32)?.mul(&found)?, Failure::Singular).await
}

/// The largest of some real numbers that steer an algorithm: NaN if one is, and 0 if none is known.
pub(super) async fn read_largest(values: &Tensor) -> Result<f64> {
    if values.device() == Device::Meta || values.numel() == 0 {
        return Ok(0.0);
    }
    Ok(values.detach().all_samples()?.max()?.read_item().await?.to_f64())
}

/// Refuses a gradient that turns the phases of complex vectors, which are arbitrary: the diagonals
/// of `overlaps` must add up to a real one. Only the CPU is checked, since a rule may not wait.
pub(super) fn check_phase(op: &str, overlaps: &[&Tensor]) -> Result<()> {
    let first = overlaps[0];
    if !first.dtype().is_complex() || first.device() != Device::Cpu || first.numel() == 0 {
        return Ok(());
    }
    let turns = untracked(|| {
        let add = |sum: Tensor, overlap: &&Tensor| sum.add(*overlap);
        let rate = overlaps[1..].iter().try_fold(first.clone(), add)?.main_diagonal()?.imag()?;
        let scale = first.abs()?.amax([-2, -1], true)?.squeeze(-1)?;
        rate.abs()?.gt(&scale.add(1)?.mul(1e-2)?)?.to_dtype(DType::I32)
    })?;
    ensure!(
        rushlight_engine::block_on(read_largest(&turns))? == 0.0,
        Runtime,
        "{op}: the loss depends on the phase of a complex vector, which is arbitrary, so it has no \
         gradient"
    );
    Ok(())
}
