"""The package's names that are fetched on first use, so that importing it stays quick."""

import sys
from typing import Any

from rushlight import _missing

_NAMES = {
    "amp": "clear_autocast_cache get_autocast_cpu_dtype get_autocast_gpu_dtype "
    "is_autocast_cache_enabled is_autocast_cpu_enabled",
    "autograd.anomaly_mode": "is_anomaly_check_nan_enabled is_anomaly_enabled set_anomaly_enabled",
    "_C": "DisableTorchFunction DisableTorchFunctionSubclass",
    "_checks": "_assert _assert_async _check _check_is_size _check_tensor_all "
    "_check_tensor_all_with _check_value _check_with _shape_as_tensor cond sym_float sym_int "
    "sym_ite sym_max sym_min sym_not sym_sum typename",
    "_lowrank": "pca_lowrank svd_lowrank",
    "accelerator": "get_device_module",
    "cuda": "Event Stream",
    "library": "ops",
    "random": "_sample_dirichlet",
    "storage": "BFloat16Storage BoolStorage ByteStorage CharStorage ComplexDoubleStorage "
    "ComplexFloatStorage DoubleStorage FloatStorage HalfStorage IntStorage LongStorage "
    "ShortStorage Storage TypedStorage is_storage",
}
_find = _missing.module_getattr(
    "rushlight",
    {name: f"rushlight.{module}" for module, names in _NAMES.items() for name in names.split()},
)


def find(name: str) -> Any:
    if name == "torch":
        return sys.modules["rushlight"]
    if name.startswith("_foreach_"):
        from rushlight._foreach import FUNCTIONS

        if name in FUNCTIONS:
            setattr(sys.modules["rushlight"], name, FUNCTIONS[name])
            return FUNCTIONS[name]
    return _find(name)
