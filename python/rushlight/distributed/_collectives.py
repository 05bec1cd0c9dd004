"""Operations that every rank of a group calls. Each hands plain vectors to a transport."""

import enum
import functools
import inspect
import warnings
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, TypeVar, cast

import rushlight as rl
from rushlight import Tensor, _native, _redirect
from rushlight.distributed import _nccl
from rushlight.distributed._groups import place_in, resolve
from rushlight.distributed._work import Work

_Function = TypeVar("_Function", bound=Callable[..., Any])


class ReduceOp(enum.Enum):
    SUM, AVG, PRODUCT, MIN, MAX, BAND, BOR, BXOR = range(8)


ReduceOp.RedOpType = ReduceOp  # type: ignore[attr-defined]


def for_members(function: _Function) -> _Function:
    """Resolve the argument `group`. On a rank outside it, warn and do nothing, as PyTorch does."""
    place = list(inspect.signature(function).parameters).index("group")

    @functools.wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        group = resolve(args[place] if len(args) > place else kwargs.get("group"))
        if group is None:
            warnings.warn(f"{function.__name__}: this rank is not in the group", stacklevel=2)
            return None
        with rl.profiler.record_function(f"c10d::{function.__name__}"):
            if len(args) > place:
                return function(*args[:place], group, *args[place + 1 :], **kwargs)
            return function(*args, **kwargs | {"group": group})

    return cast(_Function, _redirect.unobserved(call))


class Route:
    """How some tensors of one dtype become a transport's vectors, and get their results back."""

    def __init__(
        self, name: str, group: Any, tensors: Sequence[Any], on_host: bool = False
    ) -> None:
        for tensor in tensors:
            if not isinstance(tensor, Tensor):
                raise TypeError(f"{name}: expected a tensor, but got {type(tensor).__name__}")
            if tensor.dtype != tensors[0].dtype:
                raise ValueError(f"{name}: got both {tensors[0].dtype} and {tensor.dtype}")
        self._name, self.dtype = name, tensors[0].dtype
        self._transport = group._host if on_host else group._transport(tensors[0])
        self.uses_nccl = isinstance(self._transport, _nccl.Communicator)
        self.device = self._transport.device if self.uses_nccl else rl.device("cpu")

    def empty(self, count: int) -> Tensor:
        return rl.empty(count, dtype=self.dtype, device=self.device)

    def _can_lend(self, tensors: Sequence[Tensor]) -> bool:
        if len(tensors) != 1 or self.uses_nccl:
            return False
        only = tensors[0]
        is_plain = only.is_cpu and only.is_contiguous() and not only.is_conj()
        return is_plain and only.dtype == self.dtype

    def joined(self, tensors: Sequence[Tensor], copy: bool = False) -> Tensor:
        """The elements of all, end to end."""
        if self._can_lend(tensors) and not copy:
            return _native.data(tensors[0]).view(-1)
        vector = self.empty(sum(x.numel() for x in tensors))
        for tensor, part in zip(tensors, _parts(vector, tensors), strict=True):
            part.copy_(_native.data(tensor))
        return vector

    def start(
        self,
        method: str,
        operands: list[Any],
        targets: Sequence[Tensor],
        async_op: bool,
        detail: str = "",
        adjust: Callable[[Tensor], Any] | None = None,
    ) -> Work | None:
        """Run a transport's method, whose first operand then holds the values of `targets`."""
        finish = functools.partial(spread, operands[0], targets, adjust)
        what = f"{self._name}({detail})"
        work: Work = self._transport.start(what, method, operands, finish, not async_op)
        if async_op:
            return work
        work.wait()
        return None


def _parts(vector: Tensor, tensors: Sequence[Tensor]) -> list[Tensor]:
    pieces = vector.split([x.numel() for x in tensors]) if tensors else ()
    return [piece.view(x.shape) for piece, x in zip(pieces, tensors, strict=True)]


