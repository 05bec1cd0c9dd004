"""Pictures that change while a loop runs."""

import math
import operator
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

from rushlight.display._charts import plot
from rushlight.display._picture import COLOURS, INK, Picture, drawing, text
from rushlight.display._screen import Slot

_Item = TypeVar("_Item")
_BAR_WIDTH = 520


def progress(
    items: Iterable[_Item], label: str = "", *, max_seconds: float | None = None
) -> Iterator[_Item]:
    """Yield `items` under a progress bar.

    With `max_seconds`, end that long after the first item, for which a GPU may have to compile.
    """
    total, began, done = operator.length_hint(items), time.monotonic(), 0
    deadline, is_late = math.inf, False

    def render() -> Picture:
        seconds = time.monotonic() - began
        share = done / total if total else 0
        if max_seconds:
            share = max(share, 1 - (deadline - time.monotonic()) / max_seconds)
        words = [f"{done} of {total}" if total else str(done), f"{seconds:.1f} s"]
        words += [f"{done / seconds:.3g} a second"] if done and seconds else []
        words += ["stopped at max_seconds"] if is_late else []
        caption = " · ".join(filter(None, [label, *words]))
        bar = '<rect y="21" height="6" rx="3" width="{:.1f}" fill="{}" fill-opacity="{}"/>'.format
        parts = [bar(_BAR_WIDTH, INK, 0.25), bar(_BAR_WIDTH * min(share, 1), COLOURS[0], 1)]
        return drawing(_BAR_WIDTH, 30, [text(0, 13, caption), *parts], caption)

    slot = Slot(render)
    try:
        slot.change()
        for item in items:
            yield item
            done += 1
            if done == 1 and max_seconds is not None:
                deadline = time.monotonic() + max_seconds
            if is_late := time.monotonic() >= deadline and done != total:
                return
            slot.change()
    finally:
        slot.redraw()


class Curves:
    """A plot that grows as values are added, such as the losses of a training run."""

    def __init__(self, title: str = "", *, xlabel: str = "step", log: bool = False) -> None:
        self.history: dict[str, tuple[list[float], list[float]]] = {}
        """For each name, its steps and its values."""
        self._title, self._xlabel, self._log = title, xlabel, log
        self._slot = Slot(self.picture)

    def add(self, step: float | None = None, /, **values: Any) -> None:
        """Add a number or a one-element tensor to each named curve; by default at its next step."""
        for name, value in values.items():
            number = float(value.item() if hasattr(value, "item") else value)
            steps, numbers = self.history.setdefault(name, ([], []))
            steps.append(step if step is not None else steps[-1] + 1 if steps else 0)
            numbers.append(number)
        self._slot.change()

    def picture(self) -> Picture:
        """The curves as they are now."""
        named = {f"{name}: {line[1][-1]:.4g}": line for name, line in self.history.items()}
        return plot(named, title=self._title, xlabel=self._xlabel, log=self._log)
