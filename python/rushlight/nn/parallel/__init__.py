"""`DataParallel`, for the one GPU that a process has."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import _missing
from rushlight._device import DeviceLike
from rushlight.nn.modules.module import Module
from rushlight.utils._pytree import tree_map_only


class DataParallel(Module):
    """Runs `module` on the whole batch: on the GPU if there is one, to which it moves both."""

    def __init__(
        self,
        module: Module,
        device_ids: Sequence[DeviceLike] | None = None,
        output_device: DeviceLike | None = None,
        dim: int = 0,
    ) -> None:
        super().__init__()
        self.module, self.dim = module, dim
        self.device_ids = [0] if rl.cuda.is_available() else []
        if self.device_ids:
            for device in (*(device_ids or ()), output_device or 0):
                rl.cuda.set_device(device)
            self.output_device, self.src_device_obj = 0, rl.device("cuda", 0)
            module.to(self.src_device_obj)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self.device_ids:
            inputs, kwargs = tree_map_only(rl.Tensor, rl.Tensor.cuda, (inputs, kwargs))
        return self.module(*inputs, **kwargs)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(
        __name__, {"DistributedDataParallel": "rushlight.nn.parallel.distributed"}
    )
