"""Starts its own ranks, and hands them a queue and a shared tensor."""

import os
import sys

import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def work(rank, size, init_method, results, shared):
    for _ in range(2):
        dist.init_process_group("gloo", init_method, rank=rank, world_size=size)
        dist.all_reduce(x := torch.tensor(rank + 1.0))
        dist.destroy_process_group()
    shared[rank] = x
    results.put(rank)


if __name__ == "__main__":
    start_method, init_method, port = sys.argv[1:]
    os.environ.update(MASTER_ADDR="localhost", MASTER_PORT=port)
    results, shared = mp.get_context(start_method).SimpleQueue(), torch.zeros(3).share_memory_()
    for size in (2, 3):  # The second job takes the port of the first.
        arguments = size, init_method, results, shared
        mp.start_processes(work, arguments, nprocs=size, start_method=start_method)
        print(sorted(results.get() for _ in range(size)), shared.tolist())
