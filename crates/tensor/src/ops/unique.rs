//! Distinct values, and how often each occurs.

use rushlight_engine::block_on;
use rushlight_ir::Combine;

use super::selection::Selection;
use crate::prelude::*;

/// The distinct elements, or slices, of a tensor.
pub struct Unique {
    /// Each of them once.
    pub values: Tensor,
    /// For each element or slice of the tensor, its place in `values`.
    pub inverse: Tensor,
    /// How often each occurs.
    pub counts: Tensor,
}

impl Tensor {
    /// The distinct elements, or slices along `dim`, in rising order. With `consecutive`, only
    /// equal neighbours are merged, and the order is kept.
    pub fn unique(&self, dim: Option<i64>, consecutive: bool) -> Result<Unique> {
        block_on(self.unique_async(dim, consecutive))
    }

    /// [`Tensor::unique`], for hosts that cannot wait for a GPU.
    pub async fn unique_async(&self, dim: Option<i64>, consecutive: bool) -> Result<Unique> {
        let x = if dim.is_some() { self.detach() } else { self.detach().flatten(0, -1)? };
        let (count, device) = (x.size(dim.unwrap_or(0))?, x.device());
        let axis = wrap_dim("unique", dim.unwrap_or(0), x.rank())?;
        let width = x.numel() / count.max(1);
        ensure!(
            count == 0 || width > 0,
            Runtime,
            "unique: the slices of {} are empty",
            ShapeText(x.shape())
        );
        let rows = x.movedim([axis], [0])?.reshape([count, width])?;
        let pick = |from: &Tensor, axis, places: &Tensor| {
            Selection::slices(from.shape(), axis, places).fetch(from)
        };

        let mut order = Tensor::arange_to(count, device)?;
        if !consecutive {
            // Stable sorts, from the last column to the first, give the lexicographic order.
            for column in (0..width).rev() {
                let keys = pick(&rows.select(1, column as i64)?, 0, &order)?;
                order = pick(&order, 0, &keys.argsort(0, false)?)?;
            }
        }
        let sorted = pick(&rows, 0, &order)?;
        let changes =
            sorted.slice(0, Some(1), None, 1)?.ne(&sorted.slice(0, None, Some(-1), 1)?)?;
        let is_first = changes.any(1, false)?.pad_constant(&[count.min(1) as i64, 0], true)?;
        let starts = is_first.nonzero_places().await?;

        let inverse = Tensor::allocate(&[count], DType::I64, device)?;
        let groups = is_first.cumsum(0, None)?.sub(1)?;
        Selection::along(0, &order).write(
            "unique",
            "UniqueBackward0",
            &inverse,
            &groups,
            Combine::Replace,
        )?;
        let inverse = inverse.known_below(starts.numel());
        Ok(Unique {
            values: pick(&x, axis, &pick(&order, 0, &starts)?)?,
            inverse: if dim.is_some() { inverse } else { inverse.view(self.shape())? },
            counts: starts.pad_constant(&[0, 1], count)?.diff(1, 0)?,
        })
    }

    /// How often each of `0, 1, ...` occurs in this vector, or the total of its `weights`.
    pub fn bincount(&self, weights: Option<&Tensor>, min_length: i64) -> Result<Tensor> {
        block_on(self.bincount_async(weights, min_length))
    }

    /// [`Tensor::bincount`], for hosts that cannot wait for a GPU.
    pub async fn bincount_async(
        &self,
        weights: Option<&Tensor>,
        min_length: i64,
    ) -> Result<Tensor> {
        let (dtype, shape) = (self.dtype(), ShapeText(self.shape()));
        ensure!(dtype.is_integer(), NotImplemented, "bincount: not implemented for {dtype}");
        ensure!(self.rank() == 1, Runtime, "bincount: needs a vector, not shape {shape}");
        ensure!(min_length >= 0, Runtime, "bincount: minlength is negative ({min_length})");
        if self.numel() == 0 {
            return Tensor::zeros([min_length], DType::I64, self.device());
        }
        let amounts = match weights {
            None => Tensor::filled(&[], 1, DType::I64, self.device())?,
            Some(weights) => {
                same_device("bincount", [self, weights])?;
                let given = ShapeText(weights.shape());
                ensure!(
                    given.0 == shape.0,
                    Runtime,
                    "bincount: weights {given} do not match {shape}"
                );
                let single = weights.dtype() == DType::F32;
                weights.to_dtype(if single { DType::F32 } else { DType::F64 })?
            }
        };
        let bounds = Tensor::stack(&[self.min()?, self.max()?], 0)?.read_vec::<i64>().await?;
        ensure!(bounds[0] >= 0, Runtime, "bincount: cannot count the negative value {}", bounds[0]);
        let length = min_length.max(bounds[1].saturating_add(1));
        Selection::along(0, self).spread(&amounts, &Sizes::from([length]).resolve("bincount")?)
    }
}
