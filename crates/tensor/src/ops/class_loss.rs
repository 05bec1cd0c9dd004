//! Losses of class scores: `[classes]`, or `[batch, classes, ..]`.

use rushlight_ir::ErrorKind;

use super::loss::Reduction;
use super::product::same_dtype;
use super::softmax::{Exponentials, log_softmax_backward};
use rushlight_ir::Check;

use crate::prelude::*;

/// The settings of [`Tensor::nll_loss`] and [`Tensor::cross_entropy`].
#[derive(Clone, Copy)]
pub struct ClassOptions<'a> {
    /// A factor for each class. `Mean` then divides by the sum of the targets' factors.
    pub weight: Option<&'a Tensor>,
    /// Targets equal to this count for nothing.
    pub ignore_index: i64,
    pub reduction: Reduction,
}

impl Default for ClassOptions<'_> {
    fn default() -> Self {
        Self { weight: None, ignore_index: -100, reduction: Reduction::Mean }
    }
}

/// `target` with 0 in place of `ignored`, checked like an index: now on the CPU, later on a GPU.
pub(crate) fn checked_classes(
    op: &'static str,
    target: &Tensor,
    classes: usize,
    ignored: Option<i64>,
) -> Result<Tensor> {
    let dtype = target.dtype();
    ensure!(
        matches!(dtype, DType::I64 | DType::U8),
        Runtime,
        "{op}: target classes must be int64, not {dtype}"
    );
    if target.numel() == 0 {
        return target.to_dtype(DType::I64);
    }
    let valid = 0..classes as i64;
    ensure!(classes > 0, Index, "{op}: there are targets, but no classes");
    if target.value_outside(0, valid.end - 1)?.is_some() {
        let is_stray = |class: &i64| !valid.contains(class) && Some(*class) != ignored;
        if let Some(stray) = target.all_samples()?.to_vec::<i64>()?.into_iter().find(is_stray) {
            bail!(Index, "{op}: target {stray} is out of bounds for {classes} classes");
        }
    }
    let mut target = target.to_dtype(DType::I64)?;
    if let Some(ignored) = ignored {
        target = target.eq(ignored)?.choose(0, &target)?;
    }
    Ok(target.checked_below(Check { op, ..Check::ANY }, classes, false)?.known_below(classes))
}

fn check_weight(op: &str, weight: &Tensor, input: &Tensor, classes: usize) -> Result<()> {
    let shape = ShapeText(weight.shape());
    ensure!(
        weight.shape() == [classes],
        Runtime,
        "{op}: expected a weight for each of {classes} classes, but got shape {shape}"
    );
    same_device(op, [input, weight])?;
    same_dtype(op, input, [weight])
}

/// The weight of each of the `chosen` classes.
pub(crate) fn weights_of(
    op: &str,
    weight: &Tensor,
    chosen: &Tensor,
    input: &Tensor,
    classes: usize,
) -> Result<Tensor> {
    check_weight(op, weight, input, classes)?;
    weight.widened()?.take(chosen)
}

/// The targets of a call, with the class dimension put back at size 1.
struct Targets {
    dims: DimSet,
    dim: i64,
    classes: Tensor,
    counts: Tensor,
    weights: Option<Tensor>,
}

fn class_dim(op: &str, input: &Tensor) -> Result<usize> {
    ensure!(input.rank() > 0, Value, "{op}: the input needs a dimension of classes");
    input.check_float(op)?;
    Ok(usize::from(input.rank() > 1))
}

/// `weight`, shaped to broadcast along the class dimension of `input`.
fn along_classes(weight: &Tensor, input: &Tensor) -> Result<Tensor> {
    let mut shape = Shape::from_elem(1, input.rank().max(2) - 1);
    shape[0] = weight.numel();
    weight.widened()?.view(shape)
}

impl Targets {
    fn new(
        op: &'static str,
        input: &Tensor,
        target: &Tensor,
        options: ClassOptions<'_>,
    ) -> Result<Self> {
        let dim = class_dim(op, input)?;
        let (dims, count) = (DimSet::one(dim), input.shape()[dim]);
        let (expected, given) = (dims.dropped_shape(input.shape()), target.shape());
        if *given != *expected {
            let batches_differ = dim == 1 && given.first() != expected.first();
            let kind = if batches_differ { ErrorKind::Value } else { ErrorKind::Runtime };
            let [input, expected, given] = [input.shape(), &expected, given].map(ShapeText);
            let message = format!(
                "{op}: an input of shape {input} needs a target of shape {expected}, but got {given}"
            );
            return Err(Error::new(kind, message));
        }
        same_device(op, [input, target])?;
        let target = target.unsqueeze(dim as i64)?;
        let classes = checked_classes(op, &target, count, Some(options.ignore_index))?;
        let weights = options
            .weight
            .map(|weight| weights_of(op, weight, &classes, input, count))
            .transpose()?;
        let counts = target.to_dtype(DType::I64)?.ne(options.ignore_index)?;
        Ok(Self { dims, dim: dim as i64, classes, counts, weights })
    }

    fn weighted(&self, losses: Tensor) -> Result<Tensor> {
        self.weights.as_ref().map_or(Ok(losses.clone()), |weights| losses.mul(weights))
    }

