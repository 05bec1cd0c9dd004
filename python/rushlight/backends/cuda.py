"""CUDA's switches. Those that choose among attention's kernels change nothing: there is one."""

import contextlib
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rushlight import _missing
from rushlight.backends import _tf32

matmul = _tf32.Matmul("matmul")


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
