"""Tensors that store only some of their elements. `docs/sparse.md` lists what works on them."""

from typing import TYPE_CHECKING, Any

import rushlight as _rl
from rushlight import _missing
from rushlight.sparse import _arithmetic, _shapes  # noqa: F401  # They add their rules.
from rushlight.sparse._construction import spdiags
from rushlight.sparse._construction import typed_constructor as _typed
from rushlight.sparse._products import addmm, mm, sampled_addmm, spsolve
from rushlight.sparse._reductions import log_softmax, softmax, sum
from rushlight.sparse.semi_structured import (
    SparseSemiStructuredTensor,
    prune_2_4,
    to_sparse_semi_structured,
)

__all__ = [
    "SparseSemiStructuredTensor",
    "addmm",
    "check_sparse_tensor_invariants",
    "log_softmax",
    "mm",
    "prune_2_4",
    "sampled_addmm",
    "softmax",
    "spdiags",
    "spsolve",
    "sum",
    "to_sparse_semi_structured",
]

DoubleTensor, FloatTensor, HalfTensor = map(_typed, (_rl.float64, _rl.float32, _rl.float16))
LongTensor, IntTensor, ShortTensor = map(_typed, (_rl.int64, _rl.int32, _rl.int16))
CharTensor, ByteTensor, BFloat16Tensor = map(_typed, (_rl.int8, _rl.uint8, _rl.bfloat16))


class check_sparse_tensor_invariants:
    """PyTorch's switch. Here indices are always checked, so it has nothing to do."""

    def __init__(self, enable: bool = True) -> None: ...

    @staticmethod
    def is_enabled() -> bool:
        return True

    @staticmethod
    def enable() -> None: ...

    @staticmethod
    def disable() -> None: ...

    def __enter__(self) -> None: ...

    def __exit__(self, *exception: object) -> None: ...

    def __call__(self, function: Any) -> Any:
        return function


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
