"""The part of a dataset that one of several processes visits."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import rushlight as rl
from rushlight import distributed
from rushlight.utils.data.sampler import Sampler, _shuffled


class DistributedSampler(Sampler[int]):
    """Every `num_replicas`-th index from `rank` on, padded or cut so that all ranks get as many."""

    def __init__(
        self,
        dataset: Any,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        group: Any = distributed
        num_replicas = group.get_world_size() if num_replicas is None else num_replicas
        rank = group.get_rank() if rank is None else rank
        if not 0 <= rank < num_replicas:
            raise ValueError(f"Invalid rank {rank}: it should be from 0 to {num_replicas - 1}")
        self.dataset, self.num_replicas, self.rank = dataset, num_replicas, rank
        self.shuffle, self.seed, self.drop_last, self.epoch = shuffle, seed, drop_last, 0
        self.num_samples: int = (math.floor if drop_last else math.ceil)(
            len(dataset) / num_replicas
        )
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        """Choose the next shuffle, which is the same on every rank."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[int]:
        count, generator = len(self.dataset), rl.Generator().manual_seed(self.seed + self.epoch)
        order = itertools.cycle(_shuffled(count, generator) if self.shuffle else range(count))
        return itertools.islice(order, self.rank, self.total_size, self.num_replicas)

    def __len__(self) -> int:
        return self.num_samples
