"""Averages a bucket of gradients, in its own dtype or in half the bytes."""

from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import Tensor, _missing
from rushlight import distributed as dist
from rushlight.futures import Future


def _average(group: Any, gradients: Tensor) -> Future[Tensor]:
    share = gradients / dist.get_world_size(group)
    work: Any = dist.all_reduce(share, group=group, async_op=True)
    future: Future[Tensor] = work.get_future().then(lambda done: done.value()[0])
    return future


def allreduce_hook(process_group: Any, bucket: Any) -> Future[Tensor]:
    return _average(process_group, bucket.buffer())


def fp16_compress_hook(process_group: Any, bucket: Any) -> Future[Tensor]:
    return _average(process_group, bucket.buffer().to(rl.float16))


def bf16_compress_hook(process_group: Any, bucket: Any) -> Future[Tensor]:
    return _average(process_group, bucket.buffer().to(rl.bfloat16))


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
