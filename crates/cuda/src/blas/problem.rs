//! Restates a matrix product in BLAS's terms, if its strides allow.
//!
//! BLAS's matrices are column-major, so it is given the transposed product: `outᵀ = bᵀ aᵀ`.

use rushlight_ir::{DType, Precision, RoutineCall, View};

use crate::program::batch_stride;

/// With no more rows or columns than this, our own kernel reads the other matrix as fast.
const FEW: usize = 8;

/// In float32, our own kernels are as fast at fewer multiply-adds than this.
const LEAST_WORK: usize = 1 << 25;

/// A batch of column-major matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Matrix {
    /// As it is stored.
    pub rows: usize,
    pub columns: usize,
    pub pitch: usize,
    pub batch_stride: usize,
    pub is_transposed: bool,
    /// What its address is a multiple of.
    pub alignment: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Addend {
    None,
    /// One value for each of the result's columns.
    Bias,
    Whole(Matrix),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Problem {
    pub dtype: DType,
    pub precision: Precision,
    pub batches: usize,
    pub left: Matrix,
    pub right: Matrix,
    pub addend: Addend,
    pub out: Matrix,
}

fn alignment(view: &View) -> usize {
    1 << (view.layout.offset * view.dtype.size()).trailing_zeros().min(8)
}

/// The transpose of `view`'s matrices.
fn matrix(view: &View) -> Option<Matrix> {
    let mut dims = view.layout.dims().rev();
    let (across, down) = (dims.next()?, dims.next()?);
    [(across, down, false), (down, across, true)].into_iter().find_map(
        |((rows, step), (columns, pitch), is_transposed)| {
            let pitch = if columns == 1 { rows } else { pitch.try_into().ok()? };
            let fits = (step == 1 || rows == 1)
                && pitch >= rows
                && pitch.max(columns) <= i32::MAX as usize;
            let (batch_stride, alignment) = (batch_stride(view, 2)?, alignment(view));
            fits.then_some(Matrix { rows, columns, pitch, batch_stride, is_transposed, alignment })
        },
    )
}

impl Problem {
    pub fn of(call: &RoutineCall, precision: Precision) -> Option<Self> {
        let (out, dtype) = (matrix(&call.outputs[0])?, call.outputs[0].dtype);
        let batches = call.outputs[0].layout.numel() / (out.rows * out.columns);
        let work = call.inputs[0].layout.numel().saturating_mul(out.rows);
        let is_small = dtype == DType::F32 && work < LEAST_WORK;
        (dtype.size() == 2 || (out.rows.min(out.columns) > FEW && !is_small)).then_some(())?;
        (!out.is_transposed && batches <= i32::MAX as usize).then_some(())?;
        let addend = match call.inputs.get(2) {
            None => Addend::None,
            Some(view) => {
                let mut dims = view.layout.dims().rev();
                let is_dense_row =
                    dims.next().is_some_and(|(size, stride)| size == 1 || stride == 1);
                let is_bias = is_dense_row && dims.all(|(size, stride)| size == 1 || stride == 0);
                match is_bias && alignment(view) >= 16 {
                    true => Addend::Bias,
                    false => Addend::Whole(matrix(view).filter(|whole| !whole.is_transposed)?),
                }
            }
        };
        let (left, right) = (matrix(&call.inputs[1])?, matrix(&call.inputs[0])?);
        Some(Self { dtype, precision, batches, left, right, addend, out })
    }
}
