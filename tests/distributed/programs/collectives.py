"""Checks each collective against arithmetic on every rank's input. It passes on PyTorch too."""

import functools
import sys

import torch
import torch.distributed as dist
import torch.distributed.nn
from torch.testing import assert_close

backend, device = sys.argv[1:3]
dist.init_process_group(backend)
rank, size, Op = dist.get_rank(), dist.get_world_size(), dist.ReduceOp
everyone, last = range(size), size - 1


def of(rank, dtype=torch.float32, count=6):
    return ((torch.arange(count) * 3 + rank * 5) % 7 + rank).to(device, dtype)


def same(found, expected):
    assert_close(found, expected, rtol=0, atol=0)


def blanks(counts):
    return [torch.empty(count, device=device) for count in counts]


folds = {Op.SUM: torch.add, Op.PRODUCT: torch.mul, Op.MIN: torch.minimum, Op.MAX: torch.maximum}
bitwise = {Op.BAND: torch.bitwise_and, Op.BOR: torch.bitwise_or, Op.BXOR: torch.bitwise_xor}
cases = [(op, torch.float32) for op in folds] + [(op, torch.int64) for op in folds | bitwise]
cases += [(Op.SUM, x) for x in (torch.float64, torch.half, torch.bfloat16, torch.int32, torch.bool)]
cases += [(Op.SUM, torch.complex64), (Op.PRODUCT, torch.int8), (Op.MAX, torch.uint8)]
for op, dtype in cases:
    dist.all_reduce(x := of(rank, dtype), op)
    same(x, functools.reduce((folds | bitwise)[op], [of(r, dtype) for r in everyone]))
dist.all_reduce(x := torch.full([256], 200, dtype=torch.uint8, device=device))
assert x.tolist() == [200 * size % 256] * 256

total = sum(of(r) for r in everyone)
dist.all_reduce(x := of(rank), Op.AVG)
assert_close(x, total / size)
dist.all_reduce(x := torch.empty(0, device=device))

# Work that was queued before sees the old values, and work after it the new.
x = of(rank) + 0
before = x * 2
work = dist.all_reduce(x, async_op=True)
second = dist.all_reduce(y := of(rank, count=300_000), async_op=True)
assert work.wait() and work.is_completed()
same(before, of(rank) * 2)
same(x + 0, total)
same(second.get_future().then(lambda done: done.value()[0][:6]).wait(), total)

weight = torch.nn.Parameter(of(rank))
dist.broadcast(weight.data, last)
same(weight.detach(), of(last))
dist.reduce(x := of(rank), last)
if rank == last:
    same(x, total)

dist.all_gather(parts := blanks([6] * size), of(rank))
same(parts, [of(r) for r in everyone])
dist.all_gather_into_tensor(x := torch.empty(size * 6, device=device), of(rank))
same(x, torch.cat(parts))
dist.reduce_scatter_tensor(x := torch.empty(2, device=device), of(rank, count=2 * size))
same(x, sum(of(r, count=2 * size) for r in everyone)[2 * rank :][:2])
dist.reduce_scatter(y := torch.empty(2, device=device), list(of(rank, count=2 * size).split(2)))
same(y, x)
dist.gather(of(rank), gathered := blanks([6] * size) if rank == last else None, last)
same(gathered, parts if rank == last else None)
dist.scatter(x := torch.empty(6, device=device), parts if rank == 0 else None, 0)
same(x, of(rank))
sent = torch.cat([of(rank + r, count=r + 1) for r in everyone])
x = torch.empty((rank + 1) * size, device=device)
dist.all_to_all_single(x, sent, [rank + 1] * size, [r + 1 for r in everyone])
same(x, torch.cat([of(rank + r, count=rank + 1) for r in everyone]))

dist.all_gather_object(objects := [None] * size, {"name": "é" * rank})
assert objects == [{"name": "é" * r} for r in everyone]
dist.gather_object("x" * rank, objects if rank == last else None, last)
assert rank != last or objects == ["x" * r for r in everyone]
dist.broadcast_object_list(objects := [rank, "y" * rank], last)
assert objects == [last, "y" * last]
dist.scatter_object_list(objects := [None], [[r] * r for r in everyone] if rank == 0 else None)
assert objects == [[rank] * rank]

x = of(rank).requires_grad_()
(torch.stack(torch.distributed.nn.all_gather(x)) * (rank + 1)).sum().backward()
same(x.grad, torch.full_like(x, sum(r + 1 for r in everyone)))

if size > 1:
    following, previous = (rank + 1) % size, (rank - 1) % size
    x = torch.empty(100_000, device=device)
    ring = [dist.P2POp(dist.isend, of(rank, count=len(x)), following)]
    for work in dist.batch_isend_irecv([*ring, dist.P2POp(dist.irecv, x, previous)]):
        work.wait()
    same(x, of(previous, count=len(x)))
    if rank == last:
        dist.send(of(9), 0, tag=4)
    if rank == 0:
        assert dist.recv(x := of(0), tag=4) == last
        same(x, of(9))

odd, even = dist.new_group(everyone[1::2] or [0]), dist.new_group(everyone[::2])
own = odd if rank % 2 else even
assert dist.get_rank(own) == rank // 2 and dist.get_global_rank(own, 0) == rank % 2
dist.all_reduce(x := of(rank), group=own)
same(x, sum(of(r) for r in everyone[rank % 2 :: 2]))
dist.broadcast(x := of(rank), rank % 2, own)
same(x, of(rank % 2))

dist.barrier()
dist.destroy_process_group()
assert not dist.is_initialized()
sys.stdout.write(f"rank {rank} of {size} is right\n")
