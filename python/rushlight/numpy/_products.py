"""Sums of products."""

import string
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight.numpy._array import axis_of, common, public, shape_of
from rushlight.numpy._indexing import diagonal
from rushlight.numpy._reductions import sum as _sum

__all__ = [
    "cross", "dot", "einsum", "inner", "kron", "matmul", "matvec", "outer", "tensordot", "trace",
    "vdot", "vecdot", "vecmat",
]  # fmt: skip


def _contracted(function: Any, *values: Any, dtype: Any = None) -> Tensor:
    """`function` in the common dtype. Of truth values, it tells whether any product holds."""
    tensors = common(*values, dtype=dtype)
    if tensors[0].dtype is rl.bool:
        return rl.ne(function(*(x.to(rl.float32) for x in tensors)), 0)
    made: Tensor = function(*tensors)
    return made.to(tensors[0].dtype)


@public
def matmul(x1: Any, x2: Any, /, *, dtype: Any = None) -> Any:
    return _contracted(rl.matmul, x1, x2, dtype=dtype)


def _dot(a: Tensor, b: Tensor) -> Tensor:
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return a @ b if b.ndim <= 2 else _tensordot(a, b, [-1], [-2])


@public
def dot(a: Any, b: Any) -> Any:
    return _contracted(_dot, a, b)


@public
def vdot(a: Any, b: Any, /) -> Any:
    return _contracted(lambda a, b: rl.vdot(a.reshape(-1), b.reshape(-1)), a, b)


@public
def inner(a: Any, b: Any, /) -> Any:
    return _contracted(rl.inner, a, b)


@public
def outer(a: Any, b: Any) -> Any:
    first, second = common(a, b)
    return first.reshape(-1, 1) * second.reshape(-1)


@public
def vecdot(x1: Any, x2: Any, /, *, axis: int = -1) -> Any:
    def product(a: Tensor, b: Tensor) -> Tensor:
        a, b = (x.movedim(axis_of(axis, x.ndim), -1) for x in (a, b))
        if a.shape[-1] != b.shape[-1]:
            raise ValueError(f"vecdot: the lengths {a.shape[-1]} and {b.shape[-1]} differ")
        return (a.conj() * b).sum(-1)

    return _contracted(product, x1, x2)


@public
def matvec(x1: Any, x2: Any, /) -> Any:
    return _contracted(lambda a, b: (a @ b[..., None])[..., 0], x1, x2)


@public
def vecmat(x1: Any, x2: Any, /) -> Any:
    return _contracted(lambda a, b: (a.conj()[..., None, :] @ b)[..., 0, :], x1, x2)


def _tensordot(a: Tensor, b: Tensor, left: Any, right: Any) -> Tensor:
    left, right = (
        [axis_of(at, x.ndim) for at in shape_of(axes)] for x, axes in ((a, left), (b, right))
    )
    if [a.shape[at] for at in left] != [b.shape[at] for at in right]:
        raise ValueError(f"shape-mismatch for sum: {tuple(a.shape)} and {tuple(b.shape)}")
    return rl.tensordot(a, b, (left, right))


@public
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    pairs = axes if isinstance(axes, tuple | list) else (range(-axes, 0), range(axes))
    return _contracted(lambda a, b: _tensordot(a, b, *pairs), a, b)


def _labels(numbers: Any) -> str:
    letters = string.ascii_uppercase + string.ascii_lowercase
    return "".join("..." if number is Ellipsis else letters[number] for number in numbers)


@public
def einsum(*operands: Any, dtype: Any = None, optimize: Any = False) -> Any:
    """The order of contraction is always chosen to be cheap, whatever `optimize` says."""
    if isinstance(operands[0], str):
        equation, arrays = operands[0], operands[1:]
    else:
        equation, arrays = ",".join(map(_labels, operands[1::2])), operands[:-1:2]
        equation += f"->{_labels(operands[-1])}" if len(operands) % 2 else ""
    return _contracted(lambda *tensors: rl.einsum(equation, tensors), *arrays, dtype=dtype)


@public
def kron(a: Any, b: Any) -> Any:
    return _contracted(rl.kron, a, b)


@public
def cross(
    a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: Any = None
) -> Any:
    axes = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    vectors = [
        x.movedim(axis_of(at, x.ndim), -1) for x, at in zip(common(a, b), axes, strict=False)
    ]
    lengths = {x.shape[-1] for x in vectors}
    if not lengths <= {2, 3}:
        raise ValueError("incompatible dimensions for cross product (dimension must be 2 or 3)")
    spatial = [rl.constant_pad_nd(x, [0, 1]) if x.shape[-1] == 2 else x for x in vectors]
    product = rl.linalg.cross(*rl.broadcast_tensors(spatial))
    return product[..., 2] if lengths == {2} else product.movedim(-1, axes[2])


@public
def trace(a: Any, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: Any = None) -> Any:
    return _sum(diagonal(a, offset, axis1, axis2), -1, dtype)
