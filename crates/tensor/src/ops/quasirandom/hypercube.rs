//! Latin hypercube samples.

use super::super::generator::{Draws, Generator};
use super::{below_one, check_dtype, is_prime};
use crate::prelude::*;

/// Samples that have one point in each of the equal slices of every axis.
#[derive(Clone, Copy, Debug)]
pub struct LatinHypercube {
    pub dimensions: usize,
    /// Whether a point lies anywhere in its cell, or at the centre.
    pub scramble: bool,
    /// With 2, `p²` points also fill a `p` by `p` grid over each pair of axes, for a prime `p`.
    pub strength: usize,
}

impl LatinHypercube {
    /// A sample of `count` points, as the rows of a matrix.
    pub fn points(
        &self,
        count: usize,
        dtype: DType,
        device: Device,
        generator: Option<&Generator>,
    ) -> Result<Tensor> {
        let Self { dimensions, scramble, strength } = *self;
        check_dtype("LatinHypercube", dtype)?;
        ensure!(
            matches!(strength, 1 | 2),
            Value,
            "LatinHypercube: {strength} is not a valid strength"
        );
        let draws = Draws { shape: &[dimensions, count], device, generator };
        let cells = if strength == 1 {
            draws.bits(64)?.argsort(1, false)?
        } else {
            let keys = self.levels(count, &draws)?.bitwise_left_shift(40)?.add(&draws.bits(40)?)?;
            keys.argsort(1, false)?.argsort(1, false)?
        };
        let corners = cells.to_dtype(dtype.widened())?;
        let inside = if scramble {
            corners.add(&draws.inner_fractions(dtype)?)?
        } else {
            corners.add(0.5)?
        };
        below_one(&inside.div(count as f64)?.t()?, dtype)?.contiguous()
    }

    /// Bose's orthogonal array, with the levels of each axis in a random order.
    fn levels(&self, count: usize, draws: &Draws) -> Result<Tensor> {
        let (p, dimensions, device) = (count.isqrt(), self.dimensions, draws.device);
        ensure!(
            p * p == count && is_prime(p),
            Value,
            "LatinHypercube: {count} is not the square of a prime number"
        );
        ensure!(
            dimensions <= p + 1,
            Value,
            "LatinHypercube: {count} points are too few for {dimensions} dimensions"
        );
        let numbers = Tensor::arange_to(count, device)?;
        let axes = Tensor::arange_to(dimensions, device)?.unsqueeze(1)?;
        let rows = numbers.div_trunc(p as i64)?;
        let lines = axes.mul(&rows)?.add(&numbers)?.fmod(p as i64)?;
        let names = Draws { shape: &[dimensions, p], ..*draws }.bits(64)?.argsort(1, false)?;
        names.gather(1, &axes.eq(p as i64)?.choose(&rows, &lines)?)
    }
}
