"""Matrices that store two of every four neighbours in a row."""

from __future__ import annotations

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight._ops import private as ops
from rushlight.sparse._carrier import Carrier, Rule, Structure, common_rules, lacks, values_of

__all__ = ["SparseSemiStructuredTensor", "prune_2_4", "to_sparse_semi_structured"]


class _TwoOfFour(Structure):
    layout = rl.strided

    def __init__(self, metadata: Tensor, stored: tuple[int, ...], is_transposed: bool) -> None:
        self.metadata, self.stored, self.is_transposed = metadata, stored, is_transposed
        self.shape = rl.Size(stored[::-1] if is_transposed else stored)

    def holding(self, values: Tensor) -> SparseSemiStructuredTensor:
        return SparseSemiStructuredTensor._of(self, values)

    def _turned(self, matrix: Tensor) -> Tensor:
        return matrix.t() if self.is_transposed else matrix

    def dense(self, values: Tensor) -> Tensor:
        return self._turned(ops.expand_2_4(values, self.metadata))

    def sample(self, whole: Tensor) -> Tensor:
        like = self.metadata.new_empty(()).expand(self.stored[0], self.stored[1] // 2)
        return ops.sample_2_4(like, self.metadata, self._turned(whole.to_dense()))

    def to(self, device: rl.device) -> _TwoOfFour:
        return _TwoOfFour(self.metadata.to(device), self.stored, self.is_transposed)


class SparseSemiStructuredTensor(Carrier):
    """A 2:4 matrix, for `mm`, `matmul`, `addmm` and `linear` with dense operands."""

    _rules = common_rules()

    @staticmethod
    def from_dense(original_tensor: Tensor) -> SparseSemiStructuredTensor:
        return to_sparse_semi_structured(original_tensor)

    def values(self) -> Tensor:
        """The kept elements of each row, in order."""
        return values_of(self)

    def indices(self) -> Tensor:
        """Each value's place in its group of four, in two bits of a uint8, the lowest first."""
        metadata: Tensor = self._structure.metadata.clone()
        return metadata

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        lacks("pickling in the 2:4 form")

    def __repr__(self) -> str:
        return f"SparseSemiStructuredTensor(shape={self.shape})"


def prune_2_4(input: Tensor) -> Tensor:
    """Zero the two of least magnitude in every four elements along the last dimension."""
    return ops.prune_2_4(input)


def to_sparse_semi_structured(
    original_tensor: Tensor, transposed: bool = False
) -> SparseSemiStructuredTensor:
    """Keep what `prune_2_4` keeps of a matrix. As in PyTorch, `transposed` has no effect."""
    values, metadata = ops.compress_2_4(original_tensor)
    return _TwoOfFour(metadata, tuple(original_tensor.shape), False).holding(values)


rule = SparseSemiStructuredTensor._rule


@rule("t")
def _t(func: Rule, input: Tensor) -> Tensor:
    own = input._structure
    return _TwoOfFour(own.metadata, own.stored, not own.is_transposed).holding(values_of(input))


@rule("transpose")
def _transpose(func: Rule, input: Tensor, dim0: int, dim1: int) -> Tensor:
    return input.permute((0, 1) if (dim0 - dim1) % 2 == 0 else (1, 0))


@rule("permute")
def _permute(func: Rule, input: Tensor, *dims: Any) -> Tensor:
    is_swapped = rl.empty(1, 2, device="meta").permute(*dims).shape[0] == 2
    return input.t() if is_swapped else input


@rule("linear")
def _linear(func: Rule | None, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if isinstance(input, Carrier) or not isinstance(weight, SparseSemiStructuredTensor):
        lacks("a product other than of one 2:4 matrix and a dense tensor")
    own = weight._structure
    return ops.linear_2_4(input, values_of(weight), own.metadata, bias, own.is_transposed)


@rule("mm matmul mv")
def _product(func: Rule, input: Tensor, other: Tensor) -> Tensor:
    if not isinstance(input, Carrier):
        return rl.nn.functional.linear(input, other.t())
    if other.ndim == 1:
        return rl.nn.functional.linear(other, input)
    return rl.nn.functional.linear(other.mT, input).mT


@rule("addmm")
def _addmm(
    func: Rule, input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    product = mat1.mm(mat2) * alpha
    return product if beta == 0 else product.add(input, alpha=beta)
