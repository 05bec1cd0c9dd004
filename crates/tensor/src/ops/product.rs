//! The matrix product behind `matmul`, `linear` and their kin, and its derivative.

use rushlight_ir::{Precision, Routine};

use super::precision::{Tf32, precision_of_widened};
use crate::prelude::*;

/// How the right operand of a [`product`] is given.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Right {
    /// `[.., k, n]`.
    Plain,
    /// `[.., n, k]`, as a linear layer's weight is.
    Transposed,
}

impl Right {
    fn flipped(self) -> Self {
        if self == Self::Plain { Self::Transposed } else { Self::Plain }
    }
}

/// `a @ b + addend`. `b` has at least two dimensions, and so has `a` unless `b` has exactly two.
pub(crate) fn product(
    op: &'static str,
    a: &Tensor,
    b: &Tensor,
    right: Right,
    addend: Option<&Tensor>,
) -> Result<Tensor> {
    let mut b_layout = b.layout().clone();
    if right == Right::Transposed {
        b_layout.shape.swap(b.rank() - 2, b.rank() - 1);
        b_layout.strides.swap(b.rank() - 2, b.rank() - 1);
    }
    let shape = check(op, a, b, &b_layout.shape, addend)?;
    let out = untracked(|| multiply(a, &b.with_layout(b_layout), addend, &shape))?;
    let name = match (b.rank(), addend) {
        (2, None) => "MmBackward0",
        (2, Some(_)) => "AddmmBackward0",
        (_, None) => "BmmBackward0",
        (_, Some(_)) => "BaddbmmBackward0",
    };
    // Each gradient is made in its operand's layout, so that accumulating it needs no transpose.
    let (a_by_columns, b_by_columns) = (a.rank() == b.rank() && by_columns(a), by_columns(b));
    let folds_rows = b.rank() == 2;
    Derivative::of(name, [Some(a), Some(b), addend]).save_for(&[1], a).save_for(&[0], b).each(
        out,
        move |pass, input| match input {
            0 if a_by_columns => {
                let b = pass.saved(1)?.conj()?;
                let b = if right == Right::Plain { b } else { b.mt()? };
                product(op, &b, pass.grad(), Right::Transposed, None)?.mt()
            }
            0 => product(op, pass.grad(), &pass.saved(1)?.conj()?, right.flipped(), None),
            1 => {
                let (mut left, mut other) = (pass.saved(0)?.conj()?, pass.grad().clone());
                if folds_rows {
                    (left, other) = (as_rows(&left)?, as_rows(&other)?);
                }
                if (right == Right::Transposed) != b_by_columns {
                    (left, other) = (other, left);
                }
                let grad = product(op, &left.mt()?, &other, Right::Plain, None)?;
                if b_by_columns { grad.mt() } else { Ok(grad) }
            }
            _ => Ok(pass.grad().clone()),
        },
    )
}

/// The shape of the product.
fn check(
    op: &'static str,
    a: &Tensor,
    b: &Tensor,
    b_shape: &[usize],
    addend: Option<&Tensor>,
) -> Result<Shape> {
    let (b_batch, b_matrix) = b_shape.split_at(b_shape.len() - 2);
    let (rows, k) = (&a.shape()[..a.rank() - 1], a.shape()[a.rank() - 1]);
    let refuse = |why: String| {
        let (a, b) = (ShapeText(a.shape()), ShapeText(b_shape));
        error!(Runtime, "{op}: cannot multiply {a} by {b}: {why}")
    };
    if k != b_matrix[0] {
        return Err(refuse(format!("{k} does not match {}", b_matrix[0])));
    }
    let mut shape = Shape::from_slice(rows);
    if !b_batch.is_empty() {
        let (a_batch, m) = rows.split_at(rows.len() - 1);
        shape = broadcast_shapes(a_batch, b_batch)
            .ok_or_else(|| refuse("the batch sizes do not broadcast".into()))?;
        shape.push(m[0]);
    }
    shape.push(b_matrix[1]);

    same_device(op, [a, b].into_iter().chain(addend))?;
    same_dtype(op, a, [b].into_iter().chain(addend))?;
    ensure!(a.dtype() != DType::Bool, NotImplemented, "{op}: not implemented for bool");
    if let Some(addend) = addend {
        check_addend(op, addend, &shape)?;
    }
    Ok(shape)
}

pub(crate) fn check_addend(op: &str, addend: &Tensor, shape: &[usize]) -> Result<()> {
    ensure!(
        crate::queue::broadcasts_to(addend.shape(), shape),
        Runtime,
        "{op}: cannot broadcast {} to the result's shape {}",
        ShapeText(addend.shape()),
        ShapeText(shape)
    );
    Ok(())
}

