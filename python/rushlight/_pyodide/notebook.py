"""Makes a JupyterLite kernel ready: Rushlight as `torch`, pictures of tensors, and interrupts."""

import importlib
import os
import sys
from collections.abc import Callable
from typing import Any

import rushlight
from rushlight._pyodide import host, interrupts
from rushlight.display import _tensors


def start(on_begin: Callable[[str], None], on_end: Callable[[], None]) -> str:
    """`on_begin` is told which page runs each cell. Gives the reason if there is no GPU."""
    rushlight.install("none" if host.why_no_gpu else "webgpu")
    shell = importlib.import_module("pyodide_kernel").ipython_shell
    shell.display_formatter.formatters["text/html"].for_type(rushlight.Tensor, _tensors.as_html)
    shell.events.register(
        "pre_run_cell", lambda _: on_begin(shell.kernel.get_parent()["header"]["session"])
    )
    shell.events.register("post_run_cell", lambda _: on_end())
    shell.showtraceback = _without_plumbing(shell.showtraceback)
    interrupts.install()
    vars(importlib.import_module("tqdm"))["tqdm"].monitor_interval = 0  # It would need a thread.
    return host.why_no_gpu


def _without_plumbing(show: Callable[..., None]) -> Callable[..., None]:
    """Cut off a traceback's last frames where they would be native code elsewhere."""

    def show_shortened(*arguments: Any, **named: Any) -> None:
        last = link = sys.exc_info()[2]
        while link:
            if os.path.dirname(link.tb_frame.f_code.co_filename) != os.path.dirname(__file__):
                last = link
            link = link.tb_next
        if last:
            last.tb_next = None
        show(*arguments, **named)

    return show_shortened
