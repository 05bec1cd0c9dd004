//! Pools that are made of other operations: by norms, by random windows, across channels, and undone.

use super::convolution::ranked;
use super::pooling::PoolOptions;
use super::window::{check_spatial, per_axis, volume, with_volume};
use crate::prelude::*;

impl Tensor {
    /// The `p`-th root of the sum of the `p`-th powers in each window.
    pub fn lp_pool(&self, rank: usize, p: f64, options: PoolOptions<'_>) -> Result<Tensor> {
        let op = ranked(["lp_pool1d", "lp_pool2d", "lp_pool3d"], rank);
        ensure!(p != 0.0, Value, "{op}: norm_type must not be zero");
        if p.is_infinite() {
            let sign = p.signum();
            return self.abs()?.mul(sign)?.max_pool(rank, options, &[1])?.0.mul(sign);
        }
        let means = self.pow(p)?.avg_pool(rank, options, true, None)?;
        let taps: usize = per_axis(op, "kernel_size", options.size, rank, 1)?.iter().product();
        // The same values, with a gradient of zero in place of infinity where a window is all zeros.
        means.sign()?.mul(&means.abs()?.relu()?)?.mul(taps)?.pow(1.0 / p)
    }

    /// Puts each element back at the place that [`Tensor::max_pool`] gave, among zeros.
    pub fn max_unpool(
        &self,
        rank: usize,
        indices: &Tensor,
        options: PoolOptions<'_>,
        output_size: Option<&[i64]>,
    ) -> Result<Tensor> {
        let op = ranked(["max_unpool1d", "max_unpool2d", "max_unpool3d"], rank);
        check_spatial(op, self, rank)?;
        let (shape, given) = (ShapeText(self.shape()), ShapeText(indices.shape()));
        ensure!(shape.0 == given.0, Runtime, "{op}: values of {shape} have indices of {given}");
        super::gather::require_int64(op, indices)?;
        let size = per_axis(op, "kernel_size", options.size, rank, 1)?;
        let stride = if options.stride.is_empty() { options.size } else { options.stride };
        let stride = per_axis(op, "stride", stride, rank, 1)?;
        let padding = per_axis(op, "padding", options.padding, rank, 0)?;
        let mut sizes = volume(self.shape(), rank);
        for (axis, count) in sizes.iter_mut().enumerate() {
            let covered = count.saturating_sub(1).saturating_mul(stride[axis]) + size[axis];
            *count = covered.saturating_sub(2 * padding[axis]);
        }
        if let Some(wanted) = output_size {
            let (shown, count) = (ShapeText(wanted), wanted.len());
            ensure!(count == rank || count == rank + 2, Value, "{op}: bad output_size {shown}");
            for (axis, &length) in (3 - rank..3).zip(&wanted[count - rank..]) {
                let usual = sizes[axis];
                ensure!(
                    length >= 0 && usual.abs_diff(length as usize) < stride[axis],
                    Value,
                    "{op}: output_size {shown} is a stride or more away from {usual}"
                );
                sizes[axis] = length as usize;
            }
        }
        let shape = with_volume(&self.shape()[..self.rank() - rank], sizes, rank);
        let flat = |x: &Tensor| x.flatten(-(rank as i64), -1);
        let zeros = flat(&Tensor::filled(&shape, 0, self.dtype(), self.device())?)?;
        zeros.scatter(-1, &flat(indices)?, &flat(self)?)?.view(shape)
    }

