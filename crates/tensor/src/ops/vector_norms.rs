//! Norms of vectors, and the norms of matrices that need no factorisation.

use super::sums::require_fractions;
use crate::prelude::*;

impl Tensor {
    /// The `order`-norm over `dims`. The gradient is zero where the norm has a kink at zero.
    pub fn vector_norm(&self, order: f64, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        require_fractions("vector_norm", self.dtype())?;
        let dims = dims.into();
        let set = dims.resolve("vector_norm", self.rank())?;
        ensure!(
            set.count(self.shape()) > 0 || (0.0..f64::INFINITY).contains(&order),
            Runtime,
            "vector_norm: order {order} has no value over an empty dimension of {}",
            ShapeText(self.shape())
        );
        let norm = match order {
            1.0 => self.abs()?.sum(&dims, keepdim)?,
            f64::INFINITY => self.abs()?.amax(&dims, keepdim)?,
            f64::NEG_INFINITY => self.abs()?.amin(&dims, keepdim)?,
            _ => self.to_dtype(self.dtype().widened())?.power_norm(order, set, keepdim)?,
        };
        norm.to_dtype(self.dtype().real())
    }

    fn power_norm(&self, order: f64, dims: DimSet, keepdim: bool) -> Result<Tensor> {
        let out = untracked(|| match order {
            0.0 => self.ne(0)?.sum_as(&dims.into(), keepdim, Some(self.dtype().real())),
            2.0 => self.squared_magnitude()?.sum(dims, keepdim)?.sqrt(),
            _ => self.abs()?.pow(order)?.sum(dims, keepdim)?.pow(1.0 / order),
        })?;
        Derivative::of("LinalgVectorNormBackward0", [self]).save(self).save_output().each(
            out,
            move |pass, _| {
                let (x, norm) = (pass.saved(0)?, pass.saved(1)?.restore_reduced(dims, keepdim)?);
                if order == 0.0 {
                    return x.zeros_like();
                }
                let vanishes = norm.eq(0.0)?;
                let norm = norm.masked_fill(&vanishes, 1.0)?;
                let grad =
                    pass.grad().restore_reduced(dims, keepdim)?.masked_fill(&vanishes, 0.0)?;
                if order == 2.0 {
                    return x.div(&norm)?.mul(&grad);
                }
                let share = x.abs()?.div(&norm)?.masked_fill(&x.eq(0)?, 1.0)?;
                x.sgn()?.mul(&share.pow(order - 1.0)?)?.mul(&grad)
            },
        )
    }

    /// The norm of the matrices over `dims`: Frobenius for `None`, else order ±1 or ±infinity.
    pub fn matrix_norm(&self, order: Option<f64>, dims: &[i64], keepdim: bool) -> Result<Tensor> {
        require_fractions("matrix_norm", self.dtype())?;
        let shape = ShapeText(self.shape());
        ensure!(self.rank() >= 2, Runtime, "matrix_norm: needs matrices, not shape {shape}");
        let &[rows, columns] = dims else {
            bail!(Runtime, "matrix_norm: needs two dimensions, not {}", ShapeText(dims));
        };
        let set = Dims::from(dims).resolve("matrix_norm", self.rank())?;
        let Some(order) = order else {
            return self.vector_norm(2.0, dims, keepdim);
        };
        let (summed, compared) = match order.abs() {
            1.0 => (rows, columns),
            f64::INFINITY => (columns, rows),
            2.0 => bail!(NotImplemented, "matrix_norm: order {order} needs singular values"),
            _ => bail!(Runtime, "matrix_norm: there is no norm of order {order}"),
        };
        let totals = self.abs()?.sum(summed, true)?;
        let norm = match order > 0.0 {
            true if self.size(compared)? == 0 => totals.sum(compared, true)?,
            true => totals.amax(compared, true)?,
            false => totals.amin(compared, true)?,
        };
        norm.drop_reduced(set, keepdim)
    }
}
