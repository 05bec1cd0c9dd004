"""Views whose elements overlap."""

from typing import Any

from rushlight.numpy._array import axis_of, public_array, shape_of, to_tensor

__all__ = ["as_strided", "sliding_window_view"]


@public_array
def sliding_window_view(x: Any, window_shape: Any, axis: Any = None) -> Any:
    tensor, sizes = to_tensor(x), shape_of(window_shape)
    axes = [
        axis_of(at, tensor.ndim) for at in (range(tensor.ndim) if axis is None else shape_of(axis))
    ]
    for at, length in zip(axes, sizes, strict=True):
        tensor = tensor.unfold(at, length, 1)
    return tensor


@public_array
def as_strided(x: Any, shape: Any = None, strides: Any = None) -> Any:
    """`strides` count bytes, and must be whole elements that are not negative."""
    tensor = to_tensor(x)
    width = tensor.dtype.itemsize
    if strides is not None and any(step % width for step in shape_of(strides)):
        raise ValueError(f"as_strided: the strides {strides} are not multiples of {width} bytes")
    steps = tensor.stride() if strides is None else [step // width for step in shape_of(strides)]
    return tensor.as_strided(tensor.shape if shape is None else shape_of(shape), steps)
