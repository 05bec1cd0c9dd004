"""Where pictures go: to the page of a `Runtime`, to a notebook, or as text to a terminal."""

import contextlib
import importlib
import sys
import time
import uuid
from collections.abc import Callable
from typing import Any

from rushlight.display._picture import Picture, data_url

_INTERVAL = 0.25
_stale: dict["Slot", None] = {}


def page() -> Callable[[str, str, str], None] | None:
    """The function that takes a picture's id, URL and description to a `Runtime`'s page."""
    return getattr(sys.modules.get("_rushlight_host"), "draw", None)


def notebook() -> Any:
    """IPython's shell, if it is a notebook's."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell if hasattr(shell, "kernel") else None


def draw(picture: Picture, name: str, is_update: bool = False) -> None:
    if send := page():
        send(name, data_url(picture.svg.encode(), "svg+xml"), repr(picture))
    elif notebook():
        display = importlib.import_module("IPython.display").display
        display(picture, display_id=name, update=is_update)
    else:
        print(picture, file=sys.stderr)


def new_name() -> str:
    return uuid.uuid4().hex


class Slot:
    """A picture that is redrawn in place, seldom enough to cost a loop little."""

    def __init__(self, render: Callable[[], Picture]) -> None:
        self._render, self._name = render, new_name()
        self._is_shown, self._next_time = False, 0.0
        if shell := notebook():
            with contextlib.suppress(ValueError):
                shell.events.unregister("post_execute", redraw_stale)
            shell.events.register("post_execute", redraw_stale)

    def change(self) -> None:
        if page() or notebook():
            _stale[self] = None
            if time.monotonic() >= self._next_time:
                self.redraw()

    def redraw(self) -> None:
        _stale.pop(self, None)
        began = time.monotonic()
        draw(self._render(), self._name, self._is_shown)
        self._is_shown, now = True, time.monotonic()
        self._next_time = now + max(_INTERVAL, 20 * (now - began))


def redraw_stale() -> None:
    """At the end of a cell, so that each picture shows its last state."""
    for slot in list(_stale):
        slot.redraw()
