"""Sequences of different lengths: padded to one, or packed step by step."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import rushlight as rl
from rushlight import Tensor

__all__ = [
    "PackedSequence",
    "invert_permutation",
    "pack_padded_sequence",
    "pack_sequence",
    "pad_packed_sequence",
    "pad_sequence",
    "unpack_sequence",
    "unpad_sequence",
]


class _Packed(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_Packed):
    """For each step in turn, the rows of the `batch_sizes[step]` longest sequences."""

    def __new__(
        cls,
        data: Tensor,
        batch_sizes: Any = None,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        if batch_sizes is None:
            data, batch_sizes = data
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *args: Any, **kwargs: Any) -> Self:
        data = self.data.to(*args, **kwargs)
        orders = (None if order is None else order.to(data.device) for order in self[2:])
        return self if data is self.data else type(self)(data, self.batch_sizes, *orders)

    def cpu(self) -> Self:
        return self.to("cpu")

    def cuda(self, device: Any = None) -> Self:
        return self.to("cuda" if device is None else device)

    def double(self) -> Self:
        return self.to(rl.float64)

    def float(self) -> Self:
        return self.to(rl.float32)

    def half(self) -> Self:
        return self.to(rl.float16)

    def long(self) -> Self:
        return self.to(rl.int64)

    @property
    def is_cuda(self) -> bool:
        return self.data.is_cuda


def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    return None if permutation is None else permutation.argsort()


def _steps_and_ranks(batch_sizes: Tensor) -> tuple[Tensor, ...]:
    """For each packed row, its step and the place of its sequence by length."""
    ranks = rl.arange(int(batch_sizes[0]), device="cpu")
    return tuple((ranks < batch_sizes[:, None]).nonzero().unbind(1))


def pack_padded_sequence(
    input: Tensor,
    lengths: Tensor | Sequence[int],
    batch_first: bool = False,
    enforce_sorted: bool = True,
) -> PackedSequence:
    """Pack `[steps, batch, ...]`. Unless `enforce_sorted` is false, the longest must come first."""
    input = input.transpose(0, 1) if batch_first else input
    given = rl.as_tensor(lengths, dtype=rl.int64, device="cpu")
    if given.shape != input.shape[1:2] or not 0 < given.min() <= given.max() <= len(input):
        raise RuntimeError(
            f"pack_padded_sequence: {input.shape[1]} sequences of 1 to {len(input)} steps "
            f"cannot have the lengths {given.tolist()}"
        )
    falling, order = given.sort(descending=True, stable=True)
    if enforce_sorted and not falling.equal(given):
        raise RuntimeError(
            "pack_padded_sequence: sort by falling length, or pass enforce_sorted=False"
        )
    batch_sizes = (rl.arange(int(falling[0]), device="cpu")[:, None] < given).sum(1)
    steps, ranks = _steps_and_ranks(batch_sizes)
    data = input[steps, order[ranks]]
    return PackedSequence(data, batch_sizes, None if enforce_sorted else order.to(input.device))


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The inverse of `pack_padded_sequence`: the padded batch, and the lengths."""
    data, batch_sizes, order, _ = sequence
    length = len(batch_sizes) if total_length is None else total_length
    if length < len(batch_sizes):
        raise ValueError(f"total_length is {length}, but a sequence has {len(batch_sizes)} steps")
    steps, ranks = _steps_and_ranks(batch_sizes)
    owners = ranks if order is None else order.cpu()[ranks]
    blank = data.new_full((length, int(batch_sizes[0]), *data.shape[1:]), padding_value)
    padded = blank.index_put((steps, owners), data)
    return padded.transpose(0, 1) if batch_first else padded, owners.bincount()


def pad_sequence(
    sequences: Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack sequences, filled up to the length of the longest."""
    if padding_side not in ("left", "right"):
        raise RuntimeError(f"pad_sequence: padding_side must be left or right, not {padding_side}")
    sequences = list(sequences)
    if not sequences:
        raise RuntimeError("pad_sequence: received an empty list of sequences")
    first, longest = sequences[0], max(map(len, sequences))
    filler = first.new_full((longest, *first.shape[1:]), padding_value)
    pairs = ((sequence.to(first.dtype), filler[len(sequence) :]) for sequence in sequences)
    rows = [rl.cat(pair if padding_side == "right" else pair[::-1]) for pair in pairs]
    return rl.stack(rows, 0 if batch_first else 1)


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False
) -> list[Tensor]:
    rows = padded_sequences.unbind(0 if batch_first else 1)
    return [row[:length].clone() for row, length in zip(rows, lengths.tolist(), strict=True)]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    lengths = [len(sequence) for sequence in sequences]
    return pack_padded_sequence(pad_sequence(sequences), lengths, enforce_sorted=enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    return unpad_sequence(*pad_packed_sequence(packed_sequences))
