//! The greatest and least elements along dimensions, and where they are.

use super::positions::{counting_dtype, numbering};
use crate::prelude::*;

impl Tensor {
    /// The greatest element over `dims`. Tied elements share the gradient.
    pub fn amax(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        self.extreme("amax", ReduceOp::Max, &dims.into(), keepdim)
    }

    /// The least element over `dims`. Tied elements share the gradient.
    pub fn amin(&self, dims: impl Into<Dims>, keepdim: bool) -> Result<Tensor> {
        self.extreme("amin", ReduceOp::Min, &dims.into(), keepdim)
    }

    /// The greatest element of all.
    pub fn max(&self) -> Result<Tensor> {
        self.extreme("max", ReduceOp::Max, &Dims::ALL, false)
    }

    /// The least element of all.
    pub fn min(&self) -> Result<Tensor> {
        self.extreme("min", ReduceOp::Min, &Dims::ALL, false)
    }

    /// The greatest elements along `dim` and their indices. The first of a tie takes the gradient.
    pub fn max_dim(&self, dim: i64, keepdim: bool) -> Result<(Tensor, Tensor)> {
        self.first_extreme("max", ReduceOp::Max, dim, keepdim)
    }

    /// The least elements along `dim` and their indices. The first of a tie takes the gradient.
    pub fn min_dim(&self, dim: i64, keepdim: bool) -> Result<(Tensor, Tensor)> {
        self.first_extreme("min", ReduceOp::Min, dim, keepdim)
    }

    /// The index of the first greatest element along `dim`, or in the flattened tensor.
    pub fn argmax(&self, dim: Option<i64>, keepdim: bool) -> Result<Tensor> {
        self.extreme_position("argmax", ReduceOp::Max, dim, keepdim)
    }

    /// The index of the first least element along `dim`, or in the flattened tensor.
    pub fn argmin(&self, dim: Option<i64>, keepdim: bool) -> Result<Tensor> {
        self.extreme_position("argmin", ReduceOp::Min, dim, keepdim)
    }

    fn extreme(
        &self,
        op: &'static str,
        fold: ReduceOp,
        dims: &Dims,
        keepdim: bool,
    ) -> Result<Tensor> {
        let set = self.comparable_dims(op, dims)?;
        let out = self.fold(fold, set, keepdim, self.dtype(), self.dtype())?;
        let name = match op {
            "amax" => "AmaxBackward0",
            "amin" => "AminBackward0",
            "max" => "MaxBackward1",
            _ => "MinBackward1",
        };
        self.shared_among_ties(name, out, set, keepdim)
    }

    /// Gives `chosen`, one element of `self` along `dims`, a gradient that equal elements share.
    pub(super) fn shared_among_ties(
        &self,
        name: &'static str,
        chosen: Tensor,
        dims: DimSet,
        keepdim: bool,
    ) -> Result<Tensor> {
        Derivative::of(name, [self]).save(self).save_output().each(chosen, move |pass, _| {
            let (x, chosen) = (pass.saved(0)?, pass.saved(1)?.restore_reduced(dims, keepdim)?);
            let tied = x.eq(&chosen)?.logical_or(&x.isnan()?.logical_and(&chosen.isnan()?)?)?;
            let count = tied.sum_as(&dims.into(), true, Some(counting_dtype(x.numel())))?;
            tied.choose(&pass.grad().restore_reduced(dims, keepdim)?.div(&count)?, 0.0)
        })
    }

    fn first_extreme(
        &self,
        op: &'static str,
        fold: ReduceOp,
        dim: i64,
        keepdim: bool,
    ) -> Result<(Tensor, Tensor)> {
        let set = self.comparable_dims(op, &dim.into())?;
        let peak = self.fold(fold, set, true, self.dtype(), self.dtype())?;
        let indices = self.first_position_of(&peak, set, keepdim)?;
        let name = if fold == ReduceOp::Max { "MaxBackward0" } else { "MinBackward0" };
        let values = peak.without_reduced(set, keepdim);
        let values = Derivative::of(name, [self]).save(&indices).each(values, move |pass, _| {
            let indices = pass.saved(0)?.restore_reduced(set, keepdim)?;
            let winners = indices.marks_position(pass.input_shape(0), set)?;
            winners.choose(&pass.grad().restore_reduced(set, keepdim)?, 0.0)
        })?;
        Ok((values, indices))
    }

    fn extreme_position(
        &self,
        op: &'static str,
        fold: ReduceOp,
        dim: Option<i64>,
        keepdim: bool,
    ) -> Result<Tensor> {
        ensure!(self.dtype() != DType::Bool, Runtime, "{op}: not defined for bool tensors");
        ensure!(dim.is_some() || self.numel() > 0, Index, "{op}: the tensor has no elements");
        let set = self.comparable_dims(op, &dim.map_or(Dims::ALL, Dims::from))?;
        let peak = self.fold(fold, set, true, self.dtype(), self.dtype())?;
        self.first_position_of(&peak, set, keepdim)
    }

    /// The least position that holds `peak`: a second reduction, which fuses with the first.
    fn first_position_of(&self, peak: &Tensor, dims: DimSet, keepdim: bool) -> Result<Tensor> {
        let mut found = self.eq(peak)?;
        if self.dtype().is_float() {
            // If there is a NaN, it is the peak.
            found = found.logical_or(&self.isnan()?)?;
        }
        let count = dims.count(self.shape());
        let (positions, working) = (numbering(self.shape(), dims), counting_dtype(count));
        let candidates = self.allocate_like(working)?;
        let sources = [(&found).into(), Source::Positions(&positions), (count - 1).into()];
        candidates.write(Primitive::Select, working, &sources)?;
        Ok(candidates.fold(ReduceOp::Min, dims, keepdim, working, DType::I64)?.known_below(count))
    }

    /// Resolves dimensions along which there is something to compare.
    pub(super) fn comparable_dims(&self, op: &'static str, dims: &Dims) -> Result<DimSet> {
        let set = dims.resolve(op, self.rank())?;
        self.require_order(op)?;
        if set.count(self.shape()) == 0 {
            let shape = ShapeText(self.shape());
            ensure!(!dims.is_all(), Runtime, "{op}: a tensor of shape {shape} has no elements");
            bail!(Index, "{op}: cannot reduce an empty dimension of shape {shape}");
        }
        Ok(set)
    }

    pub(super) fn require_order(&self, op: &str) -> Result<()> {
        ensure!(!self.dtype().is_complex(), Runtime, "{op}: {} has no order", self.dtype());
        Ok(())
    }
}
