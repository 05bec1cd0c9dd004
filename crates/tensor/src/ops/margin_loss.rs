//! Losses that ask for a margin between scores or distances.

use super::class_loss::{checked_classes, weights_of};
use super::loss::Reduction;
use crate::prelude::*;

/// Keeps the cosine of a zero vector finite.
const COSINE_EPS: f64 = 1e-12;

fn reduce(losses: Tensor, reduction: Reduction) -> Result<Tensor> {
    let dtype = losses.dtype();
    reduction.apply(losses, dtype)
}

fn check_same_rank(op: &str, tensors: [&Tensor; 3]) -> Result<()> {
    let [a, b, c] = tensors.map(|tensor| ShapeText(tensor.shape()));
    ensure!(
        tensors.iter().all(|tensor| tensor.rank() == tensors[0].rank()),
        Runtime,
        "{op}: the operands must have the same number of dimensions, but got {a}, {b} and {c}"
    );
    Ok(())
}

/// The settings of [`Tensor::triplet_margin_loss`].
#[derive(Clone, Copy, Debug)]
pub struct TripletOptions {
    pub margin: f64,
    /// The order of the norm.
    pub p: f64,
    pub eps: f64,
    /// Whether the positive's distance to the negative counts if it is the smaller.
    pub swap: bool,
}

impl Tensor {
    /// `log(1 + exp(-target * x))`.
    pub fn soft_margin_loss(&self, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
        reduction.apply(self.widened()?.mul(target)?.log_sigmoid()?.neg()?, self.dtype())
    }

    /// `x` where the target is 1, and `max(0, margin - x)` where it is -1.
    pub fn hinge_embedding_loss(
        &self,
        target: &Tensor,
        margin: f64,
        reduction: Reduction,
    ) -> Result<Tensor> {
        let apart = target.ne(1)?.choose(&self.rsub(margin)?.clamp_min(0)?, 0)?;
        reduce(apart.add(&target.ne(-1)?.choose(self, 0)?)?, reduction)
    }

    /// `max(0, margin - target * (self - other))`.
    pub fn margin_ranking_loss(
        &self,
        other: &Tensor,
        target: &Tensor,
        margin: f64,
        reduction: Reduction,
    ) -> Result<Tensor> {
        check_same_rank("margin_ranking_loss", [self, other, target])?;
        reduce(self.sub(other)?.mul(target)?.rsub(margin)?.clamp_min(0)?, reduction)
    }

    /// `1 - cosine` where the target is 1, and `max(0, cosine - margin)` where it is -1.
    pub fn cosine_embedding_loss(
        &self,
        other: &Tensor,
        target: &Tensor,
        margin: f64,
        reduction: Reduction,
    ) -> Result<Tensor> {
        let [a, b, t] = [self, other, target].map(|tensor| ShapeText(tensor.shape()));
        ensure!(
            target.rank() <= 1 && [self.rank(), other.rank()] == [target.rank() + 1; 2],
            Runtime,
            "cosine_embedding_loss: expected one target for each pair of vectors, but got {a}, {b} and {t}"
        );
        let dot = |a: &Tensor, b: &Tensor| a.mul(b)?.sum(-1, false);
        let lengths =
            dot(self, self)?.add(COSINE_EPS)?.mul(&dot(other, other)?.add(COSINE_EPS)?)?;
        let cosine = dot(self, other)?.div(&lengths.sqrt()?)?;
        let apart = target.eq(-1)?.choose(&cosine.sub(margin)?.clamp_min(0)?, 0)?;
        reduce(target.eq(1)?.choose(&cosine.rsub(1)?, &apart)?, reduction)
    }

    /// How far this anchor is from being nearer to `positive` than to `negative` by the margin.
    pub fn triplet_margin_loss(
        &self,
        positive: &Tensor,
        negative: &Tensor,
        options: TripletOptions,
        reduction: Reduction,
    ) -> Result<Tensor> {
        let TripletOptions { margin, p, eps, swap } = options;
        ensure!(
            margin > 0.0,
            Value,
            "triplet_margin_loss: margin must be greater than 0, got {margin}"
        );
        check_same_rank("triplet_margin_loss", [self, positive, negative])?;
        let distance = |a: &Tensor, b: &Tensor| a.pairwise_distance(b, p, eps, false);
        let mut far = distance(self, negative)?;
        if swap {
            far = far.minimum(&distance(positive, negative)?)?;
        }
        reduce(distance(self, positive)?.add(margin)?.sub(&far)?.clamp_min(0)?, reduction)
    }

