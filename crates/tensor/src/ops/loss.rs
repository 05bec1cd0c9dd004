//! Losses that compare each element with its own target, and how losses are reduced.

use crate::prelude::*;

/// What becomes of the losses of the single elements or samples.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    None,
    #[default]
    Mean,
    Sum,
}

impl Reduction {
    pub(crate) fn apply(self, losses: Tensor, dtype: DType) -> Result<Tensor> {
        match self {
            Self::None => losses.to_dtype(dtype),
            Self::Mean => losses.mean(Dims::ALL, false)?.to_dtype(dtype),
            Self::Sum => losses.sum(Dims::ALL, false)?.to_dtype(dtype),
        }
    }
}

/// The floor on logarithms, and on the divisor of the gradient, in binary cross-entropy.
const LOG_FLOOR: f64 = -100.0;
const VARIANCE_FLOOR: f64 = 1e-12_f32 as f64;

/// A loss that states its derivative, and so saves only its two operands.
#[derive(Clone, Copy)]
enum Penalty {
    Squared,
    Absolute,
    /// `scale` times: half the square up to `knee`, and linear beyond.
    Huber {
        knee: f64,
        scale: f64,
    },
    Probability,
    Logit,
}

impl Penalty {
    fn value(self, x: &Tensor, target: &Tensor) -> Result<Tensor> {
        match self {
            Self::Squared => x.sub(target)?.square(),
            Self::Absolute => x.sub(target)?.abs(),
            Self::Huber { knee, scale } => {
                let distance = x.sub(target)?.abs()?;
                let bent = distance.clamp_max(knee)?;
                distance.sub(&bent.mul(0.5)?)?.mul(&bent.mul(scale)?)
            }
            Self::Probability => {
                let miss = x.neg()?.log1p()?.clamp_min(LOG_FLOOR)?.mul(&target.sub(1)?)?;
                miss.sub(&x.log()?.clamp_min(LOG_FLOOR)?.mul(target)?)
            }
            Self::Logit => target.rsub(1)?.mul(x)?.sub(&x.log_sigmoid()?),
        }
    }

    /// The slope in `x`, or with `in_target` in the target.
    fn slope(self, x: &Tensor, target: &Tensor, in_target: bool) -> Result<Tensor> {
        let error = || if in_target { target.sub(x) } else { x.sub(target) };
        match self {
            Self::Squared => error()?.mul(2),
            Self::Absolute => error()?.sign(),
            Self::Huber { knee, scale } => error()?.clamp_min(-knee)?.clamp_max(knee)?.mul(scale),
            Self::Probability if in_target => x.neg()?.log1p()?.sub(&x.log()?),
            Self::Probability => error()?.div(&x.rsub(1)?.mul(x)?.clamp_min(VARIANCE_FLOOR)?),
            Self::Logit if in_target => x.neg(),
            Self::Logit => x.sigmoid()?.sub(target),
        }
    }

    /// The loss of each element, in float32 for halves; and the dtype that the result must have.
    fn apply(
        self,
        op: &str,
        node: &'static str,
        x: &Tensor,
        target: &Tensor,
    ) -> Result<(Tensor, DType)> {
        let dtype = result_type(&[x.into(), target.into()])?;
        ensure!(dtype.is_float(), NotImplemented, "{op}: not implemented for {dtype}");
        let (input, wanted) = (ShapeText(x.shape()), ShapeText(target.shape()));
        ensure!(
            broadcast_shapes(x.shape(), target.shape()).is_some(),
            Runtime,
            "{op}: cannot compare an input of shape {input} with a target of shape {wanted}"
        );
        let working = dtype.widened();
        let out = untracked(|| self.value(&x.to_dtype(working)?, &target.to_dtype(working)?))?;
        let losses = Derivative::of(node, [x, target]).save(x).save(target).pointwise().each(
            out,
            move |pass, input| {
                let (x, target) =
                    (pass.saved(0)?.to_dtype(working)?, pass.saved(1)?.to_dtype(working)?);
                self.slope(&x, &target, input == 1)?.mul(pass.grad())
            },
        )?;
        Ok((losses, dtype))
    }
}

fn check_same_shape(op: &str, name: &str, input: &Tensor, other: &Tensor) -> Result<()> {
    let (want, got) = (ShapeText(input.shape()), ShapeText(other.shape()));
    ensure!(
        input.shape() == other.shape(),
        Value,
        "{op}: the {name}'s shape {got} must be the input's, {want}"
    );
    Ok(())
}

