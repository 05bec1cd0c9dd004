"""Makes one batch at a time from a dataset, in whichever process asks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import rushlight as rl
from rushlight.utils.data._utils.collate import default_collate
from rushlight.utils.data.dataset import Subset, TensorDataset
from rushlight.utils.data.sampler import BatchSampler


@dataclass
class Fetcher:
    dataset: Any
    collate: Callable[[Any], Any]
    is_batched: bool
    batch_size: int | None
    drop_last: bool

    def fetch(self, key: Any) -> Any:
        """The batch for a list of keys, or without batching the sample for one key."""
        if not self.is_batched:
            return self.collate(self.dataset[key])
        if self.collate is default_collate and (rows := _rows_at_once(self.dataset, key)):
            return rows
        if fetch_all := getattr(self.dataset, "__getitems__", None):
            return self.collate(fetch_all(key))
        return self.collate([self.dataset[one] for one in key])

    def stream(self) -> Iterator[Any]:
        """The batches of an iterable dataset."""
        if self.batch_size is None:
            return map(self.collate, self.dataset)
        return map(self.collate, BatchSampler(self.dataset, self.batch_size, self.drop_last))


def _rows_at_once(dataset: Any, keys: Any) -> list[rl.Tensor] | None:
    """One lookup for each tensor of a plain `TensorDataset`, instead of one for each sample."""
    if not all(type(key) is int for key in keys):
        return None
    if type(dataset) is Subset:
        return _rows_at_once(dataset.dataset, [dataset.indices[key] for key in keys])
    if type(dataset) is TensorDataset and all(isinstance(t, rl.Tensor) for t in dataset.tensors):
        index = rl.tensor(keys, dtype=rl.int64, device="cpu")
        return [tensor[index] for tensor in dataset.tensors]
    return None
