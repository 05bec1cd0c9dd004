"""Turns samples into a batch of tensors with the samples' structure."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor


def _is_numeric_array(value: object) -> bool:
    return isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biufc"


def _like(model: Any, content: dict[Any, Any] | list[Any]) -> Any:
    """`content` in the class of `model`, where that class can be built from it."""
    if isinstance(model, tuple):
        return type(model)(*content) if hasattr(model, "_fields") else content
    try:
        return type(model)(content)
    except TypeError:
        return content


def default_convert(data: Any) -> Any:
    """Replace the NumPy arrays in one sample by tensors."""
    if _is_numeric_array(data):
        return rl.as_tensor(data)
    if isinstance(data, Mapping):
        return _like(data, {key: default_convert(value) for key, value in data.items()})
    if isinstance(data, Sequence) and not isinstance(data, str | bytes):
        return _like(data, [default_convert(value) for value in data])
    return data


def default_collate(batch: Sequence[Any]) -> Any:
    """Stack the matching parts of the samples along a new first dimension."""
    first = batch[0]
    if isinstance(first, Tensor):
        return rl.stack(list(batch))
    if isinstance(first, str | bytes):
        return batch
    if _is_numeric_array(first):
        if any(np.shape(sample) != first.shape for sample in batch):
            shapes = sorted({np.shape(sample) for sample in batch})
            raise RuntimeError(f"default_collate: the samples differ in shape: {shapes}")
        return rl.tensor(np.stack(batch), device="cpu")
    if isinstance(first, int | float):
        return rl.tensor(batch, dtype=rl.float64 if isinstance(first, float) else None)
    if isinstance(first, Mapping):
        return _like(first, {key: default_collate([one[key] for one in batch]) for key in first})
    if isinstance(first, Sequence):
        if len(lengths := {len(sample) for sample in batch}) > 1:
            raise RuntimeError(f"default_collate: the samples differ in length: {sorted(lengths)}")
        return _like(first, [default_collate(parts) for parts in zip(*batch, strict=True)])
    raise TypeError(
        "default_collate: a sample may hold tensors, arrays, numbers, text, dicts and lists, "
        f"but not {type(first).__name__}"
    )
