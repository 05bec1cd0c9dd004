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

class _aminmax_result(NamedTuple):
    min: Tensor
    max: Tensor

class _cummax_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _cummin_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _frexp_result(NamedTuple):
    mantissa: Tensor
    exponent: Tensor

class _geqrf_result(NamedTuple):
    a: Tensor
    tau: Tensor

class _histogram_result(NamedTuple):
    hist: Tensor
    bin_edges: Tensor

class _histogramdd_result(NamedTuple):
    hist: Tensor
    bin_edges: Tensor

class _kthvalue_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _lu_result(NamedTuple):
    LU: Tensor
    pivots: Tensor
    info: Tensor

class _lu_unpack_result(NamedTuple):
    P: Tensor
    L: Tensor
    U: Tensor

class _max_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _median_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _min_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _mode_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _nanmedian_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _slogdet_result(NamedTuple):
    sign: Tensor
    logabsdet: Tensor

class _sort_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _svd_result(NamedTuple):
    U: Tensor
    S: Tensor
    V: Tensor

class _topk_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _triangular_solve_result(NamedTuple):
    solution: Tensor
    cloned_coefficient: Tensor

def _int_mm(input: Tensor, mat2: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The exact int32 product of two int8 matrices.'
def _scaled_mm(input: Tensor, mat2: Tensor, scale_a: Tensor, scale_b: Tensor, bias: Tensor | None = ..., scale_result: Tensor | None = ..., out_dtype: _dtype | None = ..., use_fast_accum: _bool = ..., *, out: Tensor | None = ...) -> Tensor: '`input @ mat2 * scale_a * scale_b + bias` for matrices of 8-bit floats, summed in float32.'
def abs(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The absolute value.'
def abs_(input: Tensor) -> Tensor: 'In place: The absolute value.'
def absolute(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The absolute value.'
def absolute_(input: Tensor) -> Tensor: 'In place: The absolute value.'
def acos(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse cosine.'
def acos_(input: Tensor) -> Tensor: 'In place: The inverse cosine.'
def acosh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse hyperbolic cosine.'
def acosh_(input: Tensor) -> Tensor: 'In place: The inverse hyperbolic cosine.'
def adaptive_avg_pool1d(input: Tensor, output_size: Any) -> Tensor: 'Averages sequences down to `output_size`, in which `None` keeps a size.'
@overload
def add(input: Tensor | _complex, other: Tensor | _complex, *, alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: '`input + alpha * other`.'
@overload
def add(input: Tensor, alpha: _complex, other: Tensor) -> Tensor: ...
def add_(input: Tensor, alpha: _complex, other: Tensor) -> Tensor: 'In place: `input + alpha * other`.'
def addbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: _complex = ..., alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: '`beta * input + alpha * (batch1 @ batch2).sum(0)`.'
def addbmm_(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * (batch1 @ batch2).sum(0)`.'
@overload
def addcdiv(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: _complex = ..., out: Tensor | None = ...) -> Tensor: '`input + value * tensor1 / tensor2`.'
@overload
def addcdiv(input: Tensor, value: _complex, tensor1: Tensor, tensor2: Tensor) -> Tensor: ...
@overload
def addcdiv_(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: _complex = ...) -> Tensor: 'In place: `input + value * tensor1 / tensor2`.'
@overload
def addcdiv_(input: Tensor, value: _complex, tensor1: Tensor, tensor2: Tensor) -> Tensor: ...
@overload
def addcmul(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: _complex = ..., out: Tensor | None = ...) -> Tensor: '`input + value * tensor1 * tensor2`.'
@overload
def addcmul(input: Tensor, value: _complex, tensor1: Tensor, tensor2: Tensor) -> Tensor: ...
@overload
def addcmul_(input: Tensor, tensor1: Tensor, tensor2: Tensor, *, value: _complex = ...) -> Tensor: 'In place: `input + value * tensor1 * tensor2`.'
@overload
def addcmul_(input: Tensor, value: _complex, tensor1: Tensor, tensor2: Tensor) -> Tensor: ...
@overload
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: _complex = ..., alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: '`beta * input + alpha * (mat1 @ mat2)`.'
@overload
def addmm(beta: _complex, input: Tensor, alpha: _complex, mat1: Tensor, mat2: Tensor) -> Tensor: ...
def addmm_(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * (mat1 @ mat2)`.'
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: _complex = ..., alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: '`beta * input + alpha * (mat @ vec)`.'
def addmv_(input: Tensor, mat: Tensor, vec: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * (mat @ vec)`.'
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: _complex = ..., alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: '`beta * input + alpha * outer(vec1, vec2)`.'
def addr_(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * outer(vec1, vec2)`.'
def adjoint(input: Tensor) -> Tensor: 'The conjugate transpose of each matrix in a batch.'
def affine_grid_generator(theta: Tensor, size: Sequence[_int] | _int, align_corners: _bool | None = ...) -> Tensor: 'The grid at which affine maps sample an output of `size`.'
def alias_copy(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'A contiguous copy.'
def all(input: Tensor, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'Whether every element is nonzero.'
def allclose(input: Tensor, other: Tensor, rtol: _float = ..., atol: _float = ..., equal_nan: _bool = ...) -> _bool: 'Whether `isclose` holds everywhere.'
def alpha_dropout(input: Tensor, p: _float = ..., training: _bool = ...) -> Tensor: "Dropout that keeps the mean and variance of SELU's outputs."
def amax(input: Tensor, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'The greatest element over `dim`; ties share the gradient.'
def amin(input: Tensor, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'The least element over `dim`; ties share the gradient.'
def aminmax(input: Tensor, *, dim: _int | None = ..., keepdim: _bool = ..., out: Sequence[Tensor] | None = ...) -> _aminmax_result: 'The least and the greatest element.'
def angle(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The argument, from -π to π.'
def any(input: Tensor, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'Whether any element is nonzero.'
@overload
def arange(end: _complex, *, step: _complex = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'Evenly spaced values from `start` up to, but not including, `end`.'
@overload
def arange(start: _complex, end: _complex, step: _complex = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
def arccos(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse cosine.'
def arccos_(input: Tensor) -> Tensor: 'In place: The inverse cosine.'
def arccosh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse hyperbolic cosine.'
def arccosh_(input: Tensor) -> Tensor: 'In place: The inverse hyperbolic cosine.'
def arcsin(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse sine.'
def arcsin_(input: Tensor) -> Tensor: 'In place: The inverse sine.'
def arcsinh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse hyperbolic sine.'
def arcsinh_(input: Tensor) -> Tensor: 'In place: The inverse hyperbolic sine.'
def arctan(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse tangent.'
def arctan2(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The angle of the point `(other, input)`.'
def arctan2_(input: Tensor, other: Tensor) -> Tensor: 'In place: The angle of the point `(other, input)`.'
def arctan_(input: Tensor) -> Tensor: 'In place: The inverse tangent.'
def arctanh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse hyperbolic tangent.'
def arctanh_(input: Tensor) -> Tensor: 'In place: The inverse hyperbolic tangent.'
def argmax(input: Tensor, dim: _int | None = ..., keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'The index of the first greatest element.'
def argmin(input: Tensor, dim: _int | None = ..., keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'The index of the first least element.'
def argsort(input: Tensor, dim: _int = ..., descending: _bool = ..., *, stable: _bool | None = ..., out: Tensor | None = ...) -> Tensor: 'The indices that sort the values along `dim`. Every sort is stable.'
def argwhere(input: Tensor) -> Tensor: 'The coordinates of the nonzero elements, as rows.'
def as_strided(input: Tensor, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, storage_offset: _int | None = ...) -> Tensor: 'A view of any elements of the storage.'
def as_strided_(input: Tensor, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, storage_offset: _int | None = ...) -> Tensor: '`as_strided`, in place.'
def as_strided_copy(input: Tensor, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, storage_offset: _int | None = ..., *, out: Tensor | None = ...) -> Tensor: '`as_strided`, as a copy.'
def as_strided_scatter(input: Tensor, src: Tensor, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, storage_offset: _int | None = ...) -> Tensor: 'A copy with `src` in the place of a strided view.'
def asin(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse sine.'
def asin_(input: Tensor) -> Tensor: 'In place: The inverse sine.'
def asinh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse hyperbolic sine.'
def asinh_(input: Tensor) -> Tensor: 'In place: The inverse hyperbolic sine.'
def atan(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse tangent.'
def atan2(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The angle of the point `(other, input)`.'
def atan2_(input: Tensor, other: Tensor) -> Tensor: 'In place: The angle of the point `(other, input)`.'
def atan_(input: Tensor) -> Tensor: 'In place: The inverse tangent.'
def atanh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse hyperbolic tangent.'
def atanh_(input: Tensor) -> Tensor: 'In place: The inverse hyperbolic tangent.'
@overload
def atleast_1d(tensors: Sequence[Tensor]) -> Any: 'Each tensor with at least one dimension.'
@overload
def atleast_1d(*tensors: Tensor) -> Any: ...
@overload
def atleast_2d(tensors: Sequence[Tensor]) -> Any: 'Each tensor with at least two dimensions.'
@overload
def atleast_2d(*tensors: Tensor) -> Any: ...
@overload
def atleast_3d(tensors: Sequence[Tensor]) -> Any: 'Each tensor with at least three dimensions.'
@overload
def atleast_3d(*tensors: Tensor) -> Any: ...
def avg_pool1d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., count_include_pad: _bool = ...) -> Tensor: 'The mean of each window of sequences.'
def baddbmm(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: _complex = ..., alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: '`beta * input + alpha * (batch1 @ batch2)`.'
def baddbmm_(input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * (batch1 @ batch2)`.'
def bartlett_window(window_length: _int, periodic: _bool = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'The triangular window.'
def batch_norm(input: Tensor, weight: Tensor | None, bias: Tensor | None, running_mean: Tensor | None, running_var: Tensor | None, training: _bool, momentum: _float, eps: _float, _cudnn_enabled: _bool) -> Tensor: 'Normalises each channel: over the batch in training, and else by the running statistics.'
def bernoulli(input: Tensor, p: _float | None = ..., *, generator: Generator | Handle | None = ..., out: Tensor | None = ...) -> Tensor: 'Ones with the probabilities in `input`, or with probability `p`, and otherwise zeros.'
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = ...) -> Tensor: '`input1 @ weight[k] @ input2 + bias[k]` for each output `k`.'
def bincount(input: Tensor, weights: Tensor | None = ..., minlength: _int = ...) -> Tensor: 'How often each of 0, 1, ... occurs, or the total of its weights.'
def binomial(count: Tensor, prob: Tensor, generator: Generator | Handle | None = ...) -> Tensor: 'The successes in `count` trials of chance `prob`.'
@overload
def bitwise_and(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input & other`.'
@overload
def bitwise_and(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def bitwise_and_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: `input & other`.'
@overload
def bitwise_left_shift(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input << other`.'
@overload
def bitwise_left_shift(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def bitwise_left_shift_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: `input << other`.'
def bitwise_not(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`~input`.'
def bitwise_not_(input: Tensor) -> Tensor: 'In place: `~input`.'
@overload
def bitwise_or(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input | other`.'
@overload
def bitwise_or(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def bitwise_or_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: `input | other`.'
@overload
def bitwise_right_shift(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input >> other`.'
@overload
def bitwise_right_shift(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def bitwise_right_shift_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: `input >> other`.'
@overload
def bitwise_xor(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input ^ other`.'
@overload
def bitwise_xor(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def bitwise_xor_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: `input ^ other`.'
def blackman_window(window_length: _int, periodic: _bool = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: "Blackman's window."
@overload
def block_diag(tensors: Sequence[Tensor] = ...) -> Tensor: 'A matrix with the given matrices along its diagonal.'
@overload
def block_diag(*tensors: Tensor) -> Tensor: ...
def bmm(input: Tensor, mat2: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The products of two batches of matrices.'
@overload
def broadcast_tensors(tensors: Sequence[Tensor]) -> tuple[Tensor, ...]: 'The tensors, all expanded to one shape.'
@overload
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]: ...
def broadcast_to(input: Tensor, size: Sequence[_int] | _int) -> Tensor: 'Repeats dimensions of size 1 and adds leading ones, without a copy.'
def bucketize(input: Tensor | _complex, boundaries: Tensor, *, out_int32: _bool = ..., right: _bool = ..., out: Tensor | None = ...) -> Tensor: "The bucket that each value falls in, given the buckets' sorted boundaries."
def can_cast(from_: _dtype, to: _dtype) -> _bool: 'Whether a result of one dtype may be written into a tensor of another.'
@overload
def cartesian_prod(tensors: Sequence[Tensor]) -> Tensor: 'Every way to take one element from each vector, as rows.'
@overload
def cartesian_prod(*tensors: Tensor) -> Tensor: ...
def cat(tensors: Sequence[Tensor], dim: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'Joins tensors along an existing dimension.'
def cdist(x1: Tensor, x2: Tensor, p: _float = ..., compute_mode: str = ...) -> Tensor: 'The `p`-norm distances between the rows of two batches of matrices.'
def ceil(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Rounds up.'
def ceil_(input: Tensor) -> Tensor: 'In place: Rounds up.'
def celu(input: Tensor, alpha: _float = ...) -> Tensor: '`x` above zero, and `alpha * (exp(x / alpha) - 1)` below.'
def celu_(input: Tensor, alpha: _float = ...) -> Tensor: 'In place: `x` above zero, and `alpha * (exp(x / alpha) - 1)` below.'
@overload
def chain_matmul(matrices: Sequence[Tensor], *, out: Tensor | None = ...) -> Tensor: 'The older spelling of `linalg.multi_dot`.'
@overload
def chain_matmul(*matrices: Tensor, out: Tensor | None = ...) -> Tensor: ...
def channel_shuffle(input: Tensor, groups: _int) -> Tensor: 'Deals the channels out of their groups in turn.'
def cholesky_inverse(input: Tensor, upper: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'The inverse of the matrix whose Cholesky factor is given.'
def cholesky_solve(input: Tensor, input2: Tensor, upper: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'Solves `A @ X = input`, given the Cholesky factor of `A`.'
def chunk(input: Tensor, chunks: _int, dim: _int = ...) -> tuple[Tensor, ...]: 'At most `chunks` views of equal length along `dim`.'
def clamp(input: Tensor, min: Tensor | _complex | None = ..., max: Tensor | _complex | None = ..., *, out: Tensor | None = ...) -> Tensor: 'Limits each element to `[min, max]`.'
def clamp_(input: Tensor, min: Tensor | _complex | None = ..., max: Tensor | _complex | None = ...) -> Tensor: 'In place: Limits each element to `[min, max]`.'
def clamp_max(input: Tensor, max: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Lowers each element to at most `max`.'
def clamp_max_(input: Tensor, max: Tensor | _complex) -> Tensor: 'In place: Lowers each element to at most `max`.'
def clamp_min(input: Tensor, min: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Raises each element to at least `min`.'
def clamp_min_(input: Tensor, min: Tensor | _complex) -> Tensor: 'In place: Raises each element to at least `min`.'
def clip(input: Tensor, min: Tensor | _complex | None = ..., max: Tensor | _complex | None = ..., *, out: Tensor | None = ...) -> Tensor: 'Limits each element to `[min, max]`.'
def clip_(input: Tensor, min: Tensor | _complex | None = ..., max: Tensor | _complex | None = ...) -> Tensor: 'In place: Limits each element to `[min, max]`.'
def clone(input: Tensor, *, memory_format: _memory_format | None = ...) -> Tensor: 'A copy in new memory, through which gradients flow.'
def column_stack(tensors: Sequence[Tensor], *, out: Tensor | None = ...) -> Tensor: 'Joins along dimension 1, with vectors as columns.'
def combinations(input: Tensor, r: _int = ..., with_replacement: _bool = ...) -> Tensor: 'Every choice of `r` elements of a vector, as the rows of a matrix.'
def complex(real: Tensor, imag: Tensor, *, out: Tensor | None = ...) -> Tensor: '`real + imag * i`.'
def concat(tensors: Sequence[Tensor], dim: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'Joins tensors along an existing dimension.'
def concatenate(tensors: Sequence[Tensor], dim: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'Joins tensors along an existing dimension.'
def conj(input: Tensor) -> Tensor: 'A view of the complex conjugates.'
def conj_physical(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The complex conjugates, in new memory.'
def conj_physical_(input: Tensor) -> Tensor: 'In place: The complex conjugates, in new memory.'
def constant_pad_nd(input: Tensor, pad: Sequence[_int] | _int, value: _complex = ...) -> Tensor: 'Pads the last dimensions with `value`.'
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
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: _int = ...) -> Tensor: 'Convolves `[time, batch, channels]` with a weight of `[width, channels, filters]`.'
def conv_transpose1d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., output_padding: Sequence[_int] | _int = ..., groups: _int = ..., dilation: Sequence[_int] | _int = ...) -> Tensor: 'The transpose of `conv1d`.'
def conv_transpose2d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., output_padding: Sequence[_int] | _int = ..., groups: _int = ..., dilation: Sequence[_int] | _int = ...) -> Tensor: 'The transpose of `conv2d`.'
def conv_transpose3d(input: Tensor, weight: Tensor, bias: Tensor | None = ..., stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., output_padding: Sequence[_int] | _int = ..., groups: _int = ..., dilation: Sequence[_int] | _int = ...) -> Tensor: 'The transpose of `conv3d`.'
def convolution(input: Tensor, weight: Tensor, bias: Tensor | None, stride: Sequence[_int] | _int, padding: Sequence[_int] | _int, dilation: Sequence[_int] | _int, transposed: _bool, output_padding: Sequence[_int] | _int, groups: _int) -> Tensor: 'A convolution of any rank, or its transpose.'
def copysign(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'The magnitude of `input` with the sign of `other`.'
def copysign_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: The magnitude of `input` with the sign of `other`.'
def corrcoef(input: Tensor) -> Tensor: 'The correlation coefficients of the variables in the rows.'
def cos(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The cosine.'
def cos_(input: Tensor) -> Tensor: 'In place: The cosine.'
def cosh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The hyperbolic cosine.'
def cosh_(input: Tensor) -> Tensor: 'In place: The hyperbolic cosine.'
def cosine_similarity(x1: Tensor, x2: Tensor, dim: _int = ..., eps: _float = ...) -> Tensor: 'The cosine of the angle between vectors along `dim`.'
def count_nonzero(input: Tensor, dim: Sequence[_int] | _int | None = ...) -> Tensor: 'How many elements are nonzero.'
def cov(input: Tensor, *, correction: _int = ..., fweights: Tensor | None = ..., aweights: Tensor | None = ...) -> Tensor: 'The covariance matrix of the variables in the rows.'
def cross(input: Tensor, other: Tensor, dim: _int | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The cross product along `dim`, or along the first dimension of size 3.'
def cummax(input: Tensor, dim: _int, *, out: Sequence[Tensor] | None = ...) -> _cummax_result: 'The running maximum along `dim`, and where each was last met.'
def cummin(input: Tensor, dim: _int, *, out: Sequence[Tensor] | None = ...) -> _cummin_result: 'The running minimum along `dim`, and where each was last met.'
def cumprod(input: Tensor, dim: _int, *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The running product along `dim`.'
def cumsum(input: Tensor, dim: _int, *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The running sum along `dim`.'
@overload
def cumulative_trapezoid(y: Tensor, x: Tensor, *, dim: _int = ...) -> Tensor: 'The integrals from the first sample to each later one.'
@overload
def cumulative_trapezoid(y: Tensor, *, dx: _complex = ..., dim: _int = ...) -> Tensor: ...
def deg2rad(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Degrees as radians.'
def deg2rad_(input: Tensor) -> Tensor: 'In place: Degrees as radians.'
def det(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The determinant.'
def detach(input: Tensor) -> Tensor: 'The same data, outside the graph.'
def detach_(input: Tensor) -> Tensor: 'Takes a tensor out of the graph.'
def detach_copy(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`detach`, as a copy.'
def diag(input: Tensor, diagonal: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'A matrix with a vector on a diagonal, or a diagonal of a matrix.'
def diag_embed(input: Tensor, offset: _int = ..., dim1: _int = ..., dim2: _int = ...) -> Tensor: 'Matrices with the last dimension on a diagonal.'
def diagflat(input: Tensor, offset: _int = ...) -> Tensor: 'A matrix with the flattened tensor on a diagonal.'
def diagonal(input: Tensor, offset: _int = ..., dim1: _int = ..., dim2: _int = ...) -> Tensor: 'A view of a diagonal of two dimensions, as the last dimension.'
def diagonal_copy(input: Tensor, offset: _int = ..., dim1: _int = ..., dim2: _int = ..., *, out: Tensor | None = ...) -> Tensor: '`diagonal`, as a copy.'
def diagonal_scatter(input: Tensor, src: Tensor, offset: _int = ..., dim1: _int = ..., dim2: _int = ...) -> Tensor: 'Replaces a diagonal by `src`.'
def diff(input: Tensor, n: _int = ..., dim: _int = ..., prepend: Tensor | None = ..., append: Tensor | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The `n`-th differences between neighbours along `dim`.'
def digamma(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The derivative of `lgamma`.'
def digamma_(input: Tensor) -> Tensor: 'In place: The derivative of `lgamma`.'
def dist(input: Tensor, other: Tensor, p: _float = ...) -> Tensor: 'The `p`-norm of the difference.'
def div(input: Tensor | _complex, other: Tensor | _complex, *, rounding_mode: str | None = ..., out: Tensor | None = ...) -> Tensor: '`input / other`, in floating point unless `rounding_mode` is `"trunc"` or `"floor"`.'
def divide(input: Tensor | _complex, other: Tensor | _complex, *, rounding_mode: str | None = ..., out: Tensor | None = ...) -> Tensor: '`input / other`, in floating point unless `rounding_mode` is `"trunc"` or `"floor"`.'
def dot(input: Tensor, tensor: Tensor, *, out: Tensor | None = ...) -> Tensor: "The sum of the products of two vectors' elements."
def dropout(input: Tensor, p: _float, train: _bool) -> Tensor: 'In training, zeroes each element with probability `p` and scales up the rest.'
def dropout_(input: Tensor, p: _float, train: _bool) -> Tensor: 'In place: In training, zeroes each element with probability `p` and scales up the rest.'
@overload
def dsplit(input: Tensor, sections: _int) -> tuple[Tensor, ...]: 'Splits equally along the third dimension, or at `indices`.'
@overload
def dsplit(input: Tensor, indices: Sequence[_int] | _int) -> tuple[Tensor, ...]: ...
def dstack(tensors: Sequence[Tensor], *, out: Tensor | None = ...) -> Tensor: 'Joins along dimension 2, with vectors as rows and matrices as layers.'
@overload
def einsum(equation: str, operands: Sequence[Tensor]) -> Tensor: 'Sums products of the operands\' elements as an equation such as `"ij,jk->ik"` says.'
@overload
def einsum(equation: str, *operands: Tensor) -> Tensor: ...
def embedding(weight: Tensor, indices: Tensor, padding_idx: _int = ..., scale_grad_by_freq: _bool = ..., sparse: _bool = ...) -> Tensor: 'The rows of `weight` that `input` names.'
@overload
def empty(size: Sequence[_int] | _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor with unspecified contents.'
@overload
def empty(*size: _int, dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
def empty_like(input: Tensor, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor like `input`, with unspecified contents.'
def empty_strided(size: Sequence[_int] | _int, stride: Sequence[_int] | _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor with unspecified contents and the given strides.'
def eq(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input == other`.'
def eq_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input == other`.'
def equal(input: Tensor, other: Tensor) -> _bool: 'Whether two tensors have the same shape and elements.'
def erf(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The error function.'
def erf_(input: Tensor) -> Tensor: 'In place: The error function.'
def erfc(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 - erf(input)`, accurate for large values.'
def erfc_(input: Tensor) -> Tensor: 'In place: `1 - erf(input)`, accurate for large values.'
def erfinv(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse of `erf`.'
def erfinv_(input: Tensor) -> Tensor: 'In place: The inverse of `erf`.'
def exp(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`e` to the power of `input`.'
def exp2(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '2 to the power of `input`.'
def exp2_(input: Tensor) -> Tensor: 'In place: 2 to the power of `input`.'
def exp_(input: Tensor) -> Tensor: 'In place: `e` to the power of `input`.'
def expand_copy(input: Tensor, size: Sequence[_int] | _int, *, out: Tensor | None = ...) -> Tensor: '`expand`, as a copy.'
def expm1(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`exp(input) - 1`, accurate near 0.'
def expm1_(input: Tensor) -> Tensor: 'In place: `exp(input) - 1`, accurate near 0.'
def eye(n: _int, m: _int | None = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A matrix with ones on the diagonal and zeros elsewhere.'
def feature_alpha_dropout(input: Tensor, p: _float = ..., training: _bool = ...) -> Tensor: '`alpha_dropout` of whole channels.'
def fill(input: Tensor, value: Tensor | _complex) -> Tensor: 'A tensor like `input` with `value` everywhere.'
def fill_(input: Tensor, value: Tensor | _complex) -> Tensor: 'Sets every element to `value`.'
def fix(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Rounds towards zero.'
def fix_(input: Tensor) -> Tensor: 'In place: Rounds towards zero.'
def flatten(input: Tensor, start_dim: _int = ..., end_dim: _int = ...) -> Tensor: 'Merges the dimensions from `start_dim` to `end_dim`.'
def flip(input: Tensor, dims: Sequence[_int] | _int) -> Tensor: 'Reverses the order along `dims`.'
def fliplr(input: Tensor) -> Tensor: 'Reverses the order along dimension 1.'
def flipud(input: Tensor) -> Tensor: 'Reverses the order along dimension 0.'
@overload
def float_power(input: Tensor, exponent: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`pow` in double precision.'
@overload
def float_power(input: _complex, exponent: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def float_power_(input: Tensor, exponent: Tensor | _complex) -> Tensor: 'In place: `pow` in double precision.'
def floor(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Rounds down.'
def floor_(input: Tensor) -> Tensor: 'In place: Rounds down.'
def floor_divide(input: Tensor | _complex, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "`input / other`, rounded down as Python's `//` is."
def floor_divide_(input: Tensor, other: Tensor | _complex) -> Tensor: "In place: `input / other`, rounded down as Python's `//` is."
def fmax(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The larger value; NaN only if both are.'
def fmin(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The smaller value; NaN only if both are.'
def fmod(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "The remainder with the sign of `input`, as C's `fmod` gives."
def fmod_(input: Tensor, other: Tensor | _complex) -> Tensor: "In place: The remainder with the sign of `input`, as C's `fmod` gives."
def frac(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'What is left after `trunc`.'
def frac_(input: Tensor) -> Tensor: 'In place: What is left after `trunc`.'
def frexp(input: Tensor, *, out: Sequence[Tensor] | None = ...) -> _frexp_result: 'A mantissa of magnitude in [0.5, 1), and its power of two.'
def full(size: Sequence[_int] | _int, fill_value: _complex, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor filled with one value.'
def full_like(input: Tensor, fill_value: _complex, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor like `input`, filled with one value.'
def gather(input: Tensor, dim: _int, index: Tensor, *, sparse_grad: _bool = ..., out: Tensor | None = ...) -> Tensor: 'The elements at `index` along `dim`, and at their own position along the others.'
def gcd(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The greatest common divisor.'
def gcd_(input: Tensor, other: Tensor) -> Tensor: 'In place: The greatest common divisor.'
def ge(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input >= other`.'
def ge_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input >= other`.'
def geqrf(input: Tensor, *, out: Sequence[Tensor] | None = ...) -> _geqrf_result: 'The QR factorisation as Householder reflectors, packed as in LAPACK.'
def ger(input: Tensor, vec2: Tensor, *, out: Tensor | None = ...) -> Tensor: "The matrix of the products of two vectors' elements."
def get_default_dtype() -> _dtype: "The dtype that Python's floats become."
def get_num_threads() -> _int: 'The number of threads that the CPU device uses.'
def gradient(input: Tensor, *, spacing: Any | None = ..., dim: Sequence[_int] | _int | None = ..., edge_order: _int = ...) -> tuple[Tensor, ...]: 'The slopes along each of `dim`, given steps or coordinates.'
def greater(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input > other`.'
def greater_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input > other`.'
def greater_equal(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input >= other`.'
def greater_equal_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input >= other`.'
def grid_sampler(input: Tensor, grid: Tensor, interpolation_mode: _int, padding_mode: _int, align_corners: _bool) -> Tensor: '`grid_sample`, with its modes given by number.'
def grid_sampler_2d(input: Tensor, grid: Tensor, interpolation_mode: _int, padding_mode: _int, align_corners: _bool) -> Tensor: '`grid_sample`, with its modes given by number.'
def grid_sampler_3d(input: Tensor, grid: Tensor, interpolation_mode: _int, padding_mode: _int, align_corners: _bool) -> Tensor: '`grid_sample`, with its modes given by number.'
def group_norm(input: Tensor, num_groups: _int, weight: Tensor | None = ..., bias: Tensor | None = ..., eps: _float = ...) -> Tensor: 'Normalises each group of channels, then scales and shifts each channel.'
def gru_cell(input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None = ..., b_hh: Tensor | None = ...) -> Tensor: 'One step of a GRU.'
def gt(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input > other`.'
def gt_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input > other`.'
def hamming_window(window_length: _int, periodic: _bool = ..., alpha: _float = ..., beta: _float = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: "Hamming's window."
def hann_window(window_length: _int, periodic: _bool = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: "Hann's window."
def hardshrink(input: Tensor, lambd: _float = ...) -> Tensor: 'Zero within `lambd` of zero, and `x` elsewhere.'
def hash_tensor(input: Tensor, dim: Sequence[_int] | _int = ..., *, keepdim: _bool = ..., mode: _int = ...) -> Tensor: "The exclusive or of the elements' bits, each widened to 64."
def heaviside(input: Tensor, values: Tensor, *, out: Tensor | None = ...) -> Tensor: '0 below zero, 1 above it, and `values` at zero.'
def heaviside_(input: Tensor, values: Tensor) -> Tensor: 'In place: 0 below zero, 1 above it, and `values` at zero.'
def histc(input: Tensor, bins: _int = ..., min: _float = ..., max: _float = ..., *, out: Tensor | None = ...) -> Tensor: 'The counts in even bins from `min` to `max`, or if those are equal over all values.'
def histogram(input: Tensor, bins: Any = ..., *, range: Sequence[_float] | _float | None = ..., weight: Tensor | None = ..., density: _bool = ..., out: Sequence[Tensor] | None = ...) -> _histogram_result: 'The counts in a number of even bins, or between given edges; and the edges.'
def histogramdd(input: Tensor, bins: Any, range: Sequence[_float] | _float | None = ..., weight: Tensor | None = ..., density: _bool = ...) -> _histogramdd_result: 'The histogram of points whose coordinates are the last dimension, and its edges.'
@overload
def hsplit(input: Tensor, sections: _int) -> tuple[Tensor, ...]: 'Splits into equal blocks of columns, or at `indices`.'
@overload
def hsplit(input: Tensor, indices: Sequence[_int] | _int) -> tuple[Tensor, ...]: ...
def hstack(tensors: Sequence[Tensor], *, out: Tensor | None = ...) -> Tensor: 'Joins vectors end to end, and other tensors along dimension 1.'
def hypot(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: '`sqrt(input² + other²)`, without overflow.'
def hypot_(input: Tensor, other: Tensor) -> Tensor: 'In place: `sqrt(input² + other²)`, without overflow.'
def i0(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The modified Bessel function of the first kind and order 0.'
def i0_(input: Tensor) -> Tensor: 'In place: The modified Bessel function of the first kind and order 0.'
def igamma(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The regularised lower incomplete gamma function.'
def igamma_(input: Tensor, other: Tensor) -> Tensor: 'In place: The regularised lower incomplete gamma function.'
def igammac(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The regularised upper incomplete gamma function.'
def igammac_(input: Tensor, other: Tensor) -> Tensor: 'In place: The regularised upper incomplete gamma function.'
def imag(input: Tensor) -> Tensor: 'A view of the imaginary parts.'
def index_add(input: Tensor, dim: _int, index: Tensor, source: Tensor, *, alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: 'Adds the slices of `source`, times `alpha`, to those that `index` names.'
def index_copy(input: Tensor, dim: _int, index: Tensor, source: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Replaces the slices that `index` names by those of `source`.'
def index_fill(input: Tensor, dim: _int, index: Tensor, value: Tensor | _complex) -> Tensor: 'Fills the slices that `index` names.'
def index_put(input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: _bool = ...) -> Tensor: 'Writes or adds `values` at `input[indices]`.'
def index_put_(input: Tensor, indices: Sequence[Tensor | None], values: Tensor, accumulate: _bool = ...) -> Tensor: 'Writes or adds `values` at `input[indices]`, in place.'
def index_reduce(input: Tensor, dim: _int, index: Tensor, source: Tensor, reduce: str, *, include_self: _bool = ..., out: Tensor | None = ...) -> Tensor: 'Combines the slices of `source` into those that `index` names.'
def index_reduce_(input: Tensor, dim: _int, index: Tensor, source: Tensor, reduce: str, *, include_self: _bool = ...) -> Tensor: 'In place: Combines the slices of `source` into those that `index` names.'
def index_select(input: Tensor, dim: _int, index: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The slices along `dim` that `index` names.'
def inner(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The sums of products over the last dimension of both tensors.'
def instance_norm(input: Tensor, weight: Tensor | None, bias: Tensor | None, running_mean: Tensor | None, running_var: Tensor | None, use_input_stats: _bool, momentum: _float, eps: _float, _cudnn_enabled: _bool) -> Tensor: 'Normalises each channel of each sample.'
def inverse(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The inverse of a square matrix.'
def is_complex(input: Tensor) -> _bool: 'Whether the elements are complex.'
def is_conj(input: Tensor) -> _bool: 'Whether this is a view that conjugates what it reads.'
def is_floating_point(input: Tensor) -> _bool: 'Whether the elements are real floating-point numbers.'
def is_grad_enabled() -> _bool: 'Whether this thread records operations.'
def is_inference(input: Tensor) -> _bool: 'Whether the tensor was made in inference mode.'
def is_inference_mode_enabled() -> _bool: 'Whether this thread is in inference mode.'
def is_nonzero(input: Tensor) -> _bool: 'Whether the only element is not zero.'
def is_same_size(input: Tensor, other: Tensor) -> _bool: 'Whether two tensors have the same shape.'
def is_signed(input: Tensor) -> _bool: 'Whether the elements can be negative.'
def isclose(input: Tensor, other: Tensor, rtol: _float = ..., atol: _float = ..., equal_nan: _bool = ...) -> Tensor: 'Where `|input - other| <= atol + rtol * |other|`.'
def isfinite(input: Tensor) -> Tensor: 'Where an element is neither infinite nor NaN.'
def isin(elements: Tensor | _complex, test_elements: Tensor | _complex, *, assume_unique: _bool = ..., invert: _bool = ..., out: Tensor | None = ...) -> Tensor: 'Whether each element is among the test elements.'
def isinf(input: Tensor) -> Tensor: 'Where an element is infinite.'
def isnan(input: Tensor) -> Tensor: 'Where an element is NaN.'
def isneginf(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Where an element is negative infinity.'
def isposinf(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Where an element is positive infinity.'
def isreal(input: Tensor) -> Tensor: 'Where an element has no imaginary part.'
def istft(input: Tensor, n_fft: _int, hop_length: _int | None = ..., win_length: _int | None = ..., window: Tensor | None = ..., center: _bool = ..., normalized: _bool = ..., onesided: _bool | None = ..., length: _int | None = ..., return_complex: _bool = ...) -> Tensor: 'The signal whose `stft` is nearest to `input`.'
def kaiser_window(window_length: _int, periodic: _bool = ..., beta: _float = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: "Kaiser's window."
def kron(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The Kronecker product.'
def kthvalue(input: Tensor, k: _int, dim: _int = ..., keepdim: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _kthvalue_result: 'The `k`-th smallest value along `dim`, and its index.'
def layer_norm(input: Tensor, normalized_shape: Sequence[_int] | _int, weight: Tensor | None = ..., bias: Tensor | None = ..., eps: _float = ...) -> Tensor: 'Gives the last dimensions mean 0 and variance 1, then scales and shifts them.'
def lcm(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The least common multiple.'
def lcm_(input: Tensor, other: Tensor) -> Tensor: 'In place: The least common multiple.'
def ldexp(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: '`input * 2 ** other`.'
def ldexp_(input: Tensor, other: Tensor) -> Tensor: 'In place: `input * 2 ** other`.'
def le(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input <= other`.'
def le_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input <= other`.'
def lerp(input: Tensor, end: Tensor, weight: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input + weight * (end - input)`.'
def lerp_(input: Tensor, end: Tensor, weight: Tensor | _complex) -> Tensor: 'In place: `input + weight * (end - input)`.'
def less(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input < other`.'
def less_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input < other`.'
def less_equal(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input <= other`.'
def less_equal_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input <= other`.'
def lgamma(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The logarithm of the magnitude of the gamma function.'
def lgamma_(input: Tensor) -> Tensor: 'In place: The logarithm of the magnitude of the gamma function.'
def linspace(start: Tensor | _complex, end: Tensor | _complex, steps: _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: '`steps` evenly spaced values from `start` to `end`.'
def log(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The natural logarithm.'
def log10(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The logarithm to base 10.'
def log10_(input: Tensor) -> Tensor: 'In place: The logarithm to base 10.'
def log1p(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`log(1 + input)`, accurate near 0.'
def log1p_(input: Tensor) -> Tensor: 'In place: `log(1 + input)`, accurate near 0.'
def log2(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The logarithm to base 2.'
def log2_(input: Tensor) -> Tensor: 'In place: The logarithm to base 2.'
def log_(input: Tensor) -> Tensor: 'In place: The natural logarithm.'
def log_softmax(input: Tensor, dim: _int, dtype: _dtype | None = ..., *, out: Tensor | None = ...) -> Tensor: '`log(softmax(x))`, without underflow.'
def logaddexp(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: '`log(exp(input) + exp(other))`, without overflow.'
def logaddexp2(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: '`log2(2 ** input + 2 ** other)`, without overflow.'
def logcumsumexp(input: Tensor, dim: _int, *, out: Tensor | None = ...) -> Tensor: '`log(cumsum(exp(input)))`, without overflow.'
def logdet(input: Tensor) -> Tensor: 'The logarithm of the determinant.'
def logical_and(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Where both are nonzero.'
def logical_and_(input: Tensor, other: Tensor) -> Tensor: 'In place: Where both are nonzero.'
def logical_not(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Where an element is zero.'
def logical_not_(input: Tensor) -> Tensor: 'In place: Where an element is zero.'
def logical_or(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Where either is nonzero.'
def logical_or_(input: Tensor, other: Tensor) -> Tensor: 'In place: Where either is nonzero.'
def logical_xor(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Where exactly one is nonzero.'
def logical_xor_(input: Tensor, other: Tensor) -> Tensor: 'In place: Where exactly one is nonzero.'
def logit(input: Tensor, eps: _float | None = ..., *, out: Tensor | None = ...) -> Tensor: 'The inverse of `sigmoid`; with `eps`, of `input` clamped to `[eps, 1 - eps]`.'
def logit_(input: Tensor, eps: _float | None = ...) -> Tensor: 'In place: The inverse of `sigmoid`; with `eps`, of `input` clamped to `[eps, 1 - eps]`.'
def logspace(start: Tensor | _complex, end: Tensor | _complex, steps: _int, base: _float = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: '`steps` powers of `base`, with evenly spaced exponents from `start` to `end`.'
def logsumexp(input: Tensor, dim: Sequence[_int] | _int, keepdim: _bool = ..., *, out: Tensor | None = ...) -> Tensor: '`log(sum(exp(input)))`, without overflow.'
def lstm_cell(input: Tensor, hx: Sequence[Tensor], w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None = ..., b_hh: Tensor | None = ...) -> tuple[Tensor, ...]: 'One step of an LSTM: the hidden state and the cell.'
def lt(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input < other`.'
def lt_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input < other`.'
def lu(input: Tensor, pivot: _bool = ..., get_infos: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _lu_result: 'The older spelling of `linalg.lu_factor_ex`.'
def lu_solve(input: Tensor, LU_data: Tensor, LU_pivots: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The older spelling of `linalg.lu_solve`.'
def lu_unpack(LU_data: Tensor, LU_pivots: Tensor, unpack_data: _bool = ..., unpack_pivots: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _lu_unpack_result: '`P`, `L` and `U` from packed LU factors.'
def masked_fill(input: Tensor, mask: Tensor, value: Tensor | _complex) -> Tensor: '`input` with `value` where `mask` is true.'
def masked_fill_(input: Tensor, mask: Tensor, value: Tensor | _complex) -> Tensor: 'In place: `input` with `value` where `mask` is true.'
def masked_scatter(input: Tensor, mask: Tensor, source: Tensor) -> Tensor: 'Replaces the elements where `mask` is true by those of `source`, in order.'
def masked_scatter_(input: Tensor, mask: Tensor, source: Tensor) -> Tensor: 'In place: Replaces the elements where `mask` is true by those of `source`, in order.'
def masked_select(input: Tensor, mask: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The elements where `mask` is true.'
def matmul(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: "The matrix product, with NumPy's rules for vectors and batches."
def matrix_exp(input: Tensor) -> Tensor: 'The matrix exponential.'
def matrix_power(input: Tensor, n: _int, *, out: Tensor | None = ...) -> Tensor: 'A square matrix to an integer power.'
@overload
def max(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The greatest element: of all, along `dim` with its index, or of each pair with `other`.'
@overload
def max(input: Tensor, dim: _int, keepdim: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _max_result: ...
@overload
def max(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def max_pool1d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., return_indices: _bool = ...) -> Any: 'The maximum of each window of sequences, and with `return_indices` also its place.'
def max_pool2d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., return_indices: _bool = ...) -> Any: 'The maximum of each window of images, and with `return_indices` also its place.'
def max_pool3d(input: Tensor, kernel_size: Sequence[_int] | _int, stride: Sequence[_int] | _int | None = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., ceil_mode: _bool = ..., return_indices: _bool = ...) -> Any: 'The maximum of each window of volumes, and with `return_indices` also its place.'
def maximum(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The larger value, or NaN if either is.'
def mean(input: Tensor, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The mean over `dim`, or over everything.'
@overload
def median(input: Tensor) -> Tensor: 'The lower median: of all elements, or along `dim` with its index.'
@overload
def median(input: Tensor, dim: _int, keepdim: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _median_result: ...
@overload
def meshgrid(tensors: Sequence[Tensor], *, indexing: str | None = ...) -> tuple[Tensor, ...]: 'The coordinates of a grid, one tensor for each vector.'
@overload
def meshgrid(*tensors: Tensor, indexing: str | None = ...) -> tuple[Tensor, ...]: ...
@overload
def min(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The least element: of all, along `dim` with its index, or of each pair with `other`.'
@overload
def min(input: Tensor, dim: _int, keepdim: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _min_result: ...
@overload
def min(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def minimum(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The smaller value, or NaN if either is.'
def mm(input: Tensor, mat2: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The product of two matrices.'
def mode(input: Tensor, dim: _int = ..., keepdim: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _mode_result: 'The most frequent value along `dim`, and an index of it.'
def moveaxis(input: Tensor, source: Sequence[_int] | _int, destination: Sequence[_int] | _int) -> Tensor: 'Moves dimensions to new places, and keeps the others in order.'
def movedim(input: Tensor, source: Sequence[_int] | _int, destination: Sequence[_int] | _int) -> Tensor: 'Moves dimensions to new places, and keeps the others in order.'
def msort(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The values, sorted along the first dimension.'
def mul(input: Tensor | _complex, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input * other`.'
def multinomial(input: Tensor, num_samples: _int, replacement: _bool = ..., *, generator: Generator | Handle | None = ..., out: Tensor | None = ...) -> Tensor: 'Indices drawn from each row of weights.'
def multiply(input: Tensor | _complex, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input * other`.'
def mv(input: Tensor, vec: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The product of a matrix and a vector.'
def mvlgamma(input: Tensor, p: _int, *, out: Tensor | None = ...) -> Tensor: 'The logarithm of the multivariate gamma function of dimension `p`.'
def mvlgamma_(input: Tensor, p: _int) -> Tensor: 'In place: The logarithm of the multivariate gamma function of dimension `p`.'
def nan_to_num(input: Tensor, nan: _float | None = ..., posinf: _float | None = ..., neginf: _float | None = ..., *, out: Tensor | None = ...) -> Tensor: "Replaces NaN and the infinities; by default with 0 and the dtype's extremes."
def nan_to_num_(input: Tensor, nan: _float | None = ..., posinf: _float | None = ..., neginf: _float | None = ...) -> Tensor: "In place: Replaces NaN and the infinities; by default with 0 and the dtype's extremes."
def nanmean(input: Tensor, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The mean of the elements that are not NaN.'
@overload
def nanmedian(input: Tensor) -> Tensor: 'The lower median of the elements that are not NaN.'
@overload
def nanmedian(input: Tensor, dim: _int, keepdim: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _nanmedian_result: ...
def nanquantile(input: Tensor, q: Tensor | _complex, dim: _int | None = ..., keepdim: _bool = ..., *, interpolation: str = ..., out: Tensor | None = ...) -> Tensor: 'The quantiles `q` of the elements that are not NaN.'
def nansum(input: Tensor, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The sum, with NaN counted as zero.'
@overload
def narrow(input: Tensor, dim: _int, start: _int, length: _int) -> Tensor: 'A view of `length` elements along `dim`, from `start`.'
@overload
def narrow(input: Tensor, dim: _int, start: Tensor, length: _int) -> Tensor: ...
def narrow_copy(input: Tensor, dim: _int, start: _int, length: _int, *, out: Tensor | None = ...) -> Tensor: 'A copy of what `narrow` views.'
def native_batch_norm(input: Tensor, weight: Tensor | None, bias: Tensor | None, running_mean: Tensor | None, running_var: Tensor | None, training: _bool, momentum: _float, eps: _float) -> tuple[Tensor, Tensor, Tensor]: "`batch_norm`, then in training each channel's mean, and one over its standard deviation."
def native_channel_shuffle(input: Tensor, groups: _int) -> Tensor: 'Deals the channels out of their groups in turn.'
def native_group_norm(input: Tensor, weight: Tensor | None, bias: Tensor | None, N: _int, C: _int, HxW: _int, group: _int, eps: _float) -> tuple[Tensor, Tensor, Tensor]: "`group_norm`, then each group's mean, and one over its standard deviation."
def native_layer_norm(input: Tensor, normalized_shape: Sequence[_int] | _int, weight: Tensor | None, bias: Tensor | None, eps: _float) -> tuple[Tensor, Tensor, Tensor]: "`layer_norm`, then each row's mean, and one over its standard deviation."
def ne(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input != other`.'
def ne_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input != other`.'
def neg(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`-input`.'
def neg_(input: Tensor) -> Tensor: 'In place: `-input`.'
def negative(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`-input`.'
def negative_(input: Tensor) -> Tensor: 'In place: `-input`.'
def nextafter(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The next float after `input`, towards `other`.'
def nextafter_(input: Tensor, other: Tensor) -> Tensor: 'In place: The next float after `input`, towards `other`.'
@overload
def nonzero(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The coordinates of the nonzero elements: as rows, or as one vector for each dimension.'
@overload
def nonzero(input: Tensor, *, as_tuple: _bool) -> Any: ...
def nonzero_static(input: Tensor, *, size: _int, fill_value: _int = ..., out: Tensor | None = ...) -> Tensor: 'The first `size` rows of `nonzero`, filled up with `fill_value`.'
def norm(input: Tensor, p: Any = ..., dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The `p`-norm of the elements over `dim`, or over everything.'
@overload
def normal(mean: _float, std: _float, size: Sequence[_int] | _int, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'Normal values with the given means and standard deviations.'
@overload
def normal(mean: Tensor | _complex, std: Tensor | _complex = ..., *, generator: Generator | Handle | None = ..., out: Tensor | None = ...) -> Tensor: ...
def not_equal(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Where `input != other`.'
def not_equal_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: Where `input != other`.'
def numel(input: Tensor) -> _int: 'The number of elements.'
@overload
def ones(size: Sequence[_int] | _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor of ones.'
@overload
def ones(*size: _int, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
def ones_like(input: Tensor, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor like `input`, of ones.'
def orgqr(input: Tensor, input2: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The older spelling of `linalg.householder_product`.'
def ormqr(input: Tensor, input2: Tensor, input3: Tensor, left: _bool = ..., transpose: _bool = ..., *, out: Tensor | None = ...) -> Tensor: 'Multiplies `input3` by the product of packed Householder reflectors.'
def outer(input: Tensor, vec2: Tensor, *, out: Tensor | None = ...) -> Tensor: "The matrix of the products of two vectors' elements."
def pairwise_distance(x1: Tensor, x2: Tensor, p: _float = ..., eps: _float = ..., keepdim: _bool = ...) -> Tensor: 'The `p`-norm of `x1 - x2 + eps` along the last dimension.'
def pca_lowrank(A: Tensor, q: _int | None = ..., center: _bool = ..., niter: _int = ...) -> tuple[Tensor, Tensor, Tensor]: 'As `svd_lowrank`, of samples in rows. The columns of `V` are the principal directions.'
def pdist(input: Tensor, p: _float = ...) -> Tensor: 'The `p`-norm distance of each pair of rows.'
def permute(input: Tensor, dims: Sequence[_int] | _int) -> Tensor: 'Puts the dimensions in the order `dims`.'
def permute_copy(input: Tensor, dims: Sequence[_int] | _int, *, out: Tensor | None = ...) -> Tensor: '`permute`, as a copy.'
def pinverse(input: Tensor, rcond: _float = ...) -> Tensor: 'The older spelling of `linalg.pinv`.'
def pixel_shuffle(input: Tensor, upscale_factor: _int) -> Tensor: 'Moves channels into blocks of pixels.'
def pixel_unshuffle(input: Tensor, downscale_factor: _int) -> Tensor: 'Moves blocks of pixels into channels.'
def poisson(input: Tensor, generator: Generator | Handle | None = ...) -> Tensor: 'Poisson counts with the rates in `input`.'
def polar(abs: Tensor, angle: Tensor, *, out: Tensor | None = ...) -> Tensor: '`abs * exp(angle * i)`.'
def polygamma(n: _int, input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The `n`-th derivative of `digamma`.'
def positive(input: Tensor) -> Tensor: 'The tensor itself.'
@overload
def pow(input: Tensor, exponent: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input` to the power of `exponent`.'
@overload
def pow(input: _complex, exponent: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def pow_(input: Tensor, exponent: Tensor | _complex) -> Tensor: 'In place: `input` to the power of `exponent`.'
def prelu(input: Tensor, weight: Tensor) -> Tensor: 'A leaky ReLU with one learned slope, or one for each channel.'
def prod(input: Tensor, dim: _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The product over `dim`, or over everything.'
def promote_types(type1: _dtype, type2: _dtype) -> _dtype: 'The smallest dtype that holds both.'
def put(input: Tensor, index: Tensor, source: Tensor, accumulate: _bool = ...) -> Tensor: 'Writes or adds `source` at `index` in the flattened tensor.'
def put_(input: Tensor, index: Tensor, source: Tensor, accumulate: _bool = ...) -> Tensor: 'In place: Writes or adds `source` at `index` in the flattened tensor.'
def quantile(input: Tensor, q: Tensor | _complex, dim: _int | None = ..., keepdim: _bool = ..., *, interpolation: str = ..., out: Tensor | None = ...) -> Tensor: 'The quantiles `q` along `dim`, or of all elements.'
def rad2deg(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Radians as degrees.'
def rad2deg_(input: Tensor) -> Tensor: 'In place: Radians as degrees.'
@overload
def rand(size: Sequence[_int] | _int, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'Uniform values on [0, 1).'
@overload
def rand(*size: _int, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
def rand_like(input: Tensor, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor like `input`, of uniform values on [0, 1).'
@overload
def randint(high: _int, size: Sequence[_int] | _int, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'Uniform integers from `low` up to, but not including, `high`.'
@overload
def randint(low: _int, high: _int, size: Sequence[_int] | _int, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
@overload
def randint_like(input: Tensor, high: _int, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor like `input`, of uniform integers from `low` up to, but not including, `high`.'
@overload
def randint_like(input: Tensor, low: _int, high: _int, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
@overload
def randn(size: Sequence[_int] | _int, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'Standard normal values.'
@overload
def randn(*size: _int, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
def randn_like(input: Tensor, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor like `input`, of standard normal values.'
def randperm(n: _int, *, generator: Generator | Handle | None = ..., dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'The numbers below `n`, in a random order.'
def range(start: _float, end: _float, step: _float = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: '`arange`, with `end` included, and in the default dtype.'
def ravel(input: Tensor) -> Tensor: 'The elements as a contiguous vector.'
def real(input: Tensor) -> Tensor: 'A view of the real parts.'
def reciprocal(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 / input`.'
def reciprocal_(input: Tensor) -> Tensor: 'In place: `1 / input`.'
def relu(input: Tensor) -> Tensor: '`max(x, 0)`.'
def relu_(input: Tensor) -> Tensor: 'In place: `max(x, 0)`.'
@overload
def remainder(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: "The remainder with the sign of `other`, as Python's `%` gives."
@overload
def remainder(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def remainder_(input: Tensor, other: Tensor | _complex) -> Tensor: "In place: The remainder with the sign of `other`, as Python's `%` gives."
def renorm(input: Tensor, p: _float, dim: _int, maxnorm: _float, *, out: Tensor | None = ...) -> Tensor: 'Scales down each slice along `dim` whose `p`-norm is above `maxnorm`.'
def renorm_(input: Tensor, p: _float, dim: _int, maxnorm: _float) -> Tensor: 'In place: Scales down each slice along `dim` whose `p`-norm is above `maxnorm`.'
@overload
def repeat_interleave(input: Tensor, repeats: Tensor, dim: _int | None = ..., *, output_size: _int | None = ...) -> Tensor: 'Repeats each slice along `dim`, or each element, several times in a row.'
@overload
def repeat_interleave(input: Tensor, repeats: _int, dim: _int | None = ..., *, output_size: _int | None = ...) -> Tensor: ...
@overload
def repeat_interleave(repeats: Tensor, *, output_size: _int | None = ...) -> Tensor: ...
def reshape(input: Tensor, shape: Sequence[_int] | _int) -> Tensor: 'The elements in another shape: a view if possible, otherwise a copy.'
def resize_as_(input: Tensor, the_template: Tensor) -> Tensor: 'Resizes the tensor to the shape of `the_template`.'
def resolve_conj(input: Tensor) -> Tensor: 'The tensor itself, or a plain copy of a conjugate view.'
def resolve_neg(input: Tensor) -> Tensor: 'The tensor itself: no view negates what it reads.'
def result_type(tensor: Tensor | _complex, other: Tensor | _complex) -> _dtype: 'The dtype that arithmetic on these two operands gives.'
def rms_norm(input: Tensor, normalized_shape: Sequence[_int] | _int, weight: Tensor | None = ..., eps: _float | None = ...) -> Tensor: 'Divides the last dimensions by their root mean square, then scales them.'
def rnn_relu_cell(input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None = ..., b_hh: Tensor | None = ...) -> Tensor: "One step of Elman's network with `relu`."
def rnn_tanh_cell(input: Tensor, hx: Tensor, w_ih: Tensor, w_hh: Tensor, b_ih: Tensor | None = ..., b_hh: Tensor | None = ...) -> Tensor: "One step of Elman's network with `tanh`."
def roll(input: Tensor, shifts: Sequence[_int] | _int, dims: Sequence[_int] | _int | None = ...) -> Tensor: 'Shifts elements along `dims`, wrapping around.'
def rot90(input: Tensor, k: _int = ..., dims: Sequence[_int] | _int = ...) -> Tensor: 'Rotates by `k` quarter turns in the plane of `dims`.'
def round(input: Tensor, *, decimals: _int = ..., out: Tensor | None = ...) -> Tensor: 'Rounds to `decimals` places; halves go to the even neighbour.'
def round_(input: Tensor, *, decimals: _int = ...) -> Tensor: 'In place: Rounds to `decimals` places; halves go to the even neighbour.'
def row_stack(tensors: Sequence[Tensor], *, out: Tensor | None = ...) -> Tensor: 'Joins along dimension 0, with vectors as rows.'
def rrelu(input: Tensor, lower: _float = ..., upper: _float = ..., training: _bool = ...) -> Tensor: 'A leaky ReLU whose slopes are random in training.'
def rrelu_(input: Tensor, lower: _float = ..., upper: _float = ..., training: _bool = ...) -> Tensor: 'In place: A leaky ReLU whose slopes are random in training.'
def rsqrt(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 / sqrt(input)`.'
def rsqrt_(input: Tensor) -> Tensor: 'In place: `1 / sqrt(input)`.'
def rsub(input: Tensor, other: Tensor | _complex, *, alpha: _complex = ...) -> Tensor: '`other - alpha * input`.'
def scalar_tensor(s: _complex, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A 0-d tensor.'
@overload
def scatter(input: Tensor, dim: _int, index: Tensor, src: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: 'Writes `src` at `index` along `dim`: the inverse of `gather`.'
@overload
def scatter(input: Tensor, dim: _int, index: Tensor, value: _complex, *, out: Tensor | None = ...) -> Tensor: ...
@overload
def scatter(input: Tensor, dim: _int, index: Tensor, src: Tensor | _complex, *, reduce: str, out: Tensor | None = ...) -> Tensor: ...
@overload
def scatter(input: Tensor, dim: _int, index: Tensor, value: _complex, *, reduce: str, out: Tensor | None = ...) -> Tensor: ...
@overload
def scatter_(input: Tensor, dim: _int, index: Tensor, src: Tensor | _complex, *, reduce: str) -> Tensor: 'In place: Writes `src` at `index` along `dim`: the inverse of `gather`.'
@overload
def scatter_(input: Tensor, dim: _int, index: Tensor, value: _complex, *, reduce: str) -> Tensor: ...
def scatter_add(input: Tensor, dim: _int, index: Tensor, src: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Adds `src` at `index` along `dim`.'
def scatter_reduce(input: Tensor, dim: _int, index: Tensor, src: Tensor, reduce: str, *, include_self: _bool = ..., out: Tensor | None = ...) -> Tensor: 'Combines `src` into `index` along `dim` by "sum", "prod", "mean", "amax" or "amin".'
def scatter_reduce_(input: Tensor, dim: _int, index: Tensor, src: Tensor, reduce: str, *, include_self: _bool = ...) -> Tensor: 'In place: Combines `src` into `index` along `dim` by "sum", "prod", "mean", "amax" or "amin".'
def searchsorted(sorted_sequence: Tensor, input: Tensor | _complex, *, out_int32: _bool = ..., right: _bool = ..., side: str | None = ..., sorter: Tensor | None = ..., out: Tensor | None = ...) -> Tensor: 'Where each value would go in its sorted row.'
def select(input: Tensor, dim: _int, index: _int) -> Tensor: 'A view of one position along `dim`, without that dimension.'
def select_copy(input: Tensor, dim: _int, index: _int, *, out: Tensor | None = ...) -> Tensor: '`select`, as a copy.'
def select_scatter(input: Tensor, src: Tensor, dim: _int, index: _int) -> Tensor: 'Replaces place `index` along `dim` by `src`.'
def selu(input: Tensor) -> Tensor: 'The scaled ELU that keeps a mean of 0 and a variance of 1.'
def selu_(input: Tensor) -> Tensor: 'In place: The scaled ELU that keeps a mean of 0 and a variance of 1.'
def semiring_matmul(a: Tensor, b: Tensor, semiring: str, *, out: Tensor | None = ...) -> Tensor: 'The matrix product over `min_plus`, `max_plus`, `max_min`, `min_max`, `or_and` or `plus_max`.'
def set_default_dtype(d: _dtype) -> None: "Sets the dtype that Python's floats become."
def set_num_threads(count: _int) -> None: 'Sets the number of threads that the CPU device uses.'
def sgn(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`input / abs(input)`, and 0 at 0.'
def sgn_(input: Tensor) -> Tensor: 'In place: `input / abs(input)`, and 0 at 0.'
def sigmoid(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`1 / (1 + exp(-input))`.'
def sigmoid_(input: Tensor) -> Tensor: 'In place: `1 / (1 + exp(-input))`.'
def sign(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '-1, 0 or 1.'
def sign_(input: Tensor) -> Tensor: 'In place: -1, 0 or 1.'
def signbit(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Where an element has its sign bit set.'
def sin(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The sine.'
def sin_(input: Tensor) -> Tensor: 'In place: The sine.'
def sinc(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`sin(π input) / (π input)`, and 1 at 0.'
def sinc_(input: Tensor) -> Tensor: 'In place: `sin(π input) / (π input)`, and 1 at 0.'
def sinh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The hyperbolic sine.'
def sinh_(input: Tensor) -> Tensor: 'In place: The hyperbolic sine.'
def slice_copy(input: Tensor, dim: _int = ..., start: _int | None = ..., end: _int | None = ..., step: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'A slice along `dim`, as a copy.'
def slice_scatter(input: Tensor, src: Tensor, dim: _int = ..., start: _int | None = ..., end: _int | None = ..., step: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'Replaces a slice along `dim` by `src`.'
def slogdet(input: Tensor, *, out: Sequence[Tensor] | None = ...) -> _slogdet_result: 'The sign of the determinant, and the logarithm of its absolute value.'
def softmax(input: Tensor, dim: _int, dtype: _dtype | None = ..., *, out: Tensor | None = ...) -> Tensor: 'Exponentials that sum to 1 along `dim`.'
def sort(input: Tensor, dim: _int = ..., descending: _bool = ..., *, stable: _bool | None = ..., out: Sequence[Tensor] | None = ...) -> _sort_result: 'The sorted values along `dim`, and their indices. Every sort is stable.'
@overload
def split(tensor: Tensor, split_size_or_sections: _int, dim: _int = ...) -> tuple[Tensor, ...]: 'Views along `dim` of one length, or of each of the lengths listed.'
@overload
def split(tensor: Tensor, split_size_or_sections: Sequence[_int] | _int, dim: _int = ...) -> tuple[Tensor, ...]: ...
def split_copy(input: Tensor, split_size: _int, dim: _int = ..., *, out: Sequence[Tensor] | None = ...) -> tuple[Tensor, ...]: '`split`, as copies.'
def split_with_sizes(input: Tensor, split_sizes: Sequence[_int] | _int, dim: _int = ...) -> tuple[Tensor, ...]: 'Views along `dim` of each of the lengths listed.'
def split_with_sizes_copy(input: Tensor, split_sizes: Sequence[_int] | _int, dim: _int = ..., *, out: Sequence[Tensor] | None = ...) -> tuple[Tensor, ...]: '`split_with_sizes`, as copies.'
def sqrt(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The square root.'
def sqrt_(input: Tensor) -> Tensor: 'In place: The square root.'
def square(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`input * input`.'
def square_(input: Tensor) -> Tensor: 'In place: `input * input`.'
@overload
def squeeze(input: Tensor) -> Tensor: 'Drops the dimensions of size 1, or those of them in `dim`.'
@overload
def squeeze(input: Tensor, dim: Sequence[_int] | _int) -> Tensor: ...
def squeeze_copy(input: Tensor, dim: Sequence[_int] | _int | None = ..., *, out: Tensor | None = ...) -> Tensor: '`squeeze`, as a copy.'
def stack(tensors: Sequence[Tensor], dim: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'Joins tensors of one shape along a new dimension.'
@overload
def std(input: Tensor, dim: Sequence[_int] | _int | None = ..., unbiased: _bool = ..., keepdim: _bool = ..., *, correction: _float | None = ..., out: Tensor | None = ...) -> Tensor: "The standard deviation; by default with Bessel's correction."
@overload
def std(input: Tensor, unbiased: _bool) -> Tensor: ...
@overload
def std_mean(input: Tensor, dim: Sequence[_int] | _int | None = ..., unbiased: _bool = ..., keepdim: _bool = ..., *, correction: _float | None = ...) -> tuple[Tensor, Tensor]: 'The standard deviation and the mean.'
@overload
def std_mean(input: Tensor, unbiased: _bool) -> tuple[Tensor, Tensor]: ...
def stft(input: Tensor, n_fft: _int, hop_length: _int | None = ..., win_length: _int | None = ..., window: Tensor | None = ..., center: _bool = ..., pad_mode: str = ..., normalized: _bool = ..., onesided: _bool | None = ..., return_complex: _bool | None = ..., align_to_window: _bool | None = ...) -> Tensor: "The Fourier transforms of a signal's overlapping frames."
@overload
def sub(input: Tensor | _complex, other: Tensor | _complex, *, alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: '`input - alpha * other`.'
@overload
def sub(input: Tensor, alpha: _complex, other: Tensor) -> Tensor: ...
def sub_(input: Tensor, alpha: _complex, other: Tensor) -> Tensor: 'In place: `input - alpha * other`.'
def subtract(input: Tensor | _complex, other: Tensor | _complex, *, alpha: _complex = ..., out: Tensor | None = ...) -> Tensor: '`input - alpha * other`.'
def sum(input: Tensor, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ..., out: Tensor | None = ...) -> Tensor: 'The sum over `dim`, or over everything.'
def svd(input: Tensor, some: _bool = ..., compute_uv: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _svd_result: 'The older spelling of `linalg.svd`, which gives `V` instead of its adjoint.'
def svd_lowrank(A: Tensor, q: _int | None = ..., niter: _int | None = ..., M: Tensor | None = ...) -> tuple[Tensor, Tensor, Tensor]: '`U`, `S` and `V` of rank `q`, from a random sample of the range, with `A - M` near `U @ diag(S) @ V.mH`.'
def swapaxes(input: Tensor, axis0: _int, axis1: _int) -> Tensor: 'Swaps two dimensions.'
def swapdims(input: Tensor, dim0: _int, dim1: _int) -> Tensor: 'Swaps two dimensions.'
def t(input: Tensor) -> Tensor: 'The transpose of a matrix.'
def t_copy(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`t`, as a copy.'
def take(input: Tensor, index: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The elements at `index` in the flattened tensor.'
def take_along_dim(input: Tensor, indices: Tensor, dim: _int | None = ..., *, out: Tensor | None = ...) -> Tensor: 'Like `gather`, with broadcasting; without `dim`, from the flattened tensor.'
def tan(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The tangent.'
def tan_(input: Tensor) -> Tensor: 'In place: The tangent.'
def tanh(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'The hyperbolic tangent.'
def tanh_(input: Tensor) -> Tensor: 'In place: The hyperbolic tangent.'
@overload
def tensor_split(input: Tensor, tensor_indices_or_sections: Tensor, dim: _int = ...) -> tuple[Tensor, ...]: 'So many nearly equal views along `dim`, or the views between `indices`.'
@overload
def tensor_split(input: Tensor, sections: _int, dim: _int = ...) -> tuple[Tensor, ...]: ...
@overload
def tensor_split(input: Tensor, indices: Sequence[_int] | _int, dim: _int = ...) -> tuple[Tensor, ...]: ...
def tensordot(a: Tensor, b: Tensor, dims: Any = ..., *, out: Tensor | None = ...) -> Tensor: 'Contracts the last `dims` dimensions of `a` with the first of `b`, or two lists of them.'
def threshold(input: Tensor, threshold: _complex, value: _complex) -> Tensor: '`x` above `threshold`, and `value` elsewhere.'
def threshold_(input: Tensor, threshold: _complex, value: _complex) -> Tensor: 'In place: `x` above `threshold`, and `value` elsewhere.'
def tile(input: Tensor, dims: Sequence[_int] | _int) -> Tensor: 'Like `repeat`, but missing leading counts are 1.'
def topk(input: Tensor, k: _int, dim: _int = ..., largest: _bool = ..., sorted: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _topk_result: 'The `k` largest or smallest values along `dim`, always in order, and their indices.'
def trace(input: Tensor) -> Tensor: "The sum of a matrix's diagonal."
def transpose(input: Tensor, dim0: _int, dim1: _int) -> Tensor: 'Swaps two dimensions.'
def transpose_copy(input: Tensor, dim0: _int, dim1: _int, *, out: Tensor | None = ...) -> Tensor: '`transpose`, as a copy.'
@overload
def trapezoid(y: Tensor, x: Tensor, *, dim: _int = ...) -> Tensor: 'The integral along `dim` by the trapezoidal rule, at coordinates `x` or in steps of `dx`.'
@overload
def trapezoid(y: Tensor, *, dx: _complex = ..., dim: _int = ...) -> Tensor: ...
@overload
def trapz(y: Tensor, x: Tensor, *, dim: _int = ...) -> Tensor: 'The integral along `dim` by the trapezoidal rule, at coordinates `x` or in steps of `dx`.'
@overload
def trapz(y: Tensor, *, dx: _complex = ..., dim: _int = ...) -> Tensor: ...
def triangular_solve(input: Tensor, A: Tensor, upper: _bool = ..., transpose: _bool = ..., unitriangular: _bool = ..., *, out: Sequence[Tensor] | None = ...) -> _triangular_solve_result: 'The older spelling of `linalg.solve_triangular`.'
def tril(input: Tensor, diagonal: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'Zeroes what lies above a diagonal of each matrix.'
def tril_(input: Tensor, diagonal: _int = ...) -> Tensor: 'In place: Zeroes what lies above a diagonal of each matrix.'
def tril_indices(row: _int, col: _int, offset: _int = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: "The rows and columns of a matrix's lower triangle."
def triu(input: Tensor, diagonal: _int = ..., *, out: Tensor | None = ...) -> Tensor: 'Zeroes what lies below a diagonal of each matrix.'
def triu_(input: Tensor, diagonal: _int = ...) -> Tensor: 'In place: Zeroes what lies below a diagonal of each matrix.'
def triu_indices(row: _int, col: _int, offset: _int = ..., *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: "The rows and columns of a matrix's upper triangle."
def true_divide(input: Tensor | _complex, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input / other`, in floating point.'
def true_divide_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: `input / other`, in floating point.'
def trunc(input: Tensor, *, out: Tensor | None = ...) -> Tensor: 'Rounds towards zero.'
def trunc_(input: Tensor) -> Tensor: 'In place: Rounds towards zero.'
def unbind(input: Tensor, dim: _int = ...) -> tuple[Tensor, ...]: 'A view of each position along `dim`, without that dimension.'
def unbind_copy(input: Tensor, dim: _int = ..., *, out: Sequence[Tensor] | None = ...) -> tuple[Tensor, ...]: '`unbind`, as copies.'
def unflatten(input: Tensor, dim: _int, sizes: Sequence[_int] | _int) -> Tensor: 'Splits one dimension into several.'
def unfold_copy(input: Tensor, dimension: _int, size: _int, step: _int, *, out: Tensor | None = ...) -> Tensor: '`Tensor.unfold`, as a copy.'
def unique(input: Tensor, sorted: _bool = ..., return_inverse: _bool = ..., return_counts: _bool = ..., dim: _int | None = ...) -> Any: 'The distinct values, always sorted, and on request the inverse mapping and the counts.'
def unique_consecutive(input: Tensor, return_inverse: _bool = ..., return_counts: _bool = ..., dim: _int | None = ...) -> Any: 'One of each run of equal values, and on request the inverse mapping and the counts.'
def unravel_index(indices: Tensor, shape: Sequence[_int] | _int) -> tuple[Tensor, ...]: 'The coordinates in `shape` of row-major positions.'
def unsafe_chunk(input: Tensor, chunks: _int, dim: _int = ...) -> tuple[Tensor, ...]: 'At most `chunks` views of equal length along `dim`.'
def unsafe_split(input: Tensor, split_size: _int, dim: _int = ...) -> tuple[Tensor, ...]: 'Views along `dim` of one length, or of each of the lengths listed.'
def unsafe_split_with_sizes(input: Tensor, split_sizes: Sequence[_int] | _int, dim: _int = ...) -> tuple[Tensor, ...]: 'Views along `dim` of each of the lengths listed.'
def unsqueeze(input: Tensor, dim: _int) -> Tensor: 'Inserts a dimension of size 1.'
def unsqueeze_copy(input: Tensor, dim: _int, *, out: Tensor | None = ...) -> Tensor: '`unsqueeze`, as a copy.'
def vander(x: Tensor, N: _int | None = ..., increasing: _bool = ...) -> Tensor: 'The Vandermonde matrix of a vector.'
@overload
def var(input: Tensor, dim: Sequence[_int] | _int | None = ..., unbiased: _bool = ..., keepdim: _bool = ..., *, correction: _float | None = ..., out: Tensor | None = ...) -> Tensor: "The variance; by default with Bessel's correction."
@overload
def var(input: Tensor, unbiased: _bool) -> Tensor: ...
@overload
def var_mean(input: Tensor, dim: Sequence[_int] | _int | None = ..., unbiased: _bool = ..., keepdim: _bool = ..., *, correction: _float | None = ...) -> tuple[Tensor, Tensor]: 'The variance and the mean.'
@overload
def var_mean(input: Tensor, unbiased: _bool) -> tuple[Tensor, Tensor]: ...
def vdot(input: Tensor, other: Tensor, *, out: Tensor | None = ...) -> Tensor: '`dot`, with the first vector conjugated.'
def view_as_complex(input: Tensor) -> Tensor: 'A complex view of a tensor whose last dimension holds the two parts.'
def view_as_complex_copy(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`view_as_complex`, as a copy.'
def view_as_real(input: Tensor) -> Tensor: 'A real view with a last dimension for the two parts.'
def view_as_real_copy(input: Tensor, *, out: Tensor | None = ...) -> Tensor: '`view_as_real`, as a copy.'
@overload
def view_copy(input: Tensor, size: Sequence[_int] | _int, *, out: Tensor | None = ...) -> Tensor: '`view`, as a copy.'
@overload
def view_copy(input: Tensor, dtype: _dtype, *, out: Tensor | None = ...) -> Tensor: ...
@overload
def vsplit(input: Tensor, sections: _int) -> tuple[Tensor, ...]: 'Splits into equal blocks of rows, or at `indices`.'
@overload
def vsplit(input: Tensor, indices: Sequence[_int] | _int) -> tuple[Tensor, ...]: ...
def vstack(tensors: Sequence[Tensor], *, out: Tensor | None = ...) -> Tensor: 'Joins along dimension 0, with vectors as rows.'
@overload
def where(condition: Tensor, input: Tensor | _complex, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input` where `condition` is true and `other` elsewhere; alone, the indices where it is true.'
@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def xlogy(input: Tensor, other: Tensor | _complex, *, out: Tensor | None = ...) -> Tensor: '`input * log(other)`, and 0 where `input` is 0.'
@overload
def xlogy(input: _complex, other: Tensor, *, out: Tensor | None = ...) -> Tensor: ...
def xlogy_(input: Tensor, other: Tensor | _complex) -> Tensor: 'In place: `input * log(other)`, and 0 where `input` is 0.'
def zero_(input: Tensor) -> Tensor: 'Sets every element to zero.'
@overload
def zeros(size: Sequence[_int] | _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor of zeros.'
@overload
def zeros(*size: _int, dtype: _dtype | None = ..., device: DeviceLike | None = ..., out: Tensor | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
def zeros_like(input: Tensor, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., memory_format: _memory_format | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor like `input`, of zeros.'
