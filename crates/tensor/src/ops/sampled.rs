//! Samples of a function or a distribution: values between and beyond them, and counts in bins.

use super::PadMode;
use super::selection::Selection;
use crate::prelude::*;

impl Tensor {
    /// At each of these points, the broken line through `(points[i], values[i])`. `points` must
    /// rise. Outside them the nearest value holds, unless `left` or `right` gives another.
    pub fn interp(
        &self,
        points: &Tensor,
        values: &Tensor,
        [left, right]: [Option<Operand>; 2],
    ) -> Result<Tensor> {
        ensure!(
            points.rank() == 1 && points.shape() == values.shape() && points.numel() > 0,
            Value,
            "interp: the points and values must be vectors of one length, not {} and {}",
            ShapeText(points.shape()),
            ShapeText(values.shape())
        );
        let last = points.numel() as i64 - 1;
        let below = points.searchsorted(self, true)?.sub(1)?.clamp_min(0)?;
        let above = below.add(1)?.clamp_max(last)?;
        let at = |from: &Tensor, places: &Tensor| {
            Selection::slices(from.shape(), 0, places).read("IndexBackward0", from)
        };
        let (x0, y0) = (at(points, &below)?, at(values, &below)?);
        let (run, rise) = (at(points, &above)?.sub(&x0)?, at(values, &above)?.sub(&y0)?);
        let (first_x, last_x) = (points.select(0, 0)?, points.select(0, last)?);
        // Masked before the division, so that no gradient meets a zero run.
        let is_flat = self.le(&x0)?.logical_or(&self.ge(&last_x)?)?;
        let fraction =
            self.sub(&x0)?.masked_fill(&is_flat, 0)?.div(&run.masked_fill(&is_flat, 1)?)?;
        let mut out = is_flat.choose(&y0, &y0.add(&rise.mul(&fraction)?)?)?;
        for (outside, value) in [(self.lt(&first_x)?, left), (self.gt(&last_x)?, right)] {
            if let Some(value) = value {
                out = outside.choose(value, &out)?;
            }
        }
        Ok(out)
    }

    /// These phases along `dim`, with each jump of `jump` or more shortened by whole periods.
    pub fn unwrapped(&self, dim: i64, period: f64, jump: f64) -> Result<Tensor> {
        let (steps, half) = (self.diff(1, dim)?, period / 2.0);
        let short = steps.add(half)?.remainder(period)?.sub(half)?;
        let short = short.masked_fill(&short.eq(-half)?.logical_and(&steps.gt(0)?)?, half)?;
        let shifts =
            short.sub(&steps)?.masked_fill(&steps.abs()?.lt(jump)?, 0)?.cumsum(dim, None)?;
        let first = self.slice(dim, None, Some(1), 1)?.zeros_like()?;
        self.add(&Tensor::cat(&[first, shifts], dim)?)
    }

    /// How many points, or how much of their `weights`, lie in each cell of a grid. Each axis has a
    /// vector of coordinates and one of rising edges. Only the last bin includes its upper edge.
    pub fn count_in_bins(
        coordinates: &[Tensor],
        edges: &[Tensor],
        weights: Option<&Tensor>,
        density: bool,
    ) -> Result<Tensor> {
        let count = coordinates.first().map_or(0, Tensor::numel);
        ensure!(
            !edges.is_empty()
                && edges.len() == coordinates.len()
                && edges.iter().all(|edges| edges.rank() == 1 && edges.numel() > 1)
                && coordinates.iter().chain(weights).all(|values| values.shape() == [count]),
            Value,
            "histogram: each axis needs two edges or more, and as many values as the others"
        );
        let sizes: Shape = edges.iter().map(|edges| edges.numel() - 1).collect();
        let cells = crate::strides::checked_bytes(&sizes, DType::Bool)?;
        let mut cell = Tensor::filled(&[count], 0, DType::I64, edges[0].device())?;
        let mut is_inside = cell.eq(0)?;
        for ((values, edges), &size) in coordinates.iter().zip(edges).zip(&sizes) {
            let (low, high) = (edges.select(0, 0)?, edges.select(0, -1)?);
            is_inside =
                is_inside.logical_and(&values.ge(&low)?.logical_and(&values.le(&high)?)?)?;
            let inner = edges.slice(0, Some(1), Some(-1), 1)?;
            cell = cell.mul(size)?.add(&inner.searchsorted(values, true)?)?;
        }
        let amounts = match weights {
            Some(weights) => is_inside.choose(weights, 0)?,
            None => is_inside.to_dtype(DType::I64)?,
        };
        let totals = Selection::along(0, &cell).spread(&amounts, &[cells])?.view(&sizes)?;
        if !density {
            return Ok(totals);
        }
        let totals = totals.to_dtype(promote_types(totals.dtype(), floating(edges[0].dtype()))?)?;
        let mut shares = totals.div(&totals.sum(Dims::ALL, false)?)?;
        for (axis, edges) in edges.iter().enumerate() {
            let mut shape = Shape::from_elem(1, sizes.len() - axis);
            shape[0] = sizes[axis];
            shares = shares.div(&edges.diff(1, 0)?.view(shape)?)?;
        }
        Ok(shares)
    }

    /// Pads one dimension by any amounts with the tensor's own values. A reflection that
    /// `repeats_edge` is NumPy's `symmetric`.
    pub fn pad_along(
        &self,
        dim: i64,
        [before, after]: [i64; 2],
        mode: PadMode,
        repeats_edge: bool,
    ) -> Result<Tensor> {
        let (size, axis) = (self.size(dim)? as i64, wrap_dim("pad", dim, self.rank())?);
        let length = size.checked_add(before).and_then(|length| length.checked_add(after));
        let Some(length) = length.filter(|_| before >= 0 && after >= 0) else {
            bail!(Value, "pad: cannot pad by {before} and {after}");
        };
        ensure!(size > 0 || length == 0, Value, "pad: cannot extend an empty dimension");
        let place = Tensor::arange_to(length as usize, self.device())?.sub(before)?;
        let source = match mode {
            PadMode::Replicate => place.clamp_min(0)?.clamp_max(size - 1)?,
            PadMode::Circular => place.remainder(size.max(1))?,
            PadMode::Reflect => {
                let period = if repeats_edge { 2 * size } else { 2 * size - 2 }.max(1);
                let phase = place.remainder(period)?;
                phase.minimum(&phase.rsub(period - i64::from(repeats_edge))?)?
            }
        };
        Selection::slices(self.shape(), axis, &source).read("PadBackward0", self)
    }
}