fn weighted(op: &str, losses: Tensor, weight: Option<&Tensor>) -> Result<Tensor> {
    let Some(weight) = weight else { return Ok(losses) };
    super::product::check_addend(op, weight, losses.shape())?;
    losses.mul(weight)
}

impl Tensor {
    /// Reduces losses such that `Mean` divides by the sum of the weights.
    fn weighted_mean(
        &self,
        op: &str,
        (losses, dtype): (Tensor, DType),
        weight: Option<&Tensor>,
        reduction: Reduction,
    ) -> Result<Tensor> {
        let Some(weight) = weight else { return reduction.apply(losses, dtype) };
        check_same_shape(op, "weight", self, weight)?;
        let losses = losses.mul(weight)?;
        match reduction {
            Reduction::Mean => {
                losses.sum(Dims::ALL, false)?.div(&weight.sum(Dims::ALL, false)?)?.to_dtype(dtype)
            }
            _ => reduction.apply(losses, dtype),
        }
    }

    /// The squared error.
    pub fn mse_loss(
        &self,
        target: &Tensor,
        weight: Option<&Tensor>,
        reduction: Reduction,
    ) -> Result<Tensor> {
        let losses = Penalty::Squared.apply("mse_loss", "MseLossBackward0", self, target)?;
        self.weighted_mean("mse_loss", losses, weight, reduction)
    }

    /// The absolute error.
    pub fn l1_loss(
        &self,
        target: &Tensor,
        weight: Option<&Tensor>,
        reduction: Reduction,
    ) -> Result<Tensor> {
        let losses = if self.dtype().is_complex() || target.dtype().is_complex() {
            let distances = self.sub(target)?.abs()?;
            (distances.clone(), distances.dtype())
        } else {
            Penalty::Absolute.apply("l1_loss", "L1LossBackward0", self, target)?
        };
        self.weighted_mean("l1_loss", losses, weight, reduction)
    }

    /// The absolute error, rounded off within `beta` of zero.
    pub fn smooth_l1_loss(
        &self,
        target: &Tensor,
        beta: f64,
        reduction: Reduction,
    ) -> Result<Tensor> {
        const OP: &str = "smooth_l1_loss";
        ensure!(beta >= 0.0, Runtime, "{OP}: beta must not be negative, but got {beta}");
        let penalty = if beta == 0.0 {
            Penalty::Absolute
        } else {
            Penalty::Huber { knee: beta, scale: 1.0 / beta }
        };
        let (losses, dtype) = penalty.apply(OP, "SmoothL1LossBackward0", self, target)?;
        reduction.apply(losses, dtype)
    }

    /// Half the squared error up to `delta`, and linear beyond.
    pub fn huber_loss(
        &self,
        target: &Tensor,
        delta: f64,
        weight: Option<&Tensor>,
        reduction: Reduction,
    ) -> Result<Tensor> {
        const OP: &str = "huber_loss";
        ensure!(delta > 0.0, Runtime, "{OP}: delta must be positive, but got {delta}");
        let (losses, dtype) = Penalty::Huber { knee: delta, scale: 1.0 }.apply(
            OP,
            "HuberLossBackward0",
            self,
            target,
        )?;
        reduction.apply(weighted(OP, losses, weight)?, dtype)
    }

    /// The cross-entropy of probabilities, with logarithms floored at -100.
    pub fn binary_cross_entropy(
        &self,
        target: &Tensor,
        weight: Option<&Tensor>,
        reduction: Reduction,
    ) -> Result<Tensor> {
        const OP: &str = "binary_cross_entropy";
        check_same_shape(OP, "target", self, target)?;
        super::product::same_dtype(OP, self, [target])?;
        let (losses, dtype) =
            Penalty::Probability.apply(OP, "BinaryCrossEntropyBackward0", self, target)?;
        let valid = self.is_probability()?.logical_and(&target.is_probability()?)?;
        let problem = "all elements of input and target should be between 0 and 1";
        reduction.apply(weighted(OP, losses, weight)?, dtype)?.provided(OP, &valid, problem)
    }

