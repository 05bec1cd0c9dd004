"""The loader, which joins a dataset, a sampler and a way to batch."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic

import rushlight as rl
from rushlight.utils.data._fetch import Fetcher
from rushlight.utils.data._utils.collate import default_collate, default_convert
from rushlight.utils.data._workers import Workers, get_worker_info
from rushlight.utils.data.dataset import Dataset, IterableDataset, Sample
from rushlight.utils.data.sampler import BatchSampler, RandomSampler, SequentialSampler

__all__ = ["DataLoader", "default_collate", "default_convert", "get_worker_info"]


class DataLoader(Generic[Sample]):
    """Iterates over a dataset in batches.

    Batches always come in order, whatever `in_order` allows, and no device needs pinned memory.
    """

    def __init__(
        self,
        dataset: Dataset[Sample],
        batch_size: int | None = 1,
        shuffle: bool | None = None,
        sampler: Iterable[Any] | None = None,
        batch_sampler: Iterable[list[Any]] | None = None,
        num_workers: int = 0,
        collate_fn: Callable[[Any], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        timeout: float = 0,
        worker_init_fn: Callable[[int], None] | None = None,
        multiprocessing_context: Any = None,
        generator: rl.Generator | None = None,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        pin_memory_device: str = "",
        in_order: bool = True,
    ) -> None:
        self._is_stream = isinstance(dataset, IterableDataset)
        has_order = bool(shuffle) or sampler is not None
        mistakes = {
            "num_workers and timeout cannot be negative": num_workers < 0 or timeout < 0,
            "prefetch_factor must be positive": prefetch_factor is not None and prefetch_factor < 1,
            "prefetch_factor and persistent_workers need num_workers above 0": num_workers == 0
            and (prefetch_factor is not None or persistent_workers),
            "an IterableDataset takes no shuffle, sampler or batch_sampler": self._is_stream
            and (has_order or batch_sampler is not None),
            "give either sampler or shuffle": sampler is not None and bool(shuffle),
            "batch_sampler replaces batch_size, shuffle, sampler and drop_last": (
                batch_sampler is not None and (batch_size != 1 or has_order or drop_last)
            ),
            "drop_last needs a batch_size": batch_size is None and drop_last,
        }
        for mistake, is_made in mistakes.items():
            if is_made:
                raise ValueError(f"DataLoader: {mistake}")

        data: Any = dataset
        if sampler is None and not self._is_stream:
            sampler = (
                RandomSampler(data, generator=generator) if shuffle else SequentialSampler(data)
            )
        if batch_sampler is not None:
            batch_size = None
        elif batch_size is not None:
            batch_sampler = BatchSampler(
                data if sampler is None else sampler, batch_size, drop_last
            )

        self.dataset, self.batch_size, self.drop_last = dataset, batch_size, drop_last
        self.sampler, self.batch_sampler, self.generator = sampler, batch_sampler, generator
        self.collate_fn = collate_fn or (
            default_convert if batch_sampler is None else default_collate
        )
        self.num_workers, self.timeout, self.worker_init_fn = num_workers, timeout, worker_init_fn
        self.multiprocessing_context = multiprocessing_context
        self.prefetch_factor = (prefetch_factor or 2) if num_workers else None
        self.persistent_workers, self.in_order = persistent_workers, in_order
        self.pin_memory, self.pin_memory_device = pin_memory, pin_memory_device
        self._workers: Workers | None = None

    @property
    def _keys(self) -> Any:
        if self.batch_sampler is not None:
            return self.batch_sampler
        return self.dataset if self._is_stream else self.sampler

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[Any]:
        is_batched = self.batch_sampler is not None
        fetcher = Fetcher(
            self.dataset, self.collate_fn, is_batched, self.batch_size, self.drop_last
        )
        # Drawn with or without workers, so that their number does not change the shuffle.
        seed = int(rl.randint(2**31, (), generator=self.generator, device="cpu"))
        keys = None if self._is_stream else iter(self._keys)
        if self.num_workers and sys.platform == "emscripten":
            warnings.warn("a browser has no processes, so num_workers acts as 0", stacklevel=2)
        if not self.num_workers or sys.platform == "emscripten":
            return _SingleProcessDataLoaderIter(
                fetcher.stream() if keys is None else map(fetcher.fetch, keys), self
            )
        workers = self._workers or Workers(
            fetcher, self.num_workers, seed, self.worker_init_fn, self.multiprocessing_context
        )
        if self.persistent_workers:
            self._workers = workers
        return _MultiProcessingDataLoaderIter(
            workers.batches(keys, self.prefetch_factor or 2, self.timeout), self
        )


class _BaseDataLoaderIter(Iterator[Any]):
    """One pass over a loader. Progress bars ask for its length."""

    def __init__(self, batches: Iterator[Any], loader: DataLoader[Any]) -> None:
        self._batches, self._loader = batches, loader

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return len(self._loader)


class _MultiProcessingDataLoaderIter(_BaseDataLoaderIter):
    """A pass whose batches come from workers."""


class _SingleProcessDataLoaderIter(_BaseDataLoaderIter):
    """A pass whose batches are made in this process."""
