"""The native module under Pyodide. Elsewhere the extension of the same name is found first."""

import functools
import sys
from typing import Any

from rushlight._pyodide import calls, host, words
from rushlight._pyodide.handles import Handle as Handle
from rushlight._pyodide.handles import Held
from rushlight._pyodide.interception import set_interception as set_interception
from rushlight._pyodide.nested import from_nested as from_nested
from rushlight._pyodide.safetensors import decode_safetensors as decode_safetensors
from rushlight._pyodide.safetensors import encode_safetensors as encode_safetensors
from rushlight._pyodide.sharing import from_buffer as from_buffer
from rushlight._pyodide.sharing import from_dlpack as from_dlpack
from rushlight._pyodide.sharing import to_dlpack as to_dlpack
from rushlight._pyodide.table import describe as describe
from rushlight._pyodide.table import function as function
from rushlight._pyodide.table import functions as functions
from rushlight._pyodide.tensor_base import TensorBase as TensorBase
from rushlight._pyodide.tensor_base import alias_as as alias_as

__version__ = calls.service("version")()
hold, register = Held, words.register
globals().update(functions("native"))
words.registry.resolve_device = function("native", "resolve_device")


def add_library_folder(folder: str) -> None:
    """A browser has no libraries to find."""


def cuda_cards() -> int:
    raise RuntimeError("a browser has no CUDA")


@functools.cache
def _say_that_the_cpu_is_used() -> None:
    print(f"Rushlight runs on the CPU: {host.why_no_gpu}.", file=sys.stderr)


if not host.why_no_gpu:
    try:
        function("native", "gpu_info")()
    except RuntimeError as error:
        host.why_no_gpu = str(error).removeprefix('device "webgpu": ')

if host.why_no_gpu and host.says_why_no_gpu:

    def cuda_names_webgpu() -> bool:
        _say_that_the_cpu_is_used()
        return False

    def resolve_device(device: Any = None) -> Any:
        if device == "auto":
            _say_that_the_cpu_is_used()
        return words.registry.resolve_device(device)