    /// Graham's pool, whose windows are placed by `samples`: `[batch, channels, rank]` in `0..1`.
    pub fn fractional_max_pool(
        &self,
        rank: usize,
        size: &[i64],
        output_size: &[i64],
        samples: Option<&Tensor>,
    ) -> Result<(Tensor, Tensor)> {
        let op = if rank == 2 { "fractional_max_pool2d" } else { "fractional_max_pool3d" };
        check_spatial(op, self, rank)?;
        self.check_float(op)?;
        let (leading, from) = (&self.shape()[..self.rank() - rank], volume(self.shape(), rank));
        let size = per_axis(op, "kernel_size", size, rank, 1)?;
        let to = per_axis(op, "output_size", output_size, rank, 1)?;
        let (batch, channels) = match *leading {
            [batch, channels] => (batch, channels),
            _ => (1, leading[0]),
        };
        let samples = match samples {
            Some(samples) => samples.detach().to_device(self.device())?,
            None => Tensor::rand([batch, channels, rank], self.device())?,
        };
        ensure!(
            matches!(*samples.shape(), [n, c, r] if n >= batch && c == channels && r == rank),
            Runtime,
            "{op}: expected samples of shape ({batch}, {channels}, {rank}), but got {}",
            ShapeText(samples.shape())
        );
        let samples = samples.narrow(0, 0, batch as i64)?.to_dtype(self.dtype().widened())?;
        let mut places = Tensor::filled(&[], 0, DType::I64, self.device())?;
        for axis in 3 - rank..3 {
            ensure!(
                to[axis] + size[axis] <= from[axis] + 1,
                Runtime,
                "{op}: {} windows of {} do not fit a size of {}",
                to[axis],
                size[axis],
                from[axis]
            );
            let along = |length: usize, dim: usize| {
                let mut sizes = [1; 6];
                sizes[dim] = length;
                Tensor::arange_to(length, self.device())?.view(sizes)
            };
            // PyTorch keeps an image's samples with the width's first.
            let sample = samples.select(2, if rank == 2 { 2 - axis } else { axis } as i64)?;
            let sample = sample.reshape([batch, channels, 1, 1, 1, 1, 1, 1])?;
            let (last, steps) = (from[axis] - size[axis], along(to[axis], axis)?);
            let pace = last as f64 / (to[axis] - 1).max(1) as f64;
            let start = sample.add(&steps)?.mul(pace)?.trunc()?.sub(&sample.mul(pace)?.trunc()?)?;
            let start = start.to_dtype(DType::I64)?.clamp(Some(0.into()), Some(last.into()))?;
            let start = steps.eq(to[axis] - 1)?.choose(last, &start)?;
            places = places.mul(from[axis])?.add(&start.add(&along(size[axis], 3 + axis)?)?)?;
        }
        let places = places.copy_in(MemoryFormat::Contiguous)?.known_below(from.iter().product());
        let rows = places.flatten(5, 7)?.flatten(2, 4)?;
        let flat = self.reshape([batch, channels, from.iter().product()])?;
        let taps = flat.gather(2, &rows.flatten(2, 3)?)?.view(rows.shape())?;
        let (values, winners) = taps.max_dim(3, true)?;
        let shape = with_volume(leading, to, rank);
        Ok((values.reshape(&shape)?, rows.gather(3, &winners)?.reshape(&shape)?))
    }

    /// Divides by `(k + alpha * mean square) ** beta` over `size` neighbouring channels.
    pub fn local_response_norm(&self, size: i64, alpha: f64, beta: f64, k: f64) -> Result<Tensor> {
        let (op, shape) = ("local_response_norm", ShapeText(self.shape()));
        ensure!(self.rank() >= 3, Value, "{op}: needs at least 3 dimensions, but got {shape}");
        ensure!(size > 0, Runtime, "{op}: size must be positive, but is {size}");
        if self.numel() == 0 {
            return Ok(self.clone());
        }
        let mut amounts = vec![0; 2 * self.rank() - 4];
        amounts.extend([size / 2, (size - 1) / 2]);
        let squares = self.mul(self)?.pad_constant(&amounts, Scalar::Int(0))?;
        let mut means = squares.unfold(1, size, 1)?.sum(-1, false)?;
        means = if self.dtype().is_integer() { means.div_trunc(size)? } else { means.div(size)? };
        self.div(&means.mul(alpha)?.add(k)?.pow(beta)?)
    }
}
