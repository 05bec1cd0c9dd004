"""The package's names that are fetched on first use, so that importing it stays quick."""

import sys
from typing import Any

from rushlight import _missing

_NAMES = {
    "amp": "GradScaler autocast clear_autocast_cache get_autocast_cpu_dtype get_autocast_dtype "
    "get_autocast_gpu_dtype is_autocast_cache_enabled is_autocast_cpu_enabled is_autocast_enabled",
    "amp.autocast_mode": "set_autocast_cache_enabled set_autocast_cpu_dtype "
    "set_autocast_cpu_enabled set_autocast_dtype set_autocast_enabled set_autocast_gpu_dtype",
    "autograd.anomaly_mode": "is_anomaly_check_nan_enabled is_anomaly_enabled set_anomaly_enabled",
    "_C": "DisableTorchFunction DisableTorchFunctionSubclass",
    "_checks": "_assert _assert_async _check _check_is_size _check_tensor_all "
    "_check_tensor_all_with _check_value _check_with _shape_as_tensor cond sym_float sym_int "
    "sym_ite sym_max sym_min sym_not sym_sum typename",
    "_low_level": "_weight_norm adaptive_max_pool1d feature_dropout frobenius_norm get_device gru "
    "lstm max_pool1d_with_indices native_dropout norm_except_dim nuclear_norm rnn_relu rnn_tanh "
    "binary_cross_entropy_with_logits cosine_embedding_loss hinge_embedding_loss kl_div "
    "margin_ranking_loss triplet_margin_loss",
    "_printing": "set_printoptions",
    "accelerator": "get_device_module",
    "compiler": "compile",
    "cuda": "Event Stream",
    "func": "vmap",
    "library": "ops",
    "random": "_sample_dirichlet",
    "serialization": "load save",
    "sparse._construction": "sparse_compressed_tensor sparse_coo_tensor sparse_csc_tensor "
    "sparse_csr_tensor",
    "sparse._products": "hspmm smm",
    "storage": "BFloat16Storage BoolStorage ByteStorage CharStorage ComplexDoubleStorage "
    "ComplexFloatStorage DoubleStorage FloatStorage HalfStorage IntStorage LongStorage "
    "ShortStorage Storage TypedStorage is_storage",
}
_find = _missing.module_getattr(
    "rushlight",
    {name: f"rushlight.{module}" for module, names in _NAMES.items() for name in names.split()},
    callers=2,
)


def find(name: str) -> Any:
    if name == "torch":
        return sys.modules["rushlight"]
    if name in ("dsmm", "spmm"):
        return sys.modules["rushlight"].mm
    if name == "__config__":
        return _missing.import_module("rushlight.__config__")
    if name.startswith("_foreach_"):
        from rushlight._foreach import FUNCTIONS

        if name in FUNCTIONS:
            setattr(sys.modules["rushlight"], name, FUNCTIONS[name])
            return FUNCTIONS[name]
    return _find(name)
