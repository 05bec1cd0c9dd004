//! The window functions of signal processing.

use std::f64::consts::{PI, TAU};

use super::special::Bessel;
use crate::prelude::*;

/// The shape of a window.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Taper<'a> {
    /// A triangle.
    Bartlett,
    /// Half a period of a sine.
    Cosine,
    /// A sum of cosines with these weights, of alternating sign: Hann's, Hamming's, Blackman's.
    Cosines(&'a [f64]),
    /// A decay over `tau` samples to both sides of `centre`, by default the middle.
    Exponential {
        centre: Option<f64>,
        tau: f64,
    },
    Gaussian {
        std: f64,
    },
    Kaiser {
        beta: f64,
    },
}

impl Taper<'_> {
    /// The window of `length`. One that is not `symmetric` is the start of one a sample longer.
    pub fn window(
        self,
        length: i64,
        symmetric: bool,
        dtype: DType,
        device: Device,
    ) -> Result<Tensor> {
        ensure!(length >= 0, Runtime, "window: the length must not be negative, but is {length}");
        ensure!(dtype.is_float(), Runtime, "window: needs a floating-point dtype, not {dtype}");
        let n = Tensor::arange_to(length as usize, device)?.to_dtype(dtype.widened())?;
        let span = (length - i64::from(symmetric || length == 1)) as f64;
        let (offset, one) = (n.sub(span / 2.0)?, n.filled_like(1)?);
        let values = match self {
            Self::Exponential { centre, tau } => {
                n.sub(centre.unwrap_or(span / 2.0))?.abs()?.div(-tau)?.exp()?
            }
            _ if length <= 1 => one,
            Self::Bartlett => offset.abs()?.div(span / 2.0)?.rsub(1)?,
            Self::Cosine => n.add(0.5)?.mul(PI / (span + 1.0))?.sin()?,
            Self::Cosines(weights) => {
                weights.iter().enumerate().try_fold(one.mul(0)?, |sum, (order, weight)| {
                    let wave = n.mul(order as f64 * TAU / span)?.cos()?;
                    sum.add(&wave.mul(if order % 2 == 0 { *weight } else { -weight })?)
                })?
            }
            Self::Gaussian { std } => offset.div(std)?.square()?.mul(-0.5)?.exp()?,
            Self::Kaiser { beta } => {
                let height = offset.div(span / 2.0)?.square()?.rsub(1)?.clamp_min(0)?.sqrt()?;
                let scaled = |x: &Tensor| x.mul(beta)?.bessel(Bessel::ScaledI, 0);
                scaled(&height)?
                    .div(&scaled(&one)?)?
                    .mul(&height.sub(1)?.mul(beta.abs())?.exp()?)?
            }
        };
        values.to_dtype(dtype)
    }
}
