"""Trains in several ways that must all give one process's weights. It passes on PyTorch too."""

import contextlib
import copy
import os
import sys

import torch
import torch.distributed as dist
from torch import nn
from torch.distributed.algorithms.ddp_comm_hooks.default_hooks import allreduce_hook
from torch.nn.parallel import DistributedDataParallel as DDP
from torch.testing import assert_close
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

backend, device = sys.argv[1:3]
dist.init_process_group(backend)
rank, size = dist.get_rank(), dist.get_world_size()
assert (rank, size) == (int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"]))
torch.manual_seed(0)
inputs, targets = torch.randn(48, 2, 4, 4).to(device), torch.randn(48, 3).to(device)


def network(seed, norm=nn.Identity):
    torch.manual_seed(seed)
    layers = nn.Conv2d(2, 4, 3), norm(4), nn.Tanh(), nn.Flatten(), nn.Linear(16, 3)
    return nn.Sequential(*layers).to(device, memory_format=torch.channels_last)


def loss(model, rows, *arguments):
    return nn.functional.mse_loss(model(inputs[rows], *arguments), targets[rows])


def train(model, backward, steps=4):
    optimizer = torch.optim.SGD(model.parameters(), 0.1, momentum=0.9, weight_decay=0.1)
    for step in range(steps):
        optimizer.zero_grad(set_to_none=step != 2)
        backward(model, step)
        optimizer.step()
    return getattr(model, "module", model).state_dict()


def whole(model, step):
    loss(model, slice(step * 12, step * 12 + 12)).backward()


def shard(model, step):
    loss(model, slice(step * 12 + rank, step * 12 + 12, size)).backward()


# Each rank starts from other weights, and the buckets hold one parameter or all.
expected = train(network(0), whole)
for cap in (25, 1e-5):
    assert_close(train(DDP(network(rank), bucket_cap_mb=cap), shard), expected)
assert_close(train(DDP(network(rank), static_graph=True), shard), expected)
assert_close(train(copy.deepcopy(DDP(network(rank))), shard), expected)
hooked = DDP(network(rank))
hooked.register_comm_hook(None, allreduce_hook)
assert_close(train(hooked, shard), expected)

rows = TensorDataset(torch.arange(48))
batches = list(DataLoader(rows, 12 // size, sampler=DistributedSampler(rows, shuffle=False)))
assert_close(train(DDP(network(rank)), lambda m, i: loss(m, batches[i][0]).backward()), expected)


def accumulated(model, step):
    own = range(step * 12 + rank, step * 12 + 12, size)
    for row in own:
        with model.no_sync() if row != own[-1] else contextlib.nullcontext():
            (loss(model, [row]) / len(own)).backward()


assert_close(train(DDP(network(rank)), accumulated), expected)


class Branches(nn.Module):
    """The last branch is never taken, so not even weight decay may touch it."""

    def __init__(self):
        super().__init__()
        self.branches = nn.ModuleList(network(seed) for seed in range(3))

    def forward(self, x, choice):
        return self.branches[choice](x)


def branch(model, step, rank=rank):
    return loss(model, [step * 4 + rank], rank * step % 2)


def all_branches(model, step):
    (sum(branch(model, step, r) for r in range(size)) / size).backward()


found = train(DDP(Branches(), find_unused_parameters=True), lambda *x: branch(*x).backward())
assert_close(found, train(Branches(), all_branches))

# With uneven data, rank r takes r + 1 steps.
model = DDP(network(rank))
with model.join():
    found = train(model, lambda m, i: loss(m, [i * 4 + rank]).backward(), rank + 1)


def remaining(model, step):
    (sum(loss(model, [step * 4 + r]) for r in range(step, size)) / size).backward()


assert_close(found, train(network(0), remaining, size))

# Before each forward pass, all ranks take rank 0's statistics.
model = DDP(network(rank, nn.BatchNorm2d))
train(model, shard)
model.eval()(inputs)
dist.broadcast(first := model.module[1].running_var.clone(), 0)
assert_close(model.module[1].running_var, first)

if "rushlight" in sys.modules or device != "cpu":  # PyTorch has this only for GPUs.
    model = DDP(nn.SyncBatchNorm.convert_sync_batchnorm(network(rank, nn.BatchNorm2d)))
    assert_close(train(model, shard), train(network(0, nn.BatchNorm2d), whole))

dist.destroy_process_group()
sys.stdout.write(f"rank {rank} of {size} is right\n")
