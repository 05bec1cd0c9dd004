//! The maximum or the mean of each window.

use rushlight_ir::{ConvPass, Routine, Window};

use super::convolution::{Convolution, ranked};
use super::window::{as_volumes, check_spatial, per_axis, volume, window_counts, with_volume};
use crate::prelude::*;

/// Padding lets a window be far larger than its input, and routines visit all of it.
const MAX_TAPS: usize = 1 << 28;

/// The windows of a pool. Each list holds one number for all spatial dimensions, or one for each.
#[derive(Clone, Copy, Debug)]
pub struct PoolOptions<'a> {
    pub size: &'a [i64],
    /// Empty for windows that lie side by side.
    pub stride: &'a [i64],
    pub padding: &'a [i64],
    /// Whether a last window that overhangs the padding counts.
    pub ceil_mode: bool,
}

impl<'a> PoolOptions<'a> {
    /// Windows of `size` that lie side by side.
    pub fn of_size(size: &'a [i64]) -> Self {
        Self { size, stride: &[], padding: &[0], ceil_mode: false }
    }

    /// The window, and how many of it fit along each axis.
    fn resolve(
        self,
        op: &str,
        input: &Tensor,
        rank: usize,
        dilation: &[i64],
    ) -> Result<(Window, [usize; 3])> {
        check_poolable(op, input, rank)?;
        let stride = if self.stride.is_empty() { self.size } else { self.stride };
        let window = Window {
            size: per_axis(op, "kernel_size", self.size, rank, 1)?,
            stride: per_axis(op, "stride", stride, rank, 1)?,
            padding: per_axis(op, "padding", self.padding, rank, 0)?,
            dilation: per_axis(op, "dilation", dilation, rank, 1)?,
        };
        ensure!(
            (0..3).all(|axis| window.padding[axis] <= window.size[axis] / 2),
            Runtime,
            "{op}: padding {} must be at most half of kernel_size {}",
            ShapeText(self.padding),
            ShapeText(self.size)
        );
        let taps = window.size.iter().fold(1usize, |taps, &size| taps.saturating_mul(size));
        ensure!(
            taps <= MAX_TAPS,
            Runtime,
            "{op}: kernel_size {} is too large",
            ShapeText(self.size)
        );
        Ok((window, window_counts(op, &window, input.shape(), rank, self.ceil_mode)?))
    }
}

fn check_poolable(op: &str, input: &Tensor, rank: usize) -> Result<()> {
    check_spatial(op, input, rank)?;
    ensure!(
        !input.shape()[input.rank() - rank - 1..].contains(&0),
        Runtime,
        "{op}: only the batch may be empty, but got shape {}",
        ShapeText(input.shape())
    );
    Ok(())
}

/// The windows of an adaptive pool, as equally long rows of places in the flattened volume.
struct AdaptiveWindows {
    /// `[windows, taps]`; a short window repeats its last place.
    places: Tensor,
    /// `[windows, taps]`: which of the places are such repeats.
    repeats: Tensor,
}

impl AdaptiveWindows {
    fn new(input: [usize; 3], output: [usize; 3], device: Device) -> Result<Self> {
        let mut places = Tensor::filled(&[], 0, DType::I64, device)?;
        let mut repeats = Tensor::filled(&[], false, DType::Bool, device)?;
        for (axis, (from, to)) in input.into_iter().zip(output).enumerate() {
            let along = |length: usize, dim: usize| {
                let mut sizes = [1; 6];
                sizes[dim] = length;
                Tensor::arange_to(length, device)?.view(sizes)
            };
            let longest = from.div_ceil(to) + usize::from(!from.is_multiple_of(to));
            let scaled = along(to, axis)?.mul(from)?;
            let last = scaled.add(from - 1)?.div_trunc(to)?;
            let taps = scaled.div_trunc(to)?.add(&along(longest, 3 + axis)?)?;
            places = places.mul(from)?.add(&taps.minimum(&last)?)?;
            repeats = repeats.logical_or(&taps.gt(&last)?)?;
        }
        let as_rows = |table: Tensor| table.contiguous()?.flatten(3, 5)?.flatten(0, 2);
        let (places, repeats) = (as_rows(places)?, as_rows(repeats)?);
        places.set_value_range(0, input.iter().product::<usize>() as i64 - 1);
        Ok(Self { places, repeats })
    }

    /// `[.., windows, taps]`.
    fn gather(&self, input: &Tensor, rank: usize) -> Result<Tensor> {
        let flat = input.flatten(-(rank as i64), -1)?;
        flat.index_select(-1, &self.places.view([-1])?)?.unflatten(-1, self.places.shape())
    }
}