    /// The cross-entropy of the sigmoid of logits. `pos_weight` scales the part of the positives.
    pub fn binary_cross_entropy_with_logits(
        &self,
        target: &Tensor,
        weight: Option<&Tensor>,
        pos_weight: Option<&Tensor>,
        reduction: Reduction,
    ) -> Result<Tensor> {
        const OP: &str = "binary_cross_entropy_with_logits";
        check_same_shape(OP, "target", self, target)?;
        ensure!(
            target.dtype().is_float(),
            Runtime,
            "{OP}: the target must be floating-point, but is {}",
            target.dtype()
        );
        let (mut losses, _) =
            Penalty::Logit.apply(OP, "BinaryCrossEntropyWithLogitsBackward0", self, target)?;
        if let Some(pos_weight) = pos_weight {
            let positives = self.widened()?.log_sigmoid()?.mul(target)?;
            losses = losses.sub(&weighted(OP, positives, Some(&pos_weight.widened()?.sub(1)?))?)?;
        }
        reduction.apply(weighted(OP, losses, weight)?, target.dtype())
    }

    /// The terms of the Kullback-Leibler divergence of these log-probabilities from `target`.
    pub fn kl_div(
        &self,
        target: &Tensor,
        log_target: bool,
        reduction: Reduction,
    ) -> Result<Tensor> {
        self.check_float("kl_div")?;
        target.check_float("kl_div")?;
        let (x, t) = (self.widened()?, target.widened()?);
        let losses =
            if log_target { t.exp()?.mul(&t.sub(&x)?)? } else { t.xlogy(&t)?.sub(&t.mul(&x)?)? };
        reduction.apply(losses, result_type(&[self.into(), target.into()])?)
    }

    /// Minus the log-likelihood of Poisson counts with this rate, or with `log_input` its
    /// logarithm. `full` adds Stirling's approximation of the constant term.
    pub fn poisson_nll_loss(
        &self,
        target: &Tensor,
        log_input: bool,
        full: bool,
        eps: f64,
        reduction: Reduction,
    ) -> Result<Tensor> {
        let mut losses = match log_input {
            true => self.exp()?.sub(&target.mul(self)?)?,
            false => self.sub(&target.mul(&self.add(eps)?.log()?)?)?,
        };
        if full {
            let spread = target.mul(std::f64::consts::TAU)?.log()?.mul(0.5)?;
            let stirling = target.mul(&target.log()?)?.sub(target)?.add(&spread)?;
            losses = losses.add(&stirling.masked_fill(&target.le(1)?, 0)?)?;
        }
        let dtype = losses.dtype();
        reduction.apply(losses, dtype)
    }

    /// Minus the log-likelihood of `target` under normals with these means, and variances that
    /// count as at least `eps`. `full` adds the constant term.
    pub fn gaussian_nll_loss(
        &self,
        target: &Tensor,
        variance: Operand,
        full: bool,
        eps: f64,
        reduction: Reduction,
    ) -> Result<Tensor> {
        const OP: &str = "gaussian_nll_loss";
        let mut variance =
            variance.materialize(result_type(&[self.into(), variance])?, self.device())?;
        if variance.device() == Device::Cpu {
            let is_negative = variance.lt(0)?.any(Dims::ALL, false)?.all_samples()?;
            ensure!(
                is_negative.to_vec::<bool>()?.iter().all(|x| !x),
                Value,
                "{OP}: var is negative"
            );
        } else {
            variance = variance.provided(OP, &variance.lt(0)?.logical_not()?, "var is negative")?;
        }
        if self.shape().split_last().is_some_and(|(_, leading)| leading == variance.shape()) {
            variance = variance.unsqueeze(-1)?;
        }
        let (shape, given) = (ShapeText(self.shape()), ShapeText(variance.shape()));
        ensure!(
            [0, self.rank()].contains(&variance.rank()) && broadcasts_to(given.0, shape.0),
            Value,
            "{OP}: var has shape {given}, but the input {shape}"
        );
        // The floor changes the value, but not the slope.
        let floored = variance.detach().clamp_min(eps)?.add(&variance.sub(&variance.detach())?)?;
        let losses = floored.log()?.add(&self.sub(target)?.square()?.div(&floored)?)?;
        let losses = losses.add(if full { std::f64::consts::TAU.ln() } else { 0.0 })?.mul(0.5)?;
        let dtype = losses.dtype();
        reduction.apply(losses, dtype)
    }
}
