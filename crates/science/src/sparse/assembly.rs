//! Sparse matrices built from diagonals and from other matrices.

use rushlight_ir::{DType, Device, Result, bail, ensure};
use rushlight_tensor::{SparsePattern, Tensor};

use super::Csr;

impl Csr {
    /// The identity.
    pub fn eye(size: usize, dtype: DType, device: Device) -> Result<Csr> {
        Self::from_diagonals([size, size], &[(0, Tensor::ones([1], dtype, device)?)])
    }

    /// A matrix of diagonals, each with its offset above the main one. A diagonal has one value for
    /// all of its length, or at least one for each element.
    pub fn from_diagonals(shape: [usize; 2], diagonals: &[(i64, Tensor)]) -> Result<Csr> {
        let [height, width] = shape.map(|size| size as i64);
        let mut entries = Entries::default();
        for (offset, values) in diagonals {
            ensure!((-height..=width).contains(offset), Value, "offset {offset} is out of bounds");
            let (length, count) =
                ((height + offset.min(&0)).min(width - offset.max(&0)), values.numel());
            ensure!(
                values.rank() <= 1 && (count == 1 || count as i64 >= length),
                Value,
                "Diagonal length {count} at offset {offset} does not agree with array size \
                 ({height}, {width})"
            );
            let values = values.flatten(0, -1)?.slice(0, None, Some(length), 1)?;
            let along = Tensor::arange_to(length as usize, values.device())?;
            entries.rows.push(along.sub(*offset.min(&0))?);
            entries.columns.push(along.add(*offset.max(&0))?);
            entries.values.push(values.expand([length])?);
        }
        entries.into_matrix(shape)
    }

    /// A matrix of blocks, each with the row and column of its first element. Overlaps are summed.
    pub fn from_blocks(shape: [usize; 2], blocks: &[([usize; 2], Csr)]) -> Result<Csr> {
        let mut entries = Entries::default();
        for (corner, block) in blocks {
            let fits =
                |axis: usize| corner[axis].saturating_add(block.shape()[axis]) <= shape[axis];
            ensure!(fits(0) && fits(1), Value, "a block at {corner:?} reaches beyond {shape:?}");
            let [rows, columns] = block.wide_coordinates()?;
            entries.rows.push(rows.add(corner[0])?);
            entries.columns.push(columns.add(corner[1])?);
            entries.values.push(block.values.clone());
        }
        entries.into_matrix(shape)
    }

    /// The Kronecker product.
    pub fn kron(&self, other: &Csr) -> Result<Csr> {
        let (outer, inner) = (self.shape(), other.shape());
        let size =
            |axis: usize| outer[axis].checked_mul(inner[axis]).filter(|&n| n as u64 >> 63 == 0);
        let (Some(height), Some(width)) = (size(0), size(1)) else {
            bail!(Value, "kron: the product of {outer:?} and {inner:?} is too large");
        };
        let (a, b) = (self.wide_coordinates()?, other.wide_coordinates()?);
        let along =
            |axis: usize| a[axis].unsqueeze(1)?.mul(inner[axis])?.add(&b[axis])?.flatten(0, 1);
        let values = self.values.outer(&other.values)?.flatten(0, 1)?;
        let entries = SparsePattern::of_entries([height, width], &along(0)?, &along(1)?, true)?;
        Self::regrouped(&entries, &values)
    }

    fn wide_coordinates(&self) -> Result<[Tensor; 2]> {
        Ok([self.row_indices()?.to_dtype(DType::I64)?, self.indices().to_dtype(DType::I64)?])
    }
}

/// Runs of entries that are known to be in range.
#[derive(Default)]
struct Entries {
    rows: Vec<Tensor>,
    columns: Vec<Tensor>,
    values: Vec<Tensor>,
}

impl Entries {
    fn into_matrix(self, shape: [usize; 2]) -> Result<Csr> {
        ensure!(!self.values.is_empty(), Value, "a sparse matrix cannot be built from no parts");
        let (rows, columns) = (Tensor::cat(&self.rows, 0)?, Tensor::cat(&self.columns, 0)?);
        let entries = SparsePattern::of_entries(shape, &rows, &columns, true)?;
        Csr::regrouped(&entries, &Tensor::cat(&self.values, 0)?)
    }
}
