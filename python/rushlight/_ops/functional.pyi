# Generated from the op table by scripts/generate_from_table.py. Do not edit.
# fmt: off
# ruff: noqa
# mypy: disable-error-code="overload-overlap, overload-cannot-match, override, misc"

from builtins import bool as _bool, bytes as _bytes, complex as _complex
from builtins import float as _float, int as _int
from collections.abc import Sequence
from typing import Any, NamedTuple, Self, overload

from rushlight._device import DeviceLike, device as _device
from rushlight._dtype import dtype as _dtype, layout as _layout, memory_format as _memory_format
from rushlight._native import Handle, TensorBase
from rushlight._size import Size
from rushlight._tensor import Tensor
from rushlight.random import Generator

def adaptive_avg_pool1d(input: Tensor, output_size: Any) -> Tensor: 'Averages sequences down to `output_size`, in which `None` keeps a size.'
def adaptive_avg_pool2d(input: Tensor, output_size: Any) -> Tensor: 'Averages images down to `output_size`, in which `None` keeps a size.'
def adaptive_avg_pool3d(input: Tensor, output_size: Any) -> Tensor: 'Averages volumes down to `output_size`, in which `None` keeps a size.'
def adaptive_max_pool1d(input: Tensor, output_size: Any, return_indices: _bool = ...) -> Any: 'Takes maxima of sequences down to `output_size`, in which `None` keeps a size.'
def adaptive_max_pool2d(input: Tensor, output_size: Any, return_indices: _bool = ...) -> Any: 'Takes maxima of images down to `output_size`, in which `None` keeps a size.'
def adaptive_max_pool3d(input: Tensor, output_size: Any, return_indices: _bool = ...) -> Any: 'Takes maxima of volumes down to `output_size`, in which `None` keeps a size.'
def avg_pool1d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., count_include_pad: _bool = ...) -> Tensor: 'The mean of each window of sequences.'
def avg_pool2d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., count_include_pad: _bool = ..., divisor_override: _int | None = ...) -> Tensor: 'The mean of each window of images.'
def avg_pool3d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., count_include_pad: _bool = ..., divisor_override: _int | None = ...) -> Tensor: 'The mean of each window of volumes.'
def batch_norm(input: Tensor, running_mean: Tensor | None, running_var: Tensor | None, weight: Tensor | None = ..., bias: Tensor | None = ..., training: _bool = ..., momentum: _float = ..., eps: _float = ...) -> Tensor: 'Normalises each channel: over the batch in training, and else by the running statistics.'
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = ...) -> Tensor: '`input1 @ weight[k] @ input2 + bias[k]` for each output `k`.'
def binary_cross_entropy(input: Tensor, target: Tensor, weight: Tensor | None = ..., size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: 'The binary cross-entropy of probabilities.'
def binary_cross_entropy_with_logits(input: Tensor, target: Tensor, weight: Tensor | None = ..., size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ..., pos_weight: Tensor | None = ...) -> Tensor: 'The binary cross-entropy of logits.'
def celu(input: Tensor, alpha: _float = ..., inplace: _bool = ...) -> Tensor: '`x` above zero, and `alpha * (exp(x / alpha) - 1)` below.'
def celu_(input: Tensor, alpha: _float = ...) -> Tensor: 'In place: `x` above zero, and `alpha * (exp(x / alpha) - 1)` below.'
@overload
def conv1d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'Convolves sequences with `weight`. `padding` may also be `"valid"` or `"same"`.'
@overload
def conv1d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: str = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: ...
@overload
def conv2d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'Convolves images with `weight`. `padding` may also be `"valid"` or `"same"`.'
@overload
def conv2d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: str = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: ...
@overload
def conv3d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'Convolves volumes with `weight`. `padding` may also be `"valid"` or `"same"`.'
@overload
def conv3d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: str = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: ...
def conv_transpose1d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., output_padding: Sequence[_int] | _int = ..., groups: _int = ..., dilation: Sequence[_int] | _int = ...) -> Tensor: 'The transpose of `conv1d`.'
def conv_transpose2d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., output_padding: Sequence[_int] | _int = ..., groups: _int = ..., dilation: Sequence[_int] | _int = ...) -> Tensor: 'The transpose of `conv2d`.'
def conv_transpose3d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., output_padding: Sequence[_int] | _int = ..., groups: _int = ..., dilation: Sequence[_int] | _int = ...) -> Tensor: 'The transpose of `conv3d`.'
def cosine_embedding_loss(input1: Tensor, input2: Tensor, target: Tensor, margin: _float = ..., size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: 'Aligns pairs whose target is 1, and parts those whose target is -1.'
def cosine_similarity(x1: Tensor, x2: Tensor, dim: _int = ..., eps: _float = ...) -> Tensor: 'The cosine of the angle between vectors along `dim`.'
def cross_entropy(input: Tensor, target: Tensor, weight: Tensor | None = ..., size_average: _bool | None = ..., ignore_index: _int = ..., reduce: _bool | None = ..., reduction: str = ..., label_smoothing: _float = ...) -> Tensor: 'The cross-entropy of logits against classes, or against their probabilities.'
def ctc_loss(log_probs: Tensor, targets: Tensor, input_lengths: Any, target_lengths: Any, blank: _int = ..., reduction: str = ..., zero_infinity: _bool = ...) -> Tensor: 'Minus the log-probability of all alignments of the targets with the frames.'
def dropout(input: Tensor, p: _float = ..., training: _bool = ..., inplace: _bool = ...) -> Tensor: 'In training, zeroes each element with probability `p` and scales up the rest.'
def dropout1d(input: Tensor, p: _float = ..., training: _bool = ..., inplace: _bool = ...) -> Tensor: 'Drops whole channels of sequences.'
def dropout2d(input: Tensor, p: _float = ..., training: _bool = ..., inplace: _bool = ...) -> Tensor: 'Drops whole channels of images; a 3-D input is a batch of sequences.'
def dropout3d(input: Tensor, p: _float = ..., training: _bool = ..., inplace: _bool = ...) -> Tensor: 'Drops whole channels of volumes.'
def elu(input: Tensor, alpha: _float = ..., inplace: _bool = ...) -> Tensor: '`x` above zero, and `alpha * (exp(x) - 1)` below.'
def elu_(input: Tensor, alpha: _float = ...) -> Tensor: 'In place: `x` above zero, and `alpha * (exp(x) - 1)` below.'
def embedding(input: Tensor, weight: Tensor, padding_idx: _int | None = ..., max_norm: _float | None = ..., norm_type: _float = ..., scale_grad_by_freq: _bool = ..., sparse: _bool = ...) -> Tensor: 'The rows of `weight` that `input` names.'
def gelu(input: Tensor, *, approximate: str = ...) -> Tensor: '`x` times the normal distribution function of `x`, or its `"tanh"` approximation.'
def gelu_mul(input: Tensor, other: Tensor) -> Tensor: '`gelu(input, approximate="tanh") * other`, saving only its operands. Not in PyTorch.'
def glu(input: Tensor, dim: _int = ...) -> Tensor: 'The first half along `dim`, times the sigmoid of the second.'
def group_norm(input: Tensor, num_groups: _int, weight: Tensor | None = ..., bias: Tensor | None = ..., eps: _float = ...) -> Tensor: 'Normalises each group of channels, then scales and shifts each channel.'
def hardshrink(input: Tensor, lambd: _float = ...) -> Tensor: 'Zero within `lambd` of zero, and `x` elsewhere.'
def hardsigmoid(input: Tensor, inplace: _bool = ...) -> Tensor: '`relu6(x + 3) / 6`.'
def hardswish(input: Tensor, inplace: _bool = ...) -> Tensor: '`x * hardsigmoid(x)`.'
def hardtanh(input: Tensor, min_val: _complex = ..., max_val: _complex = ..., inplace: _bool = ...) -> Tensor: '`x` held to `[min_val, max_val]`.'
def hardtanh_(input: Tensor, min_val: _complex = ..., max_val: _complex = ...) -> Tensor: 'In place: `x` held to `[min_val, max_val]`.'
def hinge_embedding_loss(input: Tensor, target: Tensor, margin: _float = ..., size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: '`input` where the target is 1, and its lack to `margin` where it is -1.'
def huber_loss(input: Tensor, target: Tensor, reduction: str = ..., delta: _float = ..., weight: Tensor | None = ...) -> Tensor: 'Half the squared error up to `delta`, and linear beyond.'
def instance_norm(input: Tensor, running_mean: Tensor | None = ..., running_var: Tensor | None = ..., weight: Tensor | None = ..., bias: Tensor | None = ..., use_input_stats: _bool = ..., momentum: _float = ..., eps: _float = ...) -> Tensor: 'Normalises each channel of each sample.'
def interpolate(input: Tensor, size: Sequence[_int] | _int | None = ..., scale_factor: Sequence[_float] | _float | None = ..., mode: str = ..., align_corners: _bool | None = ..., recompute_scale_factor: _bool | None = ..., antialias: _bool = ...) -> Tensor: 'Resizes the spatial dimensions to `size`, or by `scale_factor`.'
def kl_div(input: Tensor, target: Tensor, size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ..., log_target: _bool = ...) -> Tensor: 'The Kullback-Leibler divergence of log-probabilities from a target.'
def l1_loss(input: Tensor, target: Tensor, size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ..., weight: Tensor | None = ...) -> Tensor: 'The absolute error.'
def layer_norm(input: Tensor, normalized_shape: Sequence[_int] | _int, weight: Tensor | None = ..., bias: Tensor | None = ..., eps: _float = ...) -> Tensor: 'Gives the last dimensions mean 0 and variance 1, then scales and shifts them.'
def leaky_relu(input: Tensor, negative_slope: _float = ..., inplace: _bool = ...) -> Tensor: '`x`, times `negative_slope` below zero.'
def leaky_relu_(input: Tensor, negative_slope: _float = ...) -> Tensor: 'In place: `x`, times `negative_slope` below zero.'
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = ...) -> Tensor: '`input @ weight.T + bias`.'
def log_softmax(input: Tensor, dim: _int | None = ..., _stacklevel: _int = ..., dtype: _dtype | None = ...) -> Tensor: '`log(softmax(x))`, without underflow.'
def logsigmoid(input: Tensor) -> Tensor: '`log(sigmoid(x))`.'
def margin_ranking_loss(input1: Tensor, input2: Tensor, target: Tensor, margin: _float = ..., size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: 'How far pairs are from the order that the target gives.'
def max_pool1d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., return_indices: _bool = ...) -> Any: 'The maximum of each window of sequences, and with `return_indices` also its place.'
def max_pool2d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., return_indices: _bool = ...) -> Any: 'The maximum of each window of images, and with `return_indices` also its place.'
def max_pool3d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., return_indices: _bool = ...) -> Any: 'The maximum of each window of volumes, and with `return_indices` also its place.'
def mish(input: Tensor, inplace: _bool = ...) -> Tensor: '`x * tanh(softplus(x))`.'
def mse_loss(input: Tensor, target: Tensor, size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ..., weight: Tensor | None = ...) -> Tensor: 'The squared error.'
def multi_margin_loss(input: Tensor, target: Tensor, p: _int = ..., margin: _float = ..., weight: Tensor | None = ..., size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: 'The hinge loss of the target class against each other class.'
def nll_loss(input: Tensor, target: Tensor, weight: Tensor | None = ..., size_average: _bool | None = ..., ignore_index: _int = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: 'Minus the log-probability of the target class.'
def normalize(input: Tensor, p: _float = ..., dim: Sequence[_int] | _int = ..., eps: _float = ..., *, out: Tensor | None = ...) -> Tensor: 'Divides by the `p`-norm over `dim`, or by `eps` if that is larger.'
@overload
def one_hot(input: Tensor, num_classes: _int) -> Tensor: 'For each class number, a vector that is 1 there and otherwise 0.'
@overload
def one_hot(input: Tensor) -> Tensor: ...
def pad(input: Tensor, pad: Sequence[_int] | _int, mode: str = ..., value: _complex | None = ...) -> Tensor: 'Pads the last dimensions; `mode` is "constant", "reflect", "replicate" or "circular".'
def pairwise_distance(x1: Tensor, x2: Tensor, p: _float = ..., eps: _float = ..., keepdim: _bool = ...) -> Tensor: 'The `p`-norm of `x1 - x2 + eps` along the last dimension.'
def pixel_shuffle(input: Tensor, upscale_factor: _int) -> Tensor: 'Moves channels into blocks of pixels.'
def pixel_unshuffle(input: Tensor, downscale_factor: _int) -> Tensor: 'Moves blocks of pixels into channels.'
def poisson_nll_loss(input: Tensor, target: Tensor, log_input: _bool = ..., full: _bool = ..., size_average: _bool | None = ..., eps: _float = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: 'Minus the log-likelihood of Poisson counts.'
def prelu(input: Tensor, weight: Tensor) -> Tensor: 'A leaky ReLU with one learned slope, or one for each channel.'
def relu(input: Tensor, inplace: _bool = ...) -> Tensor: '`max(x, 0)`.'
def relu6(input: Tensor, inplace: _bool = ...) -> Tensor: '`x` held to `[0, 6]`.'
def relu_(input: Tensor) -> Tensor: 'In place: `max(x, 0)`.'
def relu_mul(input: Tensor, other: Tensor) -> Tensor: '`relu(input) * other`, saving only its operands. Not in PyTorch.'
def rms_norm(input: Tensor, normalized_shape: Sequence[_int] | _int, weight: Tensor | None = ..., eps: _float | None = ...) -> Tensor: 'Divides the last dimensions by their root mean square, then scales them.'
def scaled_dot_product_attention(query: Tensor, key: Tensor, value: Tensor, attn_mask: Tensor | None = ..., dropout_p: _float = ..., is_causal: _bool = ..., *, scale: _float | None = ..., enable_gqa: _bool = ...) -> Tensor: '`softmax(scale * query @ key.T + attn_mask) @ value`.'
def selu(input: Tensor, inplace: _bool = ...) -> Tensor: 'The scaled ELU that keeps a mean of 0 and a variance of 1.'
def selu_(input: Tensor) -> Tensor: 'In place: The scaled ELU that keeps a mean of 0 and a variance of 1.'
def sigmoid(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 / (1 + exp(-input))`.'
def sigmoid_(input: Tensor) -> Tensor: 'In place: `1 / (1 + exp(-input))`.'
def sigmoid_mul(input: Tensor, other: Tensor) -> Tensor: '`sigmoid(input) * other`, saving only its operands. Not in PyTorch.'
def silu(input: Tensor, inplace: _bool = ...) -> Tensor: '`x * sigmoid(x)`.'
def silu_mul(input: Tensor, other: Tensor) -> Tensor: '`silu(input) * other` (SwiGLU), saving only its operands. Not in PyTorch.'
def smooth_l1_loss(input: Tensor, target: Tensor, size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ..., beta: _float = ...) -> Tensor: 'The absolute error, rounded off within `beta` of zero.'
def soft_margin_loss(input: Tensor, target: Tensor, size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: 'The logistic loss for targets of 1 and -1.'
def softmax(input: Tensor, dim: _int | None = ..., _stacklevel: _int = ..., dtype: _dtype | None = ...) -> Tensor: 'Exponentials that sum to 1 along `dim`.'
def softmin(input: Tensor, dim: _int | None = ..., _stacklevel: _int = ..., dtype: _dtype | None = ...) -> Tensor: '`softmax(-x)`.'
def softplus(input: Tensor, beta: _float = ..., threshold: _float = ...) -> Tensor: '`log(1 + exp(beta * x)) / beta`, or `x` where `beta * x` is above `threshold`.'
def softshrink(input: Tensor, lambd: _float = ...) -> Tensor: '`x` moved towards zero by at most `lambd`.'
def softsign(input: Tensor) -> Tensor: '`x / (1 + abs(x))`.'
def tanh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The hyperbolic tangent.'
def tanh_(input: Tensor) -> Tensor: 'In place: The hyperbolic tangent.'
def tanhshrink(input: Tensor) -> Tensor: '`x - tanh(x)`.'
def threshold(input: Tensor, threshold: _complex, value: _complex, inplace: _bool = ...) -> Tensor: '`x` above `threshold`, and `value` elsewhere.'
def threshold_(input: Tensor, threshold: _complex, value: _complex) -> Tensor: 'In place: `x` above `threshold`, and `value` elsewhere.'
def triplet_margin_loss(anchor: Tensor, positive: Tensor, negative: Tensor, margin: _float = ..., p: _float = ..., eps: _float = ..., swap: _bool = ..., size_average: _bool | None = ..., reduce: _bool | None = ..., reduction: str = ...) -> Tensor: 'Keeps an anchor nearer to its positive than to its negative.'
def upsample(input: Tensor, size: Sequence[_int] | _int | None = ..., scale_factor: Sequence[_float] | _float | None = ..., mode: str = ..., align_corners: _bool | None = ..., recompute_scale_factor: _bool | None = ..., antialias: _bool = ...) -> Tensor: 'Resizes the spatial dimensions to `size`, or by `scale_factor`.'