    fn reduce(&self, losses: &Tensor, reduction: Reduction, dtype: DType) -> Result<Tensor> {
        let losses = self.counts.choose(losses, 0)?;
        if reduction != Reduction::Mean {
            return reduction.apply(losses.squeeze(self.dim)?, dtype);
        }
        let shares = self.weighted(self.counts.to_dtype(losses.dtype())?)?;
        losses.sum(Dims::ALL, false)?.div(&shares.sum(Dims::ALL, false)?)?.to_dtype(dtype)
    }

    /// Minus each target's element of `input`. The gradient is a comparison, which fuses.
    fn negative_pick(&self, input: &Tensor) -> Result<Tensor> {
        let dims = self.dims;
        let out = untracked(|| input.gather(self.dim, &self.classes)?.widened()?.neg())?;
        Derivative::of("NllLossBackward0", [input]).save(&self.classes).each(out, move |pass, _| {
            pass.saved(0)?.marks_position(pass.input_shape(0), dims)?.choose(&pass.grad().neg()?, 0)
        })
    }

    /// `negative_pick` of `log_softmax(logits)`, and that `log_softmax`. As one operation, the
    /// gradient needs no reduction.
    fn surprise(&self, logits: &Tensor) -> Result<Vec<Tensor>> {
        let dims = self.dims;
        let outputs = untracked(|| -> Result<_> {
            let row = Exponentials::of(logits, dims)?;
            let log_total = row.total.log()?;
            let losses = row.peak.sub(&logits.gather(self.dim, &self.classes)?)?.add(&log_total)?;
            Ok(vec![losses, row.shifted.sub(&log_total)?])
        })?;
        let mut derivative = Derivative::of("CrossEntropyBackward0", [logits]);
        derivative.save(&self.classes).save_output_at(1).jointly_many(outputs, move |pass| {
            let log_p = pass.saved(1)?;
            let mut total =
                pass.grad_of(1).map(|grad| log_softmax_backward(grad, log_p, dims)).transpose()?;
            if let Some(grad) = pass.grad_of(0) {
                let hits =
                    pass.saved(0)?.marks_position(log_p.shape(), dims)?.to_dtype(log_p.dtype())?;
                let own = log_p.exp()?.sub(&hits)?.mul(grad)?;
                total = Some(total.map_or(Ok(own.clone()), |other| other.add(&own))?);
            }
            Ok(smallvec![total])
        })
    }
}

impl Tensor {
    /// Minus these log-probabilities at each target class.
    pub fn nll_loss(&self, target: &Tensor, options: ClassOptions<'_>) -> Result<Tensor> {
        let targets = Targets::new("nll_loss", self, target, options)?;
        let losses = targets.weighted(targets.negative_pick(self)?)?;
        targets.reduce(&losses, options.reduction, self.dtype())
    }

    /// The cross-entropy of these logits against target classes, or against probabilities of the
    /// same shape. A share `smoothing` of each target is spread evenly over the classes.
    pub fn cross_entropy(
        &self,
        target: &Tensor,
        smoothing: f64,
        options: ClassOptions<'_>,
    ) -> Result<Tensor> {
        const OP: &str = "cross_entropy";
        ensure!(
            (0.0..=1.0).contains(&smoothing),
            Runtime,
            "{OP}: label_smoothing must be between 0 and 1, but got {smoothing}"
        );
        if self.shape() == target.shape() && self.rank() > 0 {
            return self.soft_cross_entropy(target, smoothing, options);
        }
        let targets = Targets::new(OP, self, target, options)?;
        if self.numel() == 0 {
            return self.nll_loss(target, options);
        }
        let outputs = targets.surprise(self)?;
        let mut losses = targets.weighted(outputs[0].clone())?;
        if smoothing > 0.0 {
            let mut log_p = outputs[1].clone();
            if let Some(weight) = options.weight {
                log_p = log_p.mul(&along_classes(weight, self)?)?;
            }
            losses = losses
                .mul(1.0 - smoothing)?
                .sub(&log_p.mean(targets.dims, true)?.mul(smoothing)?)?;
        }
        targets.reduce(&losses, options.reduction, self.dtype())
    }

    fn soft_cross_entropy(
        &self,
        target: &Tensor,
        smoothing: f64,
        options: ClassOptions<'_>,
    ) -> Result<Tensor> {
        const OP: &str = "cross_entropy";
        let (dim, dtype) = (class_dim(OP, self)?, target.dtype());
        ensure!(
            dtype.is_float(),
            Runtime,
            "{OP}: a target of the input's shape holds probabilities, but is {dtype}"
        );
        ensure!(
            options.ignore_index < 0,
            Runtime,
            "{OP}: ignore_index has no meaning for probabilities"
        );
        let mut shares = target.widened()?;
        if smoothing > 0.0 {
            shares = shares.mul(1.0 - smoothing)?.add(smoothing / self.shape()[dim] as f64)?;
        }
        if let Some(weight) = options.weight {
            check_weight(OP, weight, self, self.shape()[dim])?;
            shares = shares.mul(&along_classes(weight, self)?)?;
        }
        let losses =
            self.widened()?.log_softmax(dim as i64)?.mul(&shares)?.sum(dim, false)?.neg()?;
        options.reduction.apply(losses, promote_types(self.dtype(), dtype)?)
    }
}
