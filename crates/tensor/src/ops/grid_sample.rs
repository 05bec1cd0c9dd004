//! Reading images and volumes at arbitrary coordinates.

use super::resampling::{Resampling, cubic_weight};
use crate::prelude::*;

/// What lies beyond the edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outside {
    Zeros,
    Border,
    Reflection,
}

/// One spatial dimension of the input.
#[derive(Clone, Copy)]
struct Axis {
    size: usize,
    outside: Outside,
    align_corners: bool,
}

/// A pixel for each point, and its weight.
struct Tap {
    place: Tensor,
    is_inside: Tensor,
    weight: Option<Tensor>,
}

impl Axis {
    /// From -1 and 1 at the edges to pixels.
    fn position(self, coordinate: &Tensor) -> Result<Tensor> {
        match self.align_corners {
            true => coordinate.add(1)?.mul((self.size - 1) as f64 / 2.0),
            false => coordinate.add(1)?.mul(self.size)?.sub(1)?.div(2),
        }
    }

    fn brought_inside(self, position: &Tensor) -> Result<Tensor> {
        let last = (self.size - 1) as f64;
        let (low, span) = if self.align_corners { (0.0, last) } else { (-0.5, last + 1.0) };
        let x = match self.outside {
            Outside::Zeros => return Ok(position.clone()),
            Outside::Reflection if span > 0.0 => {
                let phase = position.sub(low)?.abs()?.fmod(2.0 * span)?;
                phase.lt(span)?.choose(&phase, &phase.rsub(2.0 * span)?)?.add(low)?
            }
            _ => position.clone(),
        };
        // Unlike `clamp`, this has no slope on the edge itself.
        x.gt(0)?.choose(&x.ge(last)?.choose(last, &x)?, 0)
    }

    fn tap(self, pixel: &Tensor, weight: Option<Tensor>) -> Result<Tap> {
        let is_inside = pixel.ge(0)?.logical_and(&pixel.lt(self.size)?)?;
        let place = is_inside.choose(&pixel.detach(), 0)?.to_dtype(DType::I64)?;
        Ok(Tap { place: place.clamp_max(self.size - 1)?, is_inside, weight })
    }

    fn taps(self, coordinate: &Tensor, mode: Resampling) -> Result<Vec<Tap>> {
        let position = self.position(coordinate)?;
        if let Resampling::Cubic { .. } = mode {
            let below = position.detach().floor()?;
            let tap = |offset: i64| {
                let weight = cubic_weight(&position.sub(&below)?, offset)?;
                self.tap(&self.brought_inside(&below.add(offset)?)?, Some(weight))
            };
            return (-1..3).map(tap).collect();
        }
        let position = self.brought_inside(&position)?;
        if mode == Resampling::Nearest {
            // The weight is 1, and gives the grid its gradient of zero.
            let pixel = position.round()?;
            let weight = pixel.isfinite()?.choose(&pixel, 0)?.mul(0)?.add(1)?;
            return Ok(vec![self.tap(&pixel, position.is_tracked().then_some(weight))?]);
        }
        let below = position.detach().floor()?;
        let fraction = position.sub(&below)?;
        Ok(vec![
            self.tap(&below, Some(fraction.rsub(1)?))?,
            self.tap(&below.add(1)?, Some(fraction))?,
        ])
    }
}

impl Tap {
    /// This tap on slower dimensions, with `other` on one of `size` after them.
    fn then(&self, other: &Tap, size: usize) -> Result<Tap> {
        Ok(Tap {
            place: self.place.mul(size)?.add(&other.place)?,
            is_inside: self.is_inside.logical_and(&other.is_inside)?,
            weight: self
                .weight
                .as_ref()
                .zip(other.weight.as_ref())
                .map(|(a, b)| a.mul(b))
                .transpose()?,
        })
    }
}

