"""Tells whether a library asks for a name just to be imported, with no plan for its absence.

Libraries import far more of PyTorch than any one program runs. Where failing would only stop the
import, a placeholder lets it go on, and raises by name if it is used. A probe (`try`, `hasattr`)
still fails, so that the library can take its other path. So does anything in the main script.
"""

import dis
import sys
from types import FrameType
from typing import Any

_CO_OPTIMIZED = 1  # Functions have this flag; the bodies of modules and classes do not.


def _unguarded_instruction(frame: FrameType) -> dis.Instruction | None:
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    if package in ("__main__", "__mp_main__", "None", "importlib", "rushlight"):
        return None
    code: Any = dis.Bytecode(frame.f_code)
    if any(entry.start <= frame.f_lasti < entry.end for entry in code.exception_entries):
        return None
    return next((step for step in code if step.offset == frame.f_lasti), None)


def needs_attribute(frame: FrameType, name: str) -> bool:
    """Whether `frame` imports `name`, or spells it out in the body of a module or a class."""
    if name not in frame.f_code.co_names:
        return False
    step = _unguarded_instruction(frame)
    if step is None or step.argval != name:
        return False
    is_importing = not frame.f_code.co_flags & _CO_OPTIMIZED
    return step.opname == "IMPORT_FROM" or (step.opname == "LOAD_ATTR" and is_importing)


def needs_module(name: str) -> bool:
    """Whether the running `import` statement names this module, or one inside it."""
    frame: FrameType | None = sys._getframe()
    while frame and str(frame.f_globals.get("__name__")).startswith(("importlib", "rushlight")):
        frame = frame.f_back
    step = frame and _unguarded_instruction(frame)
    if not step or step.opname != "IMPORT_NAME":
        return False
    return f"{step.argval}.".startswith(f"{name}.")
