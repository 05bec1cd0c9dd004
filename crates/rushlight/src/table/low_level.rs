//! The functions under PyTorch's layers, which libraries call directly.

// Parameters have PyTorch's names.
#![allow(non_snake_case)]

use super::normalization::running;
use super::prelude::*;
use super::recurrent::layer;

ops! {
    /// `layer_norm`, then each row's mean, and one over its standard deviation.
    native_layer_norm(input: &Tensor, normalized_shape: &[i64], weight: Option<&Tensor>, bias: Option<&Tensor>, eps: f64) -> (Tensor, Tensor, Tensor) [torch autocast(float32)] => {
        let out = input.layer_norm(normalized_shape, Affine { weight, bias }, eps)?;
        let dims = Vec::from_iter(-(normalized_shape.len() as i64)..0);
        input.detach().mean_and_rstd(&dims, true, eps).map(|(mean, rstd)| (out, mean, rstd))
    };
    /// `group_norm`, then each group's mean, and one over its standard deviation.
    native_group_norm(input: &Tensor, weight: Option<&Tensor>, bias: Option<&Tensor>, N: i64, C: i64, HxW: i64, group: i64, eps: f64) -> (Tensor, Tensor, Tensor) [torch] => {
        let channels = input.reshape([N, C, HxW])?;
        let out = channels.group_norm(group, Affine { weight, bias }, eps)?.reshape(input.shape())?;
        channels.unflatten(1, [group, C / group])?.mean_and_rstd([2, 3], false, eps).map(|(mean, rstd)| (out, mean, rstd))
    };
    /// `batch_norm`, then in training each channel's mean, and one over its standard deviation.
    native_batch_norm(input: &Tensor, weight: Option<&Tensor>, bias: Option<&Tensor>, running_mean: Option<&Tensor>, running_var: Option<&Tensor>, training: bool, momentum: f64, eps: f64) -> (Tensor, Tensor, Tensor) [torch] => {
        let out = input.batch_norm(running("batch_norm", running_mean, running_var, momentum)?, Affine { weight, bias }, training, eps)?;
        let (samples, dims) = (input.detach(), Vec::from_iter((0..input.rank() as i64).filter(|&dim| dim != 1)));
        let nothing = || Tensor::zeros([0], input.dtype(), input.device());
        let (mean, rstd) = if training { samples.mean_and_rstd(&dims, false, eps)? } else { (nothing()?, nothing()?) };
        Ok((out, mean, rstd))
    };
    /// Normalises each channel of each sample.
    instance_norm(input: &Tensor, weight: Option<&Tensor>, bias: Option<&Tensor>, running_mean: Option<&Tensor>, running_var: Option<&Tensor>, use_input_stats: bool, momentum: f64, eps: f64, _cudnn_enabled: bool)
        [torch] => input.instance_norm(running("instance_norm", running_mean, running_var, momentum)?, Affine { weight, bias }, use_input_stats, eps);

    /// One step of an LSTM: the hidden state and the cell.
    lstm_cell(input: &Tensor, hx: &[Tensor], w_ih: &Tensor, w_hh: &Tensor, b_ih: Option<&Tensor> = None, b_hh: Option<&Tensor> = None) -> [Tensor]
        [torch autocast(lower)] => step("LSTM", input, hx, [Some(w_ih), Some(w_hh), b_ih, b_hh, None]);
    /// One step of a GRU.
    gru_cell(input: &Tensor, hx: &Tensor, w_ih: &Tensor, w_hh: &Tensor, b_ih: Option<&Tensor> = None, b_hh: Option<&Tensor> = None)
        [torch autocast(lower)] => hidden_step("GRU", input, hx, [Some(w_ih), Some(w_hh), b_ih, b_hh, None]);
    /// One step of Elman's network with `tanh`.
    rnn_tanh_cell(input: &Tensor, hx: &Tensor, w_ih: &Tensor, w_hh: &Tensor, b_ih: Option<&Tensor> = None, b_hh: Option<&Tensor> = None)
        [torch autocast(lower)] => hidden_step("RNN_TANH", input, hx, [Some(w_ih), Some(w_hh), b_ih, b_hh, None]);
    /// One step of Elman's network with `relu`.
    rnn_relu_cell(input: &Tensor, hx: &Tensor, w_ih: &Tensor, w_hh: &Tensor, b_ih: Option<&Tensor> = None, b_hh: Option<&Tensor> = None)
        [torch autocast(lower)] => hidden_step("RNN_RELU", input, hx, [Some(w_ih), Some(w_hh), b_ih, b_hh, None]);

    /// A convolution of any rank, or its transpose.
    convolution(input: &Tensor, weight: &Tensor, bias: Option<&Tensor>, stride: &[i64], padding: &[i64], dilation: &[i64], transposed: bool, output_padding: &[i64], groups: i64) [torch autocast(lower)] => {
        ensure!((3..=5).contains(&weight.rank()), Runtime, "convolution: the weight needs 3 to 5 dimensions, but has {}", weight.rank());
        let (rank, options) = (weight.rank() - 2, ConvOptions { stride, padding: Padding::Sizes(padding), dilation, groups });
        if transposed { input.conv_transpose(rank, weight, bias, output_padding, options) } else { input.conv(rank, weight, bias, options) }
    };
    /// Convolves `[time, batch, channels]` with a weight of `[width, channels, filters]`.
    conv_tbc(input: &Tensor, weight: &Tensor, bias: &Tensor, pad: i64 = 0) [torch functional autocast(lower)] => {
        let options = ConvOptions { stride: &[1], padding: Padding::Sizes(&[pad]), dilation: &[1], groups: 1 };
        input.permute([1, 2, 0])?.conv(1, &weight.permute([2, 1, 0])?, Some(bias), options)?.permute([2, 0, 1])?.contiguous()
    };
    /// The exclusive or of the elements' bits, each widened to 64.
    hash_tensor(input: &Tensor, dim: &[i64] = []; keepdim: bool = false, mode: i64 = 0) [torch method] => {
        ensure!(mode == 0, Runtime, "hash_tensor: there is no mode {mode}");
        input.xor_of_bits(dim, keepdim)
    };
}

type Weights<'a> = [Option<&'a Tensor>; 5];

fn step(mode: &str, input: &Tensor, state: &[Tensor], weights: Weights) -> Result<Vec<Tensor>> {
    layer(mode, &weights.map(Option::<&Tensor>::cloned))?.step(input, state)
}

fn hidden_step(mode: &str, input: &Tensor, hidden: &Tensor, weights: Weights) -> Result<Tensor> {
    Ok(step(mode, input, std::slice::from_ref(hidden), weights)?.remove(0))
}
