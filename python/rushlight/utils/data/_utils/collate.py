"""Turns samples into a batch of tensors with the samples' structure."""

import functools
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

import rushlight as rl
from rushlight import Tensor

np_str_obj_array_pattern = re.compile("[SaUO]")
default_collate_err_msg_format = (
    "default_collate: a sample may hold tensors, arrays, numbers, text, dicts and lists, but not {}"
)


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


def collate(batch: Sequence[Any], *, collate_fn_map: dict[Any, Any] | None = None) -> Any:
    """Join the samples' matching parts, each by the function that the map has for its class."""
    first, rules = batch[0], collate_fn_map or {}
    kind = (
        type(first)
        if type(first) in rules
        else next((k for k in rules if isinstance(first, k)), None)
    )
    if kind is not None:
        return rules[kind](batch, collate_fn_map=rules)
    join = functools.partial(collate, collate_fn_map=rules)
    if isinstance(first, Mapping):
        return _like(first, {key: join([one[key] for one in batch]) for key in first})
    if isinstance(first, Sequence) and not isinstance(first, str):
        if len(lengths := {len(sample) for sample in batch}) > 1:
            raise RuntimeError(f"default_collate: the samples differ in length: {sorted(lengths)}")
        return _like(first, [join(parts) for parts in zip(*batch, strict=True)])
    raise TypeError(default_collate_err_msg_format.format(type(first).__name__))


def collate_tensor_fn(batch: Sequence[Tensor], *, collate_fn_map: Any = None) -> Tensor:
    return rl.stack(list(batch))


def collate_numpy_array_fn(batch: Sequence[Any], *, collate_fn_map: Any = None) -> Tensor:
    if not _is_numeric_array(batch[0]):
        raise TypeError(default_collate_err_msg_format.format(batch[0].dtype))
    if len(shapes := {np.shape(sample) for sample in batch}) > 1:
        raise RuntimeError(f"default_collate: the samples differ in shape: {sorted(shapes)}")
    return rl.tensor(np.stack(batch), device="cpu")


default_collate_fn_map: dict[Any, Any] = {
    Tensor: collate_tensor_fn,
    (np.ndarray, np.number, np.bool_): collate_numpy_array_fn,
    float: lambda batch, collate_fn_map: rl.tensor(batch, dtype=rl.float64),
    int: lambda batch, collate_fn_map: rl.tensor(batch),
    (str, bytes): lambda batch, collate_fn_map: batch,
}


def default_collate(batch: Sequence[Any]) -> Any:
    """Stack the matching parts of the samples along a new first dimension."""
    return collate(batch, collate_fn_map=default_collate_fn_map)
