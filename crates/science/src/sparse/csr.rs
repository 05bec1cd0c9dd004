//! The matrix of compressed rows, and the ways to reorder it.

use std::fmt;
use std::sync::Arc;

use rushlight_ir::{DType, Device, Result, ShapeText, ensure};
use rushlight_tensor::{Regrouping, SparsePattern, Tensor};

/// A sparse matrix: row `i` has the columns `indices[indptr[i]..indptr[i + 1]]`, with those `values`.
///
/// Clones share their tensors. So do matrices that differ only in values, together with what has been
/// worked out from their indices, such as the order of the transpose.
#[derive(Clone)]
pub struct Csr {
    pub(super) pattern: Arc<SparsePattern>,
    pub(super) values: Tensor,
}

impl Csr {
    /// Checks the indices, which waits for them, and keeps a copy: as int32 if the sizes allow it.
    pub fn new(shape: [usize; 2], indptr: Tensor, indices: Tensor, values: Tensor) -> Result<Csr> {
        Self::from_pattern(SparsePattern::new(shape, &indptr, &indices)?, values)
    }

    #[doc(hidden)]
    pub fn from_pattern(pattern: Arc<SparsePattern>, values: Tensor) -> Result<Csr> {
        let (nnz, shape) = (pattern.nnz(), ShapeText(values.shape()));
        ensure!(
            values.shape() == [nnz],
            Value,
            "{nnz} indices do not go with data of shape {shape}"
        );
        let (here, there) = (pattern.device(), values.device());
        ensure!(
            here == there,
            Runtime,
            "sparse matrix: Expected all tensors to be on the same device, but found {here} and {there}"
        );
        Ok(Csr { pattern, values })
    }

    #[doc(hidden)]
    pub fn pattern(&self) -> &Arc<SparsePattern> {
        &self.pattern
    }

    pub(super) fn regrouped(how: &Regrouping, values: &Tensor) -> Result<Csr> {
        Self::from_pattern(how.pattern.clone(), how.apply(values)?)
    }

    /// The numbers of rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        self.pattern.shape()
    }

    /// The number of stored entries, with zeros and repeats.
    pub fn nnz(&self) -> usize {
        self.pattern.nnz()
    }

    /// The type of the values.
    pub fn dtype(&self) -> DType {
        self.values.dtype()
    }

    /// Where the matrix lives.
    pub fn device(&self) -> Device {
        self.values.device()
    }

    /// Where each row starts, and where the last ends. It must not be written.
    pub fn indptr(&self) -> &Tensor {
        self.pattern.offsets()
    }

    /// The column of each entry. It must not be written.
    pub fn indices(&self) -> &Tensor {
        self.pattern.columns()
    }

    /// The value of each entry.
    pub fn values(&self) -> &Tensor {
        &self.values
    }

    /// The row of each entry. It must not be written.
    pub fn row_indices(&self) -> Result<Tensor> {
        self.pattern.rows().cloned()
    }

    /// The same entries with other values, of any dtype.
    pub fn with_values(&self, values: Tensor) -> Result<Csr> {
        Self::from_pattern(self.pattern.clone(), values)
    }

    /// The same matrix with sorted rows, and repeats summed.
    pub fn canonical(&self) -> Result<Csr> {
        Self::regrouped(&self.pattern.canonical()?, &self.values)
    }

    /// The same entries, with each row sorted by column.
    pub fn sorted(&self) -> Result<Csr> {
        Self::regrouped(&self.pattern.sorted()?, &self.values)
    }

    /// The transpose, with sorted rows.
    pub fn transpose(&self) -> Result<Csr> {
        Self::regrouped(self.pattern.transposed()?, &self.values)
    }

    /// The matrix on `device`.
    pub fn to(&self, device: Device) -> Result<Csr> {
        Ok(Csr { pattern: self.pattern.to_device(device)?, values: self.values.to_device(device)? })
    }
}

impl fmt::Debug for Csr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (shape, nnz) = (self.shape(), self.nnz());
        write!(f, "Csr({}, {nnz} entries, {}, {})", ShapeText(&shape), self.dtype(), self.device())
    }
}