@_redirect.unobserved
def spread(
    vector: Tensor, targets: Sequence[Tensor], adjust: Callable[[Tensor], Any] | None = None
) -> list[Tensor]:
    """Give each target its part of `vector`, unseen by autograd. One that lent it has it."""
    with rl.inference_mode():
        if adjust:
            adjust(vector)
        for target, part in zip(targets, _parts(vector, targets), strict=True):
            if _native.storage_id(target) != _native.storage_id(vector):
                _native.data(target).copy_(part)
    return list(targets)


def _describe(tensor: Tensor) -> str:
    return f"{tensor.numel()} of {tensor.dtype}"


class _Reduction:
    """A `ReduceOp` in the dtypes and operations that both MPI and NCCL compute reliably."""

    def __init__(self, name: str, op: ReduceOp, group: Any, tensors: Sequence[Tensor]) -> None:
        if not isinstance(op, ReduceOp):
            raise TypeError(f"{name}: op must be a ReduceOp, not {op!r}")
        self._op = op.name if op != ReduceOp.AVG else "SUM"
        self.route = Route(name, group, tensors, on_host=self._op not in _nccl.OPS)
        dtype, self._divisor = tensors[0].dtype, group.size() if op == ReduceOp.AVG else 1
        is_ordered = op in (ReduceOp.MIN, ReduceOp.MAX)
        if (
            (dtype.is_complex and self._op != "SUM")
            or (dtype.is_floating_point and self._op not in _nccl.OPS)
            or (dtype == rl.uint64 and is_ordered)
        ):
            raise ValueError(f"{name}: {op} is not defined for {dtype}")
        if dtype.is_floating_point and dtype.itemsize < 4:
            self.route.dtype = dtype if self.route.uses_nccl else rl.float32
        elif not (dtype.is_floating_point or dtype.is_complex):
            # Open MPI's vector code saturates narrow integers, where PyTorch wraps.
            self.route.dtype = rl.int32 if dtype.itemsize < 4 or dtype == rl.int32 else rl.int64
        self._detail = f"{_describe(tensors[0])}, {op.name}"

    def start(
        self, method: str, vectors: list[Tensor], targets: Sequence[Tensor], async_op: bool
    ) -> Work | None:
        def divide(total: Tensor) -> None:
            total.div_(self._divisor, rounding_mode=None if total.is_floating_point() else "trunc")

        operands = [*map(_real, vectors), self._op]
        targets = [rl.view_as_real(x.detach()) if x.is_complex() else x for x in targets]
        adjust = divide if self._divisor > 1 else None
        return self.route.start(method, operands, targets, async_op, self._detail, adjust)


def _real(vector: Tensor) -> Tensor:
    return rl.view_as_real(vector).view(-1) if vector.is_complex() else vector


@for_members
def all_reduce(
    tensor: Tensor, op: ReduceOp = ReduceOp.SUM, group: Any = None, async_op: bool = False
) -> Work | None:
    """Replace `tensor` on every rank by the reduction of them all."""
    reduction = _Reduction("all_reduce", op, group, [tensor])
    return reduction.start("all_reduce", [reduction.route.joined([tensor])], [tensor], async_op)


def start_sum(vector: Tensor, group: Any) -> Work:
    """`all_reduce` of a fresh vector that nothing else will touch, so it needs no copy."""
    reduction = _Reduction("all_reduce", ReduceOp.SUM, group, [vector])
    route = reduction.route
    is_ready = (vector.device, vector.dtype) == (route.device, route.dtype)
    staged = vector if is_ready else route.joined([vector])
    return cast(Work, reduction.start("all_reduce", [staged], [vector], async_op=True))