/// Refuses operands whose dtype is not that of `first`: routines do not promote.
pub(crate) fn same_dtype<'a>(
    op: &str,
    first: &Tensor,
    others: impl IntoIterator<Item = &'a Tensor>,
) -> Result<()> {
    for other in others {
        let (want, got) = (first.dtype(), other.dtype());
        ensure!(
            want == got,
            Runtime,
            "{op}: operands must have the same dtype, but got {want} and {got}"
        );
    }
    Ok(())
}

fn by_columns(matrix: &Tensor) -> bool {
    matches!((matrix.shape(), matrix.strides()), ([.., (2..), (2..)], [.., 1, (2..)]))
}

/// All the dimensions but the last, as one.
fn as_rows(tensor: &Tensor) -> Result<Tensor> {
    if tensor.rank() == 2 {
        return Ok(tensor.clone());
    }
    let (rows, width) = tensor.shape().split_at(tensor.rank() - 1);
    tensor.reshape([rows.iter().product(), width[0]])
}

/// The contiguous product of checked operands, of any dtype.
fn multiply(a: &Tensor, b: &Tensor, addend: Option<&Tensor>, shape: &[usize]) -> Result<Tensor> {
    let (dtype, k) = (a.dtype(), b.shape()[b.rank() - 2]);
    let plus_addend = |sum: Tensor| match addend {
        Some(addend) => sum.add(addend)?.contiguous(),
        None => sum.contiguous(),
    };
    if k == 0 || shape.contains(&0) {
        return plus_addend(Tensor::filled(shape, 0, dtype, a.device())?);
    }
    match dtype {
        DType::F16 | DType::BF16 if k > 1 => {
            // CUDA's tensor cores take halves as they are.
            let working = if a.device().is_cuda() { dtype } else { DType::F32 };
            let addend = addend.map(|addend| addend.to_dtype(working)).transpose()?;
            let (a, b) = (a.to_dtype(working)?, b.to_dtype(working)?);
            run_matmul(&a, &b, addend.as_ref(), shape, precision_of_widened(dtype))?.to_dtype(dtype)
        }
        DType::F16 | DType::BF16 | DType::F8E4M3 | DType::F8E5M2 => {
            let addend = addend.map(Tensor::widened).transpose()?;
            multiply(&a.widened()?, &b.widened()?, addend.as_ref(), shape)?.to_dtype(dtype)
        }
        DType::C64 | DType::C128 => {
            let ((a_re, a_im), (b_re, b_im)) = (a.parts()?, b.parts()?);
            let times = |a, b, addend| multiply(a, b, addend, shape);
            let re = times(&a_re, &b_re, None)?.sub(&times(&a_im, &b_im, None)?)?;
            let im = multiply(&a_re, &b_im, Some(&times(&a_im, &b_re, None)?), shape)?;
            plus_addend(Tensor::complex(&re, &im)?)
        }
        // An outer product is pointwise, and so fuses with its neighbours.
        _ if k == 1 && a.rank() > 1 => plus_addend(a.mul(b)?),
        DType::F32 | DType::F64 => run_matmul(a, b, addend, shape, None),
        _ => {
            let b = if a.rank() > 1 { b.unsqueeze(-3)? } else { b.clone() };
            let terms = a.unsqueeze(-1)?.mul(&b)?;
            let inner = DimSet::one(terms.rank() - 2);
            plus_addend(terms.fold(ReduceOp::Sum, inner, false, DType::I64, dtype)?)
        }
    }
}

fn run_matmul(
    a: &Tensor,
    b: &Tensor,
    addend: Option<&Tensor>,
    shape: &[usize],
    precision: Option<Precision>,
) -> Result<Tensor> {
    let out = Tensor::allocate(shape, a.dtype(), a.device())?;
    let addend = addend.map(|addend| addend.expand(shape)).transpose()?;
    let (a, b, addend, target) = if b.rank() == 2 {
        (as_rows(a)?, b.clone(), addend.as_ref().map(as_rows).transpose()?, as_rows(&out)?)
    } else {
        let batched = |matrix: &Tensor| {
            let mut sizes = Shape::from_slice(&shape[..shape.len() - 2]);
            sizes.extend_from_slice(&matrix.shape()[matrix.rank() - 2..]);
            matrix.expand(&sizes)
        };
        (batched(a)?, batched(b)?, addend, out.clone())
    };
    let routine = Routine::Matmul(precision.unwrap_or_else(|| Tf32::Matmul.precision(&a)));
    match &addend {
        Some(addend) => run_routine(routine, &[&a, &b, addend], &[&target])?,
        None => run_routine(routine, &[&a, &b], &[&target])?,
    }
    Ok(out)
}
