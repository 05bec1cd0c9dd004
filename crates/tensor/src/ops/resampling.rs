//! Resizing the spatial dimensions of `[batch, channels, ..]`, one dimension at a time.

use crate::prelude::*;

/// How a resized element is made from its neighbours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resampling {
    /// The element that covers its first corner.
    Nearest,
    /// The element that covers its centre.
    NearestExact,
    Linear {
        align_corners: bool,
    },
    Cubic {
        align_corners: bool,
    },
    /// Linear or cubic, with a filter that widens as the size shrinks, as in Pillow.
    Antialiased {
        cubic: bool,
        align_corners: bool,
    },
    /// The mean of the elements that it covers.
    Area,
}

/// The new size of the spatial dimensions: one number for all, or one for each.
#[derive(Clone, Copy, Debug)]
pub enum Resize<'a> {
    To(&'a [i64]),
    /// Positions follow the factors, or with `recompute` the ratio of the rounded sizes.
    By {
        factors: &'a [f64],
        recompute: bool,
    },
}

/// Keys' cubic kernel with `slope` at distance 1: within that distance, or from there to 2.
fn keys(distance: &Tensor, slope: f64, is_near: bool) -> Result<Tensor> {
    match is_near {
        true => distance.mul(slope + 2.0)?.sub(slope + 3.0)?.mul(&distance.square()?)?.add(1),
        false => distance.sub(5)?.mul(distance)?.add(8)?.mul(distance)?.sub(4)?.mul(slope),
    }
}

/// The weight of the element `offset` (-1 to 2) on from the one that a point is `fraction` past.
pub(super) fn cubic_weight(fraction: &Tensor, offset: i64) -> Result<Tensor> {
    let distance = if offset <= 0 { fraction.sub(offset)? } else { fraction.rsub(offset)? };
    keys(&distance, -0.75, matches!(offset, 0 | 1))
}

/// One dimension's change of size.
#[derive(Clone, Copy)]
struct Axis {
    dim: i64,
    from: usize,
    to: usize,
    /// Input elements to one output element.
    step: f64,
}

impl Axis {
    fn ramp(self, dtype: DType, device: Device) -> Result<Tensor> {
        Tensor::arange_to(self.to, device)?.to_dtype(dtype)
    }

    /// The elements of `input` at whole `positions`, which are held to the input's range.
    fn pick(self, input: &Tensor, positions: &Tensor) -> Result<Tensor> {
        let last = self.from as i64 - 1;
        let indices = positions.to_dtype(DType::I64)?.clamp_min(0)?.clamp_max(last)?;
        indices.set_value_range(0, last);
        input.index_select(self.dim, &indices)
    }

    fn nearest(self, input: &Tensor, shift: f64) -> Result<Tensor> {
        let repeats = self.to / self.from;
        if self.to.is_multiple_of(self.from) && self.step == self.from as f64 / self.to as f64 {
            let mut sizes = Shape::from_slice(input.shape());
            sizes.insert(self.dim as usize + 1, repeats);
            return input.unsqueeze(self.dim + 1)?.expand(sizes)?.flatten(self.dim, self.dim + 1);
        }
        self.pick(input, &self.ramp(DType::F32, input.device())?.add(shift)?.mul(self.step)?)
    }