@for_members
def reduce(
    tensor: Tensor,
    dst: int | None = None,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    """As `all_reduce`, but only the tensor of `dst` changes."""
    is_root = place_in(group, dst, group_dst) == group.rank()
    reduction = _Reduction("reduce", op, group, [tensor])
    vector = reduction.route.joined([tensor], copy=not is_root)
    return reduction.start("all_reduce", [vector], [tensor] * is_root, async_op)


def _check_count(name: str, what: str, found: int, wanted: int) -> None:
    if found != wanted:
        raise ValueError(f"{name}: expected {wanted} {what}, but got {found}")


@for_members
def reduce_scatter(
    output: Tensor,
    input_list: list[Tensor],
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    """Give rank i the reduction of every rank's i-th tensor."""
    name = "reduce_scatter"
    reduction = _Reduction(name, op, group, [output, *input_list])
    if len(input_list) != 1:
        _check_count(name, "tensors", len(input_list), group.size())
        for each in input_list:
            _check_count(name, "elements in each tensor", each.numel(), output.numel())
    whole = reduction.route.joined(input_list)
    _check_count(name, "elements", whole.numel(), output.numel() * group.size())
    part = reduction.route.empty(output.numel())
    return reduction.start("reduce_scatter", [part, whole], [output], async_op)


def reduce_scatter_tensor(
    output: Tensor,
    input: Tensor,
    op: ReduceOp = ReduceOp.SUM,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    return reduce_scatter(output, [input], op, group, async_op)


@for_members
def broadcast(
    tensor: Tensor,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    """Copy the tensor of `src` to every rank."""
    return broadcast_together([tensor], place_in(group, src, group_src), group, async_op)


def broadcast_together(
    tensors: Sequence[Tensor], root: int, group: Any, async_op: bool = False
) -> Work | None:
    route = Route("broadcast", group, tensors)
    vector = route.joined(tensors)
    detail = f"{_describe(vector)}, from {root}"
    return route.start("broadcast", [vector, root], tensors, async_op, detail)


@for_members
def all_gather(
    tensor_list: list[Tensor], tensor: Tensor, group: Any = None, async_op: bool = False
) -> Work | None:
    """Fill `tensor_list` with the tensor of each rank."""
    _check_count("all_gather", "tensors", len(tensor_list), group.size())
    route = Route("all_gather", group, [tensor, *tensor_list])
    _check_count("all_gather", "elements", tensor.numel(), tensor_list[group.rank()].numel())
    if any(each.numel() != tensor.numel() for each in tensor_list):
        detail = str([each.numel() for each in tensor_list])
        return _exchange(route, tensor_list, [tensor] * group.size(), async_op, detail)
    vectors = [route.empty(tensor.numel() * group.size()), route.joined([tensor])]
    return route.start("all_gather", vectors, tensor_list, async_op, _describe(tensor))


@for_members
def all_gather_into_tensor(
    output_tensor: Tensor, input_tensor: Tensor, group: Any = None, async_op: bool = False
) -> Work | None:
    route = Route("all_gather", group, [input_tensor, output_tensor])
    count = input_tensor.numel() * group.size()
    _check_count("all_gather_into_tensor", "elements", output_tensor.numel(), count)
    vectors = [route.empty(count), route.joined([input_tensor])]
    return route.start("all_gather", vectors, [output_tensor], async_op, _describe(input_tensor))


all_gather_single, reduce_scatter_single = all_gather_into_tensor, reduce_scatter_tensor


def _exchange(
    route: Route,
    targets: Sequence[Tensor | None],
    sources: Sequence[Tensor | None],
    async_op: bool,
    detail: str,
) -> Work | None:
    """Send `sources[i]` to rank i, and receive `targets[i]` from it."""
    counts = [[0 if x is None else x.nbytes for x in side] for side in (targets, sources)]
    receiving, sending = ([x for x in side if x is not None] for side in (targets, sources))
    vectors = route.empty(sum(x.numel() for x in receiving)), route.joined(sending)
    return route.start("exchange", [*vectors, *counts], receiving, async_op, detail)


def _rooted(
    name: str, tensor: Tensor, parts: list[Tensor] | None, root: int, group: Any
) -> tuple[Route, list[Tensor | None], list[Tensor | None], str]:
    """The route, the root's side and every rank's side of a gather or scatter, and its detail."""
    parts, is_root = parts or [], root == group.rank()
    _check_count(name, "tensors in this rank's list", len(parts), group.size() * is_root)
    route = Route(name, group, [tensor, *parts])
    for part in parts:
        _check_count(name, "elements in each tensor", part.numel(), tensor.numel())
    own = [tensor if rank == root else None for rank in range(group.size())]
    return route, [*parts] or [None] * group.size(), own, f"{_describe(tensor)}, at {root}"


@for_members
def gather(
    tensor: Tensor,
    gather_list: list[Tensor] | None = None,
    dst: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_dst: int | None = None,
) -> Work | None:
    """Fill the list of `dst` with the tensor of each rank."""
    root = place_in(group, dst, group_dst)
    route, parts, own, detail = _rooted("gather", tensor, gather_list, root, group)
    return _exchange(route, parts, own, async_op, detail)


@for_members
def scatter(
    tensor: Tensor,
    scatter_list: list[Tensor] | None = None,
    src: int | None = None,
    group: Any = None,
    async_op: bool = False,
    group_src: int | None = None,
) -> Work | None:
    """Give rank i the i-th tensor in the list of `src`."""
    root = place_in(group, src, group_src)
    route, parts, own, detail = _rooted("scatter", tensor, scatter_list, root, group)
    return _exchange(route, own, parts, async_op, detail)


@for_members
def all_to_all(
    output_tensor_list: list[Tensor],
    input_tensor_list: list[Tensor],
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    """Send rank i the i-th input, and receive the i-th output from it."""
    for tensors in (output_tensor_list, input_tensor_list):
        _check_count("all_to_all", "tensors", len(tensors), group.size())
    route = Route("all_to_all", group, [*output_tensor_list, *input_tensor_list])
    # A short message would go unnoticed, so the ranks first compare sizes.
    sizes = rl.tensor([x.numel() for x in input_tensor_list], device="cpu")
    coming, problems = rl.empty_like(sizes), rl.zeros(1, dtype=rl.int32, device="cpu")
    _exchange(Route("all_to_all", group, [sizes]), coming.unbind(), sizes.unbind(), False, "sizes")
    expected = [x.numel() for x in output_tensor_list]
    all_reduce(problems.fill_(coming.tolist() != expected), group=group)
    if problems.item():
        raise ValueError(
            f"all_to_all: the ranks' sizes do not match; rank {group.rank()} is sent "
            f"{coming.tolist()} elements, and expects {expected}"
        )
    return _exchange(route, output_tensor_list, input_tensor_list, async_op, str(route.dtype))


@for_members
def all_to_all_single(
    output: Tensor,
    input: Tensor,
    output_split_sizes: list[int] | None = None,
    input_split_sizes: list[int] | None = None,
    group: Any = None,
    async_op: bool = False,
) -> Work | None:
    """`all_to_all` of the parts along the first dimension, which by default are equal."""

    def parts(whole: Tensor, sizes: list[int] | None) -> list[Tensor]:
        return list(whole.detach().split(sizes or [len(whole) // group.size()] * group.size()))

    outputs, inputs = parts(output, output_split_sizes), parts(input, input_split_sizes)
    return all_to_all(outputs, inputs, group, async_op)


@for_members
def barrier(
    group: Any = None,
    async_op: bool = False,
    device_ids: list[int] | None = None,
    timeout: timedelta | None = None,
) -> Work | None:
    """Wait until every rank has run its queued work, and has called this."""
    _native.flush()
    if isinstance(group._cards, _nccl.Communicator):
        _native.synchronize(group._cards.device)
    work: Work = group._host.start("barrier()", "barrier", [], list, not (async_op or timeout))
    if async_op:
        return work
    work.wait(timeout)
    return None


@for_members
def monitored_barrier(
    group: Any = None, timeout: timedelta | None = None, wait_all_ranks: bool = False
) -> None:
    """A barrier with a time limit of its own."""
    barrier(group, timeout=timeout)
