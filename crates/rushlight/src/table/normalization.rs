//! Normalisation, and distances between vectors.

use super::prelude::*;

ops! {
    /// Gives the last dimensions mean 0 and variance 1, then scales and shifts them.
    layer_norm(input: &Tensor, normalized_shape: &[i64], weight: Option<&Tensor> = None, bias: Option<&Tensor> = None, eps: f64 = 1e-5)
        [torch functional autocast(float32)] => input.layer_norm(normalized_shape, Affine { weight, bias }, eps);
    /// Divides the last dimensions by their root mean square, then scales them.
    rms_norm(input: &Tensor, normalized_shape: &[i64], weight: Option<&Tensor> = None, eps: Option<f64> = None)
        [torch functional autocast(float32)] => input.rms_norm(normalized_shape, weight, eps);
    /// Normalises each group of channels, then scales and shifts each channel.
    group_norm(input: &Tensor, num_groups: i64, weight: Option<&Tensor> = None, bias: Option<&Tensor> = None, eps: f64 = 1e-5)
        [torch functional autocast(float32)] => input.group_norm(num_groups, Affine { weight, bias }, eps);
    /// Normalises each channel: over the batch in training, and else by the running statistics.
    batch_norm(input: &Tensor, running_mean: Option<&Tensor>, running_var: Option<&Tensor>, weight: Option<&Tensor> = None, bias: Option<&Tensor> = None, training: bool = false, momentum: f64 = 0.1, eps: f64 = 1e-5)
        [functional] => input.batch_norm(running("batch_norm", running_mean, running_var, momentum)?, Affine { weight, bias }, training, eps);
    batch_norm(input: &Tensor, weight: Option<&Tensor>, bias: Option<&Tensor>, running_mean: Option<&Tensor>, running_var: Option<&Tensor>, training: bool, momentum: f64, eps: f64, _cudnn_enabled: bool)
        [torch] => input.batch_norm(running("batch_norm", running_mean, running_var, momentum)?, Affine { weight, bias }, training, eps);
    /// Normalises each channel of each sample.
    instance_norm(input: &Tensor, running_mean: Option<&Tensor> = None, running_var: Option<&Tensor> = None, weight: Option<&Tensor> = None, bias: Option<&Tensor> = None, use_input_stats: bool = true, momentum: f64 = 0.1, eps: f64 = 1e-5)
        [functional] => input.instance_norm(running("instance_norm", running_mean, running_var, momentum)?, Affine { weight, bias }, use_input_stats, eps);

    /// Divides by the `p`-norm over `dim`, or by `eps` if that is larger.
    normalize(input: &Tensor, p: f64 = 2.0, dim: &[i64] = 1, eps: f64 = 1e-12) [functional out] => input.normalize(p, dim, eps);
    /// The cosine of the angle between vectors along `dim`.
    cosine_similarity(x1: &Tensor, x2: &Tensor, dim: i64 = 1, eps: f64 = 1e-8) [torch functional autocast(float32)] => x1.cosine_similarity(x2, dim, eps);
    /// The `p`-norm of `x1 - x2 + eps` along the last dimension.
    pairwise_distance(x1: &Tensor, x2: &Tensor, p: f64 = 2.0, eps: f64 = 1e-6, keepdim: bool = false)
        [torch functional] => x1.pairwise_distance(x2, p, eps, keepdim);
    /// The `p`-norm distances between the rows of two batches of matrices.
    cdist(x1: &Tensor, x2: &Tensor, p: f64 = 2.0, compute_mode: &str = "use_mm_for_euclid_dist_if_necessary") [torch autocast(float32)] => {
        let by_product = match compute_mode {
            "use_mm_for_euclid_dist_if_necessary" => [x1, x2].iter().any(|x| x.size(-2).is_ok_and(|rows| rows > 25)),
            "use_mm_for_euclid_dist" => true,
            "donot_use_mm_for_euclid_dist" => false,
            _ => bail!(Value, "cdist: there is no compute_mode {compute_mode:?}"),
        };
        x1.cdist(x2, p, by_product)
    };
    /// The `p`-norm distance of each pair of rows.
    pdist(input: &Tensor, p: f64 = 2.0) [torch functional autocast(float32)] => input.pdist(p);
    /// Scales down each slice along `dim` whose `p`-norm is above `maxnorm`.
    renorm(input: &Tensor, p: f64, dim: i64, maxnorm: f64) [torch method inplace out autocast(float32)] => input.renorm(p, dim, maxnorm);
    /// Divides by a power of the mean square over neighbouring channels.
    local_response_norm(input: &Tensor, size: i64, alpha: f64 = 1e-4, beta: f64 = 0.75, k: f64 = 1.0) [functional]
        => input.local_response_norm(size, alpha, beta, k);
}

pub(super) fn running<'a>(
    op: &str,
    mean: Option<&'a Tensor>,
    var: Option<&'a Tensor>,
    momentum: f64,
) -> Result<Option<RunningStats<'a>>> {
    ensure!(
        mean.is_some() == var.is_some(),
        Value,
        "{op}: give both running_mean and running_var, or neither"
    );
    Ok(mean.zip(var).map(|(mean, var)| RunningStats { mean, var, momentum }))
}
