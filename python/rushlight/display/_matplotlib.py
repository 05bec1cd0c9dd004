"""A Matplotlib back end whose `plt.show()` sends the open figures to a `Runtime`'s page."""

import importlib

from rushlight import display

FigureCanvas = importlib.import_module("matplotlib.backends.backend_agg").FigureCanvasAgg


def show(*, block: bool | None = None) -> None:
    pyplot = importlib.import_module("matplotlib.pyplot")
    display.show(*map(pyplot.figure, pyplot.get_fignums()))
    pyplot.close("all")
