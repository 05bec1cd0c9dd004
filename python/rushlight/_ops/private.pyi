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

def adadelta_step(params: Sequence[Tensor], grads: Sequence[Tensor], states: Sequence[Tensor], lr: _float, rho: _float, eps: _float, weight_decay: _float, maximize: _bool) -> None: 'Steps by Adadelta: `step`, `square_avg`, `acc_delta`.'
def adafactor_step(params: Sequence[Tensor], grads: Sequence[Tensor], states: Sequence[Tensor], lr: _float, beta2_decay: _float, eps1: _float | None, eps2: _float, d: _float, weight_decay: _float, maximize: _bool) -> None: 'Steps one parameter by Adafactor: `step`, and `variance` or else `row_var` and `col_var`.'
def adagrad_step(params: Sequence[Tensor], grads: Sequence[Tensor], states: Sequence[Tensor], lr: _float, lr_decay: _float, eps: _float, weight_decay: _float, maximize: _bool) -> None: 'Steps by Adagrad: `step`, `sum`.'
def adam_step(params: Sequence[Tensor], grads: Sequence[Tensor], states: Sequence[Tensor], lr: _float, beta1: _float, beta2: _float, eps: _float, weight_decay: _float, decoupled_weight_decay: _bool, amsgrad: _bool, maximize: _bool) -> None: 'Steps by Adam: `step`, `exp_avg`, `exp_avg_sq`, and with `amsgrad` also `max_exp_avg_sq`.'
def adam_variant_step(params: Sequence[Tensor], grads: Sequence[Tensor], states: Sequence[Tensor], variant: str, lr: _float, beta1: _float, beta2: _float, eps: _float, weight_decay: _float, decoupled_weight_decay: _bool, momentum_decay: _float, maximize: _bool) -> None: 'Steps by a variant of Adam: `step`, for NAdam `mu_product`, `exp_avg`, and `exp_avg_sq` or `exp_inf`.'
def array_floor_divide(input: Tensor, other: Tensor | _complex) -> Tensor: '`floor_divide`, giving 0 for a whole number divided by zero.'
def array_fmod(input: Tensor, other: Tensor | _complex) -> Tensor: '`fmod`, giving 0 for a whole number divided by zero.'
def array_power(input: Tensor, exponent: Tensor | _complex) -> Tensor: '`pow`, which refuses every negative power of a whole number.'
def array_reciprocal(input: Tensor) -> Tensor: '`reciprocal`, truncated for whole numbers.'
def array_remainder(input: Tensor, other: Tensor | _complex) -> Tensor: '`remainder`, giving 0 for a whole number divided by zero.'
def array_round(input: Tensor, decimals: _int = ...) -> Tensor: '`round`, also for complex and whole numbers.'
def array_searchsorted(input: Tensor, values: Tensor, right: _bool) -> Tensor: '`searchsorted` in a vector, in which NaN comes last.'
def array_sign(input: Tensor) -> Tensor: '`sgn`, which keeps NaN.'
def asgd_step(params: Sequence[Tensor], grads: Sequence[Tensor], states: Sequence[Tensor], lr: _float, lambd: _float, alpha: _float, t0: _float, weight_decay: _float, maximize: _bool) -> None: 'Steps by ASGD: `step`, `eta`, `mu`, `ax`.'
def broadcast_two_shapes(first: Sequence[_int] | _int, second: Sequence[_int] | _int) -> Size: 'The shape to which two shapes broadcast.'
def cbrt(input: Tensor) -> Tensor: 'The real cube root.'
def companion(input: Tensor, basis: str = ...) -> Tensor: "A matrix whose eigenvalues are a polynomial's roots."
def compress_2_4(input: Tensor) -> tuple[Tensor, Tensor]: 'The values and metadata of a pruned matrix.'
def convolve(input: Tensor, other: Tensor, start: _int, count: _int) -> Tensor: '`count` elements, from `start` on, of the convolution of two vectors.'
def count_in_bins(coordinates: Sequence[Tensor], edges: Sequence[Tensor], weights: Tensor | None, density: _bool) -> Tensor: 'A histogram over a grid, from vectors of coordinates and of edges.'
def distances(a: Tensor, b: Tensor, metric: str, p: _float, dtype: _dtype) -> Tensor: 'The distances between the rows of two matrices, by the metric that SciPy names so.'
def expand_2_4(values: Tensor, metadata: Tensor) -> Tensor: 'The dense matrix of these values and metadata.'
def fit_columns(matrix: Tensor, values: Tensor, weights: Tensor | None, rcond: _float, covariance: _bool) -> tuple[Tensor, ...]: 'The weighted least-squares fit by the columns of a matrix; then the residuals, rank and singular values, and the unscaled covariance.'
def interp(input: Tensor, points: Tensor, values: Tensor, left: Tensor | _complex | None, right: Tensor | _complex | None) -> Tensor: 'Linear interpolation between samples.'
def lexsort(keys: Sequence[Tensor], dim: _int) -> Tensor: 'The order that sorts by the last key, then by the one before it, and so on.'
def linear_2_4(input: Tensor, values: Tensor, metadata: Tensor, bias: Tensor | None, transposed: _bool) -> Tensor: '`linear`, for a weight, or its transpose, that is given as values and metadata.'
def muon_step(param: Tensor, grad: Tensor, momentum_buffer: Tensor, lr: _float, gain: _float, weight_decay: _float, momentum: _float, nesterov: _bool, a: _float, b: _float, c: _float, steps: _int, eps: _float) -> None: 'Steps one matrix by Muon.'
def network_add(a: Any, b: Any, subtract: _bool) -> Any: 'The sum or difference of tensors with the same indices.'
def network_addtags(x: Any, tags: Any, chosen: Any) -> Any: 'Adds tags.'
def network_check(x: Any) -> None: 'Checks that the indices fit the tensor.'
def network_cholesky(x: Any, rows: Any) -> Any: 'The lower Cholesky factor.'
def network_contract(tensors: Any, algorithm: str, max_size: _float | None, allows_outer: _bool) -> Any: 'Sums over the shared indices.'
def network_cp_to_tensor(weights: Tensor, factors: Sequence[Tensor]) -> Tensor: 'Undoes `network_parafac`.'
def network_eigen(x: Any, rows: Any, ishermitian: _bool, degeneracy_tol: _float) -> Any: 'Eigenvalues and eigenvectors.'
def network_findind(x: Any, wanted: Any) -> _int | None: 'The axis of an index.'
def network_fold(matrix: Tensor, mode: _int, shape: Sequence[_int] | _int) -> Tensor: 'Undoes `network_unfold`.'
def network_hastags(x: Any, tags: Any) -> _bool: 'Whether an index has all these tags.'
def network_index(dim: _int, name: str, tags: Any, plev: _int) -> Any: 'An index that matches no other.'
def network_kron(a: Any, b: Any) -> Any: 'The Kronecker product.'
def network_lu(x: Any, rows: Any) -> Any: '`p`, `l` and `u`.'
def network_mode_dot(x: Tensor, factor: Tensor, mode: _int) -> Tensor: 'Multiplies along one mode.'
def network_noprime(x: Any, chosen: Any) -> Any: 'Resets the prime level.'
def network_parafac(x: Tensor, rank: _int, sweeps: _int, tol: _float, seed: _int | None) -> tuple[Tensor, tuple[Tensor, ...]]: 'Weights and factors.'
def network_permute(x: Any, inds: Any) -> Any: 'Reorders the axes.'
def network_pinv(x: Any, rows: Any, rcond: _float) -> Any: 'The pseudoinverse.'
def network_prime(x: Any, levels: _int, chosen: Any) -> Any: "Raises the prime level of an index, or of a tensor's chosen indices."
def network_qr(x: Any, rows: Any) -> Any: '`q` and `r`.'
def network_random(inds: Any, distribution: str, seed: _int | None, dtype: _dtype | None, device: DeviceLike) -> Any: 'A random labelled tensor.'
def network_reduce(x: Any, how: str, order: _float, inds: Any) -> Any: 'The `max`, `min` or `norm` over indices.'
def network_reduce_dims(x: Tensor, how: str, order: _float, dims: Sequence[_int] | _int, keepdim: _bool) -> Tensor: 'The `max`, `min` or `norm` over dimensions.'
def network_removetags(x: Any, tags: Any, chosen: Any) -> Any: 'Removes tags.'
def network_replaceinds(x: Any, old: Any, new: Any) -> Any: 'Swaps indices for others.'
def network_sequence(lists: Any, algorithm: str, max_size: _float | None) -> Any: 'The steps, cost and sizes of a contraction of tensors that have these lists of indices.'
def network_solve(a: Any, b: Any, rows: Any) -> Any: 'The tensor whose contraction with `a` is `b`.'
def network_svd(x: Any, rows: Any, maxdim: _int | None, cutoff: _float, cutoff_mode: str, degeneracy_tol: _float) -> Any: '`u`, `s`, `v` and the truncation error.'
def network_tensor_train(x: Tensor, ranks: Sequence[_int] | _int | None, tol: _float) -> tuple[Tensor, ...]: 'The cores of a tensor train.'
def network_tt_to_tensor(cores: Sequence[Tensor]) -> Tensor: 'Undoes `network_tensor_train`.'
def network_tucker(x: Tensor, ranks: Sequence[_int] | _int | None, sweeps: _int, tol: _float) -> tuple[Tensor, tuple[Tensor, ...]]: 'A core and factors; with no sweeps, the higher-order SVD.'
def network_tucker_to_tensor(core: Tensor, factors: Sequence[Tensor]) -> Tensor: 'Undoes `network_tucker`.'
def network_unfold(x: Tensor, mode: _int) -> Tensor: 'A tensor as a matrix along one mode.'
def pad_along(input: Tensor, dim: _int, before: _int, after: _int, mode: str) -> Tensor: 'Pads one dimension in the mode `edge`, `wrap`, `reflect` or `symmetric`.'
def polynomial_basis(x: Tensor, degree: _int, basis: str) -> Tensor: 'The values of the basis up to a degree, along a new last dimension.'
def polynomial_calculus(input: Tensor, integrate: _bool, basis: str = ...) -> Tensor: "A polynomial's derivative, or one of its integrals."
def polynomial_conversion(input: Tensor, offset: Tensor, scale: Tensor, basis: str, target: str) -> Tensor: 'The polynomial at `offset + scale * x`, in the basis `target`.'
def polynomial_division(input: Tensor, other: Tensor, basis: str) -> tuple[Tensor, Tensor]: 'The quotient and the remainder of two polynomials.'
def polynomial_from_roots(input: Tensor, basis: str = ...) -> Tensor: 'The monic polynomial with these roots.'
def polynomial_product(input: Tensor, other: Tensor, basis: str) -> Tensor: 'The product of two polynomials.'
def polyval(input: Tensor, x: Tensor, basis: str = ...) -> Tensor: "A polynomial's values. In these operations the lowest coefficient comes first."
def prune_2_4(input: Tensor) -> Tensor: 'Zeroes the two of least magnitude in every four elements along the last dimension.'
def recurrent_run(mode: str, input: Tensor, state: Sequence[Tensor], weights: Sequence[Tensor | None], reverse: _bool) -> Any: 'The outputs of all steps, and the last state.'
def recurrent_run_packed(mode: str, input: Tensor, state: Sequence[Tensor], weights: Sequence[Tensor | None], reverse: _bool, batch_sizes: Sequence[_int] | _int) -> Any: 'The same for the rows of a packed sequence.'
def recurrent_step(mode: str, input: Tensor, state: Sequence[Tensor], weights: Sequence[Tensor | None]) -> tuple[Tensor, ...]: 'The state after one step.'
def reversed(input: Tensor, dim: _int) -> Tensor: 'A view with the order along `dim` reversed.'
def rmsprop_step(params: Sequence[Tensor], grads: Sequence[Tensor], states: Sequence[Tensor], lr: _float, alpha: _float, eps: _float, weight_decay: _float, momentum: _float, centered: _bool, maximize: _bool) -> None: 'Steps by RMSprop: `step`, `square_avg`, and where they apply `momentum_buffer` and `grad_avg`.'
def rprop_step(params: Sequence[Tensor], grads: Sequence[Tensor], states: Sequence[Tensor], shrink: _float, growth: _float, least: _float, most: _float, maximize: _bool) -> None: 'Steps by Rprop: `step`, `prev`, `step_size`.'
def sample_2_4(values: Tensor, metadata: Tensor, dense: Tensor) -> Tensor: 'The elements of `dense` at the places of these values.'
def sgd_step(params: Sequence[Tensor], grads: Sequence[Tensor], buffers: Sequence[Tensor | None], lr: _float, momentum: _float, dampening: _float, weight_decay: _float, nesterov: _bool, maximize: _bool) -> Any: 'Steps by SGD, and returns the momentum buffers, which start as `None`.'
def signal_window(name: str, length: _int, sym: _bool, numbers: Sequence[_float] | _float, *, dtype: _dtype | None = ..., device: DeviceLike | None = ..., layout: _layout | None = ..., pin_memory: _bool | None = ..., requires_grad: _bool = ...) -> Tensor: 'A window of `torch.signal.windows`, by its name and its numbers.'
def squareform(input: Tensor) -> Tensor: "The elements above a square matrix's diagonal, or the symmetric matrix of such a vector."
def standard_gamma(input: Tensor, generator: Generator | Handle | None = ...) -> Tensor: 'Gamma variates of scale 1, which can be differentiated in the shapes in `input`.'
def standardized_moment(input: Tensor, order: _int, bias: _bool, omit_nan: _bool) -> Tensor: "The skewness (`order` 3) or Pearson's kurtosis (4) along the last dimension."
def unwrap(input: Tensor, dim: _int, period: _float, jump: _float) -> Tensor: 'Phases with their jumps shortened by whole periods.'
