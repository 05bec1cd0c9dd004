"""What JavaScript provides, each looked up once: a lookup costs more than a call."""

import importlib
from collections.abc import Callable
from typing import Any

try:
    _host = importlib.import_module("_rushlight_host")
    _ffi = importlib.import_module("pyodide.ffi")
except ImportError:
    raise ImportError(
        "Rushlight's native module is missing: install a wheel, or run `make build`. "
        'In a browser, run Python through `Runtime` from "rushlight/python".'
    ) from None

exchange: Callable[[int, int, int], int] = _host.exchange
"""Takes the address of some words, their room and their count. Gives the handle if the reply is a
tensor and nothing else; otherwise the reply's length, negated."""
copy_reply: Callable[[int, int], None] = _host.copyReply
put_bytes: Callable[[memoryview], int] = _host.putBytes
address_of: Callable[[memoryview], int] = _host.addressOf
why_no_gpu: str = _host.whyNoGpu
"""Empty if there is a GPU."""
says_why_no_gpu: bool = _host.saysWhyNoGpu

JsException: type[Exception] = _ffi.JsException
can_wait: Callable[[], bool] = _ffi.can_run_sync
_take_bytes: Callable[[int], Any] = _host.takeBytes
_wait: Callable[[int], Any] = _host.wait


def take_bytes(handle: int) -> bytes:
    data: bytes = _take_bytes(handle).to_bytes()
    return data


def wait(task: int) -> None:
    """Suspend Python until a task of the engine has finished."""
    if not can_wait():
        raise RuntimeError(
            "cannot wait for the GPU in a function that JavaScript has called directly; "
            "read the value in the program itself, or in an asyncio task"
        )
    _ffi.run_sync(_wait(task))