impl Tensor {
    /// The values of `[batch, channels, ..]` at a `grid` of `[batch, .., coordinates]`. Coordinates
    /// start with the last dimension's, and run from -1 to 1 between the corners.
    pub fn grid_sample(
        &self,
        grid: &Tensor,
        mode: Resampling,
        outside: Outside,
        align_corners: bool,
    ) -> Result<Tensor> {
        const OP: &str = "grid_sample";
        let (shape, points) = (self.shape(), grid.shape());
        ensure!(
            matches!(shape.len(), 4 | 5)
                && points.len() == shape.len()
                && (points[0], points[points.len() - 1]) == (shape[0], shape.len() - 2)
                && !shape[2..].contains(&0),
            Runtime,
            "{OP}: cannot sample an input of shape {} at a grid of shape {}",
            ShapeText(shape),
            ShapeText(points)
        );
        let is_known = match mode {
            Resampling::Cubic { .. } => shape.len() == 4,
            _ => matches!(mode, Resampling::Nearest | Resampling::Linear { .. }),
        };
        ensure!(is_known, Runtime, "{OP}: {mode:?} does not apply to {} dimensions", shape.len());
        self.check_float(OP)?;
        same_device(OP, [self, grid])?;
        super::product::same_dtype(OP, self, [grid])?;

        let coordinates = grid.widened()?.flatten(1, -2)?.unsqueeze(1)?.unbind(-1)?;
        let mut taps = Vec::<Tap>::new();
        for (&size, coordinate) in shape[2..].iter().zip(coordinates.iter().rev()) {
            let own = Axis { size, outside, align_corners }.taps(coordinate, mode)?;
            let pairs = taps.iter().flat_map(|slow| own.iter().map(|fast| slow.then(fast, size)));
            taps = if taps.is_empty() { own } else { pairs.collect::<Result<_>>()? };
        }
        let pixels = self.widened()?.flatten(2, -1)?;
        let sizes = [shape[0], shape[1], coordinates[0].shape()[2]];
        let mut sum = pixels.constant(0)?;
        for Tap { place, is_inside, weight } in taps {
            let place = place.known_below(pixels.shape()[2]).expand(sizes)?;
            let value = is_inside.choose(&pixels.gather(2, &place)?, 0)?;
            sum = sum.add(&weight.map_or(Ok(value.clone()), |weight| value.mul(&weight))?)?;
        }
        sum.unflatten(2, &points[1..points.len() - 1])?.to_dtype(self.dtype())?.contiguous()
    }

    /// The grid at which these affine maps, `[batch, rank, rank + 1]`, sample an output of `size`.
    pub fn affine_grid(&self, size: &[i64], align_corners: bool) -> Result<Tensor> {
        let (rank, shown) = (size.len().saturating_sub(2), ShapeText(size));
        ensure!(
            matches!(rank, 2 | 3),
            NotImplemented,
            "affine_grid: size {shown} is not 4-D or 5-D"
        );
        ensure!(
            self.dtype().is_float()
                && size.iter().all(|&length| length > 0)
                && self.shape() == [size[0] as usize, rank, rank + 1],
            Value,
            "affine_grid: {} maps of shape {} do not suit a size of {shown}",
            self.dtype(),
            ShapeText(self.shape())
        );
        let mut shape = Shape::from_elem(1, rank + 2);
        (shape[0], shape[rank + 1]) = (size[0] as usize, rank);
        let column = |index: usize| self.select(2, index as i64)?.reshape(&shape);
        let mut grid = column(rank)?;
        for (index, &length) in size[2..].iter().rev().enumerate() {
            let edge = if align_corners { (length > 1).into() } else { 1.0 - 1.0 / length as f64 };
            let ramp = Tensor::linspace(-edge, edge, length, Some(self.dtype()), self.device())?;
            let mut along = Shape::from_elem(1, index + 2);
            along[0] = length as usize;
            grid = grid.add(&ramp.view(along)?.mul(&column(index)?)?)?;
        }
        grid.contiguous()
    }
}