impl Tensor {
    /// The maximum of each window over the last `rank` dimensions, and its place among them.
    pub fn max_pool(
        &self,
        rank: usize,
        options: PoolOptions<'_>,
        dilation: &[i64],
    ) -> Result<(Tensor, Tensor)> {
        let op = ranked(["max_pool1d", "max_pool2d", "max_pool3d"], rank);
        let (window, counts) = options.resolve(op, self, rank, dilation)?;
        let dtype = self.dtype();
        let exact = match dtype.category() {
            Category::Float => dtype.widened(),
            Category::Integer if dtype.size() <= 2 => DType::F32,
            Category::Integer => DType::F64,
            _ => bail!(NotImplemented, "{op}: not implemented for {dtype}"),
        };
        let mut input = self.to_dtype(exact)?;
        if dtype.is_integer() && dtype.size() == 8 {
            input = self.exactly_as_float64(op, &input.abs()?)?;
        }
        let (values, indices) = input.run_max_pool(window, counts, rank)?;
        Ok((values.to_dtype(dtype)?, indices))
    }

    fn run_max_pool(
        &self,
        window: Window,
        counts: [usize; 3],
        rank: usize,
    ) -> Result<(Tensor, Tensor)> {
        let shape = with_volume(&self.shape()[..self.rank() - rank], counts, rank);
        let values = Tensor::allocate(&shape, self.dtype(), self.device())?;
        let indices = Tensor::allocate(&shape, DType::I64, self.device())?;
        if values.numel() > 0 {
            let outputs = [&as_volumes(&values, rank)?, &as_volumes(&indices, rank)?];
            run_routine(Routine::MaxPool(window), &[&as_volumes(self, rank)?], &outputs)?;
            let places: usize = volume(self.shape(), rank).iter().product();
            indices.set_value_range(0, places as i64 - 1);
        }
        let name = ranked(
            [
                "MaxPool2DWithIndicesBackward0",
                "MaxPool2DWithIndicesBackward0",
                "MaxPool3DWithIndicesBackward0",
            ],
            rank,
        );
        let values = Derivative::of(name, [self]).save(&indices).each(values, move |pass, _| {
            let (grad, indices, shape) = (pass.grad(), pass.saved(0)?, pass.input_shape(0));
            if pass.is_differentiated() || grad.numel() == 0 {
                let flat = |tensor: &Tensor| tensor.flatten(-(rank as i64), -1);
                let zeros = Tensor::filled(shape, 0, grad.dtype(), grad.device())?;
                return flat(&zeros)?
                    .scatter_add(-1, &flat(indices)?, &flat(grad)?)?
                    .reshape(shape);
            }
            let out = Tensor::allocate(shape, grad.dtype(), grad.device())?;
            let inputs = [&as_volumes(grad, rank)?, &as_volumes(indices, rank)?];
            run_routine(Routine::MaxPoolGrad(window), &inputs, &[&as_volumes(&out, rank)?])?;
            Ok(out)
        })?;
        Ok((values, indices))
    }

    /// The mean of each window over the last `rank` dimensions: its sum, over `divisor` if given.
    pub fn avg_pool(
        &self,
        rank: usize,
        options: PoolOptions<'_>,
        count_include_pad: bool,
        divisor: Option<i64>,
    ) -> Result<Tensor> {
        let op = ranked(["avg_pool1d", "avg_pool2d", "avg_pool3d"], rank);
        let (window, counts) = options.resolve(op, self, rank, &[1])?;
        if self.dtype() == DType::I64 {
            let most = self
                .to_dtype(DType::F64)?
                .abs()?
                .mul(MAX_TAPS.min(window.size.iter().product()) * 4096)?;
            let means = self.exactly_as_float64(op, &most)?.avg_pool(
                rank,
                options,
                count_include_pad,
                divisor,
            )?;
            // A whole mean may have been rounded to just below itself.
            return means.mul(1.0 + 4.0 * f64::EPSILON)?.to_dtype(DType::I64);
        }
        self.check_float(op)?;
        ensure!(divisor != Some(0), Runtime, "{op}: the divisor must not be zero");
        let sizes = volume(self.shape(), rank);
        let mut sums = self.widened()?.window_sums(window, counts, rank)?;
        let mut common = 1.0;
        for axis in (3 - rank..3).filter(|_| divisor.is_none()) {
            let padding = window.padding[axis];
            let (low, high) = match count_include_pad {
                true => (0, sizes[axis] + 2 * padding),
                false => (padding, sizes[axis] + padding),
            };
            let length = |i: usize| {
                let start = i * window.stride[axis];
                (start + window.size[axis]).min(high) - start.max(low)
            };
            if [0, counts[axis] - 1].map(length) == [window.size[axis]; 2] {
                common *= window.size[axis] as f64;
            } else {
                let lengths: Vec<f32> = (0..counts[axis]).map(|i| length(i) as f32).collect();
                let shape = with_volume(&[counts[axis]], [1; 3], 2 - axis);
                sums = sums.div(&Tensor::from_slice(&lengths, &shape, self.device())?)?;
            }
        }
        sums.div(divisor.map_or(common, |divisor| divisor as f64))?.to_dtype(self.dtype())
    }

