"""Datasets, samplers, collation and worker processes."""

import collections
import os

import numpy as np
import pytest

import rushlight as rl
from rushlight.utils import data

Pair = collections.namedtuple("Pair", "left right")


class Records(data.Dataset):
    def __len__(self):
        return 7

    def __getitem__(self, i):
        return {"pair": Pair(i, i / 2), "array": np.full(2, i, np.float32), "name": f"n{i}"}


class Counting(data.IterableDataset):
    def __iter__(self):
        worker = data.get_worker_info()
        return iter(range(worker.id, 9, worker.num_workers) if worker else range(9))


class Failing(Records):
    def __init__(self, failure):
        self.failure = failure

    def __getitem__(self, i):
        return self.failure() if i == 5 else i


@pytest.mark.parametrize("workers", [0, 2])
def test_batches_keep_the_structure_of_samples(workers):
    batches = list(data.DataLoader(Records(), batch_size=3, num_workers=workers))
    assert [batch["pair"].left.tolist() for batch in batches] == [[0, 1, 2], [3, 4, 5], [6]]
    assert batches[1]["pair"].right.dtype == rl.float64
    assert batches[1]["array"].tolist() == [[3, 3], [4, 4], [5, 5]]
    assert batches[2]["name"] == ["n6"]


def test_shuffle_visits_each_sample_once_and_follows_the_seed():
    rows = data.TensorDataset(rl.arange(50), rl.arange(50) * 2)

    def epochs(workers):
        rl.manual_seed(3)
        loader = data.DataLoader(rows, batch_size=8, shuffle=True, num_workers=workers)
        return [[pair for a, b in loader for pair in rl.stack([a, b], 1).tolist()] for _ in "ab"]

    first, second = epochs(0)
    assert sorted(first) == sorted(second) == [[i, 2 * i] for i in range(50)]
    assert first != second
    assert epochs(2) == [first, second]


def test_drop_last_and_length():
    loader = data.DataLoader(range(10), batch_size=4, drop_last=True)
    assert len(loader) == len(list(loader)) == 2
    assert len(data.DataLoader(range(10), batch_size=4)) == 3


def test_workers_share_a_stream_and_survive_an_abandoned_pass():
    loader = data.DataLoader(Counting(), batch_size=2, num_workers=2, persistent_workers=True)
    next(iter(loader))
    assert [batch.tolist() for batch in loader] == [[0, 2], [1, 3], [4, 6], [5, 7], [8]]


def test_random_split_deals_every_sample():
    parts = data.random_split(data.TensorDataset(rl.arange(11)), [0.5, 0.5])
    assert [len(part) for part in parts] == [6, 5]
    seen = [rows.tolist() for part in parts for (rows,) in data.DataLoader(part, batch_size=6)]
    assert sorted(seen[0] + seen[1]) == list(range(11))


def test_a_workers_error_or_death_is_raised_in_the_parent():
    with pytest.raises(ZeroDivisionError, match="worker 1"):
        list(data.DataLoader(Failing(lambda: 1 / 0), num_workers=2))
    with pytest.raises(RuntimeError, match="status 3"):
        list(data.DataLoader(Failing(lambda: os._exit(3)), num_workers=2))


@pytest.mark.parametrize(
    "options",
    [{"batch_size": 0}, {"num_workers": -1}, {"shuffle": True, "sampler": [0]}],
)
def test_contradictory_options_are_refused(options):
    with pytest.raises(ValueError):
        data.DataLoader(range(3), **options)
