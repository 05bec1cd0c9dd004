//! Counting values in bins.

use crate::prelude::*;

/// The bins along one coordinate. Each holds its left edge, and the last its right edge too.
#[derive(Clone, Copy)]
pub enum Bins<'a> {
    /// So many equal bins over a range, by default that of the values, which is then read.
    Even(i64, Option<(f64, f64)>),
    /// The bins between these rising edges.
    Edges(&'a Tensor),
}

/// The range that even bins cover. An empty one is widened by `margin`.
fn range_of(op: &str, x: &Tensor, given: Option<(f64, f64)>, margin: f64) -> Result<(f64, f64)> {
    let (low, high) = match given {
        Some(range) => range,
        None if x.numel() == 0 || x.device() == Device::Meta => (0.0, 1.0),
        None => (x.min()?.item()?.to_f64(), x.max()?.item()?.to_f64()),
    };
    ensure!(
        low.is_finite() && high.is_finite() && low <= high,
        Runtime,
        "{op}: the range [{low}, {high}] must be finite, and must not fall"
    );
    Ok(if low == high { (low - margin, high + margin) } else { (low, high) })
}

/// The total weight in each of `count` bins. The number `count` itself is for what lies outside.
fn tally(bins: Tensor, count: usize, weights: Option<&Tensor>, dtype: DType) -> Result<Tensor> {
    // Floats would stop counting at 2 ** 24.
    let ones = Tensor::filled(bins.shape(), 1, DType::I64, bins.device())?;
    let weights = weights.unwrap_or(&ones);
    let zeros = Tensor::filled(&[count + 1], 0, weights.dtype(), bins.device())?;
    let totals = zeros.index_add(0, &bins.known_below(count + 1), weights)?;
    totals.narrow(0, 0, count as i64)?.to_dtype(dtype)?.copy()
}

impl Tensor {
    /// The counts in even bins from `low` to `high`, or if those are equal over all values.
    pub fn histc(&self, bins: i64, low: f64, high: f64) -> Result<Tensor> {
        ensure!(bins > 0, Runtime, "histc: bins must be positive, but is {bins}");
        check_real("histc", self.dtype())?;
        let x = self.detach().flatten(0, -1)?.to_dtype(floating(self.dtype()).widened())?;
        let (low, high) = range_of("histc", &x, (low != high).then_some((low, high)), 1.0)?;
        let bin = x.sub(low)?.mul(bins)?.div(high - low)?.to_dtype(DType::I64)?;
        let is_inside = x.ge(low)?.logical_and(&x.le(high)?)?;
        tally(is_inside.choose(&bin.clamp_max(bins - 1)?, bins)?, bins as usize, None, self.dtype())
    }

    /// The histogram of points whose coordinates are the last dimension, and its edges.
    pub fn histogramdd(
        &self,
        bins: &[Bins<'_>],
        weight: Option<&Tensor>,
        density: bool,
    ) -> Result<(Tensor, Vec<Tensor>)> {
        const OP: &str = "histogram";
        self.check_float(OP)?;
        let (dtype, device, shape) = (self.dtype(), self.device(), ShapeText(self.shape()));
        ensure!(
            self.rank() >= 2 && !bins.is_empty() && self.size(-1)? == bins.len(),
            Runtime,
            "{OP}: cannot count points of shape {shape} in bins of {} dimensions",
            bins.len()
        );
        if let Some(weight) = weight {
            let (given, points) = (ShapeText(weight.shape()), &self.shape()[..self.rank() - 1]);
            ensure!(given.0 == points, Runtime, "{OP}: points of {shape} have weights of {given}");
            super::product::same_dtype(OP, self, [weight])?;
        }
        let coordinates = self.detach().flatten(0, -2)?.unbind(1)?;
        let (mut all_edges, mut sizes) = (Vec::new(), Shape::new());
        let mut place = Tensor::filled(&[], 0, DType::I64, device)?;
        let mut is_inside = Tensor::filled(&[], true, DType::Bool, device)?;
        let mut volume = Tensor::filled(&[], 1, dtype, device)?;
        for (x, &bins) in coordinates.iter().zip(bins) {
            let edges = match bins {
                Bins::Edges(edges) => edges.detach().copy()?,
                Bins::Even(count, range) => {
                    ensure!(count > 0, Runtime, "{OP}: bins must be positive, but is {count}");
                    let (low, high) = range_of(OP, x, range, 0.5)?;
                    Tensor::linspace(low, high, count.saturating_add(1), Some(dtype), device)?
                }
            };
            let shown = ShapeText(edges.shape());
            ensure!(
                matches!(shown.0, [(2..)]),
                Runtime,
                "{OP}: edges of shape {shown} hold no bin"
            );
            super::product::same_dtype(OP, self, [&edges])?;
            let count = edges.numel() - 1;
            let bin = edges.searchsorted(x, true)?.clamp_max(count)?.sub(1)?;
            let is_within =
                x.ge(&edges.select(0, 0)?)?.logical_and(&x.le(&edges.select(0, -1)?)?)?;
            (place, is_inside) = (place.mul(count)?.add(&bin)?, is_inside.logical_and(&is_within)?);
            volume = volume.unsqueeze(-1)?.mul(&edges.diff(1, 0)?)?;
            sizes.push(count);
            all_edges.push(edges);
        }
        let weights = weight.map(|weight| weight.detach().flatten(0, -1)).transpose()?;
        let place = is_inside.choose(&place, volume.numel())?;
        let mut totals = tally(place, volume.numel(), weights.as_ref(), dtype)?.view(sizes)?;
        if density {
            totals = totals.div(&totals.sum(Dims::ALL, false)?)?.div(&volume)?;
        }
        Ok((totals, all_edges))
    }
}