    /// The mean over the other classes of `max(0, margin - x[target] + x[class]) ** p`.
    pub fn multi_margin_loss(
        &self,
        target: &Tensor,
        p: i64,
        margin: f64,
        weight: Option<&Tensor>,
        reduction: Reduction,
    ) -> Result<Tensor> {
        const OP: &str = "multi_margin_loss";
        ensure!(p == 1 || p == 2, Value, "{OP}: only p == 1 and p == 2 are supported, but got {p}");
        ensure!(
            weight.is_none_or(|weight| weight.rank() == 1),
            Value,
            "{OP}: the weight must be a vector"
        );
        self.check_float(OP)?;
        let (rows, classes) = match *self.shape() {
            [rows, classes] => (rows, classes),
            _ => (1, self.numel()),
        };
        let (input, wanted) = (ShapeText(self.shape()), ShapeText(target.shape()));
        ensure!(
            self.rank() <= 2 && classes > 0 && target.rank() <= 1 && target.numel() == rows,
            Runtime,
            "{OP}: a target of shape {wanted} does not fit an input of shape {input}"
        );
        let scores = self.widened()?.reshape([rows, classes])?;
        let chosen = checked_classes(OP, &target.reshape([rows, 1])?, classes, None)?;
        let lack = scores.sub(&scores.gather(1, &chosen)?)?.add(margin)?.relu()?;
        let lack = if p == 2 { lack.square()? } else { lack };
        let mut losses = lack
            .masked_fill(&chosen.marks_position(scores.shape(), DimSet::one(1))?, 0)?
            .mean(1, true)?;
        if let Some(weight) = weight {
            losses = losses.mul(&weights_of(OP, weight, &chosen, self, classes)?)?;
        }
        reduction.apply(losses.reshape(target.shape())?, self.dtype())
    }

    /// The hinge loss of each listed class against each other one. A row's list ends at a -1.
    pub fn multilabel_margin_loss(&self, target: &Tensor, reduction: Reduction) -> Result<Tensor> {
        const OP: &str = "multilabel_margin_loss";
        let (shape, given) = (ShapeText(self.shape()), ShapeText(target.shape()));
        ensure!(
            self.rank() <= 2
                && shape.0.last() != Some(&0)
                && (shape.0 == given.0 || self.numel() * target.numel() == 1),
            Runtime,
            "{OP}: needs one or two dimensions of classes, but got {shape} and a target of {given}"
        );
        self.check_float(OP)?;
        super::gather::require_int64(OP, target)?;
        let x = if self.rank() == 0 { self.unsqueeze(0)? } else { self.clone() }.widened()?;
        let (target, classes) = (target.reshape(x.shape())?, x.size(-1)?);
        let is_listed = target.lt(0)?.cumsum(-1, None)?.eq(0)?;
        let valid = target.ge(-1)?.logical_and(&target.lt(classes)?)?;
        let target = target.provided(OP, &valid, "a target is out of range")?;
        let listed = is_listed.choose(&target, 0)?.clamp_max(classes - 1)?.known_below(classes);
        let is_rival = listed
            .zeros_like()?
            .scatter_add(-1, &listed, &is_listed.to_dtype(DType::I64)?)?
            .eq(0)?;
        let hinges =
            x.unsqueeze(-2)?.sub(&x.gather(-1, &listed)?.unsqueeze(-1)?)?.add(1)?.relu()?;
        let counts = is_listed.unsqueeze(-1)?.logical_and(&is_rival.unsqueeze(-2)?)?;
        reduction
            .apply(counts.choose(&hinges, 0)?.sum([-2, -1], false)?.div(classes)?, self.dtype())
    }

    /// The binary cross-entropy of logits, averaged over the classes in the last dimension.
    pub fn multilabel_soft_margin_loss(
        &self,
        target: &Tensor,
        weight: Option<&Tensor>,
        reduction: Reduction,
    ) -> Result<Tensor> {
        let x = self.widened()?;
        let losses = target.rsub(1)?.mul(&x)?.sub(&x.log_sigmoid()?)?;
        let losses = weight.map_or(Ok(losses.clone()), |weight| losses.mul(weight))?;
        reduction
            .apply(losses.sum(self.rank() as i64 - 1, false)?.div(self.size(-1)?)?, self.dtype())
    }
}
