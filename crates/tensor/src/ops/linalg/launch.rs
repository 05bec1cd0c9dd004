//! Queues a routine of linear algebra: lays out its inputs by columns, and allocates its outputs.

use rushlight_ir::Routine;

use super::prelude::*;

/// An output, for each problem of the batch.
#[derive(Clone, Copy)]
pub(super) enum Made {
    Matrix([usize; 2], DType),
    Vector(usize, DType),
    Info,
}

impl Made {
    pub fn like(matrix: &Tensor) -> Self {
        Self::Matrix(matrix.sides(), matrix.dtype())
    }

    fn allocate(self, batch: &[usize], device: Device) -> Result<Tensor> {
        match self {
            Self::Matrix(sides, dtype) => by_columns(batch, sides, dtype, device),
            Self::Vector(size, dtype) => Tensor::allocate(&batched(batch, &[size]), dtype, device),
            Self::Info => Tensor::allocate(batch, DType::I32, device),
        }
    }

    fn sides(self) -> [usize; 2] {
        match self {
            Self::Matrix(sides, _) => sides,
            Self::Vector(size, _) => [size, 1],
            Self::Info => [1, 1],
        }
    }
}

fn transposed(mut layout: Layout) -> Layout {
    let rank = layout.rank();
    layout.shape.swap(rank - 2, rank - 1);
    layout.strides.swap(rank - 2, rank - 1);
    layout
}

fn by_columns(batch: &[usize], sides: [usize; 2], dtype: DType, device: Device) -> Result<Tensor> {
    let layout = transposed(Layout::contiguous(&batched(batch, &[sides[1], sides[0]])));
    Tensor::allocate_with(layout, dtype, device)
}

/// The matrices, broadcast to `batch`, column by column in memory: as PyTorch returns factors.
pub(super) fn column_major(matrices: &Tensor, batch: &[usize]) -> Result<Tensor> {
    let is_ready = matrices.batch().iter().product::<usize>() == batch.iter().product()
        && transposed(matrices.layout().clone()).is_contiguous();
    if is_ready && !matrices.is_conj() {
        return Ok(matrices.clone());
    }
    let copy = by_columns(batch, matrices.sides(), matrices.dtype(), matrices.device())?;
    copy.write_copy(matrices)?;
    Ok(copy)
}

/// A column-major tensor as the routine sees it. Matrices beyond `count` become more columns.
fn operand(tensor: &Tensor, count: usize, [rows, _]: [usize; 2]) -> Tensor {
    let parts = if tensor.dtype().is_complex() { 2 } else { 1 };
    let layout = Layout::contiguous(&[count, tensor.numel() / count / rows, rows, parts]);
    let offset = tensor.storage_offset() * parts;
    tensor.reinterpret(Layout { offset, ..layout }, tensor.dtype().real())
}

/// Runs `method` on matrices whose batches broadcast; a vector must be given as a column. If any
/// operand is empty, the outputs are zero. No derivative is recorded.
pub(super) fn launch(method: Linalg, inputs: &[&Tensor], made: &[Made]) -> Result<Vec<Tensor>> {
    let broadcast_with = |batch: Shape, input: &&Tensor| broadcast("linalg", &batch, input.batch());
    let batch = inputs.iter().try_fold(Shape::new(), broadcast_with)?;
    let device = same_device("linalg", inputs.iter().copied())?;
    let outputs = made.iter().map(|made| made.allocate(&batch, device));
    let outputs = outputs.collect::<Result<Vec<_>>>()?;
    if inputs.iter().copied().chain(&outputs).any(|operand| operand.numel() == 0) {
        outputs.iter().try_for_each(|output| output.write_copy(0))?;
        return Ok(outputs);
    }
    // One system with many right-hand sides is solved once, without a copy for each.
    let systems = &inputs[..inputs.len() - 1];
    let is_solve = matches!(
        method,
        Linalg::SwapRows { .. } | Linalg::Substitute { .. } | Linalg::LdlSolve { .. }
    );
    let is_shared = is_solve && systems.iter().all(|x| x.batch().iter().all(|&size| size == 1));
    let count = if is_shared { 1 } else { batch.iter().product() };
    let prepare = |(place, input): (usize, &&Tensor)| {
        let batch = if is_shared && place < systems.len() { input.batch() } else { &batch };
        Ok(operand(&column_major(input, batch)?, count, input.sides()))
    };
    let sources = untracked(|| inputs.iter().enumerate().map(prepare).collect::<Result<Vec<_>>>())?;
    let targets: Vec<_> = outputs
        .iter()
        .zip(made)
        .map(|(output, made)| operand(output, count, made.sides()))
        .collect();
    run_routine(Routine::Linalg(method), &Vec::from_iter(&sources), &Vec::from_iter(&targets))?;
    Ok(outputs)
}

/// As [`launch`], for a fixed number of outputs.
pub(super) fn launch_for<const N: usize>(
    method: Linalg,
    inputs: &[&Tensor],
    made: [Made; N],
) -> Result<[Tensor; N]> {
    Ok(fixed(launch(method, inputs, &made)?))
}
