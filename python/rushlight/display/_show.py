"""Shows any value in the best way that the surroundings allow."""

import importlib
import io

from rushlight.display import _screen
from rushlight.display._picture import Picture, data_url


def show(*values: object) -> None:
    """Show pictures, Matplotlib figures and Pillow images now. Other values are printed."""
    for value in values:
        if isinstance(value, Picture):
            _screen.draw(value, _screen.new_name())
        elif _screen.notebook():
            importlib.import_module("IPython.display").display(value)
        elif (send := _screen.page()) and (file := _as_png(value)):
            send(_screen.new_name(), data_url(file, "png"), repr(value))
        else:
            print(repr(value))


def _as_png(value: object) -> bytes | None:
    if isinstance(value, type):
        return None
    if hasattr(value, "savefig"):
        file = io.BytesIO()
        value.savefig(file, format="png", bbox_inches="tight")
        return file.getvalue()
    content = value._repr_png_() if hasattr(value, "_repr_png_") else None
    return content if isinstance(content, bytes) else None
