//! Reading elements and slices at the places that an index tensor names.

use rushlight_ir::ErrorKind;

use super::selection::Selection;
use crate::prelude::*;

impl Tensor {
    /// `out[i][j] = self[index[i][j]][j]` for `dim` 0, and likewise for the others.
    pub fn gather(&self, dim: i64, index: &Tensor) -> Result<Tensor> {
        self.elements_along("gather", dim, index)?.read("GatherBackward0", self)
    }

    /// Like [`Tensor::gather`], but `self` and `indices` broadcast and negative indices wrap.
    /// Without `dim`, both are flattened.
    pub fn take_along_dim(&self, indices: &Tensor, dim: Option<i64>) -> Result<Tensor> {
        let op = "take_along_dim";
        let Some(dim) = dim else {
            return self.flatten(0, -1)?.gather(0, &indices.flatten(0, -1)?);
        };
        require_int64(op, indices)?;
        let axis = wrap_dim(op, dim, self.rank())?;
        let others = |x: &Tensor| DimSet::one(axis).kept_shape(x.shape());
        let common = broadcast_shapes(&others(self), &others(indices));
        let Some(common) = common.filter(|_| self.rank() == indices.rank()) else {
            let (input, index) = (ShapeText(self.shape()), ShapeText(indices.shape()));
            bail!(Runtime, "{op}: indices of shape {index} do not fit {input} along dim {dim}");
        };
        let widened = |x: &Tensor| {
            let size = |(d, &size): (usize, _)| if d == axis { x.extent(axis) } else { size };
            x.expand(common.iter().enumerate().map(size).collect::<Shape>())
        };
        let (x, selection) = (widened(self)?, Selection::along(axis, &widened(indices)?));
        selection.wrapping().checked(op, ErrorKind::Runtime, &x)?.read("GatherBackward0", &x)
    }

    /// The slices along `dim` that a vector of indices names.
    pub fn index_select(&self, dim: i64, index: &Tensor) -> Result<Tensor> {
        let op = "index_select";
        let selection = self.slices_along(op, dim, index)?;
        let out =
            selection.checked(op, ErrorKind::Index, self)?.read("IndexSelectBackward0", self)?;
        if self.rank() > 0 {
            return Ok(out);
        }
        ensure!(
            out.numel() == 1,
            Runtime,
            "{op}: a 0-d tensor takes one index, not {}",
            out.numel()
        );
        out.squeeze(0)
    }

    /// The elements at `index` in the flattened tensor.
    pub fn take(&self, index: &Tensor) -> Result<Tensor> {
        let flat = self.flatten(0, -1)?;
        flat.flat_elements("take", index)?.read("TakeBackward0", &flat)
    }

    pub(super) fn flat_elements(&self, op: &'static str, index: &Tensor) -> Result<Selection> {
        require_int64(op, index)?;
        Selection::slices(self.shape(), 0, index).wrapping().checked(op, ErrorKind::Index, self)
    }

    /// The checked selection of `gather` and `scatter`.
    pub(super) fn elements_along(
        &self,
        op: &'static str,
        dim: i64,
        index: &Tensor,
    ) -> Result<Selection> {
        let axis = wrap_dim(op, dim, self.rank())?;
        if index.numel() > 0 {
            require_indices(op, index)?;
            let rank = self.rank().max(1);
            let fits = |d: usize| d == axis || index.extent(d) <= self.extent(d);
            ensure!(
                index.rank().max(1) == rank && (0..rank).all(fits),
                Runtime,
                "{op}: an index of shape {} does not fit {} apart from dim {dim}",
                ShapeText(index.shape()),
                ShapeText(self.shape())
            );
        }
        Selection::along(axis, index).checked(op, ErrorKind::Runtime, self)
    }

    /// The unchecked selection of `index_select` and its kin.
    pub(super) fn slices_along(
        &self,
        op: &'static str,
        dim: i64,
        index: &Tensor,
    ) -> Result<Selection> {
        let axis = wrap_dim(op, dim, self.rank())?;
        let shape = ShapeText(index.shape());
        ensure!(index.rank() <= 1, Index, "{op}: the index must be a vector, not of shape {shape}");
        require_indices(op, index)?;
        Ok(Selection::slices(self.shape(), axis, &index.flatten(0, -1)?))
    }
}

pub(super) fn require_indices(op: &str, index: &Tensor) -> Result<()> {
    let dtype = index.dtype();
    let usable = matches!(dtype, DType::I64 | DType::I32);
    ensure!(usable, Runtime, "{op}: indices must be int64 or int32, not {dtype}");
    Ok(())
}

pub(super) fn require_int64(op: &str, index: &Tensor) -> Result<()> {
    let dtype = index.dtype();
    ensure!(dtype == DType::I64, Runtime, "{op}: indices must be int64, not {dtype}");
    Ok(())
}
