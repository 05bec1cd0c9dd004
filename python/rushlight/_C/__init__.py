"""The names from PyTorch's native module that libraries reach for."""

import enum
from typing import TYPE_CHECKING

import rushlight as rl
from rushlight import Generator, Size, Tensor, _missing, _native, device, dtype
from rushlight._redirect import DisableTorchFunction, DisableTorchFunctionSubclass, not_overridden
from rushlight.autograd import _batching

__all__ = [
    "DisableTorchFunction",
    "DisableTorchFunctionSubclass",
    "Generator",
    "Size",
    "device",
    "dtype",
]

TensorBase = _TensorBase = Tensor
_TensorMeta = type(Tensor)
_VariableFunctions = _VariableFunctionsClass = rl
_disabled_torch_function_impl = not_overridden

# Libraries build sets of these at import, for guards that only compiled operators need.
DispatchKey = DispatchKeySet = enum.Flag(
    "DispatchKey", "CPU CUDA Meta Autograd AutocastCPU AutocastCUDA AutocastMPS AutocastXPU"
)


def _log_api_usage_once(event: str) -> None:
    """Drop the event, as PyTorch's public builds do."""


def _get_tracing_state() -> None:
    """Nothing is ever traced."""


def _jit_set_profiling_mode(enabled: bool) -> bool:
    """Tune TorchScript, which is not there, and so was off before too."""
    return False


_jit_set_profiling_executor = _jit_override_can_fuse_on_cpu = _jit_set_profiling_mode
_jit_override_can_fuse_on_gpu = _jit_set_texpr_fuser_enabled = _jit_set_profiling_mode


def _get_accelerator() -> device:
    return rl.accelerator.current_accelerator() or device("cpu")


def _get_privateuse1_backend_name() -> str:
    return "privateuseone"


def _are_functorch_transforms_active() -> bool:
    """Whether `vmap` or forward mode is. Under `grad`, tensors are ordinary ones."""
    return bool(_batching._RANDOMNESS or _native.dual_levels())


def _len_torch_dispatch_stack() -> int:
    return 0


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
