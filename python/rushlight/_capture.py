"""The graph that this thread is capturing, if any."""

import threading
from collections.abc import Callable


class _Capture(threading.local):
    # Makes a function a step of that graph, to be called at each replay instead of now.
    defer: Callable[[Callable[[], object]], None] | None = None


current = _Capture()
