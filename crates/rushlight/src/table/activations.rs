//! Activation functions, softmax, dropout and attention.

use super::prelude::*;

ops! {
    /// `max(x, 0)`.
    relu(input: &Tensor) [torch method functional inplace inplace_argument] => input.relu();
    /// `x` held to `[0, 6]`.
    relu6(input: &Tensor) [functional inplace_argument] => input.hardtanh(0.into(), 6.into());
    /// `x` above `threshold`, and `value` elsewhere.
    threshold(input: &Tensor, threshold: Scalar, value: Scalar) [torch functional inplace inplace_argument] => input.threshold(threshold, value);
    /// `x` held to `[min_val, max_val]`.
    hardtanh(input: &Tensor, min_val: Scalar = -1.0, max_val: Scalar = 1.0) [functional inplace inplace_argument] => input.hardtanh(min_val, max_val);
    /// `x`, times `negative_slope` below zero.
    leaky_relu(input: &Tensor, negative_slope: f64 = 0.01) [functional inplace inplace_argument] => input.leaky_relu(negative_slope);
    /// A leaky ReLU with one learned slope, or one for each channel.
    prelu(input: &Tensor, weight: &Tensor) [torch method functional autocast(lower)] => input.prelu(weight);
    /// `x` above zero, and `alpha * (exp(x) - 1)` below.
    elu(input: &Tensor, alpha: f64 = 1.0) [functional inplace inplace_argument] => input.elu(alpha);
    /// `x` above zero, and `alpha * (exp(x / alpha) - 1)` below.
    celu(input: &Tensor, alpha: f64 = 1.0) [torch functional inplace inplace_argument] => input.celu(alpha);
    /// The scaled ELU that keeps a mean of 0 and a variance of 1.
    selu(input: &Tensor) [torch functional inplace inplace_argument] => input.selu();
    /// `x` times the normal distribution function of `x`, or its `"tanh"` approximation.
    gelu(input: &Tensor; approximate: &str = "none") [functional] => match approximate {
        "none" => input.gelu(),
        "tanh" => input.gelu_tanh(),
        _ => Err(error!(Runtime, "gelu: approximate must be 'none' or 'tanh', not '{approximate}'")),
    };
    /// `x * sigmoid(x)`.
    silu(input: &Tensor) [functional inplace_argument] => input.silu();
    /// `x * tanh(softplus(x))`.
    mish(input: &Tensor) [functional inplace_argument] => input.mish();
    /// `log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`.
    softplus(input: &Tensor, beta: f64 = 1.0, threshold: f64 = 20.0) [functional autocast(float32)] => input.softplus(beta, threshold);
    /// `log(sigmoid(x))`.
    logsigmoid(input: &Tensor) [functional] => input.log_sigmoid();
    /// `relu6(x + 3) / 6`.
    hardsigmoid(input: &Tensor) [functional inplace_argument] => input.hardsigmoid();
    /// `x * hardsigmoid(x)`.
    hardswish(input: &Tensor) [functional inplace_argument] => input.hardswish();
    /// Zero within `lambd` of zero, and `x` elsewhere.
    hardshrink(input: &Tensor, lambd: f64 = 0.5) [torch method functional] => input.hardshrink(lambd);
    /// `x` moved towards zero by at most `lambd`.
    softshrink(input: &Tensor, lambd: f64 = 0.5) [functional] => input.softshrink(lambd);
    /// `x / (1 + abs(x))`.
    softsign(input: &Tensor) [functional] => input.softsign();
    /// `x - tanh(x)`.
    tanhshrink(input: &Tensor) [functional] => input.tanhshrink();

    /// The first half along `dim`, times the sigmoid of the second.
    glu(input: &Tensor, dim: i64 = -1) [functional] => input.glu(dim);
    /// `silu(input) * other` (SwiGLU), saving only its operands. Not in PyTorch.
    silu_mul(input: &Tensor, other: &Tensor) [functional] => input.gated(Gate::Silu, other);
    /// `gelu(input, approximate="tanh") * other`, saving only its operands. Not in PyTorch.
    gelu_mul(input: &Tensor, other: &Tensor) [functional] => input.gated(Gate::Gelu, other);
    /// `relu(input) * other`, saving only its operands. Not in PyTorch.
    relu_mul(input: &Tensor, other: &Tensor) [functional] => input.gated(Gate::Relu, other);
    /// `sigmoid(input) * other`, saving only its operands. Not in PyTorch.
    sigmoid_mul(input: &Tensor, other: &Tensor) [functional] => input.gated(Gate::Sigmoid, other);

    /// Exponentials that sum to 1 along `dim`.
    softmax(input: &Tensor, dim: i64, dtype: Option<DType> = None) [torch method special out autocast(float32)] => cast(input, dtype)?.softmax(dim);
    /// `log(softmax(x))`, without underflow.
    log_softmax(input: &Tensor, dim: i64, dtype: Option<DType> = None) [torch method special out autocast(float32)] => cast(input, dtype)?.log_softmax(dim);
    /// Exponentials that sum to 1 along `dim`.
    softmax(input: &Tensor, dim: Option<i64> = None, _stacklevel: i64 = 3, dtype: Option<DType> = None)
        [functional autocast(float32)] => cast(input, dtype)?.softmax(class_dim(input, dim));
    /// `log(softmax(x))`, without underflow.
    log_softmax(input: &Tensor, dim: Option<i64> = None, _stacklevel: i64 = 3, dtype: Option<DType> = None)
        [functional autocast(float32)] => cast(input, dtype)?.log_softmax(class_dim(input, dim));
    /// `softmax(-x)`.
    softmin(input: &Tensor, dim: Option<i64> = None, _stacklevel: i64 = 3, dtype: Option<DType> = None)
        [functional autocast(float32)] => cast(&input.neg()?, dtype)?.softmax(class_dim(input, dim));

    /// In training, zeroes each element with probability `p` and scales up the rest.
    dropout(input: &Tensor, p: f64 = 0.5, training: bool = true, inplace: bool = false) [functional] => drop_out(input, 0, p, training, inplace);
    /// In training, zeroes each element with probability `p` and scales up the rest.
    dropout(input: &Tensor, p: f64, train: bool) [torch inplace] => input.dropout(p, train);
    /// Drops whole channels of sequences.
    dropout1d(input: &Tensor, p: f64 = 0.5, training: bool = true, inplace: bool = false) [functional] => drop_out(input, 1, p, training, inplace);
    /// Drops whole channels of images; a 3-D input is a batch of sequences.
    dropout2d(input: &Tensor, p: f64 = 0.5, training: bool = true, inplace: bool = false)
        [functional] => drop_out(input, input.rank().saturating_sub(2), p, training, inplace);
    /// Drops whole channels of volumes.
    dropout3d(input: &Tensor, p: f64 = 0.5, training: bool = true, inplace: bool = false) [functional] => drop_out(input, 3, p, training, inplace);

    /// `softmax(scale * query @ key.T + attn_mask) @ value`.
    scaled_dot_product_attention(query: &Tensor, key: &Tensor, value: &Tensor, attn_mask: Option<&Tensor> = None, dropout_p: f64 = 0.0, is_causal: bool = false; scale: Option<f64> = None, enable_gqa: bool = false)
        [functional autocast(lower)] => {
            let options = AttentionOptions { mask: attn_mask, dropout: dropout_p, causal: is_causal, scale, grouped_queries: enable_gqa };
            query.scaled_dot_product_attention(key, value, options)
        };
    /// A leaky ReLU whose slopes are random in training.
    rrelu(input: &Tensor, lower: f64 = 0.125, upper: f64 = 0.3333333333333333, training: bool = false)
        [torch functional inplace inplace_argument] => input.rrelu(lower, upper, training);
    /// Dropout that keeps the mean and variance of SELU's outputs.
    alpha_dropout(input: &Tensor, p: f64 = 0.5, training: bool = false) [torch functional inplace_argument] => input.alpha_dropout(p, training, false);
    /// `alpha_dropout` of whole channels.
    feature_alpha_dropout(input: &Tensor, p: f64 = 0.5, training: bool = false) [torch functional inplace_argument] => input.alpha_dropout(p, training, true);
    /// A differentiable sample from logits. `eps` has no effect, in PyTorch either.
    gumbel_softmax(logits: &Tensor, tau: Operand = 1, hard: bool = false, eps: f64 = 1e-10, dim: i64 = -1) [functional]
        => Ok(eps).and_then(|_| logits.gumbel_softmax(tau, hard, dim));
}

fn cast(input: &Tensor, dtype: Option<DType>) -> Result<Tensor> {
    input.to_dtype(dtype.unwrap_or(input.dtype()))
}

/// `dim`, or the one that PyTorch picks when it is left out.
fn class_dim(input: &Tensor, dim: Option<i64>) -> i64 {
    dim.unwrap_or(i64::from(!matches!(input.rank(), 0 | 1 | 3)))
}

/// Drops channels of `rank` dimensions, or with a `rank` of 0 single elements.
fn drop_out(input: &Tensor, rank: usize, p: f64, training: bool, inplace: bool) -> Result<Tensor> {
    let dropped = |x: &Tensor| {
        if rank == 0 { x.dropout(p, training) } else { x.channel_dropout(rank, p, training) }
    };
    if !(inplace && training && p != 0.0) {
        return dropped(input);
    }
    input.update("dropout", dropped)?;
    Ok(input.clone())
}
