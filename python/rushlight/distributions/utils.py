"""What the distributions share, under the names that PyTorch programs import."""

import functools
from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor

euler_constant = 0.5772156649015329


class lazy_property:
    """An attribute that is computed, with gradients, when it is first read."""

    def __init__(self, wrapped: Callable[[Any], Any]) -> None:
        self.wrapped = wrapped
        functools.update_wrapper(self, wrapped)  # type: ignore[arg-type]

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        if instance is None:
            return self
        with rl.enable_grad():
            return instance.__dict__.setdefault(self.wrapped.__name__, self.wrapped(instance))


def broadcast_all(*values: Any) -> tuple[Tensor, ...]:
    """Tensors of one shape. Numbers take the dtype and the device of the first tensor."""
    model = next((value for value in values if isinstance(value, Tensor)), None)
    dtype = rl.get_default_dtype() if model is None else model.dtype
    device = None if model is None else model.device

    def as_tensor(value: Any) -> Tensor:
        if isinstance(value, Tensor):
            return value
        if not hasattr(value, "__float__") or getattr(value, "ndim", 0) > 0:
            raise ValueError(f"expected a tensor or a number, not {type(value).__name__}")
        return rl.full((), float(value), dtype=dtype, device=device)

    return tuple(rl.broadcast_tensors(*map(as_tensor, values)))


def clamp_probs(probs: Tensor) -> Tensor:
    """Keep probabilities within the dtype's epsilon of 0 and 1."""
    margin = rl.finfo(probs.dtype).eps
    return probs.clamp(margin, 1 - margin)


def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    probs = clamp_probs(probs)
    return probs.log() - (-probs).log1p() if is_binary else probs.log()


def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    return logits.sigmoid() if is_binary else logits.softmax(-1)


def _sum_rightmost(value: Tensor, dim: int) -> Tensor:
    return value.sum(tuple(range(-dim, 0))) if dim else value


def _standard_normal(shape: Any, dtype: Any, device: Any) -> Tensor:
    return rl.randn(shape, dtype=dtype, device=device)


def _open_unit(like: Tensor, shape: Any) -> Tensor:
    """Uniform values that are neither 0 nor 1."""
    return like.new_empty(shape).uniform_().clamp_min(rl.finfo(like.dtype).eps / 4)


def _log_beta(a: Tensor, b: Tensor) -> Tensor:
    return a.lgamma() + b.lgamma() - (a + b).lgamma()


def _diagonal(matrix: Tensor) -> Tensor:
    return matrix.diagonal(0, -2, -1)


def tril_matrix_to_vec(mat: Tensor, diag: int = 0) -> Tensor:
    """The elements on and below a diagonal, row by row."""
    rows, columns = rl.tril_indices(mat.shape[-1], mat.shape[-1], diag, device=mat.device)
    return mat[..., rows, columns]


def vec_to_tril_matrix(vec: Tensor, diag: int = 0) -> Tensor:
    """The inverse of `tril_matrix_to_vec`, for the main diagonal or one below it."""
    side = round(((8 * vec.shape[-1] + 1) ** 0.5 - 1) / 2)
    if diag > 0 or side * (side + 1) // 2 != vec.shape[-1]:
        raise ValueError(f"{vec.shape[-1]} elements fill no triangle from diagonal {diag} down")
    rows, columns = rl.tril_indices(side - diag, side - diag, diag, device=vec.device)
    matrix = vec.new_zeros((*vec.shape[:-1], side - diag, side - diag))
    matrix[..., rows, columns] = vec
    return matrix


def _by_series_near_zero(
    x: Tensor, reach: float, series: Callable[[Tensor], Tensor], closed: Callable[[Tensor], Tensor]
) -> Tensor:
    """Each form is given only arguments at which its derivative is finite."""
    is_near = x.abs() < reach
    return series(x.where(is_near, 0)).where(is_near, closed(x.where(~is_near, reach)))