    fn filter(self, input: &Tensor, cubic: bool, align_corners: bool) -> Result<Tensor> {
        let aligned = if self.to > 1 { (self.from - 1) as f64 / (self.to - 1) as f64 } else { 0.0 };
        let step = if align_corners { aligned } else { self.step };
        let support = step.max(1.0) * if cubic { 2.0 } else { 1.0 };
        let taps = (2 * support.ceil() as usize + 1).min(self.from);
        let centres =
            self.ramp(input.dtype(), input.device())?.add(0.5)?.mul(step)?.unsqueeze(1)?;
        let first = centres.add(0.5 - support)?.floor()?.clamp_min(0)?;
        let positions = first.add(&Tensor::arange_to(taps, input.device())?)?;
        let distance = positions.add(0.5)?.sub(&centres)?.abs()?.div(step.max(1.0))?;
        let weights = match cubic {
            true => distance
                .lt(1)?
                .choose(&keys(&distance, -0.5, true)?, &keys(&distance, -0.5, false)?)?,
            false => distance.rsub(1)?,
        };
        let counts =
            distance.lt(if cubic { 2 } else { 1 })?.logical_and(&positions.lt(self.from)?)?;
        let weights = counts.choose(&weights, 0)?;
        let mut along = Shape::from_elem(1, input.rank() + 1 - self.dim as usize);
        (along[0], along[1]) = (self.to, taps);
        let weights = weights.div(&weights.sum(1, true)?)?.view(&along)?;
        let values =
            self.pick(input, &positions.flatten(0, 1)?)?.unflatten(self.dim, [self.to, taps])?;
        counts.view(&along)?.choose(&values, 0)?.mul(&weights)?.sum(self.dim + 1, false)
    }

    fn blend(self, input: &Tensor, cubic: bool, align_corners: bool) -> Result<Tensor> {
        let ramp = self.ramp(input.dtype(), input.device())?;
        let positions = if align_corners {
            ramp.mul((self.from - 1) as f64 / (self.to - 1).max(1) as f64)?
        } else {
            let centres = ramp.add(0.5)?.mul(self.step)?.sub(0.5)?;
            if cubic { centres } else { centres.clamp_min(0)? }
        };
        let below = positions.floor()?;
        let mut along = Shape::from_elem(1, input.rank() - self.dim as usize);
        along[0] = self.to;
        let fraction = positions.sub(&below)?.view(along)?;
        let tap = |offset: i64| {
            let weight = match cubic {
                true => cubic_weight(&fraction, offset)?,
                false => fraction.sub(offset)?.abs()?.rsub(1)?,
            };
            self.pick(input, &below.add(offset)?)?.mul(&weight)
        };
        let inner = tap(0)?.add(&tap(1)?)?;
        if cubic { inner.add(&tap(-1)?)?.add(&tap(2)?) } else { Ok(inner) }
    }
}

impl Resize<'_> {
    fn axes(self, shape: &[usize]) -> Result<Vec<Axis>> {
        let given = match self {
            Self::To(sizes) => sizes.len(),
            Self::By { factors, .. } => factors.len(),
        };
        let shown = ShapeText(shape);
        ensure!(
            given == 1 || given == shape.len() - 2,
            Value,
            "interpolate: got {given} sizes or factors for an input of shape {shown}"
        );
        let axis = |dim: usize| {
            let (from, place) = (shape[dim], (dim - 2) % given);
            let (to, step) = match self {
                Self::To(sizes) => (sizes[place], None),
                Self::By { factors, recompute } => (
                    (from as f64 * factors[place]) as i64,
                    (!recompute).then(|| 1.0 / factors[place]),
                ),
            };
            ensure!(
                from > 0 && to > 0,
                Runtime,
                "interpolate: cannot resize dimension {dim} of {shown} to {to}"
            );
            Ok(Axis {
                dim: dim as i64,
                from,
                to: to as usize,
                step: step.unwrap_or(from as f64 / to as f64),
            })
        };
        (2..shape.len()).map(axis).collect()
    }
}

