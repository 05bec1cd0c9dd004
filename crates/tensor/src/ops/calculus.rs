//! Integrals and derivatives of sampled values.

use crate::prelude::*;

/// Where samples lie along a dimension.
#[derive(Clone, Copy)]
pub enum Spacing<'a> {
    /// This far apart.
    Even(Operand<'a>),
    /// At these coordinates.
    At(&'a Tensor),
}

/// A vector, seen along `axis` of a tensor of `rank`.
fn along(vector: &Tensor, axis: usize, rank: usize) -> Result<Tensor> {
    let mut shape = Shape::from_elem(1, rank);
    shape[axis] = vector.numel();
    vector.reshape(shape)
}

impl Tensor {
    /// The areas of the trapezoids between neighbours, and their dimension counted from the end.
    fn trapezoids(&self, op: &str, spacing: Spacing<'_>, dim: i64) -> Result<(Tensor, i64)> {
        let axis = self.real_dim(op, dim)?;
        ensure!(self.dtype() != DType::Bool, Runtime, "{op}: cannot integrate bool values");
        let (dim, count) = (axis as i64 - self.rank() as i64, self.shape()[axis] as i64);
        let sums =
            self.slice(dim, None, Some(-1), 1)?.add(&self.slice(dim, Some(1), None, 1)?)?;
        let areas = match spacing {
            Spacing::Even(step) => sums.mul(step)?,
            Spacing::At(x) if x.rank() == 1 => {
                let given = x.numel() as i64;
                ensure!(given == count, Runtime, "{op}: {count} values have {given} coordinates");
                sums.mul(&along(x, axis, self.rank())?.diff(1, dim)?)?
            }
            Spacing::At(x) => {
                let ones = std::iter::repeat_n(1, self.rank().saturating_sub(x.rank()));
                let x = x.reshape(ones.chain(x.shape().iter().copied()).collect::<Shape>())?;
                sums.mul(&x.diff(1, dim)?)?
            }
        };
        Ok((areas.div(2)?, dim))
    }

    /// The integral along `dim`, by the trapezoidal rule.
    pub fn trapezoid(&self, spacing: Spacing<'_>, dim: i64) -> Result<Tensor> {
        let (areas, dim) = self.trapezoids("trapezoid", spacing, dim)?;
        areas.sum(dim, false)
    }

    /// The integrals from the first sample to each later one.
    pub fn cumulative_trapezoid(&self, spacing: Spacing<'_>, dim: i64) -> Result<Tensor> {
        let (areas, dim) = self.trapezoids("cumulative_trapezoid", spacing, dim)?;
        areas.cumsum(dim, None)
    }

    /// The slope along `dim`: by parabolas within, and at the ends to `edge_order` 1 or 2.
    pub fn gradient(&self, spacing: Spacing<'_>, dim: i64, edge_order: i64) -> Result<Tensor> {
        const OP: &str = "gradient";
        let axis = self.real_dim(OP, dim)?;
        let count = self.shape()[axis] as i64;
        ensure!(self.dtype() != DType::U8, Runtime, "{OP}: differences of uint8 would wrap");
        ensure!(
            matches!(edge_order, 1 | 2),
            Runtime,
            "{OP}: edge_order {edge_order} is not 1 or 2"
        );
        ensure!(
            count > edge_order,
            Runtime,
            "{OP}: {count} samples are too few in dimension {dim}"
        );
        let dtype = floating(self.dtype());
        let steps = match spacing {
            Spacing::Even(step) => {
                let ones = Tensor::filled(&[count as usize - 1], 1, dtype, self.device())?;
                ones.mul(step)?
            }
            Spacing::At(x) => {
                let shape = ShapeText(x.shape());
                ensure!(
                    x.shape() == [count as usize],
                    Runtime,
                    "{OP}: {count} values have coordinates of shape {shape}"
                );
                x.diff(1, 0)?
            }
        };
        let steps = along(&steps, axis, self.rank())?;
        let slopes = self.diff(1, dim)?.div(&steps)?;
        let [before, after] = [0, 1].map(|start| slopes.narrow(dim, start, count - 2));
        let (before, after) = (before?, after?);
        let (left, right) = (steps.narrow(dim, 0, count - 2)?, steps.narrow(dim, 1, count - 2)?);
        let width = left.add(&right)?;
        let inner = before.mul(&right)?.add(&after.mul(&left)?)?.div(&width)?;
        let end = |x: &Tensor, place: i64| x.narrow(dim, place, 1);
        let (mut first, mut last) = (end(&slopes, 0)?, end(&slopes, -1)?);
        if edge_order == 2 {
            let bend = after.sub(&before)?.div(&width)?;
            first = first.sub(&end(&bend, 0)?.mul(&end(&steps, 0)?)?)?;
            last = last.add(&end(&bend, -1)?.mul(&end(&steps, -1)?)?)?;
        }
        Tensor::cat(&[first, inner, last], dim)
    }
}
