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

class _kthvalue_result(NamedTuple):
    values: Tensor
    indices: Tensor

class _lu_result(NamedTuple):
    LU: Tensor
    pivots: Tensor
    info: Tensor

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

class TensorMethods(TensorBase):
    def __add__(self, other: Tensor | _complex) -> Tensor: ...
    def __radd__(self, other: Tensor | _complex) -> Tensor: ...
    def __iadd__(self, other: Tensor | _complex) -> Tensor: ...
    def __sub__(self, other: Tensor | _complex) -> Tensor: ...
    def __rsub__(self, other: Tensor | _complex) -> Tensor: ...
    def __isub__(self, other: Tensor | _complex) -> Tensor: ...
    def __mul__(self, other: Tensor | _complex) -> Tensor: ...
    def __rmul__(self, other: Tensor | _complex) -> Tensor: ...
    def __imul__(self, other: Tensor | _complex) -> Tensor: ...
    def __truediv__(self, other: Tensor | _complex) -> Tensor: ...
    def __rtruediv__(self, other: Tensor | _complex) -> Tensor: ...
    def __itruediv__(self, other: Tensor | _complex) -> Tensor: ...
    def __floordiv__(self, other: Tensor | _complex) -> Tensor: ...
    def __rfloordiv__(self, other: Tensor | _complex) -> Tensor: ...
    def __ifloordiv__(self, other: Tensor | _complex) -> Tensor: ...
    def __mod__(self, other: Tensor | _complex) -> Tensor: ...
    def __rmod__(self, other: Tensor | _complex) -> Tensor: ...
    def __imod__(self, other: Tensor | _complex) -> Tensor: ...
    def __pow__(self, other: Tensor | _complex) -> Tensor: ...
    def __rpow__(self, other: Tensor | _complex) -> Tensor: ...
    def __ipow__(self, other: Tensor | _complex) -> Tensor: ...
    def __matmul__(self, other: Tensor | _complex) -> Tensor: ...
    def __rmatmul__(self, other: Tensor | _complex) -> Tensor: ...
    def __and__(self, other: Tensor | _complex) -> Tensor: ...
    def __rand__(self, other: Tensor | _complex) -> Tensor: ...
    def __iand__(self, other: Tensor | _complex) -> Tensor: ...
    def __or__(self, other: Tensor | _complex) -> Tensor: ...
    def __ror__(self, other: Tensor | _complex) -> Tensor: ...
    def __ior__(self, other: Tensor | _complex) -> Tensor: ...
    def __xor__(self, other: Tensor | _complex) -> Tensor: ...
    def __rxor__(self, other: Tensor | _complex) -> Tensor: ...
    def __ixor__(self, other: Tensor | _complex) -> Tensor: ...
    def __lshift__(self, other: Tensor | _complex) -> Tensor: ...
    def __rlshift__(self, other: Tensor | _complex) -> Tensor: ...
    def __ilshift__(self, other: Tensor | _complex) -> Tensor: ...
    def __rshift__(self, other: Tensor | _complex) -> Tensor: ...
    def __rrshift__(self, other: Tensor | _complex) -> Tensor: ...
    def __irshift__(self, other: Tensor | _complex) -> Tensor: ...
    def __lt__(self, other: Tensor | _complex) -> Tensor: ...
    def __le__(self, other: Tensor | _complex) -> Tensor: ...
    def __gt__(self, other: Tensor | _complex) -> Tensor: ...
    def __ge__(self, other: Tensor | _complex) -> Tensor: ...
    def __eq__(self, other: Any) -> Tensor: ...
    def __ne__(self, other: Any) -> Tensor: ...
    def __neg__(self) -> Tensor: ...
    def __pos__(self) -> Tensor: ...
    def __abs__(self) -> Tensor: ...
    def __invert__(self) -> Tensor: ...
    def __hash__(self) -> _int: ...
    def __getitem__(self, key: Any) -> Tensor: ...
    def __setitem__(self, key: Any, value: Tensor | _complex) -> None: ...
    def abs(self) -> Tensor: 'The absolute value.'
    def abs_(self) -> Tensor: 'In place: The absolute value.'
    def absolute(self) -> Tensor: 'The absolute value.'
    def absolute_(self) -> Tensor: 'In place: The absolute value.'
    def acos(self) -> Tensor: 'The inverse cosine.'
    def acos_(self) -> Tensor: 'In place: The inverse cosine.'
    def acosh(self) -> Tensor: 'The inverse hyperbolic cosine.'
    def acosh_(self) -> Tensor: 'In place: The inverse hyperbolic cosine.'
    @overload
    def add(self, other: Tensor | _complex, *, alpha: _complex = ...) -> Tensor: '`input + alpha * other`.'
    @overload
    def add(self, alpha: _complex, other: Tensor) -> Tensor: ...
    @overload
    def add_(self, other: Tensor | _complex, *, alpha: _complex = ...) -> Tensor: '`input += alpha * other`.'
    @overload
    def add_(self, alpha: _complex, other: Tensor) -> Tensor: ...
    def addbmm(self, batch1: Tensor, batch2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: '`beta * input + alpha * (batch1 @ batch2).sum(0)`.'
    def addbmm_(self, batch1: Tensor, batch2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * (batch1 @ batch2).sum(0)`.'
    @overload
    def addcdiv(self, tensor1: Tensor, tensor2: Tensor, *, value: _complex = ...) -> Tensor: '`input + value * tensor1 / tensor2`.'
    @overload
    def addcdiv(self, value: _complex, tensor1: Tensor, tensor2: Tensor) -> Tensor: ...
    @overload
    def addcdiv_(self, tensor1: Tensor, tensor2: Tensor, *, value: _complex = ...) -> Tensor: 'In place: `input + value * tensor1 / tensor2`.'
    @overload
    def addcdiv_(self, value: _complex, tensor1: Tensor, tensor2: Tensor) -> Tensor: ...
    @overload
    def addcmul(self, tensor1: Tensor, tensor2: Tensor, *, value: _complex = ...) -> Tensor: '`input + value * tensor1 * tensor2`.'
    @overload
    def addcmul(self, value: _complex, tensor1: Tensor, tensor2: Tensor) -> Tensor: ...
    @overload
    def addcmul_(self, tensor1: Tensor, tensor2: Tensor, *, value: _complex = ...) -> Tensor: 'In place: `input + value * tensor1 * tensor2`.'
    @overload
    def addcmul_(self, value: _complex, tensor1: Tensor, tensor2: Tensor) -> Tensor: ...
    @overload
    def addmm(self, mat1: Tensor, mat2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: '`beta * input + alpha * (mat1 @ mat2)`.'
    @overload
    def addmm(self, beta: _complex, alpha: _complex, mat1: Tensor, mat2: Tensor) -> Tensor: ...
    @overload
    def addmm_(self, mat1: Tensor, mat2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * (mat1 @ mat2)`.'
    @overload
    def addmm_(self, beta: _complex, alpha: _complex, mat1: Tensor, mat2: Tensor) -> Tensor: ...
    def addmv(self, mat: Tensor, vec: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: '`beta * input + alpha * (mat @ vec)`.'
    def addmv_(self, mat: Tensor, vec: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * (mat @ vec)`.'
    def addr(self, vec1: Tensor, vec2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: '`beta * input + alpha * outer(vec1, vec2)`.'
    def addr_(self, vec1: Tensor, vec2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * outer(vec1, vec2)`.'
    def adjoint(self) -> Tensor: 'The conjugate transpose of each matrix in a batch.'
    def all(self, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ...) -> Tensor: 'Whether every element is nonzero.'
    def allclose(self, other: Tensor, rtol: _float = ..., atol: _float = ..., equal_nan: _bool = ...) -> _bool: 'Whether `isclose` holds everywhere.'
    def amax(self, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ...) -> Tensor: 'The greatest element over `dim`; ties share the gradient.'
    def amin(self, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ...) -> Tensor: 'The least element over `dim`; ties share the gradient.'
    def aminmax(self, *, dim: _int | None = ..., keepdim: _bool = ...) -> _aminmax_result: 'The least and the greatest element.'
    def angle(self) -> Tensor: 'The argument, from -π to π.'
    def any(self, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ...) -> Tensor: 'Whether any element is nonzero.'
    def arccos(self) -> Tensor: 'The inverse cosine.'
    def arccos_(self) -> Tensor: 'In place: The inverse cosine.'
    def arccosh(self) -> Tensor: 'The inverse hyperbolic cosine.'
    def arccosh_(self) -> Tensor: 'In place: The inverse hyperbolic cosine.'
    def arcsin(self) -> Tensor: 'The inverse sine.'
    def arcsin_(self) -> Tensor: 'In place: The inverse sine.'
    def arcsinh(self) -> Tensor: 'The inverse hyperbolic sine.'
    def arcsinh_(self) -> Tensor: 'In place: The inverse hyperbolic sine.'
    def arctan(self) -> Tensor: 'The inverse tangent.'
    def arctan2(self, other: Tensor) -> Tensor: 'The angle of the point `(other, input)`.'
    def arctan2_(self, other: Tensor) -> Tensor: 'In place: The angle of the point `(other, input)`.'
    def arctan_(self) -> Tensor: 'In place: The inverse tangent.'
    def arctanh(self) -> Tensor: 'The inverse hyperbolic tangent.'
    def arctanh_(self) -> Tensor: 'In place: The inverse hyperbolic tangent.'
    def argmax(self, dim: _int | None = ..., keepdim: _bool = ...) -> Tensor: 'The index of the first greatest element.'
    def argmin(self, dim: _int | None = ..., keepdim: _bool = ...) -> Tensor: 'The index of the first least element.'
    def argsort(self, dim: _int = ..., descending: _bool = ..., *, stable: _bool | None = ...) -> Tensor: 'The indices that sort the values along `dim`. Every sort is stable.'
    def argwhere(self) -> Tensor: 'The coordinates of the nonzero elements, as rows.'
    def as_strided(self, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, storage_offset: _int | None = ...) -> Tensor: 'A view of any elements of the storage.'
    def as_strided_(self, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, storage_offset: _int | None = ...) -> Tensor: '`as_strided`, in place.'
    def as_strided_scatter(self, src: Tensor, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, storage_offset: _int | None = ...) -> Tensor: 'A copy with `src` in the place of a strided view.'
    def asin(self) -> Tensor: 'The inverse sine.'
    def asin_(self) -> Tensor: 'In place: The inverse sine.'
    def asinh(self) -> Tensor: 'The inverse hyperbolic sine.'
    def asinh_(self) -> Tensor: 'In place: The inverse hyperbolic sine.'
    def atan(self) -> Tensor: 'The inverse tangent.'
    def atan2(self, other: Tensor) -> Tensor: 'The angle of the point `(other, input)`.'
    def atan2_(self, other: Tensor) -> Tensor: 'In place: The angle of the point `(other, input)`.'
    def atan_(self) -> Tensor: 'In place: The inverse tangent.'
    def atanh(self) -> Tensor: 'The inverse hyperbolic tangent.'
    def atanh_(self) -> Tensor: 'In place: The inverse hyperbolic tangent.'
    def baddbmm(self, batch1: Tensor, batch2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: '`beta * input + alpha * (batch1 @ batch2)`.'
    def baddbmm_(self, batch1: Tensor, batch2: Tensor, *, beta: _complex = ..., alpha: _complex = ...) -> Tensor: 'In place: `beta * input + alpha * (batch1 @ batch2)`.'
    def bernoulli(self, p: _float | None = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Ones with the probabilities in `input`, or with probability `p`, and otherwise zeros.'
    def bernoulli_(self, p: Tensor | _complex = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Fills with ones with probability `p`, and otherwise zeros.'
    def bfloat16(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as bfloat16.'
    def bincount(self, weights: Tensor | None = ..., minlength: _int = ...) -> Tensor: 'How often each of 0, 1, ... occurs, or the total of its weights.'
    def bitwise_and(self, other: Tensor | _complex) -> Tensor: '`input & other`.'
    def bitwise_and_(self, other: Tensor | _complex) -> Tensor: 'In place: `input & other`.'
    def bitwise_left_shift(self, other: Tensor | _complex) -> Tensor: '`input << other`.'
    def bitwise_left_shift_(self, other: Tensor | _complex) -> Tensor: 'In place: `input << other`.'
    def bitwise_not(self) -> Tensor: '`~input`.'
    def bitwise_not_(self) -> Tensor: 'In place: `~input`.'
    def bitwise_or(self, other: Tensor | _complex) -> Tensor: '`input | other`.'
    def bitwise_or_(self, other: Tensor | _complex) -> Tensor: 'In place: `input | other`.'
    def bitwise_right_shift(self, other: Tensor | _complex) -> Tensor: '`input >> other`.'
    def bitwise_right_shift_(self, other: Tensor | _complex) -> Tensor: 'In place: `input >> other`.'
    def bitwise_xor(self, other: Tensor | _complex) -> Tensor: '`input ^ other`.'
    def bitwise_xor_(self, other: Tensor | _complex) -> Tensor: 'In place: `input ^ other`.'
    def bmm(self, mat2: Tensor) -> Tensor: 'The products of two batches of matrices.'
    def bool(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as bool.'
    @overload
    def broadcast_to(self, size: Sequence[_int] | _int) -> Tensor: 'Repeats dimensions of size 1 and adds leading ones, without a copy.'
    @overload
    def broadcast_to(self, *size: _int) -> Tensor: ...
    def byte(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as uint8.'
    def cauchy_(self, median: _float = ..., sigma: _float = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Fills with values from a Cauchy distribution.'
    def cdouble(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as complex128.'
    def ceil(self) -> Tensor: 'Rounds up.'
    def ceil_(self) -> Tensor: 'In place: Rounds up.'
    def cfloat(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as complex64.'
    def char(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as int8.'
    def cholesky_inverse(self, upper: _bool = ...) -> Tensor: 'The inverse of the matrix whose Cholesky factor is given.'
    def cholesky_solve(self, input2: Tensor, upper: _bool = ...) -> Tensor: 'Solves `A @ X = input`, given the Cholesky factor of `A`.'
    def chunk(self, chunks: _int, dim: _int = ...) -> tuple[Tensor, ...]: 'At most `chunks` views of equal length along `dim`.'
    def clamp(self, min: Tensor | _complex | None = ..., max: Tensor | _complex | None = ...) -> Tensor: 'Limits each element to `[min, max]`.'
    def clamp_(self, min: Tensor | _complex | None = ..., max: Tensor | _complex | None = ...) -> Tensor: 'In place: Limits each element to `[min, max]`.'
    def clamp_max(self, max: Tensor | _complex) -> Tensor: 'Lowers each element to at most `max`.'
    def clamp_max_(self, max: Tensor | _complex) -> Tensor: 'In place: Lowers each element to at most `max`.'
    def clamp_min(self, min: Tensor | _complex) -> Tensor: 'Raises each element to at least `min`.'
    def clamp_min_(self, min: Tensor | _complex) -> Tensor: 'In place: Raises each element to at least `min`.'
    def clip(self, min: Tensor | _complex | None = ..., max: Tensor | _complex | None = ...) -> Tensor: 'Limits each element to `[min, max]`.'
    def clip_(self, min: Tensor | _complex | None = ..., max: Tensor | _complex | None = ...) -> Tensor: 'In place: Limits each element to `[min, max]`.'
    def clone(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'A copy in new memory, through which gradients flow.'
    def conj(self) -> Tensor: 'A view of the complex conjugates.'
    def conj_physical(self) -> Tensor: 'The complex conjugates, in new memory.'
    def conj_physical_(self) -> Tensor: 'In place: The complex conjugates, in new memory.'
    def contiguous(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor itself if it is stored in the order of `memory_format`, otherwise a copy that is.'
    def copy_(self, other: Tensor | _complex, non_blocking: _bool = ...) -> Tensor: 'Overwrites the tensor with `other`, which is broadcast, cast and moved as needed.'
    def copysign(self, other: Tensor | _complex) -> Tensor: 'The magnitude of `input` with the sign of `other`.'
    def copysign_(self, other: Tensor | _complex) -> Tensor: 'In place: The magnitude of `input` with the sign of `other`.'
    def corrcoef(self) -> Tensor: 'The correlation coefficients of the variables in the rows.'
    def cos(self) -> Tensor: 'The cosine.'
    def cos_(self) -> Tensor: 'In place: The cosine.'
    def cosh(self) -> Tensor: 'The hyperbolic cosine.'
    def cosh_(self) -> Tensor: 'In place: The hyperbolic cosine.'
    @overload
    def count_nonzero(self, dim: Sequence[_int] | _int | None = ...) -> Tensor: 'How many elements are nonzero.'
    @overload
    def count_nonzero(self, *dim: _int) -> Tensor: ...
    def cov(self, *, correction: _int = ..., fweights: Tensor | None = ..., aweights: Tensor | None = ...) -> Tensor: 'The covariance matrix of the variables in the rows.'
    def cpu(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor on the CPU.'
    def cross(self, other: Tensor, dim: _int | None = ...) -> Tensor: 'The cross product along `dim`, or along the first dimension of size 3.'
    def cuda(self, device: DeviceLike | None = ..., non_blocking: _bool = ..., *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor on the device that `"cuda"` names.'
    def cummax(self, dim: _int) -> _cummax_result: 'The running maximum along `dim`, and where each was last met.'
    def cummin(self, dim: _int) -> _cummin_result: 'The running minimum along `dim`, and where each was last met.'
    def cumprod(self, dim: _int, *, dtype: _dtype | None = ...) -> Tensor: 'The running product along `dim`.'
    def cumprod_(self, dim: _int, *, dtype: _dtype | None = ...) -> Tensor: 'Replaces the elements by their running product along `dim`.'
    def cumsum(self, dim: _int, *, dtype: _dtype | None = ...) -> Tensor: 'The running sum along `dim`.'
    def cumsum_(self, dim: _int, *, dtype: _dtype | None = ...) -> Tensor: 'Replaces the elements by their running sum along `dim`.'
    def data_ptr(self) -> _int: 'The address of the first element. On the CPU it is pinned from now on; on WebGPU it is only a token.'
    def deg2rad(self) -> Tensor: 'Degrees as radians.'
    def deg2rad_(self) -> Tensor: 'In place: Degrees as radians.'
    def det(self) -> Tensor: 'The determinant.'
    def detach(self) -> Tensor: 'The same data, outside the graph.'
    def detach_(self) -> Tensor: 'Takes a tensor out of the graph.'
    def diag(self, diagonal: _int = ...) -> Tensor: 'A matrix with a vector on a diagonal, or a diagonal of a matrix.'
    def diag_embed(self, offset: _int = ..., dim1: _int = ..., dim2: _int = ...) -> Tensor: 'Matrices with the last dimension on a diagonal.'
    def diagflat(self, offset: _int = ...) -> Tensor: 'A matrix with the flattened tensor on a diagonal.'
    def diagonal(self, offset: _int = ..., dim1: _int = ..., dim2: _int = ...) -> Tensor: 'A view of a diagonal of two dimensions, as the last dimension.'
    def diagonal_scatter(self, src: Tensor, offset: _int = ..., dim1: _int = ..., dim2: _int = ...) -> Tensor: 'Replaces a diagonal by `src`.'
    def diff(self, n: _int = ..., dim: _int = ..., prepend: Tensor | None = ..., append: Tensor | None = ...) -> Tensor: 'The `n`-th differences between neighbours along `dim`.'
    def digamma(self) -> Tensor: 'The derivative of `lgamma`.'
    def digamma_(self) -> Tensor: 'In place: The derivative of `lgamma`.'
    def dim(self) -> _int: 'The number of dimensions.'
    def dist(self, other: Tensor, p: _float = ...) -> Tensor: 'The `p`-norm of the difference.'
    def div(self, other: Tensor | _complex, *, rounding_mode: str | None = ...) -> Tensor: '`input / other`, in floating point unless `rounding_mode` is `"trunc"` or `"floor"`.'
    def div_(self, other: Tensor | _complex, *, rounding_mode: str | None = ...) -> Tensor: '`input /= other`.'
    def divide(self, other: Tensor | _complex, *, rounding_mode: str | None = ...) -> Tensor: '`input / other`, in floating point unless `rounding_mode` is `"trunc"` or `"floor"`.'
    def divide_(self, other: Tensor | _complex, *, rounding_mode: str | None = ...) -> Tensor: '`input /= other`.'
    def dot(self, tensor: Tensor) -> Tensor: "The sum of the products of two vectors' elements."
    def double(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as float64.'
    @overload
    def dsplit(self, sections: _int) -> tuple[Tensor, ...]: 'Splits equally along the third dimension, or at `indices`.'
    @overload
    def dsplit(self, indices: Sequence[_int] | _int) -> tuple[Tensor, ...]: ...
    @overload
    def dsplit(self, *indices: _int) -> tuple[Tensor, ...]: ...
    def element_size(self) -> _int: 'The bytes in one element.'
    def eq(self, other: Tensor | _complex) -> Tensor: 'Where `input == other`.'
    def eq_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input == other`.'
    def equal(self, other: Tensor) -> _bool: 'Whether two tensors have the same shape and elements.'
    def erf(self) -> Tensor: 'The error function.'
    def erf_(self) -> Tensor: 'In place: The error function.'
    def erfc(self) -> Tensor: '`1 - erf(input)`, accurate for large values.'
    def erfc_(self) -> Tensor: 'In place: `1 - erf(input)`, accurate for large values.'
    def erfinv(self) -> Tensor: 'The inverse of `erf`.'
    def erfinv_(self) -> Tensor: 'In place: The inverse of `erf`.'
    def exp(self) -> Tensor: '`e` to the power of `input`.'
    def exp2(self) -> Tensor: '2 to the power of `input`.'
    def exp2_(self) -> Tensor: 'In place: 2 to the power of `input`.'
    def exp_(self) -> Tensor: 'In place: `e` to the power of `input`.'
    @overload
    def expand(self, size: Sequence[_int] | _int) -> Tensor: 'Repeats dimensions of size 1 and adds leading ones, without a copy.'
    @overload
    def expand(self, *size: _int) -> Tensor: ...
    def expand_as(self, other: Tensor) -> Tensor: 'Expands to the shape of `other`.'
    def expm1(self) -> Tensor: '`exp(input) - 1`, accurate near 0.'
    def expm1_(self) -> Tensor: 'In place: `exp(input) - 1`, accurate near 0.'
    def exponential_(self, lambd: _float = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Fills with exponential values of rate `lambd`.'
    def fill_(self, value: Tensor | _complex) -> Tensor: 'Sets every element to `value`.'
    def fill_diagonal_(self, fill_value: _complex, wrap: _bool = ...) -> Tensor: 'Fills the main diagonal.'
    def fix(self) -> Tensor: 'Rounds towards zero.'
    def fix_(self) -> Tensor: 'In place: Rounds towards zero.'
    def flatten(self, start_dim: _int = ..., end_dim: _int = ...) -> Tensor: 'Merges the dimensions from `start_dim` to `end_dim`.'
    @overload
    def flip(self, dims: Sequence[_int] | _int) -> Tensor: 'Reverses the order along `dims`.'
    @overload
    def flip(self, *dims: _int) -> Tensor: ...
    def fliplr(self) -> Tensor: 'Reverses the order along dimension 1.'
    def flipud(self) -> Tensor: 'Reverses the order along dimension 0.'
    def float(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as float32.'
    def float_power(self, exponent: Tensor | _complex) -> Tensor: '`pow` in double precision.'
    def float_power_(self, exponent: Tensor | _complex) -> Tensor: 'In place: `pow` in double precision.'
    def floor(self) -> Tensor: 'Rounds down.'
    def floor_(self) -> Tensor: 'In place: Rounds down.'
    def floor_divide(self, other: Tensor | _complex) -> Tensor: "`input / other`, rounded down as Python's `//` is."
    def floor_divide_(self, other: Tensor | _complex) -> Tensor: "In place: `input / other`, rounded down as Python's `//` is."
    def fmax(self, other: Tensor) -> Tensor: 'The larger value; NaN only if both are.'
    def fmin(self, other: Tensor) -> Tensor: 'The smaller value; NaN only if both are.'
    def fmod(self, other: Tensor | _complex) -> Tensor: "The remainder with the sign of `input`, as C's `fmod` gives."
    def fmod_(self, other: Tensor | _complex) -> Tensor: "In place: The remainder with the sign of `input`, as C's `fmod` gives."
    def frac(self) -> Tensor: 'What is left after `trunc`.'
    def frac_(self) -> Tensor: 'In place: What is left after `trunc`.'
    def frexp(self) -> _frexp_result: 'A mantissa of magnitude in [0.5, 1), and its power of two.'
    def gather(self, dim: _int, index: Tensor, *, sparse_grad: _bool = ...) -> Tensor: 'The elements at `index` along `dim`, and at their own position along the others.'
    def gcd(self, other: Tensor) -> Tensor: 'The greatest common divisor.'
    def gcd_(self, other: Tensor) -> Tensor: 'In place: The greatest common divisor.'
    def ge(self, other: Tensor | _complex) -> Tensor: 'Where `input >= other`.'
    def ge_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input >= other`.'
    def geometric_(self, p: _float, *, generator: Generator | Handle | None = ...) -> Tensor: 'Fills with the number of trials up to the first success.'
    def geqrf(self) -> _geqrf_result: 'The QR factorisation as Householder reflectors, packed as in LAPACK.'
    def ger(self, vec2: Tensor) -> Tensor: "The matrix of the products of two vectors' elements."
    def greater(self, other: Tensor | _complex) -> Tensor: 'Where `input > other`.'
    def greater_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input > other`.'
    def greater_equal(self, other: Tensor | _complex) -> Tensor: 'Where `input >= other`.'
    def greater_equal_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input >= other`.'
    def gt(self, other: Tensor | _complex) -> Tensor: 'Where `input > other`.'
    def gt_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input > other`.'
    def half(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as float16.'
    def hardshrink(self, lambd: _float = ...) -> Tensor: 'Zero within `lambd` of zero, and `x` elsewhere.'
    @overload
    def hash_tensor(self, dim: Sequence[_int] | _int = ..., *, keepdim: _bool = ..., mode: _int = ...) -> Tensor: "The exclusive or of the elements' bits, each widened to 64."
    @overload
    def hash_tensor(self, *dim: _int, keepdim: _bool = ..., mode: _int = ...) -> Tensor: ...
    def heaviside(self, values: Tensor) -> Tensor: '0 below zero, 1 above it, and `values` at zero.'
    def heaviside_(self, values: Tensor) -> Tensor: 'In place: 0 below zero, 1 above it, and `values` at zero.'
    def histc(self, bins: _int = ..., min: _float = ..., max: _float = ...) -> Tensor: 'The counts in even bins from `min` to `max`, or if those are equal over all values.'
    def histogram(self, bins: Any = ..., *, range: Sequence[_float] | _float | None = ..., weight: Tensor | None = ..., density: _bool = ...) -> _histogram_result: 'The counts in a number of even bins, or between given edges; and the edges.'
    @overload
    def hsplit(self, sections: _int) -> tuple[Tensor, ...]: 'Splits into equal blocks of columns, or at `indices`.'
    @overload
    def hsplit(self, indices: Sequence[_int] | _int) -> tuple[Tensor, ...]: ...
    @overload
    def hsplit(self, *indices: _int) -> tuple[Tensor, ...]: ...
    def hypot(self, other: Tensor) -> Tensor: '`sqrt(input² + other²)`, without overflow.'
    def hypot_(self, other: Tensor) -> Tensor: 'In place: `sqrt(input² + other²)`, without overflow.'
    def i0(self) -> Tensor: 'The modified Bessel function of the first kind and order 0.'
    def i0_(self) -> Tensor: 'In place: The modified Bessel function of the first kind and order 0.'
    def igamma(self, other: Tensor) -> Tensor: 'The regularised lower incomplete gamma function.'
    def igamma_(self, other: Tensor) -> Tensor: 'In place: The regularised lower incomplete gamma function.'
    def igammac(self, other: Tensor) -> Tensor: 'The regularised upper incomplete gamma function.'
    def igammac_(self, other: Tensor) -> Tensor: 'In place: The regularised upper incomplete gamma function.'
    def index_add(self, dim: _int, index: Tensor, source: Tensor, *, alpha: _complex = ...) -> Tensor: 'Adds the slices of `source`, times `alpha`, to those that `index` names.'
    def index_add_(self, dim: _int, index: Tensor, source: Tensor, *, alpha: _complex = ...) -> Tensor: 'Adds the slices of `source`, times `alpha`, to those that `index` names, in place.'
    def index_copy(self, dim: _int, index: Tensor, source: Tensor) -> Tensor: 'Replaces the slices that `index` names by those of `source`.'
    def index_copy_(self, dim: _int, index: Tensor, source: Tensor) -> Tensor: 'Replaces the slices that `index` names by those of `source`, in place.'
    def index_fill(self, dim: _int, index: Tensor, value: Tensor | _complex) -> Tensor: 'Fills the slices that `index` names.'
    def index_fill_(self, dim: _int, index: Tensor, value: Tensor | _complex) -> Tensor: 'Fills the slices that `index` names, in place.'
    def index_put(self, indices: Sequence[Tensor | None], values: Tensor, accumulate: _bool = ...) -> Tensor: 'Writes or adds `values` at `input[indices]`.'
    def index_put_(self, indices: Sequence[Tensor | None], values: Tensor, accumulate: _bool = ...) -> Tensor: 'Writes or adds `values` at `input[indices]`, in place.'
    def index_reduce(self, dim: _int, index: Tensor, source: Tensor, reduce: str, *, include_self: _bool = ...) -> Tensor: 'Combines the slices of `source` into those that `index` names.'
    def index_reduce_(self, dim: _int, index: Tensor, source: Tensor, reduce: str, *, include_self: _bool = ...) -> Tensor: 'In place: Combines the slices of `source` into those that `index` names.'
    def index_select(self, dim: _int, index: Tensor) -> Tensor: 'The slices along `dim` that `index` names.'
    def inner(self, other: Tensor) -> Tensor: 'The sums of products over the last dimension of both tensors.'
    def int(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as int32.'
    def inverse(self) -> Tensor: 'The inverse of a square matrix.'
    def is_complex(self) -> _bool: 'Whether the elements are complex.'
    def is_conj(self) -> _bool: 'Whether this is a view that conjugates what it reads.'
    def is_contiguous(self, *, memory_format: _memory_format | None = ...) -> _bool: 'Whether the elements follow each other in the order of `memory_format`.'
    def is_floating_point(self) -> _bool: 'Whether the elements are real floating-point numbers.'
    def is_inference(self) -> _bool: 'Whether the tensor was made in inference mode.'
    def is_nonzero(self) -> _bool: 'Whether the only element is not zero.'
    def is_same_size(self, other: Tensor) -> _bool: 'Whether two tensors have the same shape.'
    def is_signed(self) -> _bool: 'Whether the elements can be negative.'
    def isclose(self, other: Tensor, rtol: _float = ..., atol: _float = ..., equal_nan: _bool = ...) -> Tensor: 'Where `|input - other| <= atol + rtol * |other|`.'
    def isfinite(self) -> Tensor: 'Where an element is neither infinite nor NaN.'
    def isinf(self) -> Tensor: 'Where an element is infinite.'
    def isnan(self) -> Tensor: 'Where an element is NaN.'
    def isneginf(self) -> Tensor: 'Where an element is negative infinity.'
    def isposinf(self) -> Tensor: 'Where an element is positive infinity.'
    def isreal(self) -> Tensor: 'Where an element has no imaginary part.'
    def istft(self, n_fft: _int, hop_length: _int | None = ..., win_length: _int | None = ..., window: Tensor | None = ..., center: _bool = ..., normalized: _bool = ..., onesided: _bool | None = ..., length: _int | None = ..., return_complex: _bool = ...) -> Tensor: 'The signal whose `stft` is nearest to `input`.'
    def item(self) -> Any: 'The only element, as a number.'
    def kron(self, other: Tensor) -> Tensor: 'The Kronecker product.'
    def kthvalue(self, k: _int, dim: _int = ..., keepdim: _bool = ...) -> _kthvalue_result: 'The `k`-th smallest value along `dim`, and its index.'
    def lcm(self, other: Tensor) -> Tensor: 'The least common multiple.'
    def lcm_(self, other: Tensor) -> Tensor: 'In place: The least common multiple.'
    def ldexp(self, other: Tensor) -> Tensor: '`input * 2 ** other`.'
    def ldexp_(self, other: Tensor) -> Tensor: 'In place: `input * 2 ** other`.'
    def le(self, other: Tensor | _complex) -> Tensor: 'Where `input <= other`.'
    def le_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input <= other`.'
    def lerp(self, end: Tensor, weight: Tensor | _complex) -> Tensor: '`input + weight * (end - input)`.'
    def lerp_(self, end: Tensor, weight: Tensor | _complex) -> Tensor: 'In place: `input + weight * (end - input)`.'
    def less(self, other: Tensor | _complex) -> Tensor: 'Where `input < other`.'
    def less_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input < other`.'
    def less_equal(self, other: Tensor | _complex) -> Tensor: 'Where `input <= other`.'
    def less_equal_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input <= other`.'
    def lgamma(self) -> Tensor: 'The logarithm of the magnitude of the gamma function.'
    def lgamma_(self) -> Tensor: 'In place: The logarithm of the magnitude of the gamma function.'
    def log(self) -> Tensor: 'The natural logarithm.'
    def log10(self) -> Tensor: 'The logarithm to base 10.'
    def log10_(self) -> Tensor: 'In place: The logarithm to base 10.'
    def log1p(self) -> Tensor: '`log(1 + input)`, accurate near 0.'
    def log1p_(self) -> Tensor: 'In place: `log(1 + input)`, accurate near 0.'
    def log2(self) -> Tensor: 'The logarithm to base 2.'
    def log2_(self) -> Tensor: 'In place: The logarithm to base 2.'
    def log_(self) -> Tensor: 'In place: The natural logarithm.'
    def log_normal_(self, mean: _float = ..., std: _float = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Fills with values whose logarithm is normal.'
    def log_softmax(self, dim: _int, dtype: _dtype | None = ...) -> Tensor: '`log(softmax(x))`, without underflow.'
    def logaddexp(self, other: Tensor) -> Tensor: '`log(exp(input) + exp(other))`, without overflow.'
    def logaddexp2(self, other: Tensor) -> Tensor: '`log2(2 ** input + 2 ** other)`, without overflow.'
    def logcumsumexp(self, dim: _int) -> Tensor: '`log(cumsum(exp(input)))`, without overflow.'
    def logdet(self) -> Tensor: 'The logarithm of the determinant.'
    def logical_and(self, other: Tensor) -> Tensor: 'Where both are nonzero.'
    def logical_and_(self, other: Tensor) -> Tensor: 'In place: Where both are nonzero.'
    def logical_not(self) -> Tensor: 'Where an element is zero.'
    def logical_not_(self) -> Tensor: 'In place: Where an element is zero.'
    def logical_or(self, other: Tensor) -> Tensor: 'Where either is nonzero.'
    def logical_or_(self, other: Tensor) -> Tensor: 'In place: Where either is nonzero.'
    def logical_xor(self, other: Tensor) -> Tensor: 'Where exactly one is nonzero.'
    def logical_xor_(self, other: Tensor) -> Tensor: 'In place: Where exactly one is nonzero.'
    def logit(self, eps: _float | None = ...) -> Tensor: 'The inverse of `sigmoid`; with `eps`, of `input` clamped to `[eps, 1 - eps]`.'
    def logit_(self, eps: _float | None = ...) -> Tensor: 'In place: The inverse of `sigmoid`; with `eps`, of `input` clamped to `[eps, 1 - eps]`.'
    def logsumexp(self, dim: Sequence[_int] | _int, keepdim: _bool = ...) -> Tensor: '`log(sum(exp(input)))`, without overflow.'
    def long(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as int64.'
    def lt(self, other: Tensor | _complex) -> Tensor: 'Where `input < other`.'
    def lt_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input < other`.'
    def lu(self, pivot: _bool = ..., get_infos: _bool = ...) -> _lu_result: 'The older spelling of `linalg.lu_factor_ex`.'
    def lu_solve(self, LU_data: Tensor, LU_pivots: Tensor) -> Tensor: 'The older spelling of `linalg.lu_solve`.'
    def masked_fill(self, mask: Tensor, value: Tensor | _complex) -> Tensor: '`input` with `value` where `mask` is true.'
    def masked_fill_(self, mask: Tensor, value: Tensor | _complex) -> Tensor: 'In place: `input` with `value` where `mask` is true.'
    def masked_scatter(self, mask: Tensor, source: Tensor) -> Tensor: 'Replaces the elements where `mask` is true by those of `source`, in order.'
    def masked_scatter_(self, mask: Tensor, source: Tensor) -> Tensor: 'In place: Replaces the elements where `mask` is true by those of `source`, in order.'
    def masked_select(self, mask: Tensor) -> Tensor: 'The elements where `mask` is true.'
    def matmul(self, other: Tensor) -> Tensor: "The matrix product, with NumPy's rules for vectors and batches."
    def matrix_exp(self) -> Tensor: 'The matrix exponential.'
    def matrix_power(self, n: _int) -> Tensor: 'A square matrix to an integer power.'
    @overload
    def max(self) -> Tensor: 'The greatest element: of all, along `dim` with its index, or of each pair with `other`.'
    @overload
    def max(self, dim: _int, keepdim: _bool = ...) -> _max_result: ...
    @overload
    def max(self, other: Tensor) -> Tensor: ...
    def maximum(self, other: Tensor) -> Tensor: 'The larger value, or NaN if either is.'
    def mean(self, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ...) -> Tensor: 'The mean over `dim`, or over everything.'
    @overload
    def median(self) -> Tensor: 'The lower median: of all elements, or along `dim` with its index.'
    @overload
    def median(self, dim: _int, keepdim: _bool = ...) -> _median_result: ...
    @overload
    def min(self) -> Tensor: 'The least element: of all, along `dim` with its index, or of each pair with `other`.'
    @overload
    def min(self, dim: _int, keepdim: _bool = ...) -> _min_result: ...
    @overload
    def min(self, other: Tensor) -> Tensor: ...
    def minimum(self, other: Tensor) -> Tensor: 'The smaller value, or NaN if either is.'
    def mm(self, mat2: Tensor) -> Tensor: 'The product of two matrices.'
    def mode(self, dim: _int = ..., keepdim: _bool = ...) -> _mode_result: 'The most frequent value along `dim`, and an index of it.'
    def moveaxis(self, source: Sequence[_int] | _int, destination: Sequence[_int] | _int) -> Tensor: 'Moves dimensions to new places, and keeps the others in order.'
    def movedim(self, source: Sequence[_int] | _int, destination: Sequence[_int] | _int) -> Tensor: 'Moves dimensions to new places, and keeps the others in order.'
    def msort(self) -> Tensor: 'The values, sorted along the first dimension.'
    def mul(self, other: Tensor | _complex) -> Tensor: '`input * other`.'
    def mul_(self, other: Tensor | _complex) -> Tensor: '`input *= other`.'
    def multinomial(self, num_samples: _int, replacement: _bool = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Indices drawn from each row of weights.'
    def multiply(self, other: Tensor | _complex) -> Tensor: '`input * other`.'
    def multiply_(self, other: Tensor | _complex) -> Tensor: '`input *= other`.'
    def mv(self, vec: Tensor) -> Tensor: 'The product of a matrix and a vector.'
    def mvlgamma(self, p: _int) -> Tensor: 'The logarithm of the multivariate gamma function of dimension `p`.'
    def mvlgamma_(self, p: _int) -> Tensor: 'In place: The logarithm of the multivariate gamma function of dimension `p`.'
    def nan_to_num(self, nan: _float | None = ..., posinf: _float | None = ..., neginf: _float | None = ...) -> Tensor: "Replaces NaN and the infinities; by default with 0 and the dtype's extremes."
    def nan_to_num_(self, nan: _float | None = ..., posinf: _float | None = ..., neginf: _float | None = ...) -> Tensor: "In place: Replaces NaN and the infinities; by default with 0 and the dtype's extremes."
    def nanmean(self, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ...) -> Tensor: 'The mean of the elements that are not NaN.'
    @overload
    def nanmedian(self) -> Tensor: 'The lower median of the elements that are not NaN.'
    @overload
    def nanmedian(self, dim: _int, keepdim: _bool = ...) -> _nanmedian_result: ...
    def nanquantile(self, q: Tensor | _complex, dim: _int | None = ..., keepdim: _bool = ..., *, interpolation: str = ...) -> Tensor: 'The quantiles `q` of the elements that are not NaN.'
    def nansum(self, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ...) -> Tensor: 'The sum, with NaN counted as zero.'
    @overload
    def narrow(self, dim: _int, start: _int, length: _int) -> Tensor: 'A view of `length` elements along `dim`, from `start`.'
    @overload
    def narrow(self, dim: _int, start: Tensor, length: _int) -> Tensor: ...
    def narrow_copy(self, dim: _int, start: _int, length: _int) -> Tensor: 'A copy of what `narrow` views.'
    def ndimension(self) -> _int: 'The number of dimensions.'
    def ne(self, other: Tensor | _complex) -> Tensor: 'Where `input != other`.'
    def ne_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input != other`.'
    def neg(self) -> Tensor: '`-input`.'
    def neg_(self) -> Tensor: 'In place: `-input`.'
    def negative(self) -> Tensor: '`-input`.'
    def negative_(self) -> Tensor: 'In place: `-input`.'
    def nelement(self) -> _int: 'The number of elements.'
    @overload
    def new_empty(self, size: Sequence[_int] | _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor of this dtype and device, with unspecified contents.'
    @overload
    def new_empty(self, *size: _int, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
    def new_empty_strided(self, size: Sequence[_int] | _int, stride: Sequence[_int] | _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor of this dtype and device, with unspecified contents and the given strides.'
    def new_full(self, size: Sequence[_int] | _int, fill_value: _complex, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor of this dtype and device, filled with one value.'
    @overload
    def new_ones(self, size: Sequence[_int] | _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor of this dtype and device, of ones.'
    @overload
    def new_ones(self, *size: _int, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
    @overload
    def new_zeros(self, size: Sequence[_int] | _int, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A tensor of this dtype and device, of zeros.'
    @overload
    def new_zeros(self, *size: _int, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: ...
    def nextafter(self, other: Tensor) -> Tensor: 'The next float after `input`, towards `other`.'
    def nextafter_(self, other: Tensor) -> Tensor: 'In place: The next float after `input`, towards `other`.'
    @overload
    def nonzero(self) -> Tensor: 'The coordinates of the nonzero elements: as rows, or as one vector for each dimension.'
    @overload
    def nonzero(self, *, as_tuple: _bool) -> Any: ...
    def nonzero_static(self, *, size: _int, fill_value: _int = ...) -> Tensor: 'The first `size` rows of `nonzero`, filled up with `fill_value`.'
    def norm(self, p: Any = ..., dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ...) -> Tensor: 'The `p`-norm of the elements over `dim`, or over everything.'
    def normal_(self, mean: _float = ..., std: _float = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Fills with normal values.'
    def not_equal(self, other: Tensor | _complex) -> Tensor: 'Where `input != other`.'
    def not_equal_(self, other: Tensor | _complex) -> Tensor: 'In place: Where `input != other`.'
    def numel(self) -> _int: 'The number of elements.'
    def orgqr(self, input2: Tensor) -> Tensor: 'The older spelling of `linalg.householder_product`.'
    def ormqr(self, input2: Tensor, input3: Tensor, left: _bool = ..., transpose: _bool = ...) -> Tensor: 'Multiplies `input3` by the product of packed Householder reflectors.'
    def outer(self, vec2: Tensor) -> Tensor: "The matrix of the products of two vectors' elements."
    @overload
    def permute(self, dims: Sequence[_int] | _int) -> Tensor: 'Puts the dimensions in the order `dims`.'
    @overload
    def permute(self, *dims: _int) -> Tensor: ...
    def pinverse(self, rcond: _float = ...) -> Tensor: 'The older spelling of `linalg.pinv`.'
    def polygamma(self, n: _int) -> Tensor: 'The `n`-th derivative of `digamma`.'
    def polygamma_(self, n: _int) -> Tensor: 'In place: The `n`-th derivative of `digamma`.'
    def positive(self) -> Tensor: 'The tensor itself.'
    def pow(self, exponent: Tensor | _complex) -> Tensor: '`input` to the power of `exponent`.'
    def pow_(self, exponent: Tensor | _complex) -> Tensor: 'In place: `input` to the power of `exponent`.'
    def prelu(self, weight: Tensor) -> Tensor: 'A leaky ReLU with one learned slope, or one for each channel.'
    def prod(self, dim: _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ...) -> Tensor: 'The product over `dim`, or over everything.'
    def put(self, index: Tensor, source: Tensor, accumulate: _bool = ...) -> Tensor: 'Writes or adds `source` at `index` in the flattened tensor.'
    def put_(self, index: Tensor, source: Tensor, accumulate: _bool = ...) -> Tensor: 'In place: Writes or adds `source` at `index` in the flattened tensor.'
    def quantile(self, q: Tensor | _complex, dim: _int | None = ..., keepdim: _bool = ..., *, interpolation: str = ...) -> Tensor: 'The quantiles `q` along `dim`, or of all elements.'
    def rad2deg(self) -> Tensor: 'Radians as degrees.'
    def rad2deg_(self) -> Tensor: 'In place: Radians as degrees.'
    @overload
    def random_(self, to: _int | None = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Fills with uniform integers from `from` up to, but not including, `to`.'
    @overload
    def random_(self, from_: _int, to: _int | None, *, generator: Generator | Handle | None = ...) -> Tensor: ...
    def ravel(self) -> Tensor: 'The elements as a contiguous vector.'
    def reciprocal(self) -> Tensor: '`1 / input`.'
    def reciprocal_(self) -> Tensor: 'In place: `1 / input`.'
    def relu(self) -> Tensor: '`max(x, 0)`.'
    def relu_(self) -> Tensor: 'In place: `max(x, 0)`.'
    def remainder(self, other: Tensor | _complex) -> Tensor: "The remainder with the sign of `other`, as Python's `%` gives."
    def remainder_(self, other: Tensor | _complex) -> Tensor: "In place: The remainder with the sign of `other`, as Python's `%` gives."
    def renorm(self, p: _float, dim: _int, maxnorm: _float) -> Tensor: 'Scales down each slice along `dim` whose `p`-norm is above `maxnorm`.'
    def renorm_(self, p: _float, dim: _int, maxnorm: _float) -> Tensor: 'In place: Scales down each slice along `dim` whose `p`-norm is above `maxnorm`.'
    @overload
    def repeat(self, repeats: Sequence[_int] | _int) -> Tensor: 'Copies of the tensor side by side, `repeats[d]` of them along dimension `d`.'
    @overload
    def repeat(self, *repeats: _int) -> Tensor: ...
    @overload
    def repeat_interleave(self, repeats: Tensor, dim: _int | None = ..., *, output_size: _int | None = ...) -> Tensor: 'Repeats each slice along `dim`, or each element, several times in a row.'
    @overload
    def repeat_interleave(self, repeats: _int, dim: _int | None = ..., *, output_size: _int | None = ...) -> Tensor: ...
    def requires_grad_(self, requires_grad: _bool = ...) -> Tensor: 'Sets whether operations on this leaf are recorded.'
    @overload
    def reshape(self, shape: Sequence[_int] | _int) -> Tensor: 'The elements in another shape: a view if possible, otherwise a copy.'
    @overload
    def reshape(self, *shape: _int) -> Tensor: ...
    def reshape_as(self, other: Tensor) -> Tensor: 'The elements in the shape of `other`.'
    @overload
    def resize(self, sizes: Sequence[_int] | _int) -> Tensor: '`reshape`.'
    @overload
    def resize(self, *sizes: _int) -> Tensor: ...
    @overload
    def resize_(self, size: Sequence[_int] | _int) -> Tensor: 'Gives the tensor another shape, keeping as many of its stored elements as fit.'
    @overload
    def resize_(self, *size: _int) -> Tensor: ...
    def resize_as(self, tensor: Tensor) -> Tensor: '`reshape_as`.'
    def resize_as_(self, the_template: Tensor) -> Tensor: 'Resizes the tensor to the shape of `the_template`.'
    def resolve_conj(self) -> Tensor: 'The tensor itself, or a plain copy of a conjugate view.'
    def resolve_neg(self) -> Tensor: 'The tensor itself: no view negates what it reads.'
    def retain_grad(self) -> None: 'Makes backward fill `grad` although this is not a leaf.'
    def roll(self, shifts: Sequence[_int] | _int, dims: Sequence[_int] | _int | None = ...) -> Tensor: 'Shifts elements along `dims`, wrapping around.'
    def rot90(self, k: _int = ..., dims: Sequence[_int] | _int = ...) -> Tensor: 'Rotates by `k` quarter turns in the plane of `dims`.'
    def round(self, *, decimals: _int = ...) -> Tensor: 'Rounds to `decimals` places; halves go to the even neighbour.'
    def round_(self, *, decimals: _int = ...) -> Tensor: 'In place: Rounds to `decimals` places; halves go to the even neighbour.'
    def rsqrt(self) -> Tensor: '`1 / sqrt(input)`.'
    def rsqrt_(self) -> Tensor: 'In place: `1 / sqrt(input)`.'
    @overload
    def scatter(self, dim: _int, index: Tensor, src: Tensor | _complex) -> Tensor: 'Writes `src` at `index` along `dim`: the inverse of `gather`.'
    @overload
    def scatter(self, dim: _int, index: Tensor, value: _complex) -> Tensor: ...
    @overload
    def scatter(self, dim: _int, index: Tensor, src: Tensor | _complex, *, reduce: str) -> Tensor: ...
    @overload
    def scatter(self, dim: _int, index: Tensor, value: _complex, *, reduce: str) -> Tensor: ...
    @overload
    def scatter_(self, dim: _int, index: Tensor, src: Tensor | _complex) -> Tensor: 'Writes `src` at `index` along `dim`, in place.'
    @overload
    def scatter_(self, dim: _int, index: Tensor, value: _complex) -> Tensor: ...
    @overload
    def scatter_(self, dim: _int, index: Tensor, src: Tensor | _complex, *, reduce: str) -> Tensor: ...
    @overload
    def scatter_(self, dim: _int, index: Tensor, value: _complex, *, reduce: str) -> Tensor: ...
    def scatter_add(self, dim: _int, index: Tensor, src: Tensor) -> Tensor: 'Adds `src` at `index` along `dim`.'
    def scatter_add_(self, dim: _int, index: Tensor, src: Tensor) -> Tensor: 'Adds `src` at `index` along `dim`, in place.'
    def scatter_reduce(self, dim: _int, index: Tensor, src: Tensor, reduce: str, *, include_self: _bool = ...) -> Tensor: 'Combines `src` into `index` along `dim` by "sum", "prod", "mean", "amax" or "amin".'
    def scatter_reduce_(self, dim: _int, index: Tensor, src: Tensor, reduce: str, *, include_self: _bool = ...) -> Tensor: 'In place: Combines `src` into `index` along `dim` by "sum", "prod", "mean", "amax" or "amin".'
    def select(self, dim: _int, index: _int) -> Tensor: 'A view of one position along `dim`, without that dimension.'
    def select_scatter(self, src: Tensor, dim: _int, index: _int) -> Tensor: 'Replaces place `index` along `dim` by `src`.'
    def semiring_matmul(self, b: Tensor, semiring: str) -> Tensor: 'The matrix product over `min_plus`, `max_plus`, `max_min`, `min_max`, `or_and` or `plus_max`.'
    @overload
    def set_(self, source: Tensor) -> Tensor: 'Makes the tensor show the data of `source`, or nothing.'
    @overload
    def set_(self) -> Tensor: ...
    def sgn(self) -> Tensor: '`input / abs(input)`, and 0 at 0.'
    def sgn_(self) -> Tensor: 'In place: `input / abs(input)`, and 0 at 0.'
    def short(self, *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor as int16.'
    def sigmoid(self) -> Tensor: '`1 / (1 + exp(-input))`.'
    def sigmoid_(self) -> Tensor: 'In place: `1 / (1 + exp(-input))`.'
    def sign(self) -> Tensor: '-1, 0 or 1.'
    def sign_(self) -> Tensor: 'In place: -1, 0 or 1.'
    def signbit(self) -> Tensor: 'Where an element has its sign bit set.'
    def sin(self) -> Tensor: 'The sine.'
    def sin_(self) -> Tensor: 'In place: The sine.'
    def sinc(self) -> Tensor: '`sin(π input) / (π input)`, and 1 at 0.'
    def sinc_(self) -> Tensor: 'In place: `sin(π input) / (π input)`, and 1 at 0.'
    def sinh(self) -> Tensor: 'The hyperbolic sine.'
    def sinh_(self) -> Tensor: 'In place: The hyperbolic sine.'
    @overload
    def size(self, dim: _int) -> _int: 'The shape, or the size of one dimension.'
    @overload
    def size(self, dim: _int | None = ...) -> Size: ...
    def slice_scatter(self, src: Tensor, dim: _int = ..., start: _int | None = ..., end: _int | None = ..., step: _int = ...) -> Tensor: 'Replaces a slice along `dim` by `src`.'
    def slogdet(self) -> _slogdet_result: 'The sign of the determinant, and the logarithm of its absolute value.'
    def softmax(self, dim: _int, dtype: _dtype | None = ...) -> Tensor: 'Exponentials that sum to 1 along `dim`.'
    def sort(self, dim: _int = ..., descending: _bool = ..., *, stable: _bool | None = ...) -> _sort_result: 'The sorted values along `dim`, and their indices. Every sort is stable.'
    @overload
    def split(self, split_size: _int, dim: _int = ...) -> tuple[Tensor, ...]: 'Views along `dim` of one length, or of each of the lengths listed.'
    @overload
    def split(self, split_size: Sequence[_int] | _int, dim: _int = ...) -> tuple[Tensor, ...]: ...
    def split_with_sizes(self, split_sizes: Sequence[_int] | _int, dim: _int = ...) -> tuple[Tensor, ...]: 'Views along `dim` of each of the lengths listed.'
    def sqrt(self) -> Tensor: 'The square root.'
    def sqrt_(self) -> Tensor: 'In place: The square root.'
    def square(self) -> Tensor: '`input * input`.'
    def square_(self) -> Tensor: 'In place: `input * input`.'
    @overload
    def squeeze(self) -> Tensor: 'Drops the dimensions of size 1, or those of them in `dim`.'
    @overload
    def squeeze(self, dim: Sequence[_int] | _int) -> Tensor: ...
    @overload
    def squeeze(self, *dim: _int) -> Tensor: ...
    @overload
    def squeeze_(self, dim: Sequence[_int] | _int | None = ...) -> Tensor: '`squeeze`, in place.'
    @overload
    def squeeze_(self, *dim: _int) -> Tensor: ...
    @overload
    def std(self, dim: Sequence[_int] | _int | None = ..., unbiased: _bool = ..., keepdim: _bool = ..., *, correction: _float | None = ...) -> Tensor: "The standard deviation; by default with Bessel's correction."
    @overload
    def std(self, unbiased: _bool) -> Tensor: ...
    def stft(self, n_fft: _int, hop_length: _int | None = ..., win_length: _int | None = ..., window: Tensor | None = ..., center: _bool = ..., pad_mode: str = ..., normalized: _bool = ..., onesided: _bool | None = ..., return_complex: _bool | None = ..., align_to_window: _bool | None = ...) -> Tensor: "The Fourier transforms of a signal's overlapping frames."
    def storage_offset(self) -> _int: 'The place of the first element in the storage, counted in elements.'
    @overload
    def stride(self, dim: _int) -> _int: 'The step in the storage from one element to the next, along each dimension or along one.'
    @overload
    def stride(self, dim: _int | None = ...) -> tuple[_int, ...]: ...
    @overload
    def sub(self, other: Tensor | _complex, *, alpha: _complex = ...) -> Tensor: '`input - alpha * other`.'
    @overload
    def sub(self, alpha: _complex, other: Tensor) -> Tensor: ...
    @overload
    def sub_(self, other: Tensor | _complex, *, alpha: _complex = ...) -> Tensor: '`input -= alpha * other`.'
    @overload
    def sub_(self, alpha: _complex, other: Tensor) -> Tensor: ...
    def subtract(self, other: Tensor | _complex, *, alpha: _complex = ...) -> Tensor: '`input - alpha * other`.'
    def subtract_(self, other: Tensor | _complex, *, alpha: _complex = ...) -> Tensor: '`input -= alpha * other`.'
    def sum(self, dim: Sequence[_int] | _int | None = ..., keepdim: _bool = ..., *, dtype: _dtype | None = ...) -> Tensor: 'The sum over `dim`, or over everything.'
    @overload
    def sum_to_size(self, size: Sequence[_int] | _int) -> Tensor: "Sums over the dimensions along which `size` would broadcast to the tensor's shape."
    @overload
    def sum_to_size(self, *size: _int) -> Tensor: ...
    def svd(self, some: _bool = ..., compute_uv: _bool = ...) -> _svd_result: 'The older spelling of `linalg.svd`, which gives `V` instead of its adjoint.'
    def swapaxes(self, axis0: _int, axis1: _int) -> Tensor: 'Swaps two dimensions.'
    def swapaxes_(self, dim0: _int, dim1: _int) -> Tensor: '`transpose`, in place.'
    def swapdims(self, dim0: _int, dim1: _int) -> Tensor: 'Swaps two dimensions.'
    def swapdims_(self, dim0: _int, dim1: _int) -> Tensor: '`transpose`, in place.'
    def t(self) -> Tensor: 'The transpose of a matrix.'
    def t_(self) -> Tensor: '`t`, in place.'
    def take(self, index: Tensor) -> Tensor: 'The elements at `index` in the flattened tensor.'
    def take_along_dim(self, indices: Tensor, dim: _int | None = ...) -> Tensor: 'Like `gather`, with broadcasting; without `dim`, from the flattened tensor.'
    def tan(self) -> Tensor: 'The tangent.'
    def tan_(self) -> Tensor: 'In place: The tangent.'
    def tanh(self) -> Tensor: 'The hyperbolic tangent.'
    def tanh_(self) -> Tensor: 'In place: The hyperbolic tangent.'
    @overload
    def tensor_split(self, tensor_indices_or_sections: Tensor, dim: _int = ...) -> tuple[Tensor, ...]: 'So many nearly equal views along `dim`, or the views between `indices`.'
    @overload
    def tensor_split(self, sections: _int, dim: _int = ...) -> tuple[Tensor, ...]: ...
    @overload
    def tensor_split(self, indices: Sequence[_int] | _int, dim: _int = ...) -> tuple[Tensor, ...]: ...
    @overload
    def tile(self, dims: Sequence[_int] | _int) -> Tensor: 'Like `repeat`, but missing leading counts are 1.'
    @overload
    def tile(self, *dims: _int) -> Tensor: ...
    @overload
    def to(self, device: DeviceLike | None = ..., dtype: _dtype | None = ..., non_blocking: _bool = ..., copy: _bool = ..., *, memory_format: _memory_format | None = ...) -> Tensor: 'The tensor on another device or with another dtype; itself if nothing changes.'
    @overload
    def to(self, dtype: _dtype, non_blocking: _bool = ..., copy: _bool = ..., *, memory_format: _memory_format | None = ...) -> Tensor: ...
    @overload
    def to(self, other: Tensor, non_blocking: _bool = ..., copy: _bool = ..., *, memory_format: _memory_format | None = ...) -> Tensor: ...
    def tolist(self) -> Any: 'The elements as nested lists, or as a number if there are no dimensions.'
    def topk(self, k: _int, dim: _int = ..., largest: _bool = ..., sorted: _bool = ...) -> _topk_result: 'The `k` largest or smallest values along `dim`, always in order, and their indices.'
    def trace(self) -> Tensor: "The sum of a matrix's diagonal."
    def transpose(self, dim0: _int, dim1: _int) -> Tensor: 'Swaps two dimensions.'
    def transpose_(self, dim0: _int, dim1: _int) -> Tensor: '`transpose`, in place.'
    def triangular_solve(self, A: Tensor, upper: _bool = ..., transpose: _bool = ..., unitriangular: _bool = ...) -> _triangular_solve_result: 'The older spelling of `linalg.solve_triangular`.'
    def tril(self, diagonal: _int = ...) -> Tensor: 'Zeroes what lies above a diagonal of each matrix.'
    def tril_(self, diagonal: _int = ...) -> Tensor: 'In place: Zeroes what lies above a diagonal of each matrix.'
    def triu(self, diagonal: _int = ...) -> Tensor: 'Zeroes what lies below a diagonal of each matrix.'
    def triu_(self, diagonal: _int = ...) -> Tensor: 'In place: Zeroes what lies below a diagonal of each matrix.'
    def true_divide(self, other: Tensor | _complex) -> Tensor: '`input / other`, in floating point.'
    def true_divide_(self, other: Tensor | _complex) -> Tensor: 'In place: `input / other`, in floating point.'
    def trunc(self) -> Tensor: 'Rounds towards zero.'
    def trunc_(self) -> Tensor: 'In place: Rounds towards zero.'
    def type_as(self, other: Tensor) -> Tensor: 'The tensor with the dtype and on the device of `other`.'
    def unbind(self, dim: _int = ...) -> tuple[Tensor, ...]: 'A view of each position along `dim`, without that dimension.'
    def unflatten(self, dim: _int, sizes: Sequence[_int] | _int) -> Tensor: 'Splits one dimension into several.'
    def unfold(self, dimension: _int, size: _int, step: _int) -> Tensor: 'A view of the windows of `size` elements, `step` apart, in a new last dimension.'
    def uniform_(self, from_: _float = ..., to: _float = ..., *, generator: Generator | Handle | None = ...) -> Tensor: 'Fills with uniform values on [from, to).'
    def unique(self, sorted: _bool = ..., return_inverse: _bool = ..., return_counts: _bool = ..., dim: _int | None = ...) -> Any: 'The distinct values, always sorted, and on request the inverse mapping and the counts.'
    def unique_consecutive(self, return_inverse: _bool = ..., return_counts: _bool = ..., dim: _int | None = ...) -> Any: 'One of each run of equal values, and on request the inverse mapping and the counts.'
    def unsafe_chunk(self, chunks: _int, dim: _int = ...) -> tuple[Tensor, ...]: 'At most `chunks` views of equal length along `dim`.'
    def unsafe_split(self, split_size: _int, dim: _int = ...) -> tuple[Tensor, ...]: 'Views along `dim` of one length, or of each of the lengths listed.'
    def unsafe_split_with_sizes(self, split_sizes: Sequence[_int] | _int, dim: _int = ...) -> tuple[Tensor, ...]: 'Views along `dim` of each of the lengths listed.'
    def unsqueeze(self, dim: _int) -> Tensor: 'Inserts a dimension of size 1.'
    def unsqueeze_(self, dim: _int) -> Tensor: '`unsqueeze`, in place.'
    @overload
    def var(self, dim: Sequence[_int] | _int | None = ..., unbiased: _bool = ..., keepdim: _bool = ..., *, correction: _float | None = ...) -> Tensor: "The variance; by default with Bessel's correction."
    @overload
    def var(self, unbiased: _bool) -> Tensor: ...
    def vdot(self, other: Tensor) -> Tensor: '`dot`, with the first vector conjugated.'
    @overload
    def view(self, size: Sequence[_int] | _int) -> Tensor: 'A view of another shape, or of the same bytes as another dtype.'
    @overload
    def view(self, *size: _int) -> Tensor: ...
    @overload
    def view(self, dtype: _dtype) -> Tensor: ...
    def view_as(self, other: Tensor) -> Tensor: 'A view with the shape of `other`.'
    @overload
    def vsplit(self, sections: _int) -> tuple[Tensor, ...]: 'Splits into equal blocks of rows, or at `indices`.'
    @overload
    def vsplit(self, indices: Sequence[_int] | _int) -> tuple[Tensor, ...]: ...
    @overload
    def vsplit(self, *indices: _int) -> tuple[Tensor, ...]: ...
    def where(self, condition: Tensor, other: Tensor | _complex) -> Tensor: '`input` where `condition` is true and `other` elsewhere; alone, the indices where it is true.'
    def xlogy(self, other: Tensor | _complex) -> Tensor: '`input * log(other)`, and 0 where `input` is 0.'
    def xlogy_(self, other: Tensor | _complex) -> Tensor: 'In place: `input * log(other)`, and 0 where `input` is 0.'
    def zero_(self) -> Tensor: 'Sets every element to zero.'
    @property
    def H(self) -> Tensor: 'The conjugate transpose of a matrix.'
    @property
    def T(self) -> Tensor: 'A view with the dimensions in reverse order.'
    @property
    def _base(self) -> Tensor | None: 'The tensor that this one is a view of.'
    @property
    def _version(self) -> _int: 'How many times the storage has been written in place.'
    @property
    def device(self) -> _device: 'Where the data lives.'
    @property
    def dtype(self) -> _dtype: 'The type of the elements.'
    @property
    def imag(self) -> Tensor: 'A view of the imaginary parts.'
    @property
    def is_cpu(self) -> _bool: 'Whether the data lives on the CPU.'
    @property
    def is_leaf(self) -> _bool: 'Whether no recorded operation made this tensor.'
    @property
    def is_meta(self) -> _bool: 'Whether the tensor has a shape and a dtype but no data.'
    @property
    def itemsize(self) -> _int: 'The bytes in one element.'
    @property
    def mH(self) -> Tensor: 'The conjugate transpose of each matrix in a batch.'
    @property
    def mT(self) -> Tensor: 'The transpose of each matrix in a batch.'
    @property
    def nbytes(self) -> _int: 'The bytes in all elements.'
    @property
    def ndim(self) -> _int: 'The number of dimensions.'
    @property
    def output_nr(self) -> _int: 'Which output of its `grad_fn` this tensor is.'
    @property
    def real(self) -> Tensor: 'A view of the real parts.'
    @property
    def retains_grad(self) -> _bool: 'Whether `retain_grad` was called.'
    @property
    def shape(self) -> Size: 'The size of each dimension.'
