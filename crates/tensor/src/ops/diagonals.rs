//! Identity, diagonal and triangular matrices.

use super::positions::{counting_dtype, numbering};
use crate::prelude::*;

impl Tensor {
    /// Ones on the diagonal and zeros elsewhere.
    pub fn eye(rows: i64, columns: i64, dtype: DType, device: Device) -> Result<Tensor> {
        let shape = Sizes::from([rows, columns]).resolve("eye")?;
        band(&shape, CompareOp::Eq, 0, device)?.to_dtype(dtype)
    }

    /// Zeroes what lies above the given diagonal of each matrix.
    pub fn tril(&self, diagonal: i64) -> Result<Tensor> {
        let lower = band(self.matrix_shape("tril")?, CompareOp::Le, diagonal, self.device())?;
        lower.choose(self, Scalar::Bool(false))
    }

    /// Zeroes what lies below the given diagonal of each matrix.
    pub fn triu(&self, diagonal: i64) -> Result<Tensor> {
        let below = band(self.matrix_shape("triu")?, CompareOp::Lt, diagonal, self.device())?;
        below.choose(Scalar::Bool(false), self)
    }

    /// The rows and the columns, as a `[2, n]` tensor, of a matrix's upper or lower triangle.
    pub fn triangle_indices(
        rows: i64,
        columns: i64,
        diagonal: i64,
        upper: bool,
        device: Device,
    ) -> Result<Tensor> {
        let op = if upper { "triu_indices" } else { "tril_indices" };
        let shape = Sizes::from([rows, columns]).resolve(op)?;
        let inside = match upper {
            true => band(&shape, CompareOp::Lt, diagonal, Device::Cpu)?.logical_not()?,
            false => band(&shape, CompareOp::Le, diagonal, Device::Cpu)?,
        };
        inside.nonzero()?.t()?.contiguous()?.to_device(device)
    }

    /// A matrix with this vector on a diagonal, or a copy of a diagonal of this matrix.
    pub fn diag(&self, diagonal: i64) -> Result<Tensor> {
        match self.rank() {
            1 => self.diag_embed(diagonal, -2, -1),
            2 => self.diagonal(diagonal, 0, 1)?.copy(),
            _ => {
                bail!(Runtime, "diag: needs a vector or a matrix, not {}", ShapeText(self.shape()))
            }
        }
    }

    /// Matrices over `dim1` and `dim2`, with the last dimension of this tensor on a diagonal.
    pub fn diag_embed(&self, offset: i64, dim1: i64, dim2: i64) -> Result<Tensor> {
        let rank = self.rank() + 1;
        let first = wrap_dim("diag_embed", dim1, rank)?;
        let second = wrap_dim("diag_embed", dim2, rank)?;
        ensure!(first != second, Runtime, "diag_embed: dims {dim1} and {dim2} are the same");
        let mut shape = Shape::from_slice(self.shape());
        let side = shape.pop().unwrap_or(1).saturating_add(offset.unsigned_abs() as usize);
        shape.insert(first.min(second), side);
        shape.insert(first.max(second), side);
        let out = Tensor::filled(&shape, 0, self.dtype(), self.device())?;
        out.diagonal(offset, dim1, dim2)?.copy_(self)?;
        Ok(out)
    }

    /// A matrix with the given matrices, rows and numbers along its diagonal.
    pub fn block_diag(blocks: &[Tensor]) -> Result<Tensor> {
        if blocks.is_empty() {
            return Tensor::allocate(&[1, 0], default_dtype(), Device::Cpu);
        }
        let as_matrix = |block: &Tensor| match block.rank() {
            0 | 1 => block.reshape([1, block.numel()]),
            2 => Ok(block.clone()),
            _ => bail!(Runtime, "block_diag: {} is not a matrix", ShapeText(block.shape())),
        };
        let matrices = blocks.iter().map(as_matrix).collect::<Result<Vec<_>>>()?;
        let width: i64 = matrices.iter().map(|matrix| matrix.shape()[1] as i64).sum();
        let mut end = 0;
        let padded = matrices.iter().map(|matrix| {
            let start = end;
            end += matrix.shape()[1] as i64;
            matrix.pad_constant(&[start, width - end], 0)
        });
        Tensor::cat(&padded.collect::<Result<Vec<_>>>()?, 0)
    }

    /// The sum of a matrix's diagonal.
    pub fn trace(&self) -> Result<Tensor> {
        let shape = ShapeText(self.shape());
        ensure!(self.rank() == 2, Runtime, "trace: needs a matrix, not shape {shape}");
        self.diagonal(0, 0, 1)?.sum(Dims::ALL, false)
    }

    fn matrix_shape(&self, op: &str) -> Result<&[usize]> {
        let shape = self.shape();
        ensure!(shape.len() >= 2, Runtime, "{op}: needs matrices, not shape {}", ShapeText(shape));
        Ok(shape)
    }

    /// Fills the main diagonal. With `wrap`, that of a tall matrix starts again after a free row.
    pub fn fill_diagonal_(&self, value: Scalar, wrap: bool) -> Result<()> {
        let shape = self.shape();
        ensure!(
            shape.len() == 2 || (shape.len() > 2 && shape.iter().all(|&size| size == shape[0])),
            Runtime,
            "fill_diagonal_: needs a matrix, or more dimensions of one size, not {}",
            ShapeText(shape)
        );
        let end = if wrap && shape.len() == 2 { shape[0] } else { 1 };
        for start in (0..end).step_by(shape[1] + 1) {
            let block = self.slice(0, Some(start as i64), None, 1)?;
            (1..shape.len()).try_fold(block, |x, _| x.diagonal(0, 0, 1))?.fill_(value)?;
        }
        Ok(())
    }
}

/// Compares `column` with `row + diagonal`, over the last two dimensions of `shape`.
fn band(shape: &[usize], compare: CompareOp, diagonal: i64, device: Device) -> Result<Tensor> {
    let mask = Tensor::allocate(shape, DType::Bool, device)?;
    let (row_dim, column_dim) = (shape.len() - 2, shape.len() - 1);
    let mut rows = numbering(shape, DimSet::one(row_dim));
    let mut columns = numbering(shape, DimSet::one(column_dim));
    rows.offset = diagonal.clamp(0, shape[column_dim] as i64) as usize;
    columns.offset = -diagonal.clamp(-(shape[row_dim] as i64), 0) as usize;
    let working = counting_dtype(shape[row_dim].saturating_add(shape[column_dim]));
    let sources = [Source::Positions(&columns), Source::Positions(&rows)];
    mask.write(Primitive::Compare(compare), working, &sources)?;
    Ok(mask)
}
