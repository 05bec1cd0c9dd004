"""`DistributedDataParallel`: one copy of a model on each rank, kept equal."""

import contextlib
import functools
import zlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import rushlight as rl
from rushlight import Tensor
from rushlight import distributed as dist
from rushlight._device import DeviceLike
from rushlight.distributed._groups import member_of
from rushlight.nn.modules.module import Module
from rushlight.nn.parallel._reducer import GradBucket, Reducer, broadcast_all
from rushlight.utils._pytree import tree_map_only


class DistributedDataParallel(Module):
    """Starts from rank 0's weights, and averages the gradients during each backward pass.

    Unused parameters are always found, and gradients are always views of their buckets.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike | None = None,
        dim: int = 0,
        broadcast_buffers: bool | None = None,
        init_sync: bool = True,
        process_group: Any = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
        *,
        skip_all_reduce_unused_params: bool = False,
        batched_grad_copy: bool = False,
        forward_sync_buffers: bool | None = None,
    ) -> None:
        super().__init__()
        self.module, self.dim, self.process_group = module, dim, member_of(process_group)
        self.parameters_to_ignore = set(getattr(module, "_ddp_params_and_buffers_to_ignore", ()))
        self.find_unused_parameters, self.static_graph = find_unused_parameters, static_graph
        self.gradient_as_bucket_view = gradient_as_bucket_view
        self.bucket_bytes_cap = int((25 if bucket_cap_mb is None else bucket_cap_mb) * (1 << 20))
        shares_buffers = broadcast_buffers is None or broadcast_buffers
        self.broadcast_buffers = (
            shares_buffers if forward_sync_buffers is None else forward_sync_buffers
        )
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        self._joining: tuple[bool, bool] | None = None

        parameters = self._shared(module.named_parameters())
        if any(isinstance(x, rl.nn.UninitializedParameter) for x in parameters):
            raise RuntimeError("DistributedDataParallel: run a lazy module once before wrapping it")
        if not any(x.requires_grad for x in parameters):
            raise RuntimeError("DistributedDataParallel: no parameter requires a gradient")
        self.device, self.device_type = parameters[0].device, parameters[0].device.type
        if device_ids and (len(device_ids) > 1 or self.device_type == "cpu"):
            raise ValueError(
                f"DistributedDataParallel: device_ids must be None or the module's one GPU, but it "
                f"is {device_ids} and the module is on {self.device}"
            )
        self.device_ids = [self.device.index] if device_ids else None
        self.output_device = self.device.index if device_ids else None
        if init_sync:
            self._check_shapes(parameters)
            buffers = self._shared(module.named_buffers()) if shares_buffers else []
            self._broadcast(parameters + buffers)
        self._make_reducer()

    @staticmethod
    def _set_params_and_buffers_to_ignore_for_model(module: Module, names: Sequence[str]) -> None:
        module._ddp_params_and_buffers_to_ignore = names

    def _shared(self, named: Iterator[tuple[str, Any]]) -> list[Tensor]:
        return [tensor for name, tensor in named if name not in self.parameters_to_ignore]

    def _make_reducer(self) -> None:
        trained = [x for x in self._shared(self.module.named_parameters()) if x.requires_grad]
        self.reducer = Reducer(
            trained, self.process_group, self.bucket_bytes_cap, self.static_graph
        )

    def _check_shapes(self, parameters: list[Tensor]) -> None:
        forms = str([(tuple(x.shape), x.stride(), x.dtype, x.requires_grad) for x in parameters])
        found: list[Any] = [None] * self.process_group.size()
        own = len(parameters), zlib.crc32(forms.encode())
        dist.all_gather_object(found, own, self.process_group)
        if odd := [rank for rank, each in enumerate(found) if each != found[0]]:
            raise RuntimeError(
                f"DDP expects same model across all ranks, but the {found[odd[0]][0]} parameters "
                f"of rank {odd[0]} differ from rank 0's {found[0][0]} in number, shape or dtype"
            )

    def _broadcast(self, tensors: list[Tensor], root: int = 0) -> None:
        broadcast_all(tensors, root, self.process_group)

    def _share_buffers(self, root: int) -> None:
        if self.broadcast_buffers and self.process_group.size() > 1:
            self._broadcast(self._shared(self.module.named_buffers()), root)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        exchanges = rl.is_grad_enabled() and self.require_backward_grad_sync
        root = (
            self._roll_call((self.require_forward_param_sync, exchanges))[0] if self._joining else 0
        )
        if self.require_forward_param_sync:
            self._share_buffers(root)
        if self.device_ids:
            inputs, kwargs = tree_map_only(Tensor, lambda x: x.to(self.device), (inputs, kwargs))
        output = self.module(*inputs, **kwargs)
        self.require_forward_param_sync = exchanges
        if exchanges:
            self.reducer.prepare_for_backward()
        return output

    @contextlib.contextmanager
    def no_sync(self) -> Iterator[None]:
        """Gradients of passes that start inside stay local, until the next one outside."""
        outer, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = outer

    def register_comm_hook(self, state: Any, hook: Callable[[Any, GradBucket], Any]) -> None:
        """Exchange each bucket with `hook(state, bucket)`, which gives a future of the result."""
        if self.reducer.hook:
            raise RuntimeError("register_comm_hook can be called only once")
        self.reducer.hook = functools.partial(hook, state)

    def _get_ddp_logging_data(self) -> dict[str, Any]:
        return {"rank": self.process_group.rank(), "world_size": self.process_group.size()}

    def _set_static_graph(self) -> None:
        hook, self.static_graph = self.reducer.hook, True
        self._make_reducer()
        self.reducer.hook = hook

    def _roll_call(self, plans: tuple[bool, bool] | None) -> tuple[int, ...]:
        """The last rank with data, or -1, and whether those will share buffers and gradients."""
        size, (divides_by_all, throws) = self.process_group.size(), self._joining or (True, False)
        answers = rl.zeros(size, 3, dtype=rl.int32, device="cpu")
        own = rl.tensor((1, *plans) if plans else (0, 0, 0), dtype=rl.int32, device="cpu")
        dist.all_gather_into_tensor(answers, own, self.process_group)
        active = [
            (rank, *rest) for rank, (has_data, *rest) in enumerate(answers.tolist()) if has_data
        ]
        if throws and 0 < len(active) < size:
            raise RuntimeError("Detected at least one rank that exhausted inputs.")
        self.reducer.divisor = size if divides_by_all or not active else len(active)
        if active:
            self._last_with_data = active[-1][0]
        return active[-1] if active else (-1, False, False)

    @contextlib.contextmanager
    def join(
        self,
        divide_by_initial_world_size: bool = True,
        enable: bool = True,
        throw_on_early_termination: bool = False,
    ) -> Iterator[None]:
        """Inside, ranks may take unequal numbers of steps. All end with the last one's weights."""
        if not enable:
            yield
            return
        self._joining = divide_by_initial_world_size, throw_on_early_termination
        self._last_with_data = 0
        try:
            yield
            while (plans := self._roll_call(None))[0] >= 0:
                if plans[1]:
                    self._share_buffers(plans[0])
                if plans[2]:
                    self.reducer.finish(contributes=False)
            self._broadcast(self._shared(self.module.named_parameters()), self._last_with_data)
            self._share_buffers(self._last_with_data)
            self.require_forward_param_sync = True
        finally:
            self._joining, self.reducer.divisor = None, self.process_group.size()

    def __getstate__(self) -> dict[str, Any]:
        if self.process_group is not dist.group.WORLD:
            raise RuntimeError("DistributedDataParallel can be copied only with the default group")
        return {k: v for k, v in vars(self).items() if k not in ("process_group", "reducer")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, process_group=member_of(None))
        self._make_reducer()
