"""What libraries ask about a tensor before they read it or write in place."""

from typing import TYPE_CHECKING

from rushlight import Tensor, _missing, _native


def is_batchedtensor(tensor: Tensor) -> bool:
    return bool(_native.batch_levels(tensor))


is_legacy_batchedtensor = is_batchedtensor


def is_functorch_wrapped_tensor(tensor: Tensor) -> bool:
    tangents = (_native.tangent(tensor, level) for level in _native.dual_levels())
    return is_batchedtensor(tensor) or any(tangent is not None for tangent in tangents)


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
