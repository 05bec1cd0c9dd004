"""Collectives that give new tensors, and whose gradients are collectives too."""

from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight import distributed as dist
from rushlight.distributed._collectives import ReduceOp

__all__ = ["all_gather", "all_reduce", "broadcast", "reduce_scatter"]


def _check_linear(op: ReduceOp) -> None:
    if op not in (ReduceOp.SUM, ReduceOp.AVG):
        raise NotImplementedError(f"Rushlight lacks the gradient of a collective with {op}")


class _AllReduce(rl.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, op: ReduceOp, group: Any) -> Tensor:
        ctx.op, ctx.group, total = op, group, tensor.clone()
        dist.all_reduce(total, op, group)
        return total

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        _check_linear(ctx.op)
        return all_reduce(grads[0], ctx.op, ctx.group), None, None


class _AllGather(rl.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, group: Any) -> Tensor:
        ctx.group, stacked = group, tensor.new_empty((dist.get_world_size(group), *tensor.shape))
        dist.all_gather_into_tensor(stacked, tensor, group)
        return stacked

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        return _ReduceScatter.apply(grads[0], ReduceOp.SUM, ctx.group), None


class _ReduceScatter(rl.autograd.Function):
    @staticmethod
    def forward(ctx: Any, stacked: Tensor, op: ReduceOp, group: Any) -> Tensor:
        ctx.op, ctx.group, own = op, group, stacked.new_empty(stacked.shape[1:])
        dist.reduce_scatter_tensor(own, stacked, op, group)
        return own

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        _check_linear(ctx.op)
        stacked = _AllGather.apply(grads[0], ctx.group)
        return stacked / len(stacked) if ctx.op == ReduceOp.AVG else stacked, None, None


class _Broadcast(rl.autograd.Function):
    @staticmethod
    def forward(ctx: Any, tensor: Tensor, src: int, group: Any) -> Tensor:
        ctx.is_source, ctx.group, copy = src == dist.get_rank(), group, tensor.clone()
        dist.broadcast(copy, src, group)
        return copy

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> Any:
        total = all_reduce(grads[0], group=ctx.group)
        return total if ctx.is_source else rl.zeros_like(total), None, None


def all_reduce(tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None) -> Any:
    return _AllReduce.apply(tensor, op, group)


def all_gather(tensor: Tensor, group: Any = None) -> tuple[Tensor, ...]:
    return tuple(_AllGather.apply(tensor, group).unbind())


def reduce_scatter(
    output: Tensor, input_list: list[Tensor], op: ReduceOp = ReduceOp.SUM, group: Any = None
) -> Tensor:
    return output.copy_(_ReduceScatter.apply(rl.stack(input_list), op, group))


def broadcast(tensor: Tensor, src: int, group: Any = None) -> Any:
    return _Broadcast.apply(tensor, src, group)