    fn window_sums(&self, window: Window, counts: [usize; 3], rank: usize) -> Result<Tensor> {
        let (leading, sizes) = (&self.shape()[..self.rank() - rank], volume(self.shape(), rank));
        let tiles = |axis: usize| {
            window.padding[axis] == 0
                && (window.stride[axis] == window.size[axis] || counts[axis] == 1)
                && counts[axis] * window.size[axis] <= sizes[axis]
        };
        if (0..3).all(tiles) {
            let (mut covered, mut shape) = (self.clone(), Shape::from_slice(leading));
            for axis in 3 - rank..3 {
                let length = counts[axis] * window.size[axis];
                if length < sizes[axis] {
                    covered = covered.narrow(axis as i64 - 3, 0, length as i64)?;
                }
                shape.extend([counts[axis], window.size[axis]]);
            }
            let within: DimSet = (0..rank).map(|i| leading.len() + 2 * i + 1).collect();
            return covered.view(shape)?.sum(within, false);
        }
        // Windows that overlap or meet the edge are a convolution of each channel with ones.
        let channels = leading[leading.len() - 1];
        let batch = if leading.len() == 2 { leading[0] } else { 1 };
        let ones = with_volume(&[channels, 1], window.size, rank);
        let ones = Tensor::filled(&ones, 1, self.dtype(), self.device())?;
        let input = self.reshape(with_volume(&[batch, channels], sizes, rank))?;
        let shape = with_volume(&[batch, channels], counts, rank);
        let conv = Convolution {
            window,
            groups: channels,
            rank,
            precision: Some(rushlight_ir::Precision::Full),
        };
        conv.run(ConvPass::Forward, &input, &ones, &shape)?.view(with_volume(leading, counts, rank))
    }

    /// The sizes before and after an adaptive pool, and its window if all its windows are alike.
    fn adaptive_geometry(
        &self,
        op: &str,
        rank: usize,
        output_size: &[i64],
    ) -> Result<([usize; 3], [usize; 3], Option<Window>)> {
        check_spatial(op, self, rank)?;
        self.check_float(op)?;
        let from = volume(self.shape(), rank);
        ensure!(
            !from.contains(&0),
            Runtime,
            "{op}: cannot pool an input of shape {}",
            ShapeText(self.shape())
        );
        let mut to = per_axis(op, "output_size", output_size, rank, 0)?;
        to[..3 - rank].fill(1);
        let even = (0..3).all(|axis| from[axis].is_multiple_of(to[axis])).then(|| {
            let size = std::array::from_fn(|axis| from[axis] / to[axis]);
            Window { size, stride: size, padding: [0; 3], dilation: [1; 3] }
        });
        Ok((from, to, even))
    }

    /// An empty result of `shape` that still passes a gradient of zero to this tensor.
    fn pooled_to_nothing(&self, shape: &[usize]) -> Result<Tensor> {
        self.narrow(-1, 0, 0)?.reshape(shape)
    }

    /// Averages the last `rank` dimensions down to `output_size`.
    pub fn adaptive_avg_pool(&self, rank: usize, output_size: &[i64]) -> Result<Tensor> {
        let op =
            ranked(["adaptive_avg_pool1d", "adaptive_avg_pool2d", "adaptive_avg_pool3d"], rank);
        let (from, to, even) = self.adaptive_geometry(op, rank, output_size)?;
        let shape = with_volume(&self.shape()[..self.rank() - rank], to, rank);
        let means = if shape.contains(&0) {
            self.pooled_to_nothing(&shape)?
        } else if let Some(window) = even {
            self.widened()?
                .window_sums(window, to, rank)?
                .div(window.size.iter().product::<usize>())?
        } else {
            let windows = AdaptiveWindows::new(from, to, self.device())?;
            let taps = windows.gather(&self.widened()?, rank)?.masked_fill(&windows.repeats, 0)?;
            taps.sum(-1, false)?
                .div(&windows.repeats.logical_not()?.sum(-1, false)?)?
                .reshape(shape)?
        };
        means.to_dtype(self.dtype())
    }

    /// Like [`Tensor::max_pool`], with windows chosen to give `output_size`.
    pub fn adaptive_max_pool(&self, rank: usize, output_size: &[i64]) -> Result<(Tensor, Tensor)> {
        let op =
            ranked(["adaptive_max_pool1d", "adaptive_max_pool2d", "adaptive_max_pool3d"], rank);
        let (from, to, even) = self.adaptive_geometry(op, rank, output_size)?;
        let shape = with_volume(&self.shape()[..self.rank() - rank], to, rank);
        if shape.contains(&0) {
            let indices = Tensor::allocate(&shape, DType::I64, self.device())?;
            return Ok((self.pooled_to_nothing(&shape)?, indices));
        }
        if let Some(window) = even {
            let (values, indices) = self.widened()?.run_max_pool(window, to, rank)?;
            return Ok((values.to_dtype(self.dtype())?, indices));
        }
        let windows = AdaptiveWindows::new(from, to, self.device())?;
        let taps = windows.gather(self, rank)?;
        let (values, winners) = taps.max_dim(-1, true)?;
        let indices = windows.places.expand(taps.shape())?.gather(-1, &winners)?;
        Ok((values.reshape(&shape)?, indices.reshape(&shape)?))
    }
}
