"""Work that is captured once, and replayed without the Python that described it."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import rushlight as rl
from rushlight import _capture, _native
from rushlight.cuda.streams import Stream, StreamContext


class CUDAGraph:
    """As in PyTorch, capturing runs nothing, and a replay uses the tensors that were captured."""

    def __init__(self, keep_graph: bool = False) -> None:
        self._steps: list[Callable[[], object]] | None = None
        self._generator_state: rl.Tensor | None = None

    def capture_begin(self, pool: object = None, capture_error_mode: str = "global") -> None:
        self._start_part()
        self._steps = []
        _capture.current.defer = self._defer

    def capture_end(self) -> None:
        _capture.current.defer = None
        self._end_part()

    def replay(self) -> None:
        if self._steps is None or self._generator_state is not None:
            raise RuntimeError("replay: this graph has not finished a capture")
        for step in self._steps:
            step()

    def reset(self) -> None:
        self._steps = None

    def pool(self) -> tuple[int, int]:
        return graph_pool_handle()

    def _start_part(self) -> None:
        _native.begin_capture("cuda")
        self._generator_state = rl.get_rng_state()

    def _end_part(self) -> None:
        start, steps = self._generator_state, self._steps
        if start is None or steps is None:
            raise RuntimeError("capture_end: this graph is not being captured")
        self._generator_state = self._steps = None
        self._steps = [*steps, functools.partial(_native.replay, _native.end_capture(start))]

    def _defer(self, step: Callable[[], object]) -> None:
        self._end_part()
        self._steps = [*(self._steps or ()), step]
        self._start_part()


@contextlib.contextmanager
def graph(
    cuda_graph: CUDAGraph,
    pool: object = None,
    stream: Stream | None = None,
    capture_error_mode: str = "global",
) -> Iterator[None]:
    """Capture the block's work."""
    with StreamContext(stream):
        cuda_graph.capture_begin()
        try:
            yield
        finally:
            cuda_graph.capture_end()


def graph_pool_handle() -> tuple[int, int]:
    """A token. All graphs share the device's memory for their temporaries."""
    return 0, 0


def is_current_stream_capturing() -> bool:
    return _capture.current.defer is not None


def make_graphed_callables(callables: Any, sample_args: Any, *others: Any, **options: Any) -> Any:
    """The callables themselves: their plans become graphs once they repeat."""
    return callables
