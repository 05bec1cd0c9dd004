//! Convolutions and their gradients.

use super::prelude::*;

ops! {
    /// Convolves sequences with `weight`. `padding` may also be `"valid"` or `"same"`.
    conv1d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [torch functional autocast(lower)] => input.conv(1, weight, bias, options(stride, padding, dilation, groups));
    conv1d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &str = "valid", dilation: &[i64] = 1, groups: i64 = 1)
        [torch functional autocast(lower)] => input.conv(1, weight, bias, ConvOptions { stride, padding: named(padding)?, dilation, groups });
    /// Convolves images with `weight`. `padding` may also be `"valid"` or `"same"`.
    conv2d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [torch functional autocast(lower)] => input.conv(2, weight, bias, options(stride, padding, dilation, groups));
    conv2d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &str = "valid", dilation: &[i64] = 1, groups: i64 = 1)
        [torch functional autocast(lower)] => input.conv(2, weight, bias, ConvOptions { stride, padding: named(padding)?, dilation, groups });
    /// Convolves volumes with `weight`. `padding` may also be `"valid"` or `"same"`.
    conv3d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [torch functional autocast(lower)] => input.conv(3, weight, bias, options(stride, padding, dilation, groups));
    conv3d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &str = "valid", dilation: &[i64] = 1, groups: i64 = 1)
        [torch functional autocast(lower)] => input.conv(3, weight, bias, ConvOptions { stride, padding: named(padding)?, dilation, groups });
    /// The transpose of `conv1d`.
    conv_transpose1d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &[i64] = 0, output_padding: &[i64] = 0, groups: i64 = 1, dilation: &[i64] = 1)
        [torch functional autocast(lower)] => input.conv_transpose(1, weight, bias, output_padding, options(stride, padding, dilation, groups));
    /// The transpose of `conv2d`.
    conv_transpose2d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &[i64] = 0, output_padding: &[i64] = 0, groups: i64 = 1, dilation: &[i64] = 1)
        [torch functional autocast(lower)] => input.conv_transpose(2, weight, bias, output_padding, options(stride, padding, dilation, groups));
    /// The transpose of `conv3d`.
    conv_transpose3d(input: &Tensor, weight: &Tensor, bias: Option<&Tensor> = None, stride: &[i64] = 1, padding: &[i64] = 0, output_padding: &[i64] = 0, groups: i64 = 1, dilation: &[i64] = 1)
        [torch functional autocast(lower)] => input.conv_transpose(3, weight, bias, output_padding, options(stride, padding, dilation, groups));
    /// The gradient of `conv1d` in its input.
    conv1d_input(input_size: &[i64], weight: &Tensor, grad_output: &Tensor, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [nn_grad] => grad_output.conv_input_grad(1, input_size, weight, options(stride, padding, dilation, groups));
    /// The gradient of `conv1d` in its weight.
    conv1d_weight(input: &Tensor, weight_size: &[i64], grad_output: &Tensor, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [nn_grad] => grad_output.conv_weight_grad(1, input, weight_size, options(stride, padding, dilation, groups));
    /// The gradient of `conv2d` in its input.
    conv2d_input(input_size: &[i64], weight: &Tensor, grad_output: &Tensor, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [nn_grad] => grad_output.conv_input_grad(2, input_size, weight, options(stride, padding, dilation, groups));
    /// The gradient of `conv2d` in its weight.
    conv2d_weight(input: &Tensor, weight_size: &[i64], grad_output: &Tensor, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [nn_grad] => grad_output.conv_weight_grad(2, input, weight_size, options(stride, padding, dilation, groups));
    /// The gradient of `conv3d` in its input.
    conv3d_input(input_size: &[i64], weight: &Tensor, grad_output: &Tensor, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [nn_grad] => grad_output.conv_input_grad(3, input_size, weight, options(stride, padding, dilation, groups));
    /// The gradient of `conv3d` in its weight.
    conv3d_weight(input: &Tensor, weight_size: &[i64], grad_output: &Tensor, stride: &[i64] = 1, padding: &[i64] = 0, dilation: &[i64] = 1, groups: i64 = 1)
        [nn_grad] => grad_output.conv_weight_grad(3, input, weight_size, options(stride, padding, dilation, groups));
}

fn options<'a>(
    stride: &'a [i64],
    padding: &'a [i64],
    dilation: &'a [i64],
    groups: i64,
) -> ConvOptions<'a> {
    ConvOptions { stride, padding: Padding::Sizes(padding), dilation, groups }
}

fn named(padding: &str) -> Result<Padding<'static>> {
    match padding {
        "valid" => Ok(Padding::Sizes(&[0])),
        "same" => Ok(Padding::Same),
        _ => bail!(
            Runtime,
            "convolution: padding must be sizes, 'valid' or 'same', but got '{padding}'"
        ),
    }
}
