"""Averages gradients over the ranks, a bucket at a time, while backward goes on."""

import collections
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor, _native, _redirect
from rushlight.autograd._backward import after_pass
from rushlight.distributed._collectives import broadcast_together, start_sum

# The last layers' gradients come first. A small first bucket puts the network to work early.
_FIRST_BUCKET_BYTES = 1 << 20
_BROADCAST_BYTES = 250 << 20


def in_buckets(tensors: Sequence[Tensor], first: float, later: float) -> list[list[Tensor]]:
    """Runs of one dtype and device, each ending when it reaches its limit of bytes."""
    buckets: list[list[Tensor]] = []
    filling: dict[Any, tuple[list[Tensor], int]] = {}
    for tensor in tensors:
        kind = tensor.dtype, tensor.device
        members, size = filling.pop(kind, ([], 0))
        members.append(tensor)
        if size + tensor.nbytes >= (later if buckets else first):
            buckets.append(members)
        else:
            filling[kind] = members, size + tensor.nbytes
    return buckets + [members for members, _ in filling.values()]


def broadcast_all(tensors: Sequence[Tensor], root: int, group: Any) -> None:
    for bucket in in_buckets(tensors, _BROADCAST_BYTES, _BROADCAST_BYTES):
        broadcast_together(bucket, root, group)


def _views(vector: Tensor, parameters: Sequence[Tensor]) -> list[Tensor]:
    """Each parameter's part of a vector, with that parameter's order of dimensions in memory."""
    views, start = [], vector.storage_offset()
    for parameter in parameters:
        like = parameter if parameter.is_contiguous() else rl.empty_like(parameter, device="meta")
        views.append(vector.as_strided(parameter.shape, like.stride(), start))
        start += parameter.numel()
    return views


class GradBucket:
    """The gradients that a communication hook is to exchange."""

    def __init__(self, index: int, is_last: bool, parameters: list[Tensor], buffer: Tensor) -> None:
        self._index, self._is_last = index, is_last
        self._parameters, self._buffer = parameters, buffer

    def index(self) -> int:
        return self._index

    def is_last(self) -> bool:
        return self._is_last

    def parameters(self) -> list[Tensor]:
        return self._parameters

    def buffer(self) -> Tensor:
        return self._buffer

    def set_buffer(self, buffer: Tensor) -> None:
        self._buffer = buffer

    def gradients(self) -> list[Tensor]:
        return _views(self._buffer, self._parameters)


class Reducer:
    """Buckets start in one order on all ranks. What backward leaves out starts when it ends."""

    def __init__(self, parameters: list[Tensor], group: Any, cap: float, is_static: bool) -> None:
        self.is_armed = False
        self.divisor: int = group.size()
        self.hook: Callable[[GradBucket], Any] | None = None
        self._group = group
        self._buckets = in_buckets(parameters[::-1], min(cap, _FIRST_BUCKET_BYTES), cap)
        self._bucket_of = {id(x): place for place, xs in enumerate(self._buckets) for x in xs}
        # How often a pass reaches each parameter. A static graph's first pass finds that out.
        self._expected = None if is_static else collections.Counter(map(id, parameters))
        self._used: set[int] = set()
        self._reset()
        # A parameter holds its hook where the garbage collector cannot see it.
        reducer = weakref.proxy(self)
        for parameter in parameters:
            handle = parameter.register_post_accumulate_grad_hook(lambda x: reducer._arrived(x))
            weakref.finalize(self, handle.remove).atexit = False

    def _reset(self) -> None:
        self._seen: collections.Counter[int] = collections.Counter()
        self._started: list[Callable[[], None]] = []
        counts = self._expected
        self._awaited = [sum(counts[id(x)] for x in xs) if counts else -1 for xs in self._buckets]

    def _rebuild_buckets(self) -> bool:
        """Libraries that drive the reducer call this. The buckets never change."""
        return False

    def prepare_for_backward(self, outputs: Sequence[Tensor] = ()) -> None:
        """Have the next backward pass exchange its gradients."""
        self.is_armed = True
        if self._seen:  # The last pass failed.
            self._reset()

    def _arrived(self, parameter: Tensor) -> None:
        self._used.add(id(parameter))
        if not self.is_armed:
            return
        after_pass(self, self.finish)
        self._seen[id(parameter)] += 1
        if self._expected and self._seen[id(parameter)] > self._expected[id(parameter)]:
            raise RuntimeError(
                "Expected to mark a variable ready only once: a nested backward pass has reached a "
                "parameter again. That needs static_graph=True, and the same graph at every step"
            )
        self._awaited[self._bucket_of[id(parameter)]] -= 1
        while len(self._started) < len(self._buckets) and not self._awaited[len(self._started)]:
            self._start_next()

    @_redirect.unobserved
    def _start_next(self, contributes: bool = True) -> None:
        index = len(self._started)
        members = self._buckets[index]
        count = sum(x.numel() for x in members)
        is_used = [contributes and id(x) in self._used for x in members]
        with rl.no_grad():
            # The gradients, and after them a count of the ranks that used each parameter.
            vector = rl.empty(
                count + len(members), dtype=members[0].dtype, device=members[0].device
            )
            views, users = _views(vector, members), vector[count:].fill_(1)
            for place, (parameter, view) in enumerate(zip(members, views, strict=True)):
                if parameter.grad is None or not contributes:
                    view.zero_()
                else:
                    view.copy_(parameter.grad if self.hook else parameter.grad / self.divisor)
                if not is_used[place]:
                    users[place] = 0
            if self.hook:
                work = start_sum(users := users.clone(), self._group)
                is_last = index == len(self._buckets) - 1
                hooked = self.hook(GradBucket(index, is_last, members, vector[:count]))
            else:
                work, hooked = start_sum(vector, self._group), None

        def collect() -> None:
            work.wait()
            if hooked:
                with rl.no_grad():
                    vector[:count].copy_(hooked.wait())
            # Reading would stall a GPU, and is needed only if this rank left a parameter out.
            counts = is_used if all(is_used) else users.tolist()
            for parameter, view, has_users in zip(members, views, counts, strict=True):
                if has_users and contributes:
                    parameter.grad = _native.data(view)

        self._started.append(collect)

    def finish(self, contributes: bool = True) -> None:
        """Exchange the rest, and put the averages in place. A rank out of data gives zeros."""
        try:
            while len(self._started) < len(self._buckets):
                self._start_next(contributes)
            for collect in self._started:
                collect()
            if self._expected is None and contributes:
                self._expected = self._seen
        finally:
            self.is_armed = False
            self._used.clear()
            self._reset()
