"""Ties the lifetime of the engine's objects to Python's, and the other way round."""

import gc
import itertools
import weakref
from typing import Any


class Numbered:
    """Stands for an object of the engine, which is freed with the first request after it dies."""

    __slots__ = ("__weakref__", "_wire_number")
    _wire_number: int


class TensorObject(Numbered):
    __slots__ = ()

    def __getstate__(self) -> Any:
        """Without the handle, which would stand for another tensor once this is loaded."""
        state: Any = super().__getstate__()
        attributes, slots = state
        del slots["_wire_number"]
        return (attributes, slots) if slots else attributes


class Handle(Numbered):
    """A Rust object in Python's hands."""

    __slots__ = ()


class Held:
    """A Python object that the engine may keep. The engine hands back the object itself."""

    __slots__ = ("content",)

    def __init__(self, content: object) -> None:
        self.content = content


class _Watch(weakref.ref[Any]):
    __slots__ = ("number",)
    number: int


_watches: dict[int, _Watch] = {}
dead: list[_Watch] = []
_note_death = dead.append
_new: Any = object.__new__

lent: dict[int, object] = {}
"""The objects that the engine holds, by number."""
_loans = itertools.count()

collecting: list[None] = []
"""Not empty while the cycle collector runs. It reports deaths before it calls finalizers, which
may still use the dead, and may interrupt a request; so their requests take a path of their own."""


def _on_collection(phase: str, _: object) -> None:
    collecting[:] = [None] if phase == "start" else []


gc.callbacks.append(_on_collection)


def object_for(cls: type, number: int) -> Any:
    """The object that stands for a handle: the living one, or else a new one of class `cls`."""
    watch = _watches.get(number)
    if watch is None or (found := watch()) is None:
        found = _new(cls)
        found._wire_number = number
        watch = _watches[number] = _Watch(found, _note_death)
        watch.number = number
    return found


def recast(source: Numbered, cls: type) -> Any:
    """Move a handle from an object that is not used again to a new one of class `cls`."""
    del _watches[source._wire_number]
    return object_for(cls, source._wire_number)


def take_dead() -> list[Any]:
    """The start of a request: how many handles to free, and which."""
    words = [0]
    while dead:
        watch = dead.pop()
        if _watches[watch.number] is watch:  # Otherwise a reply has brought the handle back.
            words.append(watch.number)
    words[0] = len(words) - 1
    return words


def lend(content: object) -> int:
    number = next(_loans)
    lent[number] = content
    return number
