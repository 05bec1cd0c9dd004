//! Polynomials, as coefficients along the first dimension, lowest power first.

use crate::prelude::*;

impl Tensor {
    fn check_coefficients(&self, op: &str, least: usize) -> Result<()> {
        ensure!(
            self.rank() == 1 && self.numel() >= least,
            Value,
            "{op}: expected a vector of at least {least} numbers, but got shape {}",
            ShapeText(self.shape())
        );
        Ok(())
    }

    /// The values at `x`, by Horner's rule. Each coefficient broadcasts with `x`.
    pub fn polyval(&self, x: &Tensor) -> Result<Tensor> {
        let coefficients = self.unbind(0)?;
        let Some((highest, rest)) = coefficients.split_last() else { return x.zeros_like() };
        let start = highest.add(&x.zeros_like()?)?;
        rest.iter().rev().try_fold(start, |value, coefficient| value.mul(x)?.add(coefficient))
    }

    /// Part of the convolution of two vectors, which is the product of two polynomials: `count`
    /// elements from `start` on.
    pub fn convolve(&self, other: &Tensor, start: i64, count: i64) -> Result<Tensor> {
        self.check_coefficients("convolve", 1)?;
        other.check_coefficients("convolve", 1)?;
        let (long, short) =
            if self.numel() >= other.numel() { (self, other) } else { (other, self) };
        let (size, dtype) = (short.numel() as i64, promote_types(self.dtype(), other.dtype())?);
        let padded = long.pad_constant(&[size - 1, size - 1], 0)?;
        let windows = padded.unfold(0, size, 1)?.narrow(0, start, count)?;
        windows.mul(&short.flip(0)?)?.sum_as(&Dims::from(1), false, Some(dtype))
    }

    /// The polynomial with these roots whose highest coefficient is 1.
    pub fn polynomial_from_roots(&self) -> Result<Tensor> {
        self.check_coefficients("polyfromroots", 0)?;
        let one = Tensor::filled(&[1], 1, self.dtype(), self.device())?;
        self.unbind(0)?.iter().try_fold(one, |product, root| {
            product.pad_constant(&[1, 0], 0)?.sub(&product.pad_constant(&[0, 1], 0)?.mul(root)?)
        })
    }

    /// A matrix whose eigenvalues are the roots. The highest coefficient must not be zero.
    pub fn companion(&self) -> Result<Tensor> {
        self.check_coefficients("companion", 2)?;
        let degree = self.numel() as i64 - 1;
        let top = self.narrow(0, 0, degree)?.flip(0)?.div(&self.select(0, -1)?)?.neg()?;
        let shift = Tensor::eye(degree - 1, degree, top.dtype(), self.device())?;
        Tensor::cat(&[top.unsqueeze(0)?, shift], 0)
    }

    /// The derivative, or with `integrate` the integral that is 0 at 0.
    pub fn polynomial_calculus(&self, integrate: bool) -> Result<Tensor> {
        self.check_coefficients(if integrate { "polyint" } else { "polyder" }, 0)?;
        let powers = Tensor::arange_to(self.numel(), self.device())?;
        if integrate {
            return self.div(&powers.add(1)?)?.pad_constant(&[1, 0], 0);
        }
        self.mul(&powers)?.slice(0, Some(1), None, 1)
    }
}
