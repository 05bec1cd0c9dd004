"""SciPy's conversions and checks of matrices."""

from collections.abc import Callable
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy._array import common


class LinAlgWarning(RuntimeWarning):
    """A result may be inaccurate."""


def matrices(*values: Any, square: bool = True, check_finite: bool = True) -> list[Tensor]:
    """Tensors of one dtype that can be factored. The first holds matrices."""
    tensors = common(*values, inexact=True)
    tensors = [x.to(rl.promote_types(x.dtype, rl.float32)) for x in tensors]
    shape = tuple(tensors[0].shape)
    if len(shape) < 2 or (square and shape[-1] != shape[-2]):
        raise ValueError(f"expected a {'square ' * square}matrix, but got shape {shape}")
    if check_finite and not all(x.isfinite().all() for x in tensors):
        raise ValueError("array must not contain infs or NaNs")
    return tensors


def on_columns(solver: Callable[[Tensor], Tensor], a: Tensor, b: Tensor) -> Tensor:
    """Solve for `b`, which is a vector only if it has one dimension."""
    columns = b[:, None] if b.ndim == 1 else b
    if b.ndim == 0 or columns.shape[-2] != a.shape[-1]:
        raise ValueError(f"shapes {tuple(a.shape)} and {tuple(b.shape)} are incompatible")
    batch = rl.broadcast_shapes(a.shape[:-2], columns.shape[:-2])
    solved = solver(columns.expand(*batch, *columns.shape[-2:]))
    return solved[..., 0] if b.ndim == 1 else solved
