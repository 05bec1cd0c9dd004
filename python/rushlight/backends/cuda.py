"""CUDA's switches. They permit less precision or other kernels, which Rushlight never takes."""

import contextlib
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import TYPE_CHECKING

from rushlight import _missing

matmul = SimpleNamespace(
    allow_tf32=False,
    fp32_precision="none",
    allow_fp16_accumulation=False,
    allow_fp16_reduced_precision_reduction=True,
    allow_bf16_reduced_precision_reduction=True,
)


def is_built() -> bool:
    return False


is_flash_attention_available = is_built


def _switch() -> tuple[Callable[[bool], None], Callable[[], bool]]:
    setting = {"enabled": True}
    return lambda enabled: setting.update(enabled=enabled), lambda: setting["enabled"]


enable_flash_sdp, flash_sdp_enabled = _switch()
enable_math_sdp, math_sdp_enabled = _switch()
enable_mem_efficient_sdp, mem_efficient_sdp_enabled = _switch()
enable_cudnn_sdp, cudnn_sdp_enabled = _switch()


@contextlib.contextmanager
def sdp_kernel(
    enable_flash: bool = True,
    enable_math: bool = True,
    enable_mem_efficient: bool = True,
    enable_cudnn: bool = True,
) -> Iterator[None]:
    """The older spelling of `nn.attention.sdpa_kernel`."""
    yield


if not TYPE_CHECKING:
    __getattr__ = _missing.module_getattr(__name__)
