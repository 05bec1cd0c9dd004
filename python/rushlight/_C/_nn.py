"""What libraries use of PyTorch's native layers."""

from typing import TYPE_CHECKING, Any

import rushlight as rl
from rushlight import _missing


def _parse_to(
    *args: Any,
    device: Any = None,
    dtype: rl.dtype | None = None,
    non_blocking: bool = False,
    memory_format: rl.memory_format | None = None,
    tensor: rl.Tensor | None = None,
) -> tuple[rl.device | None, rl.dtype | None, bool, rl.memory_format | None]:
    """What the arguments of `Module.to` ask for."""
    for place, given in enumerate((*args, tensor)):
        if isinstance(given, rl.Tensor):
            device, dtype = given.device, given.dtype
        elif isinstance(given, bool):
            non_blocking = given
        elif isinstance(given, rl.dtype | type):
            dtype = rl._dtype.as_dtype("to", given)
        elif place == 0 and given is not None:
            device = given
    return None if device is None else rl.device(device), dtype, non_blocking, memory_format


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
