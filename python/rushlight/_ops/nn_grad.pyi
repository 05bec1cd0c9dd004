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

def conv1d_input(input_size: Sequence[_int] | _int, weight: Tensor, grad_output: Tensor, stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'The gradient of `conv1d` in its input.'
def conv1d_weight(input: Tensor, weight_size: Sequence[_int] | _int, grad_output: Tensor, stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'The gradient of `conv1d` in its weight.'
def conv2d_input(input_size: Sequence[_int] | _int, weight: Tensor, grad_output: Tensor, stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'The gradient of `conv2d` in its input.'
def conv2d_weight(input: Tensor, weight_size: Sequence[_int] | _int, grad_output: Tensor, stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'The gradient of `conv2d` in its weight.'
def conv3d_input(input_size: Sequence[_int] | _int, weight: Tensor, grad_output: Tensor, stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'The gradient of `conv3d` in its input.'
def conv3d_weight(input: Tensor, weight_size: Sequence[_int] | _int, grad_output: Tensor, stride: Sequence[_int] | _int = ..., padding: Sequence[_int] | _int = ..., dilation: Sequence[_int] | _int = ..., groups: _int = ...) -> Tensor: 'The gradient of `conv3d` in its weight.'
