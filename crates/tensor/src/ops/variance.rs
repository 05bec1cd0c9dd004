//! Variance and standard deviation.

use super::sums::require_fractions;
use crate::prelude::*;

impl Tensor {
    /// The sum of squared deviations over `dims`, divided by their number less `correction`.
    pub fn var(&self, dims: impl Into<Dims>, correction: f64, keepdim: bool) -> Result<Tensor> {
        self.wide_variance("var", &dims.into(), correction, keepdim)?.to_dtype(self.dtype().real())
    }

    /// The square root of [`Tensor::var`]. Its gradient is zero where it is zero.
    pub fn std(&self, dims: impl Into<Dims>, correction: f64, keepdim: bool) -> Result<Tensor> {
        let variance = self.wide_variance("std", &dims.into(), correction, keepdim)?;
        let root = untracked(|| variance.sqrt())?;
        let root = Derivative::of("StdBackward0", [&variance]).save_output().pointwise().each(
            root,
            |pass, _| {
                let root = pass.saved(0)?;
                pass.grad().div(&root.mul(2.0)?)?.masked_fill(&root.eq(0.0)?, 0.0)
            },
        )?;
        root.to_dtype(self.dtype().real())
    }

    /// The variance, in float32 for the halves.
    fn wide_variance(
        &self,
        op: &'static str,
        dims: &Dims,
        correction: f64,
        keepdim: bool,
    ) -> Result<Tensor> {
        require_fractions(op, self.dtype())?;
        let set = dims.resolve(op, self.rank())?;
        let freedom = (set.count(self.shape()) as f64 - correction).max(0.0);
        let out = untracked(|| {
            self.deviations(set)?.squared_magnitude()?.sum(dims, keepdim)?.div(freedom)
        })?;
        Derivative::of("VarBackward0", [self]).save(self).each(out, move |pass, _| {
            let scale = pass.grad().mul(2.0 / freedom)?.restore_reduced(set, keepdim)?;
            pass.saved(0)?.deviations(set)?.mul(&scale)
        })
    }

    fn deviations(&self, dims: DimSet) -> Result<Tensor> {
        let x = self.to_dtype(self.dtype().widened())?;
        x.sub(&x.mean(dims, true)?)
    }

    pub(super) fn squared_magnitude(&self) -> Result<Tensor> {
        if !self.dtype().is_complex() {
            return self.square();
        }
        let (real, imaginary) = self.parts()?;
        real.square()?.add(&imaginary.square()?)
    }
}