impl Tensor {
    /// Resizes the one to three dimensions after the batch and the channels.
    pub fn interpolate(&self, resize: Resize<'_>, mode: Resampling) -> Result<Tensor> {
        ensure!(
            (3..=5).contains(&self.rank()),
            NotImplemented,
            "interpolate: only 3-D, 4-D and 5-D inputs are supported, but got shape {}",
            ShapeText(self.shape())
        );
        let axes = resize.axes(self.shape())?;
        if mode == Resampling::Area {
            let sizes: Vec<i64> = axes.iter().map(|axis| axis.to as i64).collect();
            return self.adaptive_avg_pool(axes.len(), &sizes);
        }
        let mut out = self.clone();
        for axis in axes.into_iter().rev() {
            out = match mode {
                Resampling::Linear { .. } | Resampling::Nearest if axis.from == axis.to => out,
                Resampling::Linear { align_corners } | Resampling::Cubic { align_corners } => {
                    let cubic = matches!(mode, Resampling::Cubic { .. });
                    out.in_fractions(|x| axis.blend(x, cubic, align_corners))?
                }
                Resampling::Antialiased { .. } if axis.from == axis.to => out,
                Resampling::Antialiased { cubic, align_corners } => {
                    out.in_fractions(|x| axis.filter(x, cubic, align_corners))?
                }
                Resampling::NearestExact => axis.nearest(&out, 0.5)?,
                _ => axis.nearest(&out, 0.0)?,
            };
        }
        // The result never aliases the input; a copy of a temporary costs nothing.
        out.to_dtype(self.dtype())?.copy_in(MemoryFormat::Contiguous)
    }

    /// Resamples in floats. Bytes are rounded after each dimension, as Pillow's are.
    fn in_fractions(&self, resample: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Tensor> {
        if self.dtype() != DType::U8 {
            self.check_float("interpolate")?;
            return resample(&self.widened()?);
        }
        let levels = resample(&self.to_dtype(DType::F32)?)?.add(0.5)?;
        levels.clamp(Some(0.into()), Some(255.into()))?.to_dtype(DType::U8)
    }

    /// Moves channels into blocks of `factor` by `factor` pixels.
    pub fn pixel_shuffle(&self, factor: i64) -> Result<Tensor> {
        let block = usize::try_from(factor).ok().and_then(|f| f.checked_mul(f)).unwrap_or(0);
        let f = factor as usize;
        match *self.shape() {
            [.., c, h, w] if block > 0 && c.is_multiple_of(block) => {
                self.regroup([c / block, f, f, h, w], [0, 3, 1, 4, 2], [c / block, h * f, w * f])
            }
            ref shape => bail!(
                Runtime,
                "pixel_shuffle: cannot upscale shape {} by {factor}",
                ShapeText(shape)
            ),
        }
    }

    /// The inverse of [`Tensor::pixel_shuffle`].
    pub fn pixel_unshuffle(&self, factor: i64) -> Result<Tensor> {
        let f = factor as usize;
        match *self.shape() {
            [.., c, h, w]
                if (1..1 << 16).contains(&factor) && h.is_multiple_of(f) && w.is_multiple_of(f) =>
            {
                self.regroup([c, h / f, f, w / f, f], [0, 2, 4, 1, 3], [c * f * f, h / f, w / f])
            }
            ref shape => bail!(
                Runtime,
                "pixel_unshuffle: cannot downscale shape {} by {factor}",
                ShapeText(shape)
            ),
        }
    }

    /// Splits the last three dimensions into five, reorders those, and merges them into three.
    fn regroup(&self, split: [usize; 5], order: [usize; 5], merged: [usize; 3]) -> Result<Tensor> {
        let leading = &self.shape()[..self.rank() - 3];
        let dims: Vec<usize> =
            (0..leading.len()).chain(order.map(|dim| leading.len() + dim)).collect();
        let moved = self.reshape([leading, &split].concat())?.permute(dims)?;
        moved.copy_in(MemoryFormat::Contiguous)?.view([leading, &merged].concat())
    }

    /// Deals the channels out of `groups` groups in turn.
    pub fn channel_shuffle(&self, groups: i64) -> Result<Tensor> {
        ensure!(
            self.rank() > 2 && groups > 0 && self.shape()[1].is_multiple_of(groups as usize),
            Runtime,
            "channel_shuffle: cannot split the channels of {} into {groups} groups",
            ShapeText(self.shape())
        );
        let grouped = self.unflatten(1, [groups, self.shape()[1] as i64 / groups])?;
        grouped.transpose(1, 2)?.copy_in(MemoryFormat::Contiguous)?.view(self.shape())
    }
}
