//! Loss functions.

use super::prelude::*;

ops! {
    /// The squared error.
    mse_loss(input: &Tensor, target: &Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean", weight: Option<&Tensor> = None)
        [functional autocast(float32)] => input.mse_loss(target, weight, chosen(size_average, reduce, reduction)?);
    /// The absolute error.
    l1_loss(input: &Tensor, target: &Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean", weight: Option<&Tensor> = None)
        [functional autocast(float32)] => input.l1_loss(target, weight, chosen(size_average, reduce, reduction)?);
    /// The absolute error, rounded off within `beta` of zero.
    smooth_l1_loss(input: &Tensor, target: &Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean", beta: f64 = 1.0)
        [functional autocast(float32)] => input.smooth_l1_loss(target, beta, chosen(size_average, reduce, reduction)?);
    /// Half the squared error up to `delta`, and linear beyond.
    huber_loss(input: &Tensor, target: &Tensor, reduction: &str = "mean", delta: f64 = 1.0, weight: Option<&Tensor> = None)
        [functional autocast(float32)] => input.huber_loss(target, delta, weight, chosen(None, None, reduction)?);
    /// Minus the log-probability of the target class.
    nll_loss(input: &Tensor, target: &Tensor, weight: Option<&Tensor> = None, size_average: Option<bool> = None, ignore_index: i64 = -100, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input.nll_loss(target, ClassOptions { weight, ignore_index, reduction: chosen(size_average, reduce, reduction)? });
    /// The cross-entropy of logits against classes, or against their probabilities.
    cross_entropy(input: &Tensor, target: &Tensor, weight: Option<&Tensor> = None, size_average: Option<bool> = None, ignore_index: i64 = -100, reduce: Option<bool> = None, reduction: &str = "mean", label_smoothing: f64 = 0.0)
        [functional autocast(float32)] => input.cross_entropy(target, label_smoothing, ClassOptions { weight, ignore_index, reduction: chosen(size_average, reduce, reduction)? });
    /// The binary cross-entropy of probabilities.
    binary_cross_entropy(input: &Tensor, target: &Tensor, weight: Option<&Tensor> = None, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input.binary_cross_entropy(target, weight, chosen(size_average, reduce, reduction)?);
    /// The binary cross-entropy of logits.
    binary_cross_entropy_with_logits(input: &Tensor, target: &Tensor, weight: Option<&Tensor> = None, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean", pos_weight: Option<&Tensor> = None)
        [functional autocast(float32)] => input.binary_cross_entropy_with_logits(target, weight, pos_weight, chosen(size_average, reduce, reduction)?);
    /// The Kullback-Leibler divergence of log-probabilities from a target.
    kl_div(input: &Tensor, target: &Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean", log_target: bool = false)
        [functional autocast(float32)] => match (reduction, size_average.or(reduce)) {
            ("batchmean", None) => input.kl_div(target, log_target, Reduction::Sum)?.div(input.size(0).unwrap_or(1)),
            _ => input.kl_div(target, log_target, chosen(size_average, reduce, reduction)?),
        };
    /// Minus the log-likelihood of Poisson counts.
    poisson_nll_loss(input: &Tensor, target: &Tensor, log_input: bool = true, full: bool = false, size_average: Option<bool> = None, eps: f64 = 1e-8, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input.poisson_nll_loss(target, log_input, full, eps, chosen(size_average, reduce, reduction)?);
    /// The logistic loss for targets of 1 and -1.
    soft_margin_loss(input: &Tensor, target: &Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input.soft_margin_loss(target, chosen(size_average, reduce, reduction)?);
    /// `input` where the target is 1, and its lack to `margin` where it is -1.
    hinge_embedding_loss(input: &Tensor, target: &Tensor, margin: f64 = 1.0, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input.hinge_embedding_loss(target, margin, chosen(size_average, reduce, reduction)?);
    /// How far pairs are from the order that the target gives.
    margin_ranking_loss(input1: &Tensor, input2: &Tensor, target: &Tensor, margin: f64 = 0.0, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input1.margin_ranking_loss(input2, target, margin, chosen(size_average, reduce, reduction)?);
    /// Aligns pairs whose target is 1, and parts those whose target is -1.
    cosine_embedding_loss(input1: &Tensor, input2: &Tensor, target: &Tensor, margin: f64 = 0.0, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input1.cosine_embedding_loss(input2, target, margin, chosen(size_average, reduce, reduction)?);
    /// The hinge loss of the target class against each other class.
    multi_margin_loss(input: &Tensor, target: &Tensor, p: i64 = 1, margin: f64 = 1.0, weight: Option<&Tensor> = None, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input.multi_margin_loss(target, p, margin, weight, chosen(size_average, reduce, reduction)?);
    /// Keeps an anchor nearer to its positive than to its negative.
    triplet_margin_loss(anchor: &Tensor, positive: &Tensor, negative: &Tensor, margin: f64 = 1.0, p: f64 = 2.0, eps: f64 = 1e-6, swap: bool = false, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => anchor.triplet_margin_loss(positive, negative, TripletOptions { margin, p, eps, swap }, chosen(size_average, reduce, reduction)?);
    /// Minus the log-probability of all alignments of the targets with the frames.
    ctc_loss(log_probs: &Tensor, targets: &Tensor, input_lengths: &Value, target_lengths: &Value, blank: i64 = 0, reduction: &str = "mean", zero_infinity: bool = false)
        [functional reads autocast(float32)] => {
            let (input_lengths, target_lengths) = (&lengths(input_lengths)?, &lengths(target_lengths)?);
            let reduction = chosen(None, None, reduction)?;
            log_probs.ctc_loss(targets, CtcOptions { input_lengths, target_lengths, blank, reduction, zero_infinity })
        };
    /// Minus the log-likelihood of normal targets.
    gaussian_nll_loss(input: &Tensor, target: &Tensor, var: Operand, full: bool = false, eps: f64 = 1e-6, reduction: &str = "mean")
        [functional autocast(float32)] => input.gaussian_nll_loss(target, var, full, eps, chosen(None, None, reduction)?);
    /// The hinge loss of each listed class against each other one.
    multilabel_margin_loss(input: &Tensor, target: &Tensor, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input.multilabel_margin_loss(target, chosen(size_average, reduce, reduction)?);
    /// The binary cross-entropy of logits, averaged over the classes.
    multilabel_soft_margin_loss(input: &Tensor, target: &Tensor, weight: Option<&Tensor> = None, size_average: Option<bool> = None, reduce: Option<bool> = None, reduction: &str = "mean")
        [functional autocast(float32)] => input.multilabel_soft_margin_loss(target, weight, chosen(size_average, reduce, reduction)?);
}

fn lengths(given: &Value<'_>) -> Result<Vec<i64>> {
    match given {
        Value::Ints(lengths) => Ok(lengths.to_vec()),
        Value::Tensor(lengths) if lengths.dtype().is_integer() => lengths.to_vec(),
        _ => bail!(Type, "ctc_loss: lengths must be integers, but got {}", given.type_name()),
    }
}

/// The reduction that `name` gives, unless one of PyTorch's older flags is set.
fn chosen(size_average: Option<bool>, reduce: Option<bool>, name: &str) -> Result<Reduction> {
    Ok(match (size_average, reduce, name) {
        (_, Some(false), _) | (None, None, "none") => Reduction::None,
        (Some(false), ..) | (None, None, "sum") => Reduction::Sum,
        (None, None, name) if name != "mean" => {
            bail!(Value, "loss: reduction must be 'none', 'mean' or 'sum', not '{name}'")
        }
        _ => Reduction::Mean,
    })
}
